#!/bin/bash
# For driver_stacks.bats.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"

# Emulated handlers and unwinding are slow: a higher rate would measure them, not the program.
# On the debug kernel the daemon is slower still, so there the rate is lower and the runs more.
PERIOD=1000000
if [[ -d /sys/module/kmemleak ]]; then
	PERIOD=4000000
	RUNS=8
fi
RATE=--event=cpu-clock:$((2 * PERIOD))

chain() { record_stacks chain $RATE; }
callers() { record_stacks callers $RATE; }
qsort() { record_stacks qsort $RATE; }
recursion() { record_stacks recursion $RATE; }
frames() { record_stacks frames $RATE; }
signal() { record_stacks signal $RATE; }

untouched() {
	start --callgraph=512 $RATE
	for _ in $(seq "${RUNS:-1}"); do hole; done
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}

nmi_chain() {
	load_test_module test_pmu
	record_stacks chain --event=cycles:$PERIOD
}

install_module
run_steps chain callers qsort recursion frames signal untouched nmi_chain kernel_frames no_leaks
