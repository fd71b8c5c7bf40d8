#!/usr/bin/env bats
# A browser follows the page's links, and compares where they lead with opreport.
load helpers
load operf
load reports

CLOCK_EVENT='event|cpu-clock|1000000|8'

session() {
	"$ROOT/build/tests/mksession" "$1/samples/${2:-current}"
}

recorded() {
	cp -r "$WORKLOADS"/{namesakes,burn.h} .
	mkdir bin
	gcc -O2 -g "$PWD"/namesakes/*.c -o bin/namesakes
	record -g --time-slices=500 bin/namesakes
	opview -o namesakes.html
	touch -d tomorrow namesakes/main.c
	opview -o edited.html
	workload waits
	record -d waits.d --off-cpu ./waits mixed
	mv waits waits.program
	mv waits.d waits
	record -d python /usr/bin/python3 -m tabnanny /usr/lib/python3*/email
}

made_up() {
	session two <<-END
		meta|stack.depth|8
		$CLOCK_EVENT
		thread|1|1|a|/a
		sample|812|/a=main
		sample|70|/a=main|/a=only_in_a
		thread|2|2|b|/b
		sample|96|/b=main
		sample|30|/b=main|/b=only_in_b
	END
	printf '%s\n' "$CLOCK_EVENT" 'thread|1|1|a|/a' 'sample|9|/a=on_clock' 'event|page-faults|1' \
		'sample|9|/a=on_faults' | session events
	session long <<-END
		meta|stack.depth|8
		$CLOCK_EVENT
		thread|1|1|a|/a
		sample|9|/a=_start|/libc.so.6=__libc_start_main|/libc.so.6=call_main|/a=main|/a=std::vector<$(printf 'pair<int, long>, %.0s' {1..99})int>::push_back(int)
	END
	workload three
	for rank in 0 1; do
		OPSCOPE_JOB=one PMI_RANK=$rank PMI_SIZE=3 record -d ranks ./three $((10 + 20 * rank)) 0 0
	done
	jq -nc 'range(251) as $i | (if $i == 250 then 0.1 else 1 end) as $part | {
		time: (100 + ($i + $part) / 10), duration_ns: (1e8 * $part | floor), rows: [
			{kind: "event", name: "page-faults", value: (100 * $part)},
			{kind: "metric", name: "drift", unit: "%", value: -5}]}' >counts.json
}

# two_runs NAME META: of 18 s and 4 s. One function became six times slower, and one went. The runs
# have different periods, and only the second has stacks.
two_runs() {
	session "$1" previous <<-END
		meta|time.duration|18000000000
		${2:-meta|note|none}
		event|cpu-clock|2000000|8
		thread|1|1|a|/a
		sample|450|/a=slowed
		sample|3600|/a=steady
		sample|2700|/a=unchanged
		sample|900|/a=removed
	END
	session "$1" <<-END
		meta|time.duration|4000000000
		meta|stack.depth|8
		${2:-meta|note|none}
		$CLOCK_EVENT
		thread|1|1|a|/a
		sample|1200|/a=main|/a=slowed
		sample|1600|/a=main|/a=steady
		sample|1200|/a=main|/a=unchanged
	END
}

# exact SESSION AMOUNT: a few long waits and one large block, beside as much that is sampled.
exact() {
	session exact "$1" <<-END
		meta|stack.depth|8
		thread|1|1|a|/a
		event|heap-allocated|1000000|128
		sample|1x${2}000000|/a=exact
		sample|$2|/a=sampled
		event|off-cpu|1000000|72
		sample|1x${2}0000000|/a=exact
		sample|$2|/a=sampled
	END
}

# idle_end SESSION SLICES: two runs of 1 s, which work in so many slices of 0.1 s and in the last.
idle_end() {
	local run slice
	for run in 0 1; do
		"$ROOT/build/tests/mksession" "idle/samples/$1" <<-EOF
			meta|run|$1$run
			meta|time.start|$((1900000000 + $2 * 10 + run))000000000
			meta|time.duration|1000000000
			meta|time.slice-ms|100
			event|cpu-clock|1000000|8
			thread|1|1|app|/app
			$(for slice in $(seq 0 $(($2 - 1))) 9; do printf 'slice|%s\nsample|100|/app=work\n' "$slice"; done)
		EOF
	done
}

setup_file() {
	need opview node chromium
	cd "$BATS_FILE_TMPDIR" || return
	export XDG_CACHE_HOME=$PWD/cache
	recorded
	made_up
	two_runs lengths
	two_runs job 'meta|command.status|0'
	exact previous 100
	exact current 120
	idle_end previous 1
	idle_end current 2
	for name in two events long ranks waits python lengths job exact idle; do
		opview --session-dir=$name --saved='*' --functions=8 -o $name.html
	done
	opview --session-dir=two --counters=counts.json -o two.html
}

follow() {
	cd "$BATS_FILE_TMPDIR" || return
	node "$ROOT/tests/page/paths.mjs" "$1"
}

@test "a flame graph's box leads to its code and callers" { follow flameToCode; }
@test "a caller has its source, with each call's cost on its line" { follow callers; }
@test "an inlined function has its source, and the code of each function that holds it" { follow inlined; }
@test "a line opens its own namesake, and a header's line the hottest" { follow namesakes; }
@test "two programs' main functions stay apart" { follow programs; }
@test "code opens at the hot place, and a block leads to its hottest instruction" { follow blocks; }
@test "code follows the filters, and warns of edited source" { follow staleCode; }
@test "the overview and the tree follow filters and events, or say that they do not" { follow filters; }
@test "rows of waits and ranks have their warnings and units, and lead on" { follow reports; }
@test "a range is shown as it is used, and a renamed thread has one lane" { follow ranges; }
@test "zoom, search and open branches outlast filters and Back" { follow history; }
@test "counts are charted as rates, with negative values, units and tips" { follow charts; }
@test "runs of unlike lengths are compared by rates, and those of one job by totals" { follow lengths; }
@test "a range lasts while sampling was on, and says if it cuts one of several runs" { follow idleEnd; }
@test "a long wait and a large block have little noise, as in opreport" { follow exact; }
@test "few tabs, folded start-up frames, short names, old links and a phone's width" { follow look; }
@test "a real program's hot spots lead to their own figures" { follow real; }

@test "the same paths work in Firefox" {
	need firefox-esr
	(($(firefox-esr --version | grep -oE '[0-9]+' | head -1) > 140)) ||
		skip "Playwright cannot drive Firefox 140; Debian's security updates have a later one"
	BROWSER=firefox follow flameToCode,inlined,ranges,history,lengths
}

@test "opreport says when it compares the totals of unlike lengths" {
	cd "$BATS_FILE_TMPDIR"
	run -0 opreport --session-dir=lengths --by=symbol '{' session:previous '}' '{' session:current '}'
	[[ $output == *'18.0 s and of 4.0 s'*--compare=rate* ]]
	run -0 opreport --session-dir=job --by=symbol '{' session:previous '}' '{' session:current '}'
	[[ $output != *--compare=rate* ]]
}
