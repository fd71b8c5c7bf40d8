#!/bin/bash
# For tests/bench/bench_driver.py: prints "SAMPLER KIND INSTRUCTIONS" lines, as many rounds as $1.
set -e
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"

insmod "$MODULE"
load_test_module test_load
for _ in $(seq "$1"); do
	for run in "empty flat" {module,perf}" "{flat,chain}; do
		# shellcheck disable=SC2086 # two words
		cost=$(sample_cost $run)
		echo "$run $cost"
	done
done
