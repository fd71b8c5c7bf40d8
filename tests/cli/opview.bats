#!/usr/bin/env bats
# Chromium drives every view of opview's page on real profiles, and compares it with opreport.
load helpers
load operf
load reports

setup_file() {
	need opview node chromium
	cd "$BATS_FILE_TMPDIR" || return
	export XDG_CACHE_HOME=$PWD/cache
	for name in three waits faults inlines places; do workload $name; done
	workload openmp -fopenmp
	record -g ./three 20 10 30
	record --off-cpu --time-slices=100 sh -c './three 60 30 10 & ./waits mixed; wait'
	ocount -i 100 -m faults-per-second -e page-faults --format=json -f counts.json \
		sh -c 'for _ in 1 2 3; do ./places; done'
	opview --saved='*' --counters=counts.json -o all.html

	record -d division ./faults hot-division
	record -d inlines.d ./inlines
	operf -d places.d -e page-faults:1 --data-address ./places
	for rank in 0 1; do
		OPSCOPE_JOB=one PMI_RANK=$rank PMI_SIZE=2 record -g -d job ./openmp
	done
	cp "$WORKLOADS"/{three.c,burn.h} .
	gcc -O2 -g three.c -o moved && rm three.c
	record -d moved.d ./moved 10 0 0
	for dir in division inlines.d places.d job moved.d; do opview --session-dir=$dir -o "${dir%.d}.html"; done
	"$ROOT/build/tests/mksession" odd/samples/current <<-'END'
		event|cpu-clock|1000000|8
		thread|1|1|<b>|/<i>
		sample|300|/<i>=</script><img src=x onerror=alert(1)>
	END
	opview --session-dir=odd -o odd.html
}

view() {
	cd "$BATS_FILE_TMPDIR" || return
	node "$ROOT/tests/page/views.mjs" "$1"
}

@test "overview" { view overview; }
@test "tree" { view tree; }
@test "table, from process down to line" { view table; }
@test "source, machine code and control flow" { view code; }
@test "flame graph" { view flame; }
@test "call tree" { view calls; }
@test "callers and callees" { view callers; }
@test "timeline, and a range as a filter" { view timeline; }
@test "counters" { view counters; }
@test "waits" { view waits; }
@test "data addresses" { view data; }
@test "ranks and OpenMP" { view parallel; }
@test "saved runs, and a function across them" { view runs; }
@test "comparison" { view compare; }
@test "keyboard and dark theme" { view keyboard; }
@test "users' text stays text" { view text; }
@test "what is missing says what to do" { view missing; }

@test "an empty profile is an error, and leaves an earlier page in place" {
	cd "$BATS_TEST_TMPDIR"
	echo earlier >page.html
	run -1 opview --session-dir=. -o page.html
	[[ $output == *'Record one with'* && $(<page.html) == earlier ]]
}
