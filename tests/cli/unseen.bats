#!/usr/bin/env bats
# Forks, exits and waits of which the collector gets no record, or a misleading one.
# shellcheck disable=SC2030,SC2031 # teardown runs in the test's own shell
load helpers
load operf
load reports

setup() {
	operf_setup
	workload unseen
}

teardown() { operf_teardown; }

@test "a thread's end after lost records does not give its process a second set of counters" {
	as_user operf -e "$CLOCK" ./unseen threads
	between "$(losses mappings)" 1 100000
	took "$(samples symbol work)" 600
}

@test "--pid keeps a child whose fork was lost" {
	mkfifo go
	start sh -c 'exec ./unseen fork <go'
	local target=$!
	exec {go}>go
	start_operf --pid=$target
	echo "$OPERF" >&"$go"
	wait $target "$OPERF"
	between "$(losses mappings)" 1 100000
	took "$(samples symbol work)" 600
}

@test "the child of a detached program is followed through its exec" {
	need_enclosure
	workload three
	install -m 4755 -o "$NOBODY" unseen setuid
	record sh -c 'sleep 0.3; ./setuid child ./three 50 0 0; true'
	took "$(samples symbol hot_first)" 600
	took "$(samples process three)" 600
}

@test "--pid follows the child of a detached program" {
	need_enclosure
	workload three
	install -m 4755 -o "$NOBODY" unseen setuid
	mkfifo go
	start sh -c 'read -r _ <go; ./setuid child ./three 50 0 0; true'
	local target=$!
	start_operf --pid=$target
	echo >go
	wait $target "$OPERF"
	took "$(samples symbol hot_first)" 600
}

@test "a library in a container is found after the first thread has ended" {
	need_namespaces
	gcc -O2 -shared -fPIC -x c - -o libbusy.so <<-END
		#include "$WORKLOADS/burn.h"
		void in_library(void) { BURN(600000); }
	END
	mkdir private
	record unshare -Urm sh -c 'mount -t tmpfs none private && mv libbusy.so private &&
		exec ./unseen leaderless private/libbusy.so'
	took "$(samples symbol in_library)" 600
}

# dozes: the number of waits of 2.3 to 2.7 s.
dozes() {
	value 'map(select(.wait != "running" and .seconds > 2.3 and .seconds < 2.7)) | length' --waits --by=tid,wait
}

@test "lost mappings do not cut the waits of other threads" {
	as_user operf --off-cpu ./unseen gap
	between "$(losses mappings)" 1 100000
	is "$(dozes)" 3
}

@test "lost switches are counted though none follows" {
	operf --off-cpu --cpu-buffer-size=65536 ./unseen switches
	between "$(losses switches)" 1 100000
}

@test "a detached program's first wait is kept" {
	need_enclosure
	install -m 4755 -o "$NOBODY" unseen setuid
	record --off-cpu sh -c 'sleep 0.3; ./setuid doze; true'
	about "$(value 'map(select(.wait == "sleep") | .seconds) | add' --waits --where process=setuid)" 2.5 10
}

@test "a thread that may not be read has its waiting time" {
	as_user operf --off-cpu --delay=0.3 --duration=1 ./unseen private
	about "$(value 'map(.seconds) | add' --waits)" 1 20
}

@test "a brief attach has the waits of all the threads" {
	record --off-cpu --delay=1 --duration=0.1 ./unseen crowd
	is "$(value 'map(select(.wait != "running") | .waits) | add' --waits)" 1001
}
