#!/usr/bin/env bats
# Choosing samples: --where in every post-processor, times, and sessions of mixed formats.
load helpers
load reports

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|10|10|cc1|/bin/cc1|command|cc1 slow.c --token=hush|parent|make
		sample|500|/bin/cc1=main|/bin/cc1=parse
		sample|100|/bin/cc1=main|/lib/libc.so=malloc
		thread|11|11|cc1|/bin/cc1|command|cc1 quick.c|parent|make|of-a-later-release|yes
		sample|200|/bin/cc1=main|/bin/cc1=parse
		thread|12|12|ld|/bin/ld|command|ld -o app|parent|gcc
		sample|50|/bin/ld=main|/bin/ld=relocate@link.lua:12
		sample|30|/bin/ld=main|/bin/ld=relocate@link.lua:40
	END
}

sum() {
	value 'map(.samples) | add' --by=event "$@"
}

@test "--where takes any key, and several must all hold" {
	is "$(sum --where='command=*slow.c*')" 600
	is "$(sum --where=parent=make)" 800
	is "$(sum --where=parent=make --where=symbol=parse)" 700
	is "$(sum --where=image=cc1)" 700
	is "$(sum --where=pid=12)" 80
	is "$(sum --where=line=link.lua:12)" 50
}

@test "a label that only a later release knows is passed over" {
	is "$(samples command 'cc1 quick.c')" 200
}

@test "a wrong --where says what is wrong" {
	run -1 opreport --where=parent
	[[ $output == *KEY=GLOB* ]]
	run -1 opreport --where=colour=red
	[[ $output == *colour*command* ]]
	run -1 opreport --where=parent=ninja
	[[ $output == *--where* ]]
}

@test "exports, advice and archives follow --where" {
	is "$(opexport --to=folded --where=parent=gcc)" 'main;relocate 80'
	run -1 opadvise --where=parent=ninja
	[[ $output == *--where* ]]
	oparchive -o part --where=parent=gcc
	is "$(sum archive:part)" 80
}

@test "opannotate and opgprof follow --where" {
	need gprof
	workload three
	operf -e cpu-clock:250000:0:0:1 -g ./three 12 6 2
	opannotate -a --where=symbol=hot_second ./three >listing
	grep -q '<hot_second>' listing
	is "$(grep -c '<hot_first>:' listing)" 0
	opgprof --where=symbol=hot_second ./three
	is "$(gprof -b -p ./three | awk '$NF == "hot_second" { print $1 }')" 100.00
}

@test "--arguments=no leaves them out of reports and exports" {
	opreport --by=command | grep -q hush
	is "$(opreport --by=command --arguments=no | grep -c hush)" 0
	opexport --to=pprof --by=command | gunzip | grep -qa hush
	is "$(opexport --to=pprof --by=command --arguments=no | gunzip | grep -ca hush)" 0
}

@test "with --callgraph -i, a symbol's share is among the included ones" {
	share() { opreport -c "$@" | awk '/^[0-9]/ && $NF == "malloc" { print $2 }'; }
	is "$(share -i malloc)" 100.000
	is "$(share -i malloc,parse)" 12.5000
}

@test "a range that begins before the current session points to those that were rotated out" {
	for name in auto-000001:1900000000 current:1900000100; do
		printf '%s\n' "meta|time.start|${name#*:}000000000" 'meta|time.duration|1000000000' \
			'event|cpu-clock|1000000|8' 'thread|1|1|app|/app' 'sample|7|/app=f' |
			"$ROOT/build/tests/mksession" "rotating/samples/${name%:*}"
	done
	run -0 opreport --session-dir=rotating --since=@1900000000
	[[ $output == *"add 'session:auto*,current'"* ]]
	is "$(sum --session-dir=rotating --since=@1900000000 'session:auto*,current')" 14
	run -0 opreport --session-dir=rotating --since=@1900000100
	[[ $output != *rotated* ]]
}

@test "a time may have a fraction and a zone" {
	export TZ=UTC
	session timed <<-END
		meta|time.start|1900000000000000000
		meta|time.duration|400000000
		meta|time.slice-ms|100
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		slice|0
		sample|1|/app=f
		slice|1
		sample|10|/app=f
		slice|2
		sample|100|/app=f
	END
	is "$(sum session:timed --since=2030-03-17T17:46:40.1)" 110
	is "$(sum session:timed --since='2030-03-17 17:46:40.200')" 100
	is "$(sum session:timed --until=2030-03-17T18:46:40.2+01:00)" 11
}

@test "a day that its month does not have is refused" {
	for day in 2030-02-31 2030-02-29T10:00 '2030-04-31 10:00:00Z'; do
		run ! opreport --since="$day"
		[[ $output == *"cannot read '$day' as a time"* ]]
	done
	run opreport --since=2032-02-29T23:59:60Z
	[[ $output != *'as a time'* ]]
}

@test "a session of format 1 takes --append, and both formats are read together" {
	workload three
	cp -r "$ROOT/tests/formats/1" old
	before=$(sum --session-dir=old)
	operf -d old --append -e cpu-clock:1000000:0:0:1 ./three 20 0 0
	is "$(samples symbol c10 --session-dir=old)" 600
	added=$(sum --session-dir=old --where='command=*three 20 0 0')
	about "$added" 200 25
	about "$(sum --session-dir=old)" $((before + added)) 1
	cmp old/samples/current/plain.opdb "$ROOT/tests/formats/1/samples/current/plain.opdb"
}

@test "--focus and --ignore take [cut] by its name, and by no pattern" {
	session cut <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|10|10|app|/bin/app
		sample|70|/bin/app=main|/bin/app=execute
		sample|30|cut:1|/bin/app=work
	END
	is "$(sum session:cut '--focus=[cut]') $(sum session:cut '--ignore=[cut]')" '30 70'
	is "$(sum session:cut '--focus=*cut*')" 70
}

@test "--where takes a missing value as a table shows it" {
	for missing in - '' '[unknown]'; do
		is "$(sum --where="rank=$missing")" 880
	done
	for other in '*n*' '?' '*-*' /tmp/unknown.log; do
		run -1 opreport --where="rank=$other"
	done
}

@test "a tree says when its threshold leaves much out" {
	{
		printf '%s\n' 'meta|stack.depth|64' 'event|cpu-clock|1000000|8' 'thread|10|10|app|/bin/app'
		for i in {1..300}; do echo "sample|1|/bin/app=main|/bin/app=f$i"; done
	} | session thin
	for kind in top-down bottom-up; do
		run -0 opreport --tree=$kind session:thin
		[[ $output == *'rows under 0.5%'*--threshold=0* ]]
		run -0 opreport --tree=$kind
		[[ $output != *'rows under'* ]]
	done
}
