#!/usr/bin/env bats
# The driver and the programs on ppc64le, in timer mode.
load helpers

setup_file() {
	boot ppc64le "${KERNELS##* }" power.sh
}

@test "POWER: the driver's interface" {
	local step
	for step in refusals counters live_stack pressure scribbling data_address extras; do
		passed $step
	done
}

@test "POWER: the timer finds a 60/30/10 split" {
	shows timer_split split module cpu-clock
}

@test "POWER: stacks are whole" {
	shows chain stacks chain
}

@test "POWER: so are those through signal handlers" {
	shows signal stacks signal
}

@test "POWER: kernel frames join user frames" {
	shows kernel_frames joined main vfs_write set_spin spin_with_irqs_on
}

@test "POWER: operf's stacks pass through the C library" {
	shows perf_qsort stacks qsort
}

@test "POWER: a thread's stack is whole, though its leaf reuses the frame pointer" {
	shows perf_threads joined thread_main growing leaf
}

@test "POWER: stacks pass through the vDSO" {
	shows perf_threads through __kernel_clock_gettime growing
}

@test "POWER: operf's kernel frames join user frames, with no stale link register among them" {
	shows perf_kernel joined main vfs_write set_spin spin_with_irqs_on
	judge perf_kernel fails_to_find ';;|unknown|spin_with_irqs_on_.k.;spin_with_irqs_on' folded
}

@test "POWER: bash's stacks are whole" {
	shows real_program mostly_whole 90
}

@test "POWER: no kernel warning" {
	guests_ended_cleanly
}

fails_to_find() {
	! grep -E "$@"
}

opens_here() {
	opimport -d here pack
	opannotate --session-dir=here -a --flow -t 5 | grep -E '\<(bdnz|bne|bgt)\>'
}

@test "POWER: its pack opens on this machine" {
	judge chain opens_here
}
