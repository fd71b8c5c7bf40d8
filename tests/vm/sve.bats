#!/usr/bin/env bats
# Stacks through arm64 frames whose size depends on the length of an SVE vector.
load helpers

setup_file() {
	boot arm64 "${KERNELS##* }" sve.sh --cpu max,pauth-impdef=on
}

@test "SVE frames: the module" {
	shows through_module joined _start main keeps_vector takes_vector leaf
}

@test "SVE frames: perf events" {
	shows through_perf joined _start main keeps_vector takes_vector leaf
}

@test "SVE frames: a timer's samples, which lack the length" {
	shows deduced joined _start main keeps_vector takes_vector leaf
}

@test "SVE frames: no kernel warning" {
	guests_ended_cleanly
}
