#!/usr/bin/env bats
# What operf profiles, and how it treats the command.
# shellcheck disable=SC2016,SC2154 # inner shells expand their own words; run sets $stderr
load helpers
load operf

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload three
	workload many
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR"/{three,many} .
}

teardown() {
	operf_teardown
}

two_cpus() {
	read -r FIRST_CPU SECOND_CPU _ < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)))')
	[[ $SECOND_CPU ]] || skip "it needs two CPUs"
}

@test "a command's samples match its CPU time, and one closing line counts them" {
	run -0 --separate-stderr record ./three 25 15 10
	[ -z "$output" ]
	[ "${stderr_lines[-1]}" = "operf: Profiling done. $(total) samples, 0 lost, in oprofile_data" ]
	[ "$(grep -c 'Profiling done' <<<"$stderr")" = 1 ]
	took "$(total)" 600
	split_is hot_first 50 hot_second 30 hot_third 20
}

@test "the default event and --frequency need no other option" {
	operf ./three 25 0 0
	mostly "$(samples symbol hot_first)" "$(total)" 85
	operf -e cpu-clock --frequency=2000 ./three 25 0 0
	between "$(total)" 450 750
}

@test "two events are counted apart" {
	operf -e "$CLOCK,page-faults:1" ./many threads 100 2000
	took "$(samples symbol work event:cpu-clock)" 200
	between "$(total event:page-faults)" 100 1000
}

@test "children and threads are followed" {
	record sh -c './three 20 0 0; ./many threads 50 4000'
	took "$(samples symbol hot_first)" 240
	took "$(samples symbol work)" 200
	between "$(rows tid)" 51 53
}

@test "static, stripped-down and oddly linked programs are named alike" {
	need ld.lld mold
	for flags in -static -static-pie -no-pie -fuse-ld=lld -fuse-ld=mold -Wl,--build-id=none; do
		workload three "$flags"
		record ./three 9 6 0
		split_is hot_first 60 hot_second 40
		mostly "$(samples image "$PWD/three")" "$(total)" 80
	done
}

@test "the command keeps its streams, descriptors, arguments and limits" {
	run -0 --separate-stderr record sh -c 'cat; echo "$1" >&2' sh '--help -g' <<<input
	[ "$output" = input ]
	[[ $stderr == *'--help -g'* ]]
	state='ls /proc/$$/fd; cat /proc/$$/limits; grep -E "^Sig(Blk|Ign)" /proc/self/status; nice'
	surround=(prlimit --nofile=200: env --ignore-signal=USR2 --block-signal=WINCH)
	"${surround[@]}" bash -c "$state" >alone
	"${surround[@]}" operf bash -c "$state" >profiled
	diff alone profiled
}

@test "the command keeps its terminal, where Ctrl-C reaches it once and leaves a whole profile" {
	python3 - <<'END'
import os, pty, signal, sys
COMMAND = """
import os, signal, subprocess
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
subprocess.run(["./three", "20", "0", "0"])
print("foreground" if os.tcgetpgrp(0) == os.getpgrp() else "background", flush=True)
signal.sigwait([signal.SIGINT])
exit(9 if signal.sigtimedwait([signal.SIGINT], 0.3) else 5)
"""
pid, terminal = pty.fork()
if not pid:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvp("operf", ["operf", "-e", "cpu-clock:250000", sys.executable, "-c", COMMAND])
seen = b""
while b"ground" not in seen:
    seen += os.read(terminal, 1000)
os.write(terminal, b"\x03")
status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
assert b"foreground" in seen and status == 5, (seen, status)
END
	took "$(samples symbol hot_first)" 240
}

@test "the command's status or fatal signal becomes operf's, after a whole profile" {
	run -7 record sh -c './three 10 0 0; exit 7'
	took "$(samples symbol hot_first)" 120
	run -0 python3 -c 'import subprocess as s; print(s.call(["operf", "sh", "-c", "kill -ABRT $$"]))'
	[ "${lines[-1]}" = -6 ]
}

@test "a signal sent to operf alone is passed on" {
	for name in INT TERM HUP; do
		rm -f ready
		start_operf sh -c './three 10 0 0; touch ready; exec sleep 600'
		await test -e ready
		kill "-$name" "$OPERF"
		wait "$OPERF" || status=$?
		[ "$(kill -l "$status")" = "$name" ]
		grep 'Profiling done' log
		took "$(samples symbol hot_first)" 120
	done
}

