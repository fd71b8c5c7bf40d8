#!/usr/bin/env bats
# opimport on what the real perf records here.
load helpers
load operf
load reports

setup() {
	operf_setup
	need perf
	workload three -fno-omit-frame-pointer
}

teardown() { operf_teardown; }

perf_record() {
	perf --buildid-dir "$PWD/cache" record -q --no-bpf-event "$@"
}

perf_count() {
	perf script -G -F event,ip,sym | grep -c -- "$1"
}

@test "a file, plain or compressed, has perf's own counts" {
	for flag in -N -z; do
		perf_record $flag -e cpu-clock/period=250000/ -e page-faults/period=1/ ./three 12 6 2
		opimport perf.data
		is "$(samples symbol hot_first event:cpu-clock/period=250000/)" "$(perf_count 'cpu-clock.* hot_first')"
		is "$(total event:page-faults/period=1/)" "$(perf_count page-faults)"
	done
}

@test "an event that is there twice is not summed" {
	perf_record -c 1000000 -e '{cpu-clock,page-faults}' -e '{cpu-clock,context-switches}' ./three 10 0 0
	opimport perf.data
	about "$(total event:cpu-clock)" 100 25
	is $(($(total event:cpu-clock) + $(total 'event:cpu-clock#2'))) "$(perf_count cpu-clock)"
}

@test "without the kernel's chains, its samples keep their callers in the program" {
	need_root
	cat >reader.c <<-'EOF'
		#include <fcntl.h>
		#include <unistd.h>
		static char buffer[1 << 20];
		int main(void) { for (int fd = open("/dev/urandom", 0), i = 0; i < 50; i++) read(fd, buffer, sizeof(buffer)); }
	EOF
	gcc -w -O1 reader.c -o reader
	perf_record -e cpu-clock --call-graph dwarf --user-callchains ./reader
	opimport perf.data
	value 'map(select(.symbol == "main"))[0] | .percent > 80 and .self_percent < 10' --total | grep true
}

@test "without periods a clock still gives the time, and another event gets a note" {
	perf_record --no-period -F 2000 -e cpu-clock,page-faults ./three 10 0 0
	run -0 opimport perf.data
	[[ $output == *'page-faults was recorded without periods'* && $output != *'cpu-clock was'* ]]
	is "$(value '.[0].weight' --by=event event:cpu-clock)" $(($(perf_count cpu-clock) * 500000))
}

@test "what perf only counted is named, or refused without harm to the session" {
	perf_record -c 1000000 -e '{cpu-clock,page-faults}:S' ./three 10 0 0
	run -0 opimport perf.data
	[[ $output == *'page-faults was only counted'* ]]
	before=$(total)
	perf stat record -e task-clock -o counts.data true
	run -1 opimport counts.data
	[[ $output == *'holds counts and no samples'* ]]
	is "$(total)" "$before"
}

@test "a pack that is cut short or piped is not called foreign" {
	record ./three 10 0 0
	oparchive --pack=whole.pack
	head -c 100 whole.pack >short.pack
	run -1 opimport short.pack
	[[ $output == *'copy it again if it was cut short'* ]]
	run -1 opimport - <whole.pack
	[[ $output == *'Give a pack as a file'* ]]
}

@test "a time of day needs perf's -k mono" {
	perf_record -e cpu-clock -c 1000000 ./three 10 0 0
	opimport perf.data
	run -1 opreport --since=-1h
	[[ $output == *'does not say when it was recorded'*'perf record -k mono'* ]]
	perf_record -k mono -e cpu-clock -c 1000000 ./three 10 0 0
	opimport perf.data
	is "$(total --since=-1h)" "$(perf_count cpu-clock)"
}

