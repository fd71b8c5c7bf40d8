#!/usr/bin/env bats
# Whole stacks of code without frame pointers, through the module, in an x86 guest.
load helpers

setup_file() {
	boot x86_64 "${KERNELS##* }" stacks.sh
}

@test "two branches under one parent" {
	shows chain stacks chain
}

@test "one leaf under two callers" {
	shows callers stacks callers
}

@test "through the C library" {
	shows qsort stacks qsort
}

@test "200 frames of recursion" {
	shows recursion stacks recursion
}

@test "64 KB of frames" {
	shows frames stacks frames
}

@test "through signal handlers" {
	shows signal stacks signal
}

@test "across the untouched pages of a large array, once the daemon has met them" {
	shows untouched share 50 'main;beneath_hole' beneath_hole
}

@test "stacks copied in NMIs" {
	shows nmi_chain stacks chain
}

@test "kernel frames join user frames" {
	shows kernel_frames joined main vfs_write set_spin spin_with_irqs_on
}

@test "the kernel's own stacks are known to be whole: idle, in threads and in interrupts" {
	shows nmi_chain mostly_whole 90
}

@test "no kernel memory is leaked" {
	leaked_nothing
}

@test "recording stacks leaves no kernel warning" {
	guests_ended_cleanly
}
