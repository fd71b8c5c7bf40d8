#!/bin/bash
# For driver_power.bats. QEMU's POWER takes a cycle counter but never lets it overflow, so each
# step names the timer.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=device.bash
. "$ROOT/tests/vm/guests/device.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"

RATE=cpu-clock:2000000
# On a busy host this guest misses most of its timer's ticks.
RUNS=2

timer_split() {
	start --event=$RATE
	three 60 30 10
	stop_and_report
}

chain() {
	record_stacks chain --event=$RATE
	oparchive --pack="$OUT/pack" --sources stacks
}

signal() { record_stacks signal --event=$RATE; }

# with_operf COMMAND...
with_operf() {
	operf --callgraph --events=$RATE "$@"
	opexport --to=folded >"$OUT/folded"
}

perf_qsort() { with_operf sh -c 'stacks qsort; stacks qsort'; }
perf_threads() { with_operf threaded_leaf; }

perf_kernel() {
	load_test_module test_load
	with_operf bash -c 'echo 300 >/sys/module/test_load/parameters/spin_ms'
}

# Debian's own bash, which is stripped.
real_program() {
	# shellcheck disable=SC2016 # for that shell
	with_operf bash -c 'for ((i = 0; i < 4000; i++)); do text=${i//1/x}; : >/tmp/f; done'
}

install_module
run_steps "${DEVICE_STEPS[@]}" timer_split chain signal kernel_frames perf_qsort \
	perf_threads perf_kernel real_program
