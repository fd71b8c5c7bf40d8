#!/bin/bash
# For tests/bench/bench_driver.py: prints "SAMPLER KIND INSTRUCTIONS" lines, as many rounds as $1.
set -e
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"

ROUNDS=$1

# measure NAME SAMPLER BYTES
measure() {
	local cost
	cost=$(sample_cost "$2" "$3")
	echo "$1 $cost"
}

# time_loops NAME: the first run meets the profiler's start, and its first sight of the program.
time_loops() {
	sample_cost none 2048 >/dev/null
	for _ in $(seq "$ROUNDS"); do measure "$1" none 2048; done
}

insmod "$MODULE"
load_test_module test_load
for _ in $(seq "$ROUNDS"); do
	measure "empty 0" empty 0
	for sampler in module perf; do
		for bytes in 0 2048 16384; do measure "$sampler $bytes" $sampler $bytes; done
	done
done

[[ ${2-} == daemon ]] || exit 0
time_loops "alone loop"
for source in module perf; do
	for depth in 0 512; do
		opctl --start --source=$source --callgraph=$depth --event=cpu-clock:1000000 >/dev/null 2>&1
		time_loops "daemon-$source $depth"
		opctl --shutdown >/dev/null 2>&1
	done
done