@test "a command that cannot run is told from one that fails, and costs no earlier profile" {
	record ./three 10 0 0
	run ! record ./missing
	[[ $output == *'cannot run ./missing: No such file'* && $output != *'Profiling done'* ]]
	took "$(samples symbol hot_first)" 120
	[ "$(ls -A oprofile_data/samples)" = current ]
}

@test "-d creates its folder, a new run keeps the last as previous, and --append adds" {
	run -0 record -d 'a b/c' ./three 10 0 0
	[[ $output == *'lost, in a b/c'* ]]
	record -d 'a b/c' ./three 0 10 0
	record -d 'a b/c' --append ./three 0 10 0
	[ "$(samples symbol hot_first --session-dir='a b/c')" = 0 ]
	took "$(samples symbol hot_second --session-dir='a b/c')" 240
	took "$(samples symbol hot_first --session-dir='a b/c' session:previous)" 120
	[ ! -e oprofile_data ]
}

@test "several runs can append to one session at once" {
	for _ in 1 2 3 4; do
		start record --append ./three 10 0 0
	done
	wait "${STARTED[@]}"
	took "$(samples symbol hot_first)" 480
}

@test "--pid follows the threads that exist, and the children to come, and ends with them" {
	mkfifo gate
	start python3 -c '
import os, subprocess, threading, time
def work():
    go.wait()
    while time.thread_time() < 0.1:
        sum(range(10000))
go = threading.Event()
threads = [threading.Thread(target=work) for _ in range(4)]
[thread.start() for thread in threads]
open("ready", "w"), open("gate").read(), go.set()
subprocess.run(["./three", "10", "0", "0"])'
	target=$!
	await test -e ready
	start_operf --pid "$target"
	: >gate
	wait "$OPERF"
	took "$(samples symbol hot_first)" 120
	took "$(total "tgid:$target")" 400
	[ "$(opreport --format=json --by=tid "tgid:$target" |
		jq '[.rows[] | select(.samples > 200)] | length')" = 4 ]
}

@test "--pid with a thread's number records its process from the start" {
	start python3 -c '
import threading
def work():
    print(threading.get_native_id(), file=open("tid", "w"), flush=True)
    while True: pass
threading.Thread(target=work).start()'
	target=$!
	await test -s tid
	operf --pid="$(<tid)" --duration=0.5
	mostly "$(samples application "$(readlink "/proc/$target/exe")")" "$(total)" 99
}

@test "--pid takes a list, names a deleted program, and leaves the processes running" {
	cp three doomed
	start ./doomed 9000 0 0
	start ./three 0 9000 0
	start ./three 0 0 9000
	await test "/proc/${STARTED[0]}/exe" -ef doomed
	rm doomed
	start_operf --pid "${STARTED[0]}, ${STARTED[1]}"
	await has_samples 1000
	stop_operf
	between "$(samples symbol hot_first)" 50 100000
	between "$(samples symbol hot_second)" 50 100000
	[ "$(samples symbol hot_third)" = 0 ]
	kill -0 "${STARTED[0]}"
	kill -0 "${STARTED[1]}"
}

@test "--duration ends the sampling and not the command" {
	run -3 record --duration=0.2 sh -c 'sleep 3; ./three 10 0 0; exit 3'
	[ "$(samples symbol hot_first)" = 0 ]
	start ./three 9000 0 0
	record --duration=0.5 --pid $!
	between "$(samples symbol hot_first)" 1 8000
}

@test "--delay leaves out the start" {
	mkfifo gate
	start_operf --delay=3 sh -c './three 2 0 0; cat gate; ./three 0 10 0'
	: >gate
	wait "$OPERF"
	[ "$(samples symbol hot_first)" = 0 ]
	took "$(samples symbol hot_second)" 120
}

@test "a delay is no part of the time by which rates are compared" {
	operf --duration=0.5 timeout 0.7 sha256sum /dev/zero || true
	operf --delay=1.5 --duration=0.5 timeout 2.2 sha256sum /dev/zero || true
	run -0 opreport --by=process '{' session:previous '}' '{' session:current '}'
	[[ $output != *'add --compare=rate'* ]]
}

@test "--pin binds the command, and --cpu-list samples only there" {
	two_cpus
	record --pin="$SECOND_CPU" ./three 10 0 0
	[ "$(samples cpu "$SECOND_CPU")" = "$(total)" ]
	record --cpu-list="$SECOND_CPU" sh -c \
		"taskset -c $FIRST_CPU ./three 10 0 0; taskset -c $SECOND_CPU ./three 0 10 0"
	[ "$(samples symbol hot_first)" = 0 ]
	took "$(samples symbol hot_second)" 120
}

