#!/usr/bin/env bats
# Names for generated code, from perf maps and jitdump files.
# shellcheck disable=SC2016 # inner shells expand their own words
load helpers
load operf

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload jit
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR/jit" .
}

teardown() {
	operf_teardown
}

# with_map SCRIPT: SCRIPT prepares $map, and then the same process runs slot 0 for 100 ms.
with_map() {
	record sh -c "map=/tmp/perf-\$\$.map; $1; exec ./jit silent load:0:x run:0:100 sleep:0:500"
}

# like REGEX: the samples in the symbols that match.
like() {
	opreport --format=json --by=symbol |
		jq --arg name "$1" '[.rows[] | select(.symbol | test($name)).samples] | add // 0'
}

@test "a perf map and a jitdump name code, in one stack with its callers, for good" {
	for format in map dump; do
		record -g ./jit "$format" load:0:first 'load:1:second one(int, "x")' run:0:210 run:1:90 \
			sleep:0:300
		rm -f jit-*.dump "/tmp/perf-$(tail -n 1 jit.pid).map"
		split_is first 70 'second one(int, "x")' 30
		mostly "$(stacks '^_start;.*;main;(take_step;)?run;first(_\[j\])?$')" \
			"$(samples symbol first)" 99
	done
}

@test "one function of several processes is one row in OProfile's layouts" {
	for _ in 1 2 3; do record -g --append ./jit map load:0:first run:0:100 sleep:0:300; done
	[ "$(opreport -l --threshold=50 | awk '$NF == "first" { print $1 }')" = "$(samples symbol first)" ]
	[ "$(opreport -c | grep -c 'first \[self\]')" = 1 ]
}

@test "a jitdump tells code that is replaced or moved" {
	record ./jit dump load:0:old run:0:100 load:0:new run:0:100 move:0:1 load:0:third \
		run:1:100 run:0:100 sleep:0:300
	split_is old 25 new 50 third 25
	took "$(samples symbol old)" 100
}

@test "a perf map's replaced code never gets the other's name" {
	record ./jit map load:0:old run:0:100 sleep:0:1500 load:0:new run:0:600
	between "$(samples symbol old)" 0 500
	between "$(samples symbol new)" 1 2500
	took "$(samples image '[jit]')" 700
}

@test "names survive a later mapping of the same pages" {
	for format in map dump; do
		record ./jit "$format" load:0:early protect:0 run:0:100 sleep:0:300
		took "$(samples symbol early)" 100
	done
}

@test "--file-size waits for names that come at exit" {
	workload many
	record -g --file-size=128K sh -c './jit map load:0: run:0:2500 load:0:late & ./many stacks 800 250; wait'
	mostly "$(samples symbol late)" "$(samples process jit)" 95
}

@test "a map that is written at exit names the earlier samples" {
	record ./jit map sleep:0:300 load:0: run:0:100 sleep:0:500 load:0:late
	took "$(samples symbol late)" 100
}

@test "children and grandchildren keep the names that their parent had at the fork" {
	for format in map dump; do
		record ./jit "$format" load:0:first load:1:second fork:0:3 run:0:140 fork:0:1 run:1:60
		split_is first 70 second 30
	done
	record ./jit dump load:0:old fork:0:1 run:0:100 load:0:new fork:0:1 run:0:100
	split_is old 50 new 50
}

