#!/usr/bin/env bats
# ocount on commands, processes and threads. CPUs and the system are counted in guests.
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload toucher
	workload three
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$BATS_FILE_TMPDIR:$PATH
}

teardown() {
	[[ -z ${target-} ]] || kill "$target" 2>/dev/null || true
}

# value NAME [FILE]: from the brief format.
value() {
	awk -F, -v name="$1" '$(NF > 2 ? NF - 2 : 1) == name { print $(NF - 1) }' "${2:-out}"
}

# within VALUE LOW HIGH
within() {
	echo "$1 should be from $2 to $3"
	[[ $1 ]] && awk "BEGIN { exit !($1 >= $2 && $1 <= $3) }"
}

# waiting_toucher PAGES THREADS: sets `target`, which goes on once `release` is called.
waiting_toucher() {
	mkfifo gate
	toucher "$@" <>gate 3>&- &
	target=$!
	until (($(find "/proc/$target/task" -mindepth 1 -maxdepth 1 | wc -l) > $2)); do sleep 0.02; done
}

# count_then_release OCOUNT_ARG...: ocount makes its output file once its counters are open.
count_then_release() {
	timeout 60 "$@" -f out 3>&- &
	local counter=$!
	until [[ -e out ]]; do kill -0 $counter && sleep 0.02; done
	echo >gate
	wait $counter
}

@test "page faults and task clock agree with perf stat, and with the truth" {
	need perf
	perf stat -x, -o peer -e page-faults,task-clock ocount -b -f out -e page-faults,task-clock \
		sh -c 'toucher 20000; three 10 10 10'
	local faults ms
	faults=$(awk -F, '$3 ~ /^page-faults/ { print $1 }' peer)
	ms=$(awk -F, '$3 ~ /^task-clock/ { print $1 }' peer)
	# perf counts ocount's own work as well.
	within "$(value page-faults)" $((faults - 400)) "$faults"
	within "$(value page-faults)" 20000 20500
	within "$(value task-clock)" "$ms * 0.9e6" "$ms * 1.001e6"
}

@test "the table has OProfile's layout, and Eclipse's five fields are accepted" {
	run -0 ocount --output-file=out --events=page-faults:60000:0:0:1 toucher 12000
	mapfile -t line <out
	[[ -z ${line[0]} && ${line[1]} =~ ^'Events were actively counted for '[0-9]+' nanoseconds.'$ ]]
	[[ ${line[2]} == 'Event counts (actual) for toucher:' ]]
	[[ ${line[3]} == $'\tEvent                    Count                    % time counted' ]]
	[[ ${line[4]} == $'\tpage-faults:0x0:0:1      12,'[0-9][0-9][0-9]'                   100.00' ]]
}

@test "the command keeps its streams and its status" {
	run -7 --separate-stderr ocount -b -f out sh -c 'cat; exit 7' <<<hello
	# shellcheck disable=SC2154 # run sets it
	[[ $output == hello && $stderr == *'status 7'* && -s out ]]
	run -143 ocount sh -c 'kill $$'
	[[ $output == *'Event counts'* ]]
	run -1 ocount no-such-command
	[[ $output == *'cannot run no-such-command'* && $output != *'Event counts'* ]]
}

@test "a process is counted by thread, under a low soft limit, until it ends" {
	waiting_toucher 300 100
	count_then_release prlimit --nofile=32: ocount -b -t -p "$target" -e page-faults
	(($(awk -F, '$3 >= 300 && $3 < 320' out | wc -l) == 100))
	(($(grep -c "^$target,page-faults," out) == 1))
}

@test "a thread list counts those threads alone" {
	waiting_toucher 3000 3
	local tids
	tids=$(find "/proc/$target/task" -mindepth 1 -maxdepth 1 ! -name "$target" -printf '%f\n' | head -2 | paste -sd,)
	count_then_release ocount -b -r "$tids" -e page-faults
	within "$(value page-faults)" 6000 6050
}

@test "SIGINT ends the counting of a process, with its results" {
	waiting_toucher 1 1
	run -0 timeout --preserve-status -s INT 1 ocount -t -p "$target"
	[[ $output == *'Task ID'* ]]
}

@test "a hard limit that is too low gives the number needed" {
	waiting_toucher 1 100
	run -1 prlimit --nofile=64 ocount -p "$target" -e cs,faults
	[[ $output == *'need 250 open files'*'ulimit -n 250'* ]]
}