@test "--collectors writes a part for each share of the CPUs, and they make one profile" {
	two_cpus
	before=$(date +%s%3N)
	record -g --collectors=2 --cpu-list="$FIRST_CPU,$SECOND_CPU" --time-slices=5000 sh -c \
		"taskset -c $FIRST_CPU ./three 10 0 0; taskset -c $SECOND_CPU ./three 0 10 0" 2>log
	elapsed=$(($(date +%s%3N) - before))
	[ "$(find oprofile_data/samples/current -type f | wc -l)" = 2 ]
	grep " $(total) samples, 0 lost" log
	took "$(samples symbol hot_first "cpu:$FIRST_CPU")" 120
	took "$(samples symbol hot_second "cpu:$SECOND_CPU")" 120
	[ "$(opreport --by=time --format=csv --no-header | wc -l)" = 1 ]
	[ "$(opreport --format=json | jq .profile.duration_ms)" -le "$elapsed" ]
	run -1 record --collectors=2 --off-cpu true
	[[ $output == *'--off-cpu needs --collectors=1'* ]]
}

@test "a mistake in the options names its cause, and starts nothing" {
	while IFS='|' read -r words cause; do
		read -ra words <<<"$words"
		run ! operf "${words[@]}"
		echo "$output"
		[[ $output == *"$cause"* ]]
	done <<'END'
-g|nothing to profile
--system-wide touch ran|more than one thing
--pid=4194303|there is no process 4194303
--pid=no-such-name|--pid: no process is named no-such-name
--cpu-list=8000 touch ran|no CPU 8000
--pin=8000 touch ran|cannot pin
--duration=-1 touch ran|positive number of seconds
--cgroup=no/such|there is no cgroup no/such
-e cpu-clok touch ran|cpu-clock
-d three/below touch ran|--session-dir
--vmlinux=/etc/passwd touch ran|not an ELF file
--colour touch ran|--colour
END
	[ ! -e ran ]
}

@test "an ordinary user gets user code at paranoia 2, and is told so then and in reports" {
	need_paranoia 2
	run -0 as_user operf -e "$CLOCK" -g ./three 15 10 0
	[[ $output == *'only user code was profiled: kernel.perf_event_paranoid is 2'* ]]
	run -0 as_user opreport -l
	[[ $output == *'only user code was profiled'* && $output == *hot_first* ]]
	split_is hot_first 60 hot_second 40
	[ "$(samples image vmlinux)" = 0 ]
	mostly "$(stacks '^_start;.*;main;hot_')" "$(total)" 98
}

@test "an ordinary user is told why the system, or another's process, is out of reach" {
	need_root
	need_paranoia 2
	run ! as_user operf --system-wide --duration=0.1
	[[ $output == *'sysctl kernel.perf_event_paranoid=0'* ]]
	start sleep 600
	run ! as_user operf --pid $! --duration=0.1
	[[ $output == *"permission to observe process $! is denied"* ]]
}

@test "root sees the kernel's names, and the session does not hold its address" {
	need_root
	record dd if=/dev/urandom of=/dev/null bs=1M count=100
	mostly "$(samples image vmlinux)" "$(total)" 80
	opreport --format=json --by=symbol,address vmlinux | jq -r '.rows[0].symbol' >hottest
	grep -wFf hottest /proc/kallsyms
	run ! grep -i 'ffff[0-9a-f]\{12\}' <(opreport --format=csv --by=address vmlinux)
}

@test "a refusal of perf events names the setting, and the command does not run" {
	need strace
	need_namespaces
	deny=(strace -f -o /dev/null -e trace=perf_event_open -e inject=perf_event_open:error=EACCES)
	run ! "${deny[@]}" operf touch ran
	[[ $output == *'denied'*'CAP_PERFMON'* ]]
	# Debian's level 3 is shown to operf alone.
	echo 3 >level
	run ! unshare -Urm sh -c 'mount --bind level /proc/sys/kernel/perf_event_paranoid && "$@"' \
		sh "${deny[@]}" operf touch ran
	[[ $output == *'perf_event_paranoid is 3'*'sysctl kernel.perf_event_paranoid='* ]]
	workload confined
	run ! ./confined operf touch ran
	[[ $output == *'a seccomp filter denies perf_event_open'* ]]
	[ ! -e ran ]
}

