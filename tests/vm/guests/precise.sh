#!/bin/bash
# For precise.bats. The steps are shared out between the kernels, to save time.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"

PARAMETERS=/sys/module/test_load/parameters
WORK=(paths 50 "$PARAMETERS/spin_ms")

# begin MODE: the test PMU's.
begin() {
	load_test_module test_load
	load_test_module test_pmu precise="$1"
}

# through_module MODE [OPTION...]
through_module() {
	begin "$1"
	start --source=module --callgraph=64 --event=cycles:1000000 "${@:2}"
	"${WORK[@]}"
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}

# through_perf MODE [OPTION...]
through_perf() {
	begin "$1"
	operf --callgraph --events=cycles:1000000 "${@:2}" "${WORK[@]}"
	opexport --to=folded >"$OUT/folded"
}

# imported PERF_OPTION...
imported() {
	begin 1
	perf record --no-buildid-cache --event=cycles:p --count=1000000 "$@"
	opimport -d session perf.data
	opexport --session-dir=session --to=folded >"$OUT/folded"
}

plain_module() { through_module 2; }
plain_perf() { through_perf 2; }
# Data addresses need precise samples.
fixed_module() { through_module 1 --data-address; }
fixed_perf() { through_perf 1 --data-address; }
adaptive_module() { through_module 2 --data-address; }
adaptive_perf() { through_perf 2 --data-address; }
imported_copies() { imported --call-graph=dwarf,4096 "${WORK[@]}"; }
imported_chains() { imported --call-graph=fp paths_with_frame_pointers 50; }

short_module() {
	begin 0
	start --callgraph=64 --event=cycles:1000000
	paths 40 "$PARAMETERS/ruleless_ms"
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}

short_perf() {
	echo 3 >/proc/sys/kernel/perf_event_max_stack
	through_perf 0
	echo 127 >/proc/sys/kernel/perf_event_max_stack
}

install_module
if [[ $(uname -r) == 6.1.* ]]; then
	run_steps adaptive_module adaptive_perf
elif [[ $(uname -r) == 6.12.* ]]; then
	run_steps plain_module plain_perf fixed_module fixed_perf imported_copies imported_chains \
		short_module short_perf
fi
