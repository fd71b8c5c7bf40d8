#!/bin/bash
# For sve.bats. The program's vectors are of other lengths than the collector's own.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"

through_module() {
	start --callgraph=64 --event=cpu-clock:2000000
	scalable 16 32 128 256
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}

# with_operf EVENT LENGTH...
with_operf() {
	operf --callgraph --events="$1" scalable "${@:2}"
	opexport --to=folded >"$OUT/folded"
}

through_perf() { with_operf cycles:2000003 16 32 128 256; }
# The kernel tells the length only with a hardware event.
deduced() { with_operf cpu-clock:2000000 32 32 32 32; }

install_module
run_steps through_module through_perf deduced
