#!/usr/bin/env bats
# Reports of waits on sessions of known counts, crossed with keys and filters.
load helpers
load reports

# One lock: "rarely" has the heaviest single stack, 2.8 s, and "often" the largest sum, 7.2 s.
setup() {
	local lock=/usr/lib/libc.so.6=pthread_mutex_lock
	cd "$BATS_TEST_TMPDIR" || return
	session current <<-END
		meta|stack.depth|64
		meta|time.start|1900000000000000000
		meta|time.duration|10000000000
		meta|time.slice-ms|5000
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		slice|0
		sample|1000|/app=main|/app=work
		event|off-cpu|1|72
		data|/app=big_lock|0|0
		wait|1
		sample|2x2800000000|/app=main|/app=rarely|$lock
		waits|2x2000000000|/app=main|/app=rarely|$lock
		woken|2x2800000000|/app=slow_release|/app=main|/app=rarely|$lock
		slice|1
		$(for path in a b c; do
			echo "sample|10x2400000000|/app=main|/app=$path|/app=often|$lock"
			echo "waits|10x300000000|/app=main|/app=$path|/app=often|$lock"
			echo "woken|10x2400000000|/app=quick_release|/app=main|/app=$path|/app=often|$lock"
		done)
	END
}

lock_row() {
	value '.[] | select(.wait == "lock") | "\(.seconds) \(.waits) \(.longest_ms) \(.waiter) \(.waker)"' \
		--waits "$@"
}

@test "the waiter is the one with the largest sum, in opreport and opadvise" {
	is "$(lock_row)" '10 32 2000 often quick_release'
	opadvise | tee advice
	grep -q 'Where: *often' advice
	is "$(grep -c rarely advice)" 0
}

# brief_waits NAME CLASSED UNKNOWN: a second of running, and so many waits.
brief_waits() {
	session "$1" <<-END
		meta|stack.depth|64
		meta|time.start|1900000000000000000
		meta|time.duration|2000000000
		meta|time.pause|0 500000000
		event|cpu-clock|1000000|11
		thread|1|1|app|/app
		sample|1000|/app=main
		event|off-cpu|1|72
		wait|3
		sample|$2x100000000|/app=main
		waits|$2x1000|/app=main
		plain
		wait|0
		sample|$3x400000000|/app=main
		waits|$3x1000|/app=main
	END
}

@test "rapid switches and unlike shares of classed waits are noted" {
	brief_waits long 2000 48000
	brief_waits short 4000 46000
	brief_waits calm 1000 1000
	opreport --waits session:long 2>&1 | grep 'only 20 us between waits'
	opreport --waits '{' session:short '}' '{' session:long '}' 2>&1 | grep "8.0% of the baseline's waits.* 4.0%"
	run -0 opreport --waits '{' session:calm '}' '{' session:calm '}'
	[[ $output != *'between waits'* && $output != *"baseline's waits"* ]]
}

@test "a clock at a second rate is said to be left out" {
	session current <<-END
		event|cpu-clock|2000000|8
		thread|2|2|app|/app
		sample|1000|/app=main
	END
	opreport --waits 2>&1 | grep 'only cpu-clock:1000000.* counts as CPU time'
	opadvise 2>&1 | grep 'only cpu-clock:1000000.* counts as CPU time'
}

@test "pprof's duration leaves pauses out" {
	command -v go >/dev/null || skip 'it needs go'
	brief_waits paused 1 1
	opexport --to=pprof -o paused.pb.gz session:paused
	go tool pprof -top paused.pb.gz | grep 'Duration: 1.50s'
}

@test "the share of the chosen stacks is of each event's weight" {
	opreport --total --focus=rarely 2>&1 | grep 'hold 0.0% of cpu-clock, 28.0% of off-cpu'
}

@test "--by=waiter parts one row" {
	is "$(value '.[] | select(.wait == "lock") | "\(.waiter) \(.seconds) \(.waits)"' --waits --by=wait,waiter)" \
		$'often 7.2 30\nrarely 2.8 2'
}

@test "every filter narrows the seconds, the count, the longest and the waker alike" {
	for filter in --focus=rarely --ignore=often --where=waiter=rarely --until=+5s; do
		is "$(lock_row $filter)" '2.8 2 2000 rarely slow_release'
	done
	is "$(lock_row --since=+5s)" '7.2 30 300 often quick_release'
	is "$(lock_row --focus=a)" '2.4 10 300 often quick_release'
}

@test "--wakers follows filters" {
	wakers() { value '.[] | "\(.waker) \(.seconds) \(.waits)"' --wakers "$@"; }
	is "$(wakers --since=+5s)" 'quick_release 7.2 30'
	is "$(wakers --focus=rarely)" 'slow_release 2.8 2'
}

@test "a filter that leaves no waits is named as the cause" {
	for filter in --focus=work event:cpu-clock lib-image:/app image-exclude:libc.so.6; do
		run -1 opreport --waits $filter
		[[ $output == *'chosen samples'*'no waits'* && $output != *--off-cpu* ]]
	done
	[[ $output == *'--where process='* ]]
}

@test "-i and -e choose waits by their waiter, and say if that leaves none" {
	is "$(lock_row -i rarely)" '2.8 2 2000 rarely slow_release'
	is "$(lock_row -e rarely)" '7.2 30 300 often quick_release'
	is "$(lock_row -i pthread_mutex_lock)" '10 32 2000 often quick_release'
	is "$(value '.[].waker' --wakers -i rarely)" slow_release
	opreport --waits -i main 2>&1 | grep 'leave no waits.*--focus'
}

@test "format 1 says what it cannot narrow" {
	run -0 opreport --session-dir="$ROOT/tests/formats/1" --waits --focus=work
	[[ $output == *'number of waits'* ]]
	run -1 opreport --session-dir="$ROOT/tests/formats/1" --wakers --focus=work
	[[ $output == *'record it again'* ]]
}
