#!/usr/bin/env bats
# Events, aliases and metrics against the tables in the kernel's sources. Only Arm's and POWER's own
# builds of libpfm4 have their tables, so for those the resolver is cross-built and run under
# qemu-user, with the PMU forced.
load helpers

setup_file() {
	LINUX=$("$VM/pmu-events")
	export LINUX
}

native() {
	probe=("$BATS_FILE_TMPDIR/native")
	[[ -e ${probe[0]} ]] ||
		gcc -D_GNU_SOURCE -I"$ROOT" -o "${probe[0]}" "$ROOT/tests/tools/eventprobe.c" \
			"$BIN"/../lib/lib{events,util}.a -ljson-c -lxxhash -lm
}

# cross DEBIAN_ARCH TRIPLET QEMU_ARCH: sets `probe` to a command that runs eventprobe.
cross() {
	local libs program=$BATS_FILE_TMPDIR/$1
	need "$2-gcc" "qemu-$3"
	libs=$("$VM/libpfm" "$1")
	cd "$ROOT" || return
	[[ -e $program ]] ||
		"$2-gcc" -D_GNU_SOURCE -DXXH_INLINE_ALL -I. -idirafter /usr/include -o "$program" \
			tests/tools/eventprobe.c events/{,vendor/}*.c \
			libutil/{error,file,intern,parse,spawn,text,vec}.c "$libs/libjson-c.so.5" -lm
	probe=("$(command -v "qemu-$3")" -L "/usr/$2" -E "LD_LIBRARY_PATH=$libs" "$program")
}

agrees() {
	"$ROOT/tests/tools/event_tables.py" "$1" "$LINUX" "${probe[@]}"
}

# encodes CPU SPEC=TYPE:CONFIG...: type 4 is PERF_TYPE_RAW.
encodes() {
	local pair
	diff <(for pair in "${@:2}"; do echo "${pair#*=}:0 "; done) \
		<(for pair in "${@:2}"; do echo "${pair%=*}"; done | "${probe[@]}" "$1")
}

@test "every core event in the kernel's JSON files gets the kernel's encoding" {
	native
	agrees json
}

@test "libpfm4's x86 events, once corrected, are the kernel's" {
	native
	agrees libpfm
}

@test "every alias counts what the kernel means by it" {
	native
	agrees aliases
}

@test "no name's meaning depends on the order of its masks" {
	native
	agrees order
}

@test "metrics use the kernel's encodings, and top-down gives the kernel's shares" {
	native
	agrees metrics
}

@test "Arm models have the architecture's event numbers, and their own" {
	cross arm64 aarch64-linux-gnu aarch64
	encodes arm/armv8-ca53 cpu_cycles=4:11 INST_RETIRED=4:8 L1D_CACHE_REFILL=4:3 BRANCH_MISPRED=4:10
	encodes arm/armv8-ca57 CPU_CYCLES:100000:0:1:1=4:11 L1D_READ_ACCESS=4:40 INST_SPEC_EXEC_VFP=4:75
	run -0 "${probe[@]}" arm/armv8-ca57 <<<L1D_CACHE_REFIL
	[[ $output == refused*'Nearest: L1D_CACHE_REFILL'* ]]
	agrees libpfm:arm64
}

@test "POWER models have their own event numbers" {
	cross ppc64el powerpc64le-linux-gnu ppc64le
	encodes ppc64/power8 pm_run_cyc=4:600f4 PM_RUN_INST_CMPL=4:500fa PM_LD_MISS_L1=4:3e054
	encodes ppc64/power9 PM_RUN_CYC=4:200f4 PM_BR_MPRED_CMPL:10007:0:0:1=4:400f6 default=0:0
	agrees libpfm:powerpc
}