@test "intervals hold their own counts, and stop after N" {
	ocount -b -f out -i 100 -e page-faults sh -c 'toucher 5000; sleep 0.5; toucher 5000'
	(($(grep -c '^timestamp,[0-9]' out) >= 2))
	within "$(value page-faults | paste -sd+)" 10000 10600
	waiting_toucher 1 1
	run -0 ocount -i 60:2 -p "$target"
	(($(grep -c '^Current time (seconds since epoch): ' <<<"$output") == 2))
}

@test "repeated runs give the mean and spread, of metrics too" {
	need jq
	echo 2000 >pages
	# shellcheck disable=SC2016 # for the inner shell
	ocount --repeat 3 --format=json -f out -m 'k=faults/1000' \
		sh -c 'read n <pages; echo $((n + 2000)) >pages; exec toucher $n'
	within "$(jq '.rows[0].value' out)" 4000 4300
	within "$(jq '.rows[0].stddev' out)" 1980 2020
	within "$(jq '.rows[] | select(.kind == "metric" and .name == "k") | .max' out)" 6 6.3
}

@test "each run starts with the caller's signals, and a failed run is left out" {
	ocount --repeat 2 -f out grep '^Sig[BI]' /proc/self/status >masks
	[[ $(sort -u masks) == $(grep '^Sig[BI]' /proc/self/status) ]]
	run -1 ocount --repeat 5 --format=csv -f out mkdir once
	[[ $output == *'run 2 failed'* && $(tail -1 out | cut -d, -f10) == 1 ]]
	[[ $(grep -c '^ocount:' <<<"$output") == 1 && $output == *'left out'*'status 1' ]]
	run -1 ocount --repeat 5 -f out false
	[[ ${#lines[@]} == 1 && $output == *'run 1 failed'* && $output != *'left out'* ]]
}

@test "each repeated run reads the whole file on standard input" {
	seq 10 >input
	[[ $(ocount --repeat 3 -f out wc -l <input | xargs) == '10 10 10' ]]
	seq 10 | ocount --repeat 3 -f out wc -l 2>&1 | grep 'standard input is a pipe'
}

@test "an interrupt ends the repeats, also if the command survives it" {
	# shellcheck disable=SC2016 # for the inner shell
	run -0 env --default-signal ocount --repeat 5 -f out sh -c 'echo >>runs; kill -INT $PPID; sleep 0.2'
	[[ $output == *interrupted* && $(wc -l <runs) == 1 ]]
}

@test "CSV has one header, and an undefined metric is empty" {
	ocount --format=csv -f out -i 100 -m 'half=faults/2,none=faults/0' sleep 0.3
	python3 - <<-'EOF'
		import csv
		rows = list(csv.DictReader(open("out")))
		assert [r["name"] for r in rows] == ["faults", "half", "none"] * (len(rows) // 3)
		assert float(rows[1]["value"]) * 2 == int(rows[0]["value"]) and rows[2]["value"] == ""
	EOF
}

@test "a real PMU counts a loop of known length" {
	ophelp instructions -e >/dev/null 2>&1 || skip "this machine has no PMU"
	gcc -O2 "$ROOT/tests/vm/programs/known_loop.c" -o loop
	ocount -b -f out -e instructions:0:0:1 -m ipc ./loop 500000000
	within "$(value instructions:0x0:0:1)" 0.98e9 1.02e9
	within "$(value ipc)" 0.1 16
}

@test "without a PMU, hardware events and metrics point to cpu-clock" {
	! ophelp instructions -e >/dev/null 2>&1 || skip "this machine has a PMU"
	for option in --events=CPU_CLK_UNHALTED --metric=ipc; do
		run -1 ocount "$option" touch ran
		[[ $output == *'no PMU'*cpu-clock* && ! -e ran ]]
	done
}

@test "a denial names its cause, and the command does not run" {
	need strace
	run -1 strace -o log -e inject=perf_event_open:error=EACCES ocount touch ran
	[[ $output == *perf_event_* && $output != *'unknown event'* && ! -e ran ]]
	gcc -xc - -o filtered <<-'EOF'
		#include <errno.h>
		#include <linux/filter.h>
		#include <linux/seccomp.h>
		#include <sys/prctl.h>
		#include <sys/syscall.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			struct sock_filter rules[] = {
				BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
				BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 0, 1),
				BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
				BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
			};
			prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
			prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules });
			return execvp(argv[1], argv + 1);
		}
	EOF
	run -1 ./filtered ocount true
	[[ $output == *'a seccomp filter denies'* ]]
}

