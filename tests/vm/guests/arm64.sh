#!/bin/bash
# For driver_arm64.bats. Under --icount a cycle, an instruction and a nanosecond are all one.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=device.bash
. "$ROOT/tests/vm/guests/device.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"
# shellcheck source=runtimes.bash
. "$ROOT/tests/vm/guests/runtimes.bash"

# The emulator counts the cycles and instructions of all CPUs together.
cycles_split() {
	set_online 1 0
	start --event=cycles:200003
	three 30 15 5
	stop_and_report
}

chain() {
	record_stacks chain --event=cycles:1000003
	oparchive --pack="$OUT/pack" --sources stacks
}

# Once is enough: the older kernel differs in nothing that this uses.
python() {
	[[ $(uname -r) == 6.1.* ]] || record_python cycles:1000003 0.4
}

counted_loop() {
	local turns
	set_online 1 0
	for turns in 1000000 11000000; do
		ocount --brief-format --events=instructions:0:0:1 --output-file="$OUT/$turns" \
			known_loop $turns
		cat "$OUT/$turns"
	done
}

install_module
run_steps "${DEVICE_STEPS[@]}" cycles_split chain kernel_frames python counted_loop
