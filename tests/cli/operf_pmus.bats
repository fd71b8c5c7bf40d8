#!/usr/bin/env bats
# Sampling on stand-ins for real PMUs, by operf and by the daemon. Page faults stand for the loads
# whose addresses a PMU would give, and time for every other event.
load opctl
load stand_in

# fact KEY: of the first event, as the report's JSON has it.
fact() {
	opreport --format=json "${@:2}" | jq -c ".profile.events[0].$1"
}

# loader: touches each page of its array `loaded` once, again and again for so many rounds.
loader() {
	gcc -O1 -o loader -x c - <<-'END'
		#include <stdlib.h>
		#include <sys/mman.h>
		char loaded[100 << 12] __attribute__((aligned(4096)));
		int main(int argc, char **argv)
		{
			for (int round = atoi(argv[1]); round--; madvise(loaded, sizeof(loaded), MADV_DONTNEED))
				for (int page = 0; page < 100; page++)
					((volatile char *)loaded)[page << 12] = 1;
		}
	END
}

loads() {
	opreport --format=json --by=data "$@" | jq '[.rows[] | select(.data | test("loaded")) | .samples] | add'
}

@test "mem-loads gets mem-loads-aux as its leader, on the cores that need it" {
	loader
	for machine in sapphirerapids:cpu/mem-loads,ldlat=30/P sapphirerapids:MEM_TRANS_RETIRED::LOAD_LATENCY alderlake:mem-loads; do
		stand_in "${machine%%:*}"
		run -0 operf -e "${machine#*:}" --data-address bash -c 'taskset -c 0 ./loader 2; taskset -c 1 ./loader 3'
		[[ $output != *'no data addresses'* && $(loads) == 500 && $(fact skid) == false ]]
	done
	operf -g -e mem-loads --data-address taskset -c 0 ./loader 1
	opexport --to=folded --by=data | grep 'loaded.*;main '
}

@test "the daemon starts such a group" {
	loader
	stand_in sapphirerapids
	target ./loader 1000000000
	ctl --start --pid="$TARGET" --event=mem-loads --data-address
	eventually has_stored 1000
	ctl --stop
	(($(loads --session-dir="$DIR") > 900))
}

@test "IBS gives data addresses, by its own name or for the default event" {
	loader
	stand_in zen4
	for event in ibs_op// ibs_op/cnt_ctl=1/:100003 mem-ldst default; do
		run -0 operf -e $event --data-address ./loader 3
		[[ $output != *'no data addresses'* && $(loads) == 300 && $(fact skid) == false ]]
	done
	target ./loader 1000000000
	ctl --start --pid="$TARGET" --event=ibs_op//:100003 --data-address
	eventually has_stored 1000
	ctl --stop
	(($(loads --session-dir="$DIR") > 900 && $(fact period --session-dir="$DIR") == 100000))
	run -1 operf -e mem-loads true
	[[ $output == *'On AMD, ibs_op//'* ]]
}

@test "IBS leaves out the kernel only where it can, and otherwise says so" {
	loader
	stand_in zen4
	run -1 operf -e ibs_op//u true
	[[ $output == *'leaves out kernel or user code only from 6.14'* ]]
	run -0 operf -e cycles:u --data-address ./loader 300
	[[ $output == *'cycles gives no data addresses'* ]]
	stand_in zen4-filtering
	for event in ibs_op//u cycles:u; do
		operf -e $event --data-address ./loader 3
		[[ $(loads) == 300 ]]
	done
}

@test "a hybrid CPU is sampled on both kinds of core, or says which one, and nothing is scaled" {
	workload three
	both='taskset -c 0 ./three 6 0 0; taskset -c 1 ./three 6 0 0'
	for machine in alderlake:default alderlake:UNHALTED_CORE_CYCLES big-little:INST_RETIRED big-little-old:default; do
		stand_in "${machine%:*}"
		run -0 operf -e "${machine#*:}:500000" bash -c "$both"
		[[ $output != *'covers only'* ]]
		(($(samples cpu 0) > 20 && $(samples cpu 1) > 20))
	done
	stand_in alderlake
	for event in L1-dcache-load-misses cpu_core/cycles/; do
		run -0 operf -e $event:500000 bash -c "$both"
		[[ $output == *"$event covers only the cores of cpu_core"* && $(fact scale) == 1 ]]
		(($(samples cpu 0) > 20 && $(samples cpu 1) == 0))
		opreport 2>&1 | grep 'covers only the cores of cpu_core'
	done
	run -1 operf -e L1-dcache-load-misses --cpu-list=1 true
	[[ $output == *'none of the chosen CPUs has the event'* ]]
}

@test "the daemon's reports name the kind of core too" {
	stand_in alderlake
	target taskset -c 0 sha256sum /dev/zero
	ctl --start --source=perf --pid="$TARGET" --event=cpu_core/cycles/:500000
	eventually has_stored 100
	ctl --stop
	opreport --session-dir="$DIR" 2>&1 | grep 'covers only the cores of cpu_core'
}

@test "Arm's samples keep their note on skid, although its PMU takes any precision" {
	workload three
	for machine in big-little:true sapphirerapids:false zen4:true; do
		stand_in "${machine%:*}"
		operf ./three 6 0 0
		[[ $(fact skid) == "${machine#*:}" ]]
	done
}
