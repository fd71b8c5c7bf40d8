# Shared by the guest tests: `load helpers`.
#
# Booting is slow, so setup_file boots each guest once, on a script of tests/vm/guests that runs
# many steps (see guest.bash). Each test then judges one step, in every guest that was booted:
#
#	setup_file() { boot_kernels example.sh; }
#	@test "the step passes" { passed some_step; }
#	@test "its output is right" { judge other_step grep -q hello log; }
# shellcheck source=../cli/helpers.bash
. "$BATS_TEST_DIRNAME/../cli/helpers.bash"

VM=$ROOT/tests/vm
# The debug kernel, which is for x86_64 only, is chosen through this.
KERNELS=${OPSCOPE_KERNELS:-6.1 6.12}

# boot ARCH KERNEL SCRIPT [VM_OPTION...]: builds what the guest needs and runs guests/SCRIPT in it.
# Its share is $BATS_FILE_TMPDIR/ARCH-KERNEL; a second boot of the same guest finds it as it was.
# NEWEST_ONLY lists steps that try nothing particular to a kernel: the older guests are spared them.
boot() {
	local share=$BATS_FILE_TMPDIR/$1-$2 status=0 spared=''
	mkdir -p "$share"
	[[ $2 == "${KERNELS##* }" ]] || spared=${NEWEST_ONLY-}
	echo "$spared" >"$share/spared"
	"$VM/build" "$1" "$2"
	"$VM/vm" --arch "$1" --kernel "$2" --share "$share" --timeout "${OPSCOPE_VM_TIMEOUT:-900}" \
		"${@:4}" "$VM/guests/$3" "${OPSCOPE_STEPS-}" "$spared" \
		>"$share/output" 2>&1 3>&- || status=$?
	echo "$status" >"$share/status"
}

# boot_kernels SCRIPT [VM_OPTION...]: an x86 guest for each kernel.
boot_kernels() {
	local kernel
	for kernel in $KERNELS; do
		boot x86_64 "$kernel" "$@"
	done
}

# judge STEP COMMAND...: in each guest STEP passed, and COMMAND succeeds in the folder that has its
# log and the files that it kept. GUESTS, a glob for ARCH-KERNEL, narrows that to some of them.
judge() {
	local share
	[[ -z ${OPSCOPE_STEPS-} || " $OPSCOPE_STEPS " == *" $1 "* ]] || skip "not in OPSCOPE_STEPS"
	for share in "$BATS_FILE_TMPDIR"/${GUESTS:-*-*}/; do
		[[ " $(<"$share/spared") " != *" $1 "* ]] || continue
		echo "== $(basename "$share")"
		cd "$share" || return
		[[ -e $1/status ]] || cat output
		cd "$1" || return
		tail -n 60 log
		[[ $(<status) == 0 ]]
		"${@:2}"
	done
}

passed() {
	judge "$1" true
}

# guests_ended_cleanly: each ran to its end with no oops, warning or stall.
guests_ended_cleanly() {
	local share
	for share in "$BATS_FILE_TMPDIR"/*-*/; do
		cat "$share/output"
		[[ $(<"$share/status") == 0 ]]
	done
}

# shows STEP CHECK [ARG...]: STEP passed, and so does one of judge.py's checks on what it kept.
shows() {
	judge "$1" "$VM/judge.py" "${@:2}"
}

# in_page CASE: a case of tests/page/guests.mjs, on the pack that a step kept.
in_page() {
	opimport -d here pack
	opview --session-dir=here -o here.html
	node "$ROOT/tests/page/guests.mjs" "$1"
}

# For the step no_leaks.
leaked_nothing() {
	[[ $KERNELS == debug ]] || skip "only scripts/debug-kernel's kernel has kmemleak"
	passed no_leaks
}
