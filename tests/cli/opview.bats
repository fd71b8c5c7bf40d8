#!/usr/bin/env bats
# Chromium drives every view of opview's page on real profiles, and compares it with opreport.
load helpers
load operf
load reports

# Two runs of 80 functions, whose changes run from noise to certainty, and of one lock, at which
# "rarely" has the heaviest stack and "often" the largest sum.
known_counts() {
	local run growth=0 n
	for run in previous current; do
		"$ROOT/build/tests/mksession" known/samples/$run <<-END
			meta|stack.depth|64
			meta|time.start|$((1900000000 + growth))000000000
			event|cpu-clock|1000000|8
			thread|1|1|app|/app|command|app --token=hush
			$(for n in {1..80}; do echo "sample|$((1000 + growth * n))|/app=f$n"; done)
			thread|2|2|tool|/tool|command|tool --verbose
			sample|10|/tool=main
			event|off-cpu|1|72
			data|/app=big_lock|0|0
			wait|1
			sample|1x2800000000|/app=rarely
			$(for n in 1 2 3; do echo "sample|1x2400000000|/app=f$n|/app=often"; done)
		END
		growth=5
	done
	opview --session-dir=known --saved='*' -o known.html
}

# Series of 4, 4 and 5 noisy runs. Only "before" takes turns with "after".
repeated_counts() {
	local series name runs start growth run n
	RANDOM=1
	for series in long-before:4:0:0 before:4:100:0 after:5:101:15; do
		IFS=: read -r name runs start growth <<<"$series"
		for ((run = 0; run < runs; run++)); do
			{
				echo "meta|run|$name$run"
				echo "meta|time.start|$((1900000000 + start + 2 * run))000000000"
				echo "meta|time.duration|$((900 + RANDOM % 50))000000"
				printf '%s\n' 'event|cpu-clock|1000000|8' 'thread|1|1|app|/app'
				for n in {1..80}; do
					echo "sample|$((1000 + 40 * run + growth * n + RANDOM % 100))|/app=f$n"
				done
			} >counts
			"$ROOT/build/tests/mksession" "repeated/samples/$name" <counts
		done
	done
	opview --session-dir=repeated --saved='*' session:after -o repeated.html
}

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
	known_counts
	repeated_counts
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

@test "the heap is in bytes, in code and in a comparison" {
	cd "$BATS_FILE_TMPDIR"
	workload heap
	operf --heap -d heap.d ./heap unrolled
	operf --heap -d heap.d ./heap once
	opview --session-dir=heap.d --saved='*' -o heap.html
	view heap
}

@test "the page marks the changes that opreport marks" { view significance; }
@test "the page marks the same changes between repeated runs" { view means; }

@test "the page marks the changes of long waits that opreport marks" {
	cd "$BATS_FILE_TMPDIR"
	waits() {
		printf '%s\n' 'event|off-cpu|1|72' 'thread|1|1|app|/app' 'wait|1' \
			"sample|1x${1}000000000|/app=longer" 'sample|2x1000000000|/app=same'
	}
	waits 1 | "$ROOT/build/tests/mksession" slept/samples/previous
	waits 3 | "$ROOT/build/tests/mksession" slept/samples/current
	opview --session-dir=slept --saved='*' -o slept.html
	view longWaits
}

@test "the page compares only shares if the unit masks differ" {
	cd "$BATS_FILE_TMPDIR"
	counts() { printf '%s\n' "event|misses|1000|0|$1" 'thread|1|1|app|/app' "sample|$2|/app=one" 'sample|100|/app=two'; }
	counts 1 100 | "$ROOT/build/tests/mksession" masks/samples/previous
	counts 2 300 | "$ROOT/build/tests/mksession" masks/samples/current
	opview --session-dir=masks --saved='*' -o masks.html
	view masks
}

@test "the page compares only shares if a run has the event at two counts" {
	cd "$BATS_FILE_TMPDIR"
	counts() { printf '%s\n' "event|cycles|$1" 'thread|1|1|app|/app' "sample|$2|/app=one" "sample|$3|/app=two"; }
	counts 1000 500 500 | "$ROOT/build/tests/mksession" mixed/samples/previous
	{ counts 1000 300 100 && counts 2000 900 900; } | "$ROOT/build/tests/mksession" mixed/samples/current
	opview --session-dir=mixed --saved='*' -o mixed.html
	view mixedCounts
}