@test "a clock that is split by level, and switches in user space, get a note" {
	run -0 ocount -e task-clock:u,context-switches:u true
	[[ $output == *'a clock counts user space and the kernel together'* ]]
	[[ $output == *'context-switches happen only in the kernel'* ]]
	run -0 ocount -e task-clock,page-faults:u true
	[[ $output != *together* && $output != *'only in the kernel'* ]]
}

@test "mistakes fail and leave the output file alone; help succeeds" {
	echo kept >out
	for words in '' '-p 1 true' '-t true' '-c true' '-p x' '-p 0' '-p 4194304' '-r 4194304' '-i 0 true' \
		'-i 100:x true' '--repeat 0 true' '--repeat 2 -i 100 true' '--format=xml true' \
		'no-such-program' '-e nope true' '-m nope true' '-m a=( true'; do
		# shellcheck disable=SC2086 # several words
		run -1 ocount -f out $words
		[[ $output == ocount:* && $(<out) == kept ]]
	done
	run -1 ocount -f /dev/full true
	ocount --help | grep -e --time-interval
	ocount -u
	ocount --version | grep oprofile
}

@test "a run that was interrupted is left out of the mean, though it ended well" {
	# shellcheck disable=SC2016 # for the inner shell
	run -0 env --default-signal ocount -b --repeat 5 -e page-faults -f out sh -c '
		trap "exit 0" INT
		[ ! -e ran ] || { kill -INT $PPID; sleep 0.3; }
		touch ran; toucher 10000'
	[[ $output == *interrupted* ]]
	within "$(value page-faults)" 10000 10500
}

@test "a thread's number given to -p stands for its process, until that ends" {
	python3 -c 'import os, threading, time
def brief():
    print(threading.get_native_id(), flush=True)
    while not os.path.exists("out"): time.sleep(0.02)
thread = threading.Thread(target=brief)
thread.start()
thread.join()
time.sleep(0.5)
os.system("toucher 10000")' >tid 3>&- &
	target=$!
	until [[ -s tid ]]; do sleep 0.02; done
	ocount -b -e page-faults -f out -p "$(<tid)"
	within "$(value page-faults)" 10000 11000
}

@test "a metric in CSV has all the digits of its events" {
	ocount --format=csv -f out -e task-clock -m same=task-clock three 5 0 0
	python3 -c 'import csv
event, metric = csv.DictReader(open("out"))
assert event["value"] == metric["value"]'
}

# gate BASELINE NEW: each is a list of session directories, with commas.
gate() {
	local sides=() list
	for list; do
		sides+=('{' "session:$(sed -E "s|[^,]+|$PWD/&/samples/current|g" <<<"$list")" '}')
	done
	opreport --by=event --fail-on-regression=10 --runs "${sides[@]}"
}

@test "an event that is asked for twice is kept once" {
	ocount -b -f out -e page-faults -e page-faults -d twice toucher 100
	[ "$(opreport --session-dir=twice --by=event --format=json | jq '.rows[].samples')" = "$(value page-faults | head -1)" ]
	run -0 opreport --session-dir=twice --by=image --metrics 'page-faults=page-faults/2'
	[[ $output == *'two columns are called page-faults'* ]]
}

@test "kept counts are compared as exact, and by their spread if there are several runs" {
	local run
	for run in 1 2 3; do
		ocount -e page-faults -d old$run toucher $((100 + run))
		ocount -e page-faults -d new$run toucher $((140 + run))
	done
	run -2 gate old1 new1
	[[ $output == *'ocount keeps no spread'* ]]
	run -2 gate old1,old2,old3 new1,new2,new3
	[[ $output != *'no spread'* ]]
	run -0 gate old1,new2,old3 new1,old2,new3
	for run in old1 new1; do operf -d $run --append -e page-faults:10 toucher 100; done
	run gate old1 new1
	[[ $output == *page-faults* && $output != *'no spread'* ]]
	ocount -e alignment-faults -d none true
	run -1 opreport --session-dir=none
	[[ $output == *'counted 0 of each event'* ]]
}
