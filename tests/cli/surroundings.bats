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
	need opview
	past_limit opview -o page.html
}

@test "output to /dev/stdout or /dev/stderr adds to the file that the stream is open on" {
	echo earlier | tee out >err
	ocount -b -e page-faults -f /dev/stderr sh -c 'echo own >&2' 2>>err
	is "$(cut -d , -f 1 err | xargs)" 'earlier own page-faults'
	record ./three 5 0 0
	opreport -l -o /dev/stdout >>out
	is "$(head -1 out)" earlier
	grep hot_first out
}
