#!/usr/bin/env bats
# The driver and the daemon under strain, in x86 guests.
load helpers

setup_file() {
	NEWEST_ONLY='short_processes load_cycles cpu_gap' boot_kernels stress.sh --cpus 3
}

@test "in an NMI storm with a tiny ring and a stalled daemon, taken = stored + lost" {
	shows flat_storm accounted
}

@test "with stacks too, taken = stored + lost" {
	shows stack_storm accounted
}

@test "the storm's NMIs did land inside the handler of timer samples" {
	shows stack_storm any event=cycles 'image=opscope*'
}

@test "1,000 short processes are all attributed" {
	shows short_processes attributed
}

@test "the session opens after 50 rounds of load, start, stop and unload" {
	shows load_cycles some
}

@test "sampling follows CPUs that come and go" {
	shows hotplug some cpu=1 symbol=hot_first
	shows hotplug some cpu=2 symbol=hot_second
	shows hotplug some cpu=2 symbol=hot_third
}

@test "a gap in the online CPUs hides none, with two collectors" {
	shows cpu_gap some cpu=2 symbol=hot_first
	shows cpu_gap some cpu=1 symbol=hot_second
}

@test "kill -9 of the daemon ends the counters, and the session opens" {
	shows killed_daemon some symbol=hot_first
}

@test "no kernel memory is leaked" {
	leaked_nothing
}

@test "the strain leaves no kernel warning" {
	guests_ended_cleanly
}
