# Sourced by the scripts of tests/vm/guests, inside the guest. Each defines its steps as functions
# and ends with `run_steps NAME...`. Guests other than x86 have only bash and busybox.
ARCH=${GUEST_KERNEL##*/}
ARCH=${ARCH%%-*}
MODULES=$ROOT/build/vm/${GUEST_KERNEL##*/}
MODULE=$MODULES/module/opscope.ko
if [[ $ARCH == x86_64 ]]; then BIN=$ROOT/build/bin; else BIN=$ROOT/build/vm/$ARCH/bin; fi
export PATH=$BIN:$ROOT/build/vm/$ARCH/guest:$PATH LC_ALL=C
# The script's arguments, if not empty, list the only steps to run, and steps to leave out.
CHOSEN_STEPS=${1-}
SPARED_STEPS=${2-}

# Lets modprobe, and so opctl, find the driver.
install_module() {
	local dir
	dir=/lib/modules/$(uname -r)
	mkdir -p "$dir/extra"
	cp "$MODULE" "$dir/extra"
	depmod 2>/dev/null
}

# load_test_module NAME [PARAMETER=VALUE...]: one of tests/vm/modules.
load_test_module() {
	insmod "$MODULES/guest-modules/$1.ko" "${@:2}"
}

# fails COMMAND...: unlike `! COMMAND`, this ends a step if COMMAND succeeds.
fails() {
	! "$@"
}

# The kernel's names stay, as an emulated CPU takes seconds to read them.
forget_profiles() {
	rm -rf /root/.oprofile
	find /var/lib/oprofile -mindepth 1 -maxdepth 1 ! -name cache -exec rm -rf {} +
}

# A script may redefine this, to undo whatever a failed step can leave behind.
after_step() {
	:
}

# Each step runs under `set -ex` in an empty folder of the guest's own. What it puts in $OUT is
# kept for the host to judge.
run_steps() {
	local step start
	for step; do
		[[ -z $CHOSEN_STEPS || " $CHOSEN_STEPS " == *" $step "* ]] || continue
		[[ " $SPARED_STEPS " != *" $step "* ]] || continue
		OUT=$SHARE/$step start=$SECONDS
		mkdir -p "$OUT" "/var/tmp/$step"
		(
			cd "/var/tmp/$step" || exit
			set -exo pipefail
			"$step"
		) >"$OUT/log" 2>&1
		echo $? >"$OUT/status"
		after_step >"$OUT/after" 2>&1
		echo "$step: status $(<"$OUT/status") after $((SECONDS - start)) s"
	done
}

# A step. Only the debug kernel can tell; kmemleak reports an object once two scans have missed it.
no_leaks() {
	local leaks=/sys/kernel/debug/kmemleak
	[[ -e $leaks ]] || return 0
	echo scan >$leaks
	sleep 5
	echo scan >$leaks
	fails grep . $leaks
}
