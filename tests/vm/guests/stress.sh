#!/bin/bash
# For driver_stress.bats, on three CPUs.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=device.bash
. "$ROOT/tests/vm/guests/device.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"

burn_everywhere() {
	local cpu
	for cpu in 0 1 2; do taskset -c $cpu three "$1" 0 0 & done
	wait
}

# storm OPCTL_ARG...: NMIs and timer samples on every CPU, while the daemon stalls and recovers.
storm() {
	load_test_module test_pmu tick_ns=900000
	start --event=cycles:900000 --event=cpu-clock:1100000 --verbose "$@"
	for _ in 1 2; do
		burn_everywhere 10
		kill -STOP "$(daemon_pid)"
		burn_everywhere 25
		kill -CONT "$(daemon_pid)"
	done
	opctl --shutdown
	cp /sys/module/test_pmu/parameters/delivered "$OUT"
	sed -n 's/.*the module took \([0-9]*\) samples.*/\1/p' \
		/var/lib/oprofile/samples/oprofiled.log >"$OUT/taken"
	report
}

flat_storm() { storm --cpu-buffer-size=128; }
stack_storm() { storm --cpu-buffer-size=256 --callgraph=4 --keep-binaries=no; }

# Page faults give even the shortest process samples.
short_processes() {
	set_online 2 0
	cp "$(command -v known_loop)" .
	start --event=page-faults:5
	seq 1000 | xargs -P 4 -n 1 ./known_loop
	stop_and_report
}

# A daemon takes an emulated CPU seconds to start, so most rounds use the device directly.
load_cycles() {
	local round
	set_online 2 0
	for round in $(seq 50); do
		if ((round % 10)); then
			check_device one-run
			continue
		fi
		opctl --start --source=module --frequency=200 --keep-binaries=no --callgraph=$((round % 20))
		[[ -d /sys/module/opscope ]]
		opctl --stop
		opctl --deinit
		[[ ! -d /sys/module/opscope ]]
	done
	report
}

# CPU 2 is first seen during the run, and CPU 1 comes and goes, also while sampling is paused.
hotplug() {
	set_online 2 0
	start --event=page-faults:10 --event=cpu-clock:1000000
	set_online 2 1
	for _ in $(seq 5); do
		set_online 1 0
		set_online 1 1
	done
	opctl --dump
	taskset -c 1 three 25 0 0
	taskset -c 2 three 0 25 0
	set_online 2 0
	opctl --stop
	set_online 2 1
	opctl --start
	taskset -c 2 three 0 0 25
	stop_and_report
}

# CPUs 0 and 2 get a collector each, and the one that is offline joins the first.
cpu_gap() {
	set_online 1 0
	start "$CLOCK" --collectors=2
	taskset -c 2 three 25 0 0
	set_online 1 1
	opctl --dump
	taskset -c 1 three 0 25 0
	stop_and_report
}

killed_daemon() {
	local pid
	load_test_module test_pmu
	start --event=cpu-clock:4100000 --event=cycles:4000000 --callgraph=16
	three 25 0 0
	opctl --dump
	pid=$(daemon_pid)
	kill -KILL "$pid"
	timeout 60 sh -c 'until rmmod opscope; do sleep 0.1; done'
	# It holds a reference for each counter that is still open.
	rmmod test_pmu
	report
}

install_module
run_steps flat_storm stack_storm short_processes load_cycles hotplug cpu_gap killed_daemon no_leaks
