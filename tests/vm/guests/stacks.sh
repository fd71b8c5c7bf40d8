#!/bin/bash
# For driver_stacks.bats.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"

# Emulated handlers and unwinding are slow: a higher rate would measure them, not the program.
RATE=--event=cpu-clock:2000000

chain() { record_stacks chain $RATE; }
callers() { record_stacks callers $RATE; }
qsort() { record_stacks qsort $RATE; }
recursion() { record_stacks recursion $RATE; }
frames() { record_stacks frames $RATE; }
signal() { record_stacks signal $RATE; }

nmi_chain() {
	load_test_module test_pmu
	record_stacks chain --event=cycles:1000000
}

install_module
run_steps chain callers qsort recursion frames signal nmi_chain kernel_frames no_leaks
