#!/usr/bin/env bats
# The driver and the programs on arm64, whose emulated PMU counts cycles and instructions.
load helpers

setup_file() {
	local kernel
	for kernel in $KERNELS; do
		boot arm64 "$kernel" arm64.sh --icount
	done
}

@test "arm64: bad settings, encodings and mappings are refused" {
	passed refusals
}

@test "arm64: eight counters run at once, one with an encoding for each CPU" {
	passed counters
}

@test "arm64: a sample has the frame-pointer chain, and only the live part of the stack" {
	passed live_stack
}

@test "arm64: a filling ring wakes its reader, sheds stacks, then counts drops" {
	passed pressure
}

@test "arm64: a reader that scribbles on its ring does not harm the kernel" {
	passed scribbling
}

@test "arm64: each page fault is one sample, with its data address" {
	passed data_address
}

@test "arm64: plans and frame pointers are followed within their bounds" {
	passed extras
}

@test "arm64: the cycle counter finds a 60/30/10 split" {
	shows cycles_split split module cycles
}

@test "arm64: stacks without frame pointers are whole" {
	shows chain stacks chain
}

@test "arm64: kernel frames join user frames" {
	shows kernel_frames joined main vfs_write set_spin spin_with_irqs_on
}

@test "arm64: Python's frames are those of the sample's moment" {
	GUESTS=arm64-6.12 shows python python
}

@test "arm64: ocount agrees with a loop of known length" {
	# shellcheck disable=SC2016 # a program for awk
	judge counted_loop awk -F, '/^instructions/ { n[++runs] = $2 }
		END { exit (n[2] - n[1] - 20000000) ^ 2 > 2000 ^ 2 }' 1000000 11000000
}

@test "arm64: no kernel warning" {
	guests_ended_cleanly
}

opens_here() {
	in_page arm64
	opannotate --session-dir=here -a --flow -t 5 | grep -E '\<b\.(ne|gt)\>'
}

@test "arm64: its pack, as opview --remote fetches it, opens on this machine" {
	judge chain opens_here
}