@test "a range from the start needs no time of day" {
	perf_record -e cpu-clock -c 1000000 ./three 30 0 0
	early=$(perf script --ns -F time | tr -d . | awk '
		NR == 1 { first = $1 + 0 } $1 - first < 2e8 { count++ } END { print count }')
	all=$(perf_count cpu-clock)
	for kept in --time-slices=100 --trace; do
		opimport $kept perf.data
		about "$(total --until=+0.2s)" "$early" 1
		is $(($(total --until=+0.2s) + $(total --since=+0.2s))) "$all"
	done
	# Beside a recording with a time of day, it has no place in the range.
	operf --append ./three 1 0 0
	run -1 opreport --since=+0.2s
	[[ $output == *'does not say when it was recorded'* ]]
}

@test "a pipe" {
	perf_record -e cpu-clock -c 250000 --buildid-mmap -o - ./three 12 6 2 | opimport -
	split_is hot_first 60 hot_second 30 hot_third 10
}

@test "call chains, by frame pointers and from copies of the stack" {
	for mode in fp dwarf; do
		perf_record -e cpu-clock -c 1000000 --call-graph $mode ./three 20 0 0
		opimport perf.data
		mostly "$(stacks 'main;hot_first$')" "$(samples symbol hot_first)" 95
	done
}

@test "--keep-binaries=no keeps none" {
	perf_record -e cpu-clock -c 1000000 ./three 10 0 0
	opimport --keep-binaries=no perf.data
	is "$(ls oprofile_data/binaries)" ''
	opimport perf.data
	[[ $(ls oprofile_data/binaries) ]]
}

@test "data addresses" {
	workload places
	perf_record -e page-faults -c 1 -d ./places
	opimport perf.data
	is "$(samples data zeroed_table)" 3000
}

@test "a cut or foreign file is named, and the current session stays" {
	perf_record -e cpu-clock -c 250000 ./three 10 0 0
	opimport perf.data
	before=$(total)
	head -c 3000 perf.data >cut.data
	for file in cut.data three; do
		run -1 opimport $file
		[[ $output == *"cannot import $file"* ]]
	done
	is "$(total)" "$before"
}

@test "a binary that the recording does not identify is not said to have changed" {
	perf_record -z -e cpu-clock -c 1000000 ./three 10 0 0
	cp three copy && mv copy three
	opimport perf.data
	run -0 opreport -l
	[[ $output == *--trust-binaries* && $output != *'since it was profiled'* && $output != *hot_first* ]]
	opimport --trust-binaries perf.data
	split_is hot_first 100
}

@test "stacks that a rebuilt binary cuts point to the import" {
	perf_record -e cpu-clock -c 1000000 --call-graph dwarf ./three 10 0 0
	workload three -O0
	opimport perf.data
	opreport --total 2>&1 | grep 'Import again with the build that ran'
}

@test "an import lasts until its program's exit, and a second of it is noted" {
	perf_record -e cpu-clock -c 1000000 sh -c './three 5 0 0; sleep 1'
	opimport perf.data
	opreport --format=json | jq -e '.profile.duration_ms > 1000'
	opimport --append perf.data
	opreport 2>&1 | grep 'is a copy of another file'
}

@test "samples without times are noted, and give no trace" {
	perf_record --per-thread -e cpu-clock -c 1000000 ./three 5 0 0
	run -1 opimport --trace perf.data
	[[ $output == *'have no times'*'perf record -T'* ]]
	opimport perf.data
	opreport 2>&1 | grep 'have no times'
	run -1 opreport --until=+0.01s
	[[ $output == *'have no times'* ]]
}

@test "a binary that is written over during the recording does not lend its names to the first" {
	gcc -O2 -g -fno-omit-frame-pointer -Dhot_first=impostor "$WORKLOADS/three.c" -o second
	for flags in -N '-z -k mono'; do
		# shellcheck disable=SC2086
		perf_record $flags -e cpu-clock -F 1000 sh -c 'cp three app; ./app 20 0 0; sleep 2; cp second app; ./app 20 0 0'
		opimport perf.data
		between "$(samples symbol impostor)" 150 330
	done
}

@test "registers that perf was asked for do not cost a stack its callers, or are named as the cause" {
	perf_record -g --user-regs -e cpu-clock -F 1000 ./three 10 0 0
	opimport perf.data
	mostly "$(stacks 'main;.*hot_first')" "$(samples symbol hot_first)" 90
	[[ $(uname -m) == x86_64 ]] || skip "its registers are x86-64's"
	perf_record --call-graph dwarf --user-regs=ip,sp,bp -e cpu-clock -F 1000 ./three 10 0 0
	run -0 opimport perf.data
	[[ $output == *'record without --user-regs'* ]]
}

@test "a clock's period is no shorter than the kernel's least" {
	perf_record -e cpu-clock -c 1000 ./three 2 0 0
	opimport perf.data
	opreport --format=json | jq -e '.profile.events[0] | .weight == .samples * 10000'
}

@test "a process whose mappings were written over is not taken for the kernel" {
	# shellcheck disable=SC2016 # perl's own variable
	perf_record --overwrite -m 2 -e cpu-clock:u -F 1000 perl -e '1 while (times)[0] < 1; $0 = "late"; 1 while (times)[0] < 1.05'
	opimport perf.data
	(($(samples process late) > 0 && $(samples application vmlinux) == 0))
}

@test "perf's own copy of a binary names its code after a rebuild" {
	perf_record -e cpu-clock -F 1000 ./three 10 0 0
	rm three
	opimport perf.data
	(($(samples symbol hot_first) == 0 && $(samples symbol hot_first --image-path=cache) > 50))
}

@test "perf inject --jit names generated code" {
	workload jit
	perf_record -k mono -e cpu-clock -F 1000 -o raw.data ./jit dump load:0:first run:0:200
	perf --buildid-dir "$PWD/cache" inject --jit -i raw.data -o perf.data
	opimport perf.data
	between "$(samples symbol first)" 150 300
}

two_builds() {
	gcc -O2 -DNAME=first "$WORKLOADS/named.c" -o program
	gcc -O2 -DNAME=second "$WORKLOADS/named.c" -o other
}

@test "a binary that is written over before a long last wait is refused or named in a note" {
	two_builds
	perf_record -N -F 99 -e cpu-clock:u sh -c './program; sleep 1; cp other program; exec sleep 1'
	opimport perf.data
	run -0 opreport -l
	[[ $output != *' second'* || $output == *'program seems to have been written over'* ]]
	perf_record -N -F 99 -e cpu-clock:u sh -c 'cp other program; sleep 0.1; ./program; exec sleep 1'
	run -0 opimport perf.data
	[[ $output != *'written over'* ]]
}

@test "in a pipe, a binary that is written over and run again has its new names" {
	two_builds
	perf_record -k mono -m 1 -F 10000 -e cpu-clock -o - sh -c './program; sleep 0.5; cp other program; ./program' | opimport -
	between "$(samples symbol second)" 300 1100
}

@test "Ctrl-C on a pipe keeps the recording" {
	run -124 timeout -s INT 2 env --default-signal sh -c \
		'perf record -q -N --no-bpf-event -e cpu-clock -o - ./three 900 0 0 | opimport -'
	await has_samples 1
	between "$(samples symbol hot_first)" 500 9000
}

@test "what a killed import left is deleted, and a running one is not disturbed" {
	perf record -q -N --no-bpf-event -e cpu-clock -o - ./three 10 0 0 >piped.data
	mkfifo pipe
	mkdir -p oprofile_data/.import-killed
	start sh -c 'exec opimport --append - <pipe'
	local running=$!
	exec {writer}>pipe
	await compgen -G 'oprofile_data/.import-*/*'
	touch -d '1 hour ago' oprofile_data/.import-*
	opimport piped.data
	[[ ! -e oprofile_data/.import-killed ]]
	cat piped.data >&"$writer"
	exec {writer}>&-
	wait "$running"
	run ! compgen -G 'oprofile_data/.import-*'
}

@test "an event without times leaves another its names" {
	# Mappings have no times then either, and are in order only within one CPU's ring.
	taskset -pc "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" $BASHPID
	perf_record -c 1000000 -e cpu-clock/time=0/ -e task-clock ./three 20 0 0
	opimport perf.data
	about "$(samples symbol hot_first event:task-clock)" 200 25
}

@test "the gate takes no rate from appended imports that have no dates" {
	perf_record -e cpu-clock ./three 10 0 0
	opimport perf.data
	opimport perf.data
	opimport --append perf.data
	run -1 opreport --by=symbol --compare=rate --fail-on-regression=5 '{' session:previous '}' '{' '}'
	[[ $output == *'count as simultaneous'* ]]
	opreport --by=symbol --compare=rate --fail-on-regression=5 '{' session:previous '}' '{' session:previous '}'
}

@test "a folder of perf's threads is refused as that" {
	perf_record --threads -e cpu-clock ./three 1 0 0
	run -1 opimport perf.data
	[[ $output == *'without --threads'* ]]
}
