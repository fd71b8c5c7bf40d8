#!/usr/bin/env bats
# opctl --self-test, through both sources: on the test PMU, honest and lying, and on QEMU's for Arm.
load helpers

setup_file() {
	boot x86_64 "${KERNELS##* }" self_test.sh
	boot arm64 "${KERNELS##* }" self_test.sh --icount
}

# says ARCH STEP COUNT PATTERN: the step passed, and so many lines of its report match.
says() {
	local dir=$BATS_FILE_TMPDIR/$1-${KERNELS##* }/$2
	cat "$dir/report" || cat "$dir/../output"
	[[ $(<"$dir/status") == 0 && $(grep -cE "^$4" "$dir/report") == "$3" ]]
}

@test "it passes on an honest PMU, behind sudo, and leaves the module unloaded" {
	says x86_64 honest 1 'exit status 0'
	says x86_64 honest 8 'pass +(perf|module) +[a-z]+ +(cpu-clock|page-faults) '
	says x86_64 honest 8 'pass +(perf|module) +[a-z]+ +cycles '
}

@test "it fails each lie of a PMU, and nothing else" {
	says x86_64 lying 1 'exit status 1'
	says x86_64 lying 1 'FAIL +perf +count +instructions '
	# The check of precise stacks may pass, as a stack that is cut for a lie is not false.
	says x86_64 lying 6 'FAIL +(perf|module) +(split|total|stacks) +cycles '
	says x86_64 lying 8 'pass +(perf|module) +[a-z]+ +(cpu-clock|page-faults) '
}

@test "arm64: it passes, with a known count of instructions" {
	says arm64 emulated 1 'exit status 0'
	says arm64 emulated 1 'pass +perf +count +instructions '
	says arm64 emulated 16 'pass +(perf|module) +[a-z]+ +(cpu-clock|page-faults|cycles) '
}

@test "it leaves no kernel warning" {
	guests_ended_cleanly
}