@test "the page folds start-up frames, but not those of a cut or a stray stack" {
	cd "$BATS_FILE_TMPDIR"
	"$ROOT/build/tests/mksession" starts/samples/current <<-END
		meta|stack.depth|64
		event|cycles|1000
		thread|1|1|app|/app
		sample|600|/app=_start|libc.so.6=__libc_start_main|libc.so.6=call_main|/app=work
		sample|400|cut|/app=launch|/app=main|/app=rest
		sample|9|libc.so.6=clone3|libc.so.6=start_thread|/app=stray
	END
	opview --session-dir=starts -o starts.html
	view starts
}

@test "the page names the waiter with the largest sum" { view waiter; }

@test "a number in an old link's zoom goes by the run's own weights, in a comparison too" {
	cd "$BATS_FILE_TMPDIR"
	for run in previous:900 current:100; do
		printf '%s\n' 'meta|stack.depth|64' 'event|cpu-clock|1000000|8' 'thread|1|1|app|/app' \
			'sample|500|/app=steady' "sample|${run#*:}|/app=shrinking" |
			"$ROOT/build/tests/mksession" "shrunk/samples/${run%:*}"
	done
	opview --session-dir=shrunk --saved='*' -o shrunk.html
	view numberedZoom
}

@test "Compare warns of runs that are unlike, and passes over those that lack the event" {
	cd "$BATS_FILE_TMPDIR"
	# add SESSION RUN EVENT LINE...
	add() {
		printf '%s\n' "meta|run|$2" "meta|time.start|190000000${2}000000000" 'meta|time.duration|1000000000' \
			"event|$3" 'thread|1|1|app|/app' "${@:4}" | "$ROOT/build/tests/mksession" "doubts/samples/$1"
	}
	add current 1 'cpu-clock|1000000|11' 'meta|time.slice-ms|100' 'slice|1' 'sample|400|/app=work' 'sample|9|vmlinux=read_zero'
	add user 2 'cpu-clock|1000000|10' 'sample|400|/app=work'
	add stripped 3 'cpu-clock|1000000|11' 'sample|400|/app+0x1000'
	for _ in 1 2; do add doubled 4 'cpu-clock|1000000|11' 'sample|400|/app=work'; done
	add mixed 5 'task-clock|1000000|11' 'sample|400|/app=work'
	add mixed 6 'page-faults|1|3' 'sample|7|/app=work'
	opview --session-dir=doubts --saved='*' -o doubts.html
	view doubts
}

@test "the page is frank about counts, imports, cut stacks, unsampled time and lost binaries" {
	cd "$BATS_FILE_TMPDIR"
	local counted_ns=3 kernel_ns=5 clock='event|cpu-clock|1000000|10' pad
	# add SESSION LINE...
	add() {
		printf '%s\n' 'thread|1|1|app|/app' "${@:2}" | "$ROOT/build/tests/mksession" "frank/samples/$1"
	}
	add current "$clock" 'meta|stack.depth|64' 'sample|400|/app=main|/app=work' "total|$counted_ns|400000000"
	add system "$clock" 'sample|400|/app=work' "total|$counted_ns|400000000" "total|$kernel_ns|900000000"
	add cut "$clock" 'meta|stack.depth|64' 'sample|400|cut|/app=work'
	add counted 'meta|source|ocount' 'event|task-clock|1|8' 'sample|400000000|unknown'
	add recounted 'meta|source|ocount' 'event|task-clock|1|8' 'sample|400000100|unknown'
	for pad in 1 2; do
		add import$pad 'meta|source|perf.data' "meta|command|perf record -o $pad.data ./app" \
			"meta|time.duration|${pad}000000000" "$clock" "sample|${pad}000|/app=work"
		gcc -O$pad -s -I "$WORKLOADS" "$WORKLOADS/three.c" -o bare
		record -d frank --save=bare$pad ./bare 20 0 0
	done
	gcc -g -I "$WORKLOADS" "$WORKLOADS/three.c" -o gone
	record -d frank --save=gone --keep-binaries=no ./gone 20 0 0
	rm gone
	opview --session-dir=frank --saved='*' -o frank.html
	view frank
}

@test "a steady heap is level on the timeline, and its sum over runs is told" {
	cd "$BATS_FILE_TMPDIR"
	for run in 1 2; do
		printf '%s\n' "meta|run|$run" "meta|time.start|1900000${run}00000000000" 'event|heap-live|1024|384' \
			'thread|1|1|app|/app' 'sample|8|/app=work' 'tick|3|8' 'tick|200|8' |
			"$ROOT/build/tests/mksession" levels/samples/current
	done
	opview --session-dir=levels -o levels.html
	view levels
}

