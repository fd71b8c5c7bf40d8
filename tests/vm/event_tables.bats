#!/usr/bin/env bats
# Arm's and POWER's encodings. Only their own builds of libpfm4 have the tables, so the resolver is
# cross-built and run under qemu-user, with the PMU forced. Type 4 is PERF_TYPE_RAW.
load helpers

# cross DEBIAN_ARCH TRIPLET QEMU_ARCH: sets `probe` to a command that runs eventprobe.
cross() {
	local libs program=$BATS_FILE_TMPDIR/$1
	need "$2-gcc" "qemu-$3"
	libs=$("$VM/libpfm" "$1")
	cd "$ROOT" || return
	[[ -e $program ]] ||
		"$2-gcc" -D_GNU_SOURCE -DXXH_INLINE_ALL -I. -idirafter /usr/include -o "$program" \
			tests/tools/eventprobe.c events/*.c libutil/{error,file,intern,parse,text,vec}.c -lm
	probe=("qemu-$3" -L "/usr/$2" -E "LD_LIBRARY_PATH=$libs" "$program")
}

encodes() {
	run -0 "${probe[@]}" "${@:2}"
	[[ $output == "$1 " ]]
}

@test "Arm models have the architecture's event numbers, and their own" {
	cross arm64 aarch64-linux-gnu aarch64
	encodes '4:11 4:8 4:3 4:10' arm/armv8-ca53 cpu_cycles INST_RETIRED L1D_CACHE_REFILL BRANCH_MISPRED
	encodes '4:11 4:40 4:75' arm/armv8-ca57 CPU_CYCLES:100000:0:1:1 L1D_READ_ACCESS INST_SPEC_EXEC_VFP
	encodes '4:24 4:23 4:37' arm/neoverse-n1 STALL_BACKEND STALL_FRONTEND LL_CACHE_MISS_RD
	encodes '4:3a 4:3b 4:3f 4:3e 4:3d' arm/neoverse-n2 OP_RETIRED OP_SPEC STALL_SLOT \
		STALL_SLOT_FRONTEND STALL_SLOT_BACKEND
	run -1 "${probe[@]}" arm/armv8-ca57 L1D_CACHE_REFIL
	[[ $output == *'Nearest: L1D_CACHE_REFILL'* ]]
}

@test "POWER models have their own event numbers" {
	cross ppc64el powerpc64le-linux-gnu ppc64le
	encodes '4:600f4 4:500fa 4:3e054 4:4000a' ppc64/power8 pm_run_cyc PM_RUN_INST_CMPL PM_LD_MISS_L1 PM_CMPLU_STALL
	encodes '4:200f4 4:400f6 4:1e054' ppc64/power9 PM_RUN_CYC PM_BR_MPRED_CMPL:10007:0:0:1 PM_CMPLU_STALL
	encodes '0:0' ppc64/power9 default
}
