#!/usr/bin/env bats
# What a comparison sets side by side: images, files, threads' columns and appended recordings.
# shellcheck disable=SC2030,SC2031 # each test has its own $output
load helpers
load reports

BOTH=('{' session:before '}' '{' session:after '}')

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# part SESSION SECOND LINE...: adds a recording that lasts one second.
part() {
	printf '%s\n' "meta|time.start|$((1900000000 + $2))000000000" 'meta|time.duration|1000000000' \
		'event|cpu-clock|1000000|8' 'thread|1|1|app|/app' "${@:3}" | session "$1"
}

# sides KEY OPREPORT_ARG...: each row's KEY, with its samples before and after.
sides() {
	value "map(\"\(.[\"$1\"]) \(.baseline_samples) \(.samples)\") | sort | join(\", \")" "${@:2}" "${BOTH[@]}"
}

@test "two new libraries with a function of one name keep their own samples" {
	local view stacks='meta|stack.depth|64'
	part before 0 "$stacks" 'sample|100|/app=main'
	part after 9 "$stacks" 'sample|100|/app=main' 'sample|6|/app=main|/liba.so=work' \
		'sample|59|/app=main|/libb.so=work'
	for view in --by=image,symbol --by=image,line --by=image,caller --total --tree=top-down; do
		[[ $(sides image $view) == *'/liba.so 0 6, /libb.so 0 59' ]]
	done
}

@test "two new programs keep their own samples of one library" {
	part before 0 'sample|100|/app=main'
	part after 9 'thread|2|2|one|/one' 'sample|6|/libc.so.6=memcpy' \
		'thread|3|3|two|/two' 'sample|59|/libc.so.6=memcpy'
	is "$(sides application --by=application,symbol)" '/app 100 0, /one 0 6, /two 0 59'
}

@test "a function still pairs two libraries whose neighbours share another" {
	part before 0 'sample|100|/libblas.so.3=dgemm'
	part after 9 'sample|30|/libcore.so=dgemm' 'sample|1|/libcore.so=init' 'sample|2|/libavx.so=init'
	is "$(sides symbol --by=image,symbol)" 'dgemm 100 30, init 0 1, init 0 2'
}

@test "copies of a program in temporary folders are one, and the gate judges their sum" {
	local run count side
	for run in 1 2 3 4 5; do
		for side in before:1000 after:3000; do
			count=${side#*:}
			part "${side%:*}" $((2 * run)) "meta|run|$run" "thread|1|1|app|/tmp/$run$count/app" \
				"sample|$count|/tmp/$run$count/app=work" "sample|$((4000 - count))|/tmp/$run$count/app=other"
		done
	done
	run -2 opreport -l --fail-on-regression=10 "${BOTH[@]}"
	[[ $output == *'work grew by 50.00%'* && $output != *'several images'* ]]
}

@test "two renamed programs pair by their functions, and their common one is said to be a sum" {
	local view stacks='meta|stack.depth|64'
	part before 0 "$stacks" 'sample|1000|/client-1=work' 'sample|2000|/server-1=work'
	part after 9 "$stacks" 'sample|1000|/client-2=work' 'sample|2000|/server-2=work'
	for view in -l --by=image,symbol --total; do
		run -0 opreport $view --fail-on-regression=5 "${BOTH[@]}"
		[[ $output == *'sum several images that only one run has'* ]]
	done
}

@test "two versions of a library in one run stay apart" {
	part before 0 'sample|150|/libv.so.1=f' 'sample|10|/libv.so.2=f' 'sample|7|/libw.so.1=g'
	part after 9 'sample|10|/libv.so.1=f' 'sample|150|/libv.so.2=f' 'sample|8|/libw.so.2=g'
	is "$(sides image --by=image)" '/libv.so.1 150 10, /libv.so.2 10 150, /libw.so.2 7 8'
}

@test "own lines in files of one name stay apart" {
	local stacks='meta|stack.depth|64' copy=/usr/lib/libc.so.6=memcpy
	local first=/app.py=f@/a/util.py:3 second=/app.py=g@/b/util.py:3
	part before 0 "$stacks" "sample|148|$first|$copy" "sample|19|$second|$copy"
	part after 9 "$stacks" "sample|19|$first|$copy" "sample|147|$second|$copy"
	is "$(value 'map("\(.baseline_samples) \(.samples)") | sort | join(", ")' --by=own-line "${BOTH[@]}")" \
		'148 19, 19 147'
}

@test "threads' columns are paired by name, in whatever order they began" {
	part before 0 'thread|1|2|x|/app' 'sample|900|/app=alpha' 'thread|1|3|y|/app' 'sample|200|/app=beta'
	part after 9 'thread|5|6|y|/app' 'sample|200|/app=beta' 'thread|5|7|x|/app' 'sample|900|/app=alpha'
	run -0 opreport -l --separate=thread "${BOTH[@]}"
	is "$(grep -c '^  none$' <<<"$output")" 2
}

@test "unlike numbers of appended recordings are noted" {
	for second in 0 2 4; do part before $second 'sample|700|/app=f'; done
	part after 9 'sample|1000|/app=f'
	run -0 opreport --by=symbol "${BOTH[@]}"
	[[ $output == *'appended recordings are summed, 3 against 1'* ]]
	for second in 11 13; do part after $second 'sample|1000|/app=f'; done
	run -0 opreport --by=symbol "${BOTH[@]}"
	[[ $output != *appended* ]]
}

@test "a rate goes by the recordings that have its event" {
	local faults=('event|page-faults|1' 'sample|500|/app=f')
	part before 0 'sample|1000|/app=f' "${faults[@]}"
	part after 9 'sample|1000|/app=f' "${faults[@]}"
	part after 11 'sample|1000|/app=f'
	is "$(value '.[].change' --by=symbol --compare=rate event:page-faults "${BOTH[@]}")" 0
	run -1 opreport --by=symbol --compare=rate --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'not every recording'*page-faults* ]]
	run -0 opreport --by=symbol --compare=rate event:cpu-clock tgid:1 "${BOTH[@]}"
	[[ $output == *'the time of all 2 recordings'* ]]
}

