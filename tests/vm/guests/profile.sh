#!/bin/bash
# For driver_profile.bats.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=profiling.bash
. "$ROOT/tests/vm/guests/profiling.bash"
# shellcheck source=../../cli/screen.bash
. "$ROOT/tests/cli/screen.bash"

# This comes first, while there is no module to find.
fallback() {
	opctl --start
	opctl --status | grep '^Source: perf, because .*module'
	three 60 30 10
	stop_and_report
}

timer_split() {
	start
	three 60 30 10
	stop_and_report
}

nmi_split() {
	load_test_module test_pmu tick_ns=500000
	start --event=cycles:500000
	three 60 30 10
	stop_and_report
}

irqs_off() {
	load_test_module test_pmu
	start --event=cycles:1000000 --event=cpu-clock:1100000
	load_test_module test_load
	echo 700 >/sys/module/test_load/parameters/spin_ms
	stop_and_report
}

# Both profilers watch the same run, at rates that do not keep step.
real_programs() {
	local work="gcc -O2 -c $ROOT/docs/examples/words.c &&
		head -c 300000 /usr/bin/bash | xz -6 >bash.xz &&
		dd if=/dev/urandom of=/dev/null bs=1M count=30"
	start --event=cpu-clock:1000000
	perf record -q -a -B -N --no-bpf-event -e cpu-clock -c 1130000 sh -c "$work"
	stop_and_report
	perf report --stdio -q -n -t $'\t' --no-demangle -F sample,comm,dso,sym >"$OUT/perf.tsv"
}

vdso() {
	start "$CLOCK"
	clock_loop
	stop_and_report
}

generated_code() {
	start "$CLOCK"
	long_filter
	opctl --stop
	opreport --by=image,symbol --where=process=long_filter --format=json >"$OUT/images.json"
}

frequency() {
	start --frequency=500
	three 50 0 0
	stop_and_report
}

# The chosen process is already running, and gets a child after the start.
pid_scope() {
	local shell
	mkfifo go
	sh -c 'read -r _ <go; three 25 0 0; exec three 0 25 0' &
	shell=$!
	start "$CLOCK" --source=module --pid=$shell
	echo >go
	three 0 0 25
	wait $shell
	stop_and_report
}

cgroup_scope() {
	local group=/sys/fs/cgroup/chosen
	mkdir -p $group/below
	start "$CLOCK" --source=module --cgroup=$group
	sh -c "echo 0 >$group/cgroup.procs; exec three 25 0 0"
	sh -c "echo 0 >$group/below/cgroup.procs; exec three 0 25 0"
	three 0 0 25
	stop_and_report
}

cpu_scope() {
	start "$CLOCK" --cpu-list=1
	taskset -c 1 three 25 25 0
	taskset -c 0 three 0 0 25
	stop_and_report
}

# The daemon is in a container's PID namespace, and one process is outside it.
pid_namespace() {
	export -f start report stop_and_report
	export OUT
	three 0 0 500 &
	unshare --pid --fork --mount-proc bash -exc "start $CLOCK
		sh -c 'echo \$\$ >$OUT/pid; exec three 25 0 0'
		stop_and_report
		opctl --shutdown"
	kill $! || true
}

# browse_system COMMAND...: one key leads from the system's profile to the hot source line.
browse_system() {
	three 50000 0 0 &
	# shellcheck disable=SC2064 # the number is known now
	trap "kill $!; screen_teardown" EXIT
	open_screen "$@"
	# The daemon may store nothing in its first seconds, and Enter does nothing in an empty list.
	sees 'live, last [3-9].*: [0-9]+ samples' '^>.* hot_first +three'
	press Enter
	sees '^>.* 8( |$)'
	screen >"$OUT/screen"
	pidof oprofiled >"$OUT/daemon" || true
	press q q
	sees 'status 0'
	fails pidof operf
}

optop_system() {
	browse_system optop -s
}

optop_delegated() {
	install -D -t /opt/opscope/bin "$BIN"/{optop,operf,opctl,ophelp,oprofiled} "$ROOT/scripts/opctl-delegate"
	ln -s opctl /opt/opscope/bin/opcontrol
	chmod go-w /opt
	mount -t tmpfs -o mode=755 rules /etc/sudoers.d
	echo 'alice:*:61001:61001::/:/bin/sh' >>/etc/passwd
	rm -f /etc/sudoers
	printf '%s\n' 'Defaults !fqdn' '@includedir /etc/sudoers.d' | install -m 440 /dev/stdin /etc/sudoers
	"$ROOT/scripts/install-sudo" --bindir=/opt/opscope/bin alice
	browse_system setpriv --reuid=61001 --regid=61001 --clear-groups /opt/opscope/bin/optop -s
	opctl --status | grep 'Daemon not running'
}

low_count() {
	fails opctl --start --source=module --event=cpu-clock:9999
	fails pidof oprofiled
}

# The kernel lets its limit change only while its own throttling is on. This comes last.
throttling() {
	echo 99 >/proc/sys/kernel/perf_cpu_time_max_percent
	start "$CLOCK"
	echo 500 >/proc/sys/kernel/perf_event_max_sample_rate
	three 50 0 0
	stop_and_report
}

run_steps fallback
install_module
run_steps timer_split nmi_split irqs_off real_programs vdso generated_code frequency pid_scope \
	cgroup_scope cpu_scope pid_namespace optop_system optop_delegated low_count throttling
