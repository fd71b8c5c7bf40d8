#!/usr/bin/env bats
# The driver alone, through its ABI, in x86 guests.
load helpers

setup_file() {
	boot_kernels device.sh
}

@test "bad settings, encodings and mappings are refused" {
	passed refusals
}

@test "eight counters run at once, one with an encoding for each CPU" {
	passed counters
}

@test "a sample has the frame-pointer chain, and only the live part of the stack" {
	passed live_stack
}

@test "a filling ring wakes its reader, sheds stacks, then counts drops" {
	passed pressure
}

@test "a reader that scribbles on its ring does not harm the kernel" {
	passed scribbling
}

@test "each page fault is one sample, with its data address" {
	passed data_address
}

@test "plans and frame pointers are followed within their bounds, whatever the memory holds" {
	passed extras
}

@test "so are plans in NMIs, while they are being replaced" {
	passed plans_in_nmis
}

@test "a 32-bit task has registers and a stack only on request" {
	passed narrow_task
}

@test "an unprivileged open is refused, whatever the file's mode" {
	judge unprivileged grep -q 'Operation not permitted' log
}

@test "the module unloads only once its device is closed" {
	passed busy_unload
}

@test "no kernel memory is leaked" {
	leaked_nothing
}

@test "the ABI's checks leave no kernel warning" {
	guests_ended_cleanly
}
