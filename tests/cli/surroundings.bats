#!/usr/bin/env bats
# What a command inherits from its shell: an ignored hangup, a limit on files, redirected streams.
# shellcheck disable=SC2016 # the commands expand their own variables
# shellcheck disable=SC2030,SC2031 # the helpers run in the test's own shell
load helpers
load operf
load reports

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload three
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR/three" .
}

teardown() { operf_teardown; }

# outlives_hangup WORDS COMMAND...: started under nohup, it prints WORDS. Its number is then $!.
outlives_hangup() {
	: >log
	start env --default-signal nohup "${@:2}" &>log
	await grep -q "$1" log
	kill -HUP $!
	sleep 0.5
	[[ $(ps -o state= -p $!) == [RSD] ]]
	kill -INT $!
	wait $! || true
}

@test "under nohup, a hangup ends no recording, count or server" {
	start ./three 100000 0 0
	local target=$!
	outlives_hangup 'Profiler started' operf --pid=$target
	outlives_hangup task-clock ocount -e task-clock -i 100 -p $target
	outlives_hangup hot_first optop --pid=$target --interval=0.2
	outlives_hangup http: opexport --listen=127.0.0.1:0
	need opview
	outlives_hangup http: opview --serve
}

@test "without nohup, a hangup ends a recording and keeps it" {
	start ./three 100000 0 0
	start_operf --pid=$!
	await has_samples 100
	kill -HUP "$OPERF"
	wait "$OPERF"
	grep 'Profiling done' log
}

# past_limit COMMAND...: no file may pass 1 KB.
past_limit() {
	run -1 bash -c 'ulimit -f 1; exec "$@"' - "$@"
	[[ $output == *'File too large'* ]]
}

@test "past the limit on a file's size, each writer says so and leaves no broken binary or pack" {
	record --trace ./three 20 20 20
	past_limit opreport --details -l -o report
	[[ $output == *incomplete*'ulimit -f'* ]]
	past_limit opexport --to=trace -o trace.json
	past_limit oparchive --pack=cut.pack
	is "$(echo cut.pack*)" 'cut.pack*'
	past_limit oparchive -o cut
	is "$(find cut -type f -size 1024c)" ''
	past_limit ocount -e task-clock -d counts true
	need opview
	past_limit opview -o page.html
}

@test "output to /dev/stdout or /dev/stderr adds to the file that the stream is open on" {
	echo earlier | tee out >err
	ocount -b -e page-faults -f /dev/stderr sh -c 'echo own >&2' 2>>err
	is "$(cut -d , -f 1 err | xargs)" 'earlier own page-faults'
	record ./three 5 0 0
	opreport -l -o /dev/stdout >>out
	opreport -l -o /dev/fd/2 2>>out
	is "$(head -1 out)" earlier
	grep hot_first out
}

@test "no output replaces a program" {
	record ./three 5 0 0
	local command
	for command in 'opgprof ./three -o' 'opreport -o' 'opexport --to=folded -o' 'oparchive --pack'; do
		# shellcheck disable=SC2086 # they are words
		run -1 $command three
		[[ $output == *'three: it is a program'* ]]
	done
	run -1 ocount -f three ./three 1 0 0
	cmp three "$BATS_FILE_TMPDIR/three"
	run -1 oparchive --pack=-
	[ ! -e ./- ]
}

@test "no output replaces a recording" {
	record ./three 5 0 0
	local part=(oprofile_data/samples/current/*.opdb)
	run -1 opreport -o "${part[0]}"
	[[ $output == *'it is a sample file'* ]]
	opreport -l | grep hot_first
	need perf
	perf record -q -B -N --no-bpf-event -e cpu-clock true
	run -1 opexport --to=folded -o perf.data
	[[ $output == *"it is a recording of perf's"* ]]
}

@test "what outlives the command is named, then and in reports" {
	record sh -c './three 5 0 0 & wait; sleep 0.01 &' 2>log
	run -1 grep outlived log
	record sh -c './three 100000 0 0 & echo $! >pid; sleep 0.2' 2>log 3>&-
	STARTED+=("$(<pid)")
	grep 'three outlived the command' log
	opreport 2>&1 | grep 'three outlived the command'
}

@test "a stopped operf says that it kept --duration or --delay late" {
	local option
	for option in --duration --delay; do
		record $option=0.3 sh -c './three 5 0 0; kill -STOP $PPID; sleep 1; kill -CONT $PPID; ./three 20 0 0'
		opreport 2>&1 | grep -E -- "$option ended [0-9.]+ s late"
	done
}

@test "of recordings and counts that overlap, none is lost" {
	local meet='touch $$.here; until [ $(ls *.here | wc -l) = 3 ]; do sleep 0.02; done; sleep 0.2' pids=()
	for _ in 1 2 3; do
		start ocount -d counts -e task-clock sh -c "$meet"
		pids+=($!)
	done
	wait "${pids[@]}"
	is "$(find counts -name '*.opdb' | wc -l)" 3
	rm ./*.here
	for _ in 1 2 3; do
		start record --save=same sh -c "$meet; ./three 5 0 0" 2>>log
		pids+=($!)
	done
	wait "${pids[@]:3}" || true
	is "$(grep -c 'has saved the session same meanwhile' log)" 2
	opreport "$(grep -om 1 'session:run-[0-9a-zA-Z-]*' log)"
}
