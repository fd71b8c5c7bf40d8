#!/usr/bin/env bats
# Counting on stand-ins for real PMUs, whose events come at known rates: for each nanosecond, 2
# cycles, 3 instructions and 10 slots.
load helpers
load stand_in

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# As long on CPU 0 as on CPU 1.
	cat >both <<-'END'
		#!/bin/bash
		for cpu in 0 1; do
			taskset -c $cpu python3 -c 'import time
		while time.process_time() < 0.15: pass'
		done
	END
	chmod +x both
}

count() {
	ocount --format=csv -f counts "$@" 2>notes || { cat notes && false; }
	cat notes counts
}

# holds EXPRESSION: of `v` and `counted`, each row's value and share of the time by its name.
holds() {
	python3 -c 'import csv, sys
rows = list(csv.DictReader(open("counts")))
v = {r["name"]: float(r["value"] or "nan") for r in rows}
counted = {r["name"]: float(r["percent_counted"]) for r in rows}
def near(a, b, slack=0.01): return abs(a - b) <= slack * b
assert len(v) == len(rows) and eval(sys.argv[1])' "$1"
}

@test "a metric's events are counted together while others take turns" {
	stand_in sapphirerapids
	STAND_IN_COUNTERS=3 count -e r1,r2,cycles,r3 -m ipc,branch-miss-rate,cache-miss-rate true
	holds 'counted["ipc"] < 50 and near(v["ipc"], 1.5) and near(v["branch-miss-rate"], 4)'
	holds 'near(v["cache-miss-rate"], 25)'
}

@test "kept counts say that they are estimates" {
	stand_in sapphirerapids
	STAND_IN_COUNTERS=2 count -d kept -e r1,r2,r3,cycles true
	run -0 opreport --session-dir=kept --by=event
	[[ $output == *'cycles took turns on a counter'* ]]
}

@test "a group leaves the watchdog its counter, and one too large takes turns and says so" {
	stand_in sapphirerapids
	export STAND_IN_COUNTERS=3 STAND_IN_WATCHDOG=1
	count -m ipc,b=branches/cycles true
	holds 'near(v["ipc"], 1.5) and near(v["b"], 0.25)'
	count -m 'wide=(instructions+branches)/cycles' true
	holds 'v["wide"] > 0'
	grep 'metric wide do not fit the counters together' notes
}

@test "top-down's counters get slots as their leader" {
	stand_in sapphirerapids
	count -m topdown true
	holds 'near(v["topdown-retiring"], 40) and near(v["topdown-backend"], 30)'
	holds 'near(v["topdown-frontend"], 18) and near(v["topdown-speculation"], 12)'
	holds 'min(counted.values()) == 100'
	for events in topdown-be-bound,cycles,cpu/topdown-retiring/ topdown-be-bound,slots,cycles TOPDOWN.SLOTS,cycles,topdown-be-bound; do
		count -e "$events" true
		holds 'near(v["topdown-be-bound"], 1.5 * v["cycles"]) and min(counted.values()) == 100'
	done
	run -1 operf -e topdown-be-bound true
	[[ $output == *'cannot take samples'*ocount* ]]
}

@test "groups work on a running process, by thread and in intervals" {
	stand_in sapphirerapids
	timeout 20 python3 -c 'while True: pass' 3>&- &
	until pgrep -P $! >pid; do sleep 0.05; done
	count -p "$(<pid)" -t -i 300:1 -m topdown,ipc
	kill $!
	holds 'near(v["topdown-retiring"], 40, 0.1) and near(v["ipc"], 1.5, 0.1)'
}

@test "all metrics are those that the CPU has events for" {
	stand_in sapphirerapids
	count -m all true
	holds 'near(v["ipc"], 1.5) and near(v["stalls-backend"], 40) and "stalls-frontend" not in v'
	run -1 ocount -m x=L1-icache-loads/cycles true
	[[ $output == *'cannot compute metric x'*'cannot count it'* ]]
}

@test "on a hybrid CPU an event covers both kinds of core, under any of its names" {
	for machine in alderlake:INSTRUCTION_RETIRED big-little:INST_RETIRED big-little-old:INST_RETIRED; do
		stand_in "${machine%:*}"
		count -e task-clock,cycles,instructions,"${machine#*:}" ./both
		holds 'near(v["cycles"], 2 * v["task-clock"], 0.03) and min(counted.values()) > 99'
		[[ ! -s notes ]]
	done
}