@test "a waker and a finding's function open under an event that has them" {
	cd "$BATS_FILE_TMPDIR"
	"$ROOT/build/tests/mksession" idle/samples/current <<-END
		meta|stack.depth|64
		meta|time.duration|10000000000
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|1000|/app=main|/app=work
		event|off-cpu|1|72
		data|/app=big_lock|0|0
		wait|1
		sample|50x7000000000|/app=main|/app=take|/lib/libc.so.6=pthread_mutex_lock
		woken|50x7000000000|/app=release|/app=main|/app=take|/lib/libc.so.6=pthread_mutex_lock
		sample|1x1000000|/app=main|/app=release
	END
	opview --session-dir=idle -o idle.html
	view idleFunctions
}

@test "-i and -e go by a wait's waiter, as in opreport --waits" {
	cd "$BATS_FILE_TMPDIR"
	"$ROOT/build/tests/mksession" chosen/samples/current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|10|/app=main|/app=reader
		sample|10|/app=main|/app=writer
		event|off-cpu|1|72
		data|/app=read_lock|0|0
		wait|1
		sample|1x2000000000|/app=main|/app=reader|/lib/libc.so.6=futex_wait
		data|/app=write_lock|0|0
		wait|1
		sample|1x3000000000|/app=main|/app=writer|/lib/libc.so.6=futex_wait
	END
	opview --session-dir=chosen -i reader -o chosen-i.html
	opview --session-dir=chosen -e reader -o chosen-e.html
	view chosenWaiters
}

@test "keyboard and dark theme" { view keyboard; }
@test "users' text stays text" { view text; }
@test "what is missing says what to do" { view missing; }

# contents OPVIEW_ARG...: all the data in the page.
contents() {
	opview --session-dir="$BATS_FILE_TMPDIR/known" -o "$BATS_TEST_TMPDIR/page.html" "$@" >&2
	python3 -c '
import base64, re, sys, zlib
for text in re.findall(r"<script type=\"application/zlib\">([^<]*)", sys.stdin.read()):
    sys.stdout.buffer.write(zlib.decompress(base64.b64decode(text)))
' <"$BATS_TEST_TMPDIR/page.html"
}

@test "a page holds no arguments with --arguments=no, and only those that --where passes" {
	arguments() { contents "$@" | grep -ao -e --token=hush -e 'tool --verbose' | sort -u; }
	is "$(arguments)" $'--token=hush\ntool --verbose'
	is "$(arguments --arguments=no)" ''
	is "$(arguments --where=process=tool)" 'tool --verbose'
}

@test "a page holds no source of a program that --where leaves out" {
	cd "$BATS_TEST_TMPDIR"
	workload three
	gcc -O2 -g -DNAME=secret "$WORKLOADS/named.c" -o other
	operf sh -c './other; ./three 10 0 0'
	contents --session-dir=oprofile_data | grep -a 'void NAME' >/dev/null
	contents --session-dir=oprofile_data --where=process=three >data
	grep -aq 'void hot_first' data
	run -1 grep -aq 'void NAME' data
}

@test "an empty profile is an error, and leaves an earlier page in place" {
	cd "$BATS_TEST_TMPDIR"
	echo earlier >page.html
	run -1 opview --session-dir=. -o page.html
	[[ $output == *'Record one with'* && $(<page.html) == earlier ]]
}

@test "a trace's process may have 200,000 children, or the pid of an earlier one" { node "$ROOT/tests/page/family.mjs"; }

@test "the page tells appended, failed and unsliced recordings, and keeps a brace's filter to itself" {
	cd "$BATS_FILE_TMPDIR"
	local clock='event|cpu-clock|1000000|8' faults=('event|page-faults|1' 'sample|500|/app=work')
	# add SESSION SECOND LINE...
	add() {
		printf '%s\n' "meta|time.start|19000000${2}000000000" 'meta|time.duration|1000000000' "$clock" \
			'thread|1|1|app|/app' "${@:3}" | "$ROOT/build/tests/mksession" "appended/samples/$1"
	}
	add once 10 'sample|400|/app=work' "${faults[@]}"
	add twice 12 'sample|400|/app=work' "${faults[@]}"
	add twice 14 'sample|400|/app=work'
	add failed 16 'meta|command.status|3' 'sample|100|/app=work'
	add sliced 18 'meta|time.slice-ms|100' 'slice|0' 'sample|40|/app=work' 'slice|5' 'sample|50|/app=work'
	add sliced 20 'sample|300|/app=other'
	add counts 22 'sample|200|/app=work' 'event|cpu-clock|250000|8' 'sample|800|/app=work'
	add threads 24 'sample|100|/app=work' 'tick|0|100' 'thread|1|2|app|/app' 'sample|900|/app=work' 'tick|0|900'
	opview --session-dir=appended --saved='*' -o appended.html \
		'{' session:threads tid:1 '}' '{' session:threads tid:2 '}'
	view appended
}
