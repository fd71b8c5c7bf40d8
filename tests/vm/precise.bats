#!/usr/bin/env bats
# Stacks under a test PMU that hands over precise samples as PEBS and IBS do, in x86 guests.
load helpers

setup_file() {
	boot_kernels precise.sh
}

# on KERNEL STEP CHECK [ARG...]
on() {
	[[ " $KERNELS " == *" $1 "* ]] || skip "$1 is not in OPSCOPE_KERNELS"
	GUESTS="*-$1" shows "${@:2}"
}

@test "cycles with stacks are whole on a precise PMU: the module" {
	on 6.12 plain_module paths 98
}

@test "cycles with stacks are whole on a precise PMU: perf events" {
	on 6.12 plain_perf paths 98
}

# The test PMU's address is a whole sample old, so it is often of a function that has returned.
@test "an earlier address gets its true callers or none: the module" {
	on 6.12 fixed_module paths 1
}

@test "an earlier address gets its true callers or none: perf events" {
	on 6.12 fixed_perf paths 1 first_leaf wide_leaf spin_with_irqs_off
}

@test "so it does with its flags overwritten: the module" {
	on 6.1 adaptive_module paths 1
}

@test "so it does with its flags overwritten: perf events" {
	on 6.1 adaptive_perf paths 1 first_leaf wide_leaf spin_with_irqs_off
}

@test "so it does when imported: with copies of the stack" {
	on 6.12 imported_copies paths 1 first_leaf wide_leaf spin_with_irqs_off
}

@test "so it does when imported: with frame-pointer chains" {
	on 6.12 imported_chains paths 1 first_leaf pointed_leaf wide_leaf
}

@test "a kernel chain that ends in code with no unwind rules is cut" {
	on 6.12 short_module cut spin_without_rules
}

@test "a kernel chain that ends at a lowered perf_event_max_stack is cut" {
	on 6.12 short_perf cut spin_with_irqs_off
}

@test "precise samples leave no kernel warning" {
	guests_ended_cleanly
}
