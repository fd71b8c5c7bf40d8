# Recording and reporting as a user would, for the steps of the driver's tests.
# shellcheck disable=SC2034 # used by the scripts that source this
CLOCK=--event=cpu-clock:500000

# start [OPCTL_ARG...]: fails unless the samples will come from the module.
start() {
	opctl --start "$@"
	opctl --status | tee "$OUT/opctl-status"
	grep -qx 'Source: module' "$OUT/opctl-status"
}

# Keeps the session's rows and summary for judge.py.
report() {
	opreport --format=csv --by=event,process,pid,cpu,image,symbol >"$OUT/rows.csv"
	opreport --format=json --by=event >"$OUT/summary.json"
}

stop_and_report() {
	opctl --stop
	report
}

# record_stacks CASE OPCTL_ARG...: one case of tests/workloads/stacks.c, run RUNS times or once.
record_stacks() {
	start --callgraph=512 "${@:2}"
	for _ in $(seq "${RUNS:-1}"); do stacks "$1"; done
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}

# A step: time in a kernel module, beneath a system call.
kernel_frames() {
	load_test_module test_load
	start --callgraph=64 --event=cpu-clock:1000000
	bash -c 'echo 300 >/sys/module/test_load/parameters/spin_ms'
	opctl --stop
	opexport --to=folded >"$OUT/folded"
}

daemon_pid() {
	cat /var/lib/oprofile/lock
}

set_online() { # CPU 0|1
	echo "$2" >"/sys/devices/system/cpu/cpu$1/online"
}

after_step() {
	local module online
	kill -CONT "$(daemon_pid)"
	opctl --shutdown
	cat /var/lib/oprofile/samples/oprofiled.log
	forget_profiles
	for module in opscope test_pmu test_load; do rmmod $module; done
	for online in /sys/devices/system/cpu/cpu*/online; do echo 1 >"$online"; done
}