@test "an event of one kind of core says so, and is not scaled up to the other's time" {
	stand_in alderlake
	count -e cycles,cpu_core/cycles/,cpu_atom/cycles/,L1-dcache-load-misses ./both
	holds 'near(v["cpu_core/cycles/"] + v["cpu_atom/cycles/"], v["cycles"])'
	holds 'near(v["L1-dcache-load-misses"], v["cpu_core/cycles/"] / 200) and min(counted.values()) > 99'
	grep 'L1-dcache-load-misses covers only the cores of cpu_core, and not those of cpu_atom' notes
	count -e L1-dcache-load-misses -d kept ./both
	opreport --session-dir=kept 2>&1 | grep 'covers only the cores of cpu_core'
	stand_in big-little
	count -e l3d_cache true
	grep 'l3d_cache covers only the cores of armv8_cortex_a76' notes
}

@test "a metric takes only the kinds of core that have all of its events" {
	stand_in alderlake
	count -m 'l1d-miss-rate,topdown,big={cpu_core/cycles/}/cycles' ./both
	holds 'near(v["l1d-miss-rate"], 100) and v["L1-dcache-loads"] > 1.2 * v["L1-dcache-load-misses"]'
	holds 'near(v["topdown-backend"], 30) and 0.2 < v["big"] < 0.8'
	grep 'metric l1d-miss-rate covers only the cores of cpu_core' notes
	run -1 grep topdown notes
}

@test "a CPU that libpfm4 does not know gets its events from perf" {
	need perf
	stand_in alderlake
	count -V -e BR_INST_RETIRED.COND,CYCLE_ACTIVITY:stalls_total,INST_RETIRED:prec_dist true
	grep 'BR_INST_RETIRED.COND: type 4, config 0x11c4' notes
	grep 'BR_INST_RETIRED.COND: type 8, config 0x7ec4' notes
	grep 'CYCLE_ACTIVITY.*: type 4, config 0x40004a3' notes
	grep 'CYCLE_ACTIVITY covers only the cores of cpu_core' notes
	ophelp | grep -F '(name=STALLS_TOTAL)'
	PATH=$BIN run -1 ocount -e CYCLE_ACTIVITY.STALLS_TOTAL /bin/true
	[[ $output == *'install perf or set OPSCOPE_EVENTS_DIR'* ]]
}

@test "Zen 4 does not get the events of Zen 3 that an older perf takes for its own" {
	need perf
	stand_in zen4
	PERF_CPUID=AuthenticAMD-25-1-1 ophelp --describe de_dis_uop_queue_empty_di0
	run -1 ophelp --describe de_dis_uop_queue_empty_di0
}

@test "each kind of Arm core gets the events of its own files" {
	stand_in big-little
	mkdir -p tables/arm64/{little,big}
	printf '%s\n' 0x00000000410fd050,v1,little,core 0x00000000410fd0b0,v1,big,core >tables/arm64/mapfile.csv
	echo '[{"EventName": "SHARED", "EventCode": "0x40"}]' >tables/arm64/common.json
	echo '[{"ArchStdEvent": "SHARED"}, {"EventName": "OWN", "EventCode": "0xc1"}]' >tables/arm64/little/a.json
	echo '[{"ArchStdEvent": "SHARED"}]' >tables/arm64/big/a.json
	OPSCOPE_EVENTS_DIR=tables count -V -e shared,own true
	[[ $(grep -c 'SHARED: type [78], config 0x40' notes) == 2 && $(grep -c 'OWN: type' notes) == 1 ]]
	grep 'OWN covers only the cores of armv8_cortex_a55' notes
}

@test "a CPU's file names an architectural event in any case, and may describe it anew" {
	stand_in big-little
	mkdir -p tables/arm64/own
	printf '%s\n' 0x00000000410fd050,v1,own,core 0x00000000410fd0b0,v1,own,core >tables/arm64/mapfile.csv
	cat >tables/arm64/common.json <<-END
		[{"EventName": "FIRST", "EventCode": "0x40", "BriefDescription": "Common words"},
		 {"EventName": "SECOND", "EventCode": "0x41", "BriefDescription": "Common words"}]
	END
	echo '[{"ArchStdEvent": "First"}, {"ArchStdEvent": "SECOND", "BriefDescription": "Own words"}]' >tables/arm64/own/a.json
	OPSCOPE_EVENTS_DIR=tables ophelp --describe second | grep 'Own words'
	OPSCOPE_EVENTS_DIR=tables ophelp --describe first | grep 'Common words'
}

@test "IBS cannot count" {
	stand_in zen4
	run -1 ocount -e ibs_op// true
	[[ $output == *'IBS takes samples'* ]]
}