@test "the gate does not compare callers with a side that has no stacks" {
	part before 0 'sample|1000|/app=f'
	part after 9 'meta|stack.depth|64' 'sample|1000|/app=main|/app=f'
	run -1 opreport --by=caller --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'after has stacks'* ]]
	opreport --by=symbol --fail-on-regression=5 "${BOTH[@]}"
	run -0 opreport --balance=thread --fail-on-regression=5 "${BOTH[@]}"
	[[ $output != *'no stacks'* ]]
	run -0 opreport --by=caller session:before
	[[ $output == *'the key caller sees no callers'* ]]
}

@test "nor activities, which the kernel takes from its callers" {
	part before 0 'sample|100|/app=f' 'sample|900|vmlinux=schedule'
	part after 9 'meta|stack.depth|64' 'sample|100|/app=f' 'sample|900|/libgomp.so.1=gomp_barrier_wait|vmlinux=schedule'
	run -1 opreport --by=activity --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'after has stacks'* ]]
}

@test "saved runs are not silently one team, or left out by a time range" {
	for name in before after; do
		part $name 0 'meta|run|a' 'sample|100|/app=f' 'thread|1|2|app|/app' 'sample|100|/app=f'
		part $name 2 'meta|run|b' 'thread|3|3|app|/app' 'sample|300|/app=f'
	done
	run -0 opreport --balance=thread session:after
	[[ $output == *'the threads of 2 runs are taken for one team'* ]]
	run -0 opreport --balance=thread --where run=1 session:after
	[[ $output != *'one team'* ]]
	run -0 opreport --by=symbol --until=+1.5s "${BOTH[@]}"
	[[ $output == *'leaves out whole runs'* ]]
}

@test "events and hosts may be globs" {
	part current 0 'meta|host|node1' 'sample|5|/app=f' 'event|task-clock|1000000|8' 'sample|7|/app=f'
	is "$(value 'map(.samples) | add' --by=event 'event:cpu-clock,task*' 'host:node?')" 12
}

@test "-x says so if --separate leaves it nothing to drop" {
	part current 0 'sample|5|/app=f' 'sample|7|/libc.so.6=g'
	run -0 opreport -x --separate=none
	[[ $output == *'add --separate=kernel'* ]]
	run -0 opreport -x --separate=kernel
	[[ $output != *libc* && $output != *--separate* ]]
}

@test "the gate tests the total of the wakers, and of the latencies" {
	local n lock=/usr/lib/libc.so.6=pthread_mutex_lock
	spread() {
		local lines=('meta|stack.depth|64' 'event|mem-loads|1')
		for n in {1..9}; do lines+=("data|/app=table|$((1 << n))|0" "sample|$(($2 * 1000))|/app=f"); done
		lines+=('event|off-cpu|1|72' 'data|/app=big_lock|0|0' 'wait|1')
		for n in {1..9}; do
			lines+=("sample|1x${2}000000000|/app=f$n|$lock" "woken|1x${2}000000000|/app=g$n|/app=f$n|$lock")
		done
		part "$1" 0 "${lines[@]}"
	}
	spread before 10
	spread after 13
	run -2 opreport --wakers --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'the total grew by 30.00%'* ]]
	run -2 opreport --latency event:mem-loads --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'the total grew by 30.00%'* ]]
}