@test "it raises the soft limit on open files, and states the need if the hard one is too low" {
	start ./many threads 200 1000000
	target=$!
	await grep -q 'Threads:.201' "/proc/$target/status"
	kill -STOP "$target"
	run -0 prlimit --nofile=64: operf --pid "$target" --duration=0.1
	run ! prlimit --nofile=64:64 operf --pid "$target" --duration=0.1
	[[ $output =~ 'ulimit -n '([0-9]+) ]]
	run -0 prlimit --nofile="${BASH_REMATCH[1]}" operf --pid "$target" --duration=0.1
}

@test "with no locked memory to spare it shrinks its buffers, or names the limit" {
	need_paranoia 2
	mkfifo gate
	for ((i = 0; i < 12; i++)); do
		start as_user prlimit --memlock=0 operf -d "s$i" -e cpu-clock:1000000 \
			sh -c "touch ran$i; exec <gate; ./three 10 0 0" 2>"log$i"
		await grep -q 'Profiler started\|cannot' "log$i"
		grep -q 'Profiler started' "log$i" || break
		await test -e "ran$i"
	done
	exec 4<>gate
	wait "${STARTED[@]}" || true
	cat log*
	between "$(samples symbol hot_first --session-dir=s0)" 90 150
	grep 'limit on locked memory (ulimit -l)' log1
	[ ! -e "ran$i" ]
}

@test "each of many short processes meets its own mappings" {
	workload child -no-pie -DWORK=first_work -o first
	workload child -no-pie -DWORK=second_work -o second
	record sh -c 'for i in $(seq 300); do ./first 1500 & ./second 500 & done; wait'
	[ "$(samples symbol first_work application:second)" = 0 ]
	[ "$(samples symbol second_work application:first)" = 0 ]
	took $(($(samples symbol first_work) + $(samples symbol second_work))) 600
	between "$(samples image '[unknown]')" 0 $(($(total) / 200))
}

@test "a program that is rebuilt or deleted afterwards keeps its names" {
	record sh -c './three 10 0 0; sleep 1'
	workload child -DWORK=impostor -o three
	took "$(samples symbol hot_first)" 120
	rm three
	took "$(samples symbol hot_first)" 120
	record --keep-binaries=no -d bare ./many stacks 1 50000
	[ -z "$(ls bare/binaries)" ]
}

@test "a program that exists only in its own mount namespace is not taken for the host's" {
	need_namespaces
	mkdir m
	workload child -DWORK=impostor -o m/p
	record unshare -Urm sh -c 'mount -t tmpfs x m && cp three m/p && m/p 25 0 0 && sleep 1'
	took "$(samples symbol hot_first)" 300
	[ "$(samples symbol impostor)" = 0 ]
}

@test "text replaced by an anonymous copy keeps its names" {
	workload awkward -falign-functions=4096
	record ./awkward copied
	mostly "$(samples symbol leaf image:awkward)" "$(total)" 85
}

@test "a copy of a private binary stays private" {
	chmod 700 three
	record ./three 10 0 0
	id=$(readelf -n three | sed -n 's/.*Build ID: //p')
	[ "$(stat -c %a "oprofile_data/binaries/$id"-*)" = 600 ]
}

@test "throttling is announced when recording and in reports" {
	most=$(</proc/sys/kernel/perf_event_max_sample_rate)
	run ! operf -e cpu-clock --frequency=$((most + 1)) true
	[[ $output == *--frequency* ]]
	run -0 operf -e cpu-clock:10000 ./three 25 0 0
	[[ $output == *'times that the kernel throttled'* ]] || skip "the kernel did not throttle"
	run -0 opreport
	[[ $output == *'the kernel throttled sampling'* ]]
}

@test "appended recordings that are unlike say so in a balance, in metrics and in their labels" {
	workload three
	operf -e cpu-clock:1000000 ./three 2 0 0
	operf --append -e page-faults:10 ./three 2 0 0
	operf --append -e cpu-clock:1000000,page-faults:10 ./three 2 0 0
	opreport --balance=thread event:cpu-clock 2>&1 | grep 'taken for one team'
	opreport --metrics=all 2>&1 | grep 'not always recorded together'
	operf --append -e page-faults --frequency=10 ./three 2 0 0 2>&1 | grep 'only estimates the periods'
	opreport --by=event | grep page-faults:10Hz
	run -1 opreport --metrics=faults-per-second
	[[ $output == *'page-faults was recorded at several settings'* ]]
}