# attach_to_child FORMAT STEP...: profiles the child of a JIT that has taken all its steps.
attach_to_child() {
	start ./jit "$1" load:0:inherited spawn:0:1 run:0:60000 sleep:0:100 "${@:2}" sleep:0:60000
	local parent=$! child
	await pgrep -P $parent
	child=$(pgrep -P $parent)
	STARTED+=("$child")
	(($# == 1)) || await grep -qs later "/tmp/perf-$parent.map" "jit-$parent.dump"
	start_operf --pid="$child"
	await has_samples 200
	stop_operf
	kill "$child" $parent
}

@test "a child that was forked before the recording has its parent's names of that time" {
	need pgrep
	for format in map dump; do
		attach_to_child $format
		mostly "$(samples symbol inherited)" "$(total)" 80
		attach_to_child $format load:0:later
		[ "$(samples symbol later)" = 0 ]
	done
	mostly "$(samples symbol inherited)" "$(total)" 80
	need_root
	attach_to_child map load:1:later
	mostly "$(samples symbol inherited)" "$(total)" 80
}

@test "a program does not take the names of the one that it replaced" {
	record ./jit map load:0:old run:0:100 sleep:0:500 exec:0: load:0:new run:0:200 sleep:0:300
	took "$(samples symbol old)" 100
	took "$(total)" 300
}

@test "unnamed code is counted, and the report says how to name it" {
	record ./jit silent load:0:x run:0:100
	took "$(total)" 100
	run -0 opreport -l
	[[ $output == *'anonymous code with no names'*'perf map'* ]]
}

@test "samples that a jitdump's unwritten end leaves without names are noted" {
	record sh -c './jit dump load:0:first sleep:0:1000 run:0:200 &
		until grep -qs first jit-$!.dump; do sleep 0.05; done; printf xx >>jit-$!.dump; wait'
	run -0 opreport -l
	[[ $output == *'anonymous code with no names'* ]]
}

@test "a map may have CRLF, tabs, 0x, blank and broken lines, and no last line end" {
	with_map 'printf "\r\nnonsense\n10 \n0x10000000\t0X40  a name \r\n\n" >$map'
	took "$(samples symbol 'a name')" 100
	with_map 'printf "ffffffffffffffff 10 wraps\n10000000 40 last" >$map'
	took "$(samples symbol last)" 100
}

@test "a name cannot drive the terminal" {
	with_map 'printf "10000000 40 a\033[2Jb\n" >$map'
	run -0 opreport -l
	[[ $output == *'a\x1b[2Jb'* ]]
}

@test "a map that is a link, a FIFO, or older than the process is not read" {
	for prepare in 'ln -s "$PWD/private" $map' 'ln private $map' 'mkfifo $map' \
		'cp private $map; touch -d yesterday $map'; do
		echo '10000000 40 private_text' >private
		with_map "$prepare"
		took "$(total)" 100
		run -1 grep -r private_text oprofile_data/samples
		[ "$(samples symbol private_text)" = 0 ]
	done
}

@test "a map that belongs to another user is not read" {
	need_root
	with_map "echo 10000000 40 planted >\$map; chown $NOBODY \$map"
	[ "$(samples symbol planted)" = 0 ]
	record setpriv --reuid "$NOBODY" ./jit map load:0:own run:0:100 sleep:0:500
	took "$(samples symbol own)" 100
}

@test "a process in a container is looked up under its own number, in its own /tmp" {
	need_namespaces
	for format in map dump; do
		record unshare -Urmpf sh -c 'exec 4<jit; mount -t tmpfs x /tmp; cd /tmp; cat <&4 >jit
			chmod +x jit; exec ./jit "$0" load:0:inside run:0:100 sleep:0:1000' "$format"
		took "$(samples symbol inside)" 100
	done
}

@test "Node's functions are named through either file, between native frames" {
	need node
	for flag in --perf-basic-prof --perf-prof; do
		operf -e cpu-clock:1000000 -g node "$flag" --no-turbo-inlining \
			--interpreted-frames-native-stack "$WORKLOADS/hot.js"
		heavy=$(like jsHeavy) light=$(like jsLight)
		near_share "$heavy" $((heavy + light)) 70
		between $((heavy + light)) 1000 1700
		mostly "$(stacks '^_start;.*node::Start.*burn.*;[^;]*jsHeavy[^;]*$')" "$heavy" 95
	done
}

@test "Node's jitdump gives lines, in reports, annotated source and a narrowed pack" {
	need node
	operf -e cpu-clock:1000000 node --perf-prof --no-turbo-inlining "$WORKLOADS/hot.js"
	line=$WORKLOADS/hot.js:$(grep -n 'x, 1103' "$WORKLOADS/hot.js" | cut -d: -f1)
	mostly "$(samples line "$line")" "$(like jsHeavy)" 90
	opannotate --source | grep -E '^ *[0-9]{3,} .*x, 1103'
	oparchive --pack=pack --where 'process=node'
	opimport -d opened pack
	[ "$(samples line "$line" --session-dir=opened)" = "$(samples line "$line")" ]
}

@test "CPython's trampolines are passed by their jitdump's unwinding records" {
	runtime python3.13
	cp "$WORKLOADS/parts.py" .
	record -g sh -c 'echo $$ >python.pid; exec "$0" -X perf_jit parts.py shares' "$RUNTIME/bin/python3"
	rm -f "/tmp/jit-$(<python.pid).dump"
	mostly "$(samples cut none)" "$(total)" 90
}

@test "a JVM's own perf map does no harm" {
	need java javac
	javac -d . "$WORKLOADS/Hot.java"
	operf -e cpu-clock:1000000 -g java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit \
		-XX:+PreserveFramePointer -XX:CompileCommand=quiet \
		'-XX:CompileCommand=dontinline,Hot::work*' -cp . Hot
	heavy=$(like workHeavy) light=$(like workLight)
	near_share "$heavy" $((heavy + light)) 70
	between $((heavy + light)) 1000 1700
	mostly "$(stacks '^[^[].*JavaMain.*;[^;]*workHeavy[^;]*$')" "$heavy" 95
}

@test "an entry over the rest of a block that was split does not name earlier samples" {
	record sh -c '(sleep 1; printf "%s\n" "fffff00 200 old" "fffff00 40 part" "10000000 80 later" >/tmp/perf-$$.map) &
		exec ./jit silent load:0:x run:0:100 sleep:0:1500'
	[[ $(like '^(old|later)$') == 0 ]]
	took "$(like '^anon')" 100
}

@test "a map that is rewritten with the same end is read again" {
	record sh -c 'write() { printf "%s\n" "10000000 40 $1" "20000000 40 $(printf %080d 0)" >/tmp/perf-$$.map; }
		write first; (sleep 1.5; write later) & exec ./jit silent load:0:x run:0:100 sleep:0:2500 run:0:1500'
	between "$(samples symbol first)" 300 500
	between "$(samples symbol later)" 1 6500
}

@test "a map whose time alone changes keeps its names" {
	with_touches='printf "%s\n" "10000000 40 old" "10000000 40 current" >/tmp/perf-$$.map
		(while kill -0 $$ 2>/dev/null; do touch -c /tmp/perf-$$.map; done) 3>&- &'
	record sh -c "$with_touches exec ./jit silent load:0:x run:0:2000"
	mostly "$(samples symbol current)" "$(samples image '[jit]')" 60
}

@test "code on the heap is named, and so is a process's whose first thread has ended" {
	[[ $(uname -m) == x86_64 ]] || skip "the code is for x86"
	gcc -O2 -pthread -x c - -o heaped <<-'END'
		#include <pthread.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <unistd.h>
		static char *code, path[40];
		static void *run(void *unused) {
			usleep(200000);
			mprotect(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
			memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6); /* dec %rdi; jnz; ret */
			sprintf(path, "/tmp/perf-%d.map", getpid());
			FILE *map = fopen(path, "w");
			fprintf(map, "%p 40 counting\n", code);
			fclose(map);
			((void (*)(long))code)(500000000);
			printf("%d\n", getpid());
			usleep(300000);
			return unused;
		}
		int main(int argc, char **argv) {
			pthread_t thread;
			code = aligned_alloc(4096, argc > 1 ? 1 << 20 : 4096);
			if (argc == 1) return !!run(NULL);
			pthread_create(&thread, NULL, run, NULL);
			pthread_exit(NULL);
		}
	END
	for mode in '' leaderless; do
		record ./heaped $mode >>jit.pid
		mostly "$(samples symbol counting)" "$(total)" 80
	done
}
