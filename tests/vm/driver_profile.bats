#!/usr/bin/env bats
# Flat profiles through the module, with opctl and opreport, in x86 guests.
load helpers

# Random addresses make a guest much slower, so only the older ones, with their fewer steps, have them.
setup_file() {
	local kernel newest=${KERNELS##* }
	export NEWEST_ONLY='fallback real_programs generated_code frequency cpu_scope optop_system optop_delegated low_count'
	for kernel in $KERNELS; do
		[[ $kernel == "$newest" ]] || boot x86_64 "$kernel" profile.sh --aslr
	done
	boot x86_64 "$newest" profile.sh
}

@test "without the module, the perf source takes over and opctl says why" {
	shows fallback split perf cpu-clock
}

@test "with no PMU, a bare start finds a 60/30/10 split in timer mode" {
	shows timer_split split module cpu-clock
}

@test "real NMIs find a 60/30/10 split" {
	shows nmi_split split module cycles
}

@test "a counter settles for the precision that its PMU has, and says so" {
	shows nmi_split event_has skid True
}

@test "NMIs sample code that runs with interrupts off, and the timer cannot" {
	shows irqs_off some event=cycles symbol=spin_with_irqs_off
	shows irqs_off none event=cpu-clock symbol=spin_with_irqs_off
}

@test "one key leads from optop -s to the hot source line of a busy process" {
	judge optop_system grep -E '^>.* BURN' screen
}

@test "for a delegate, optop -s starts the daemon, and stops it again" {
	judge optop_delegated test -s daemon
}

@test "a kernel module loaded during the run is an image with names" {
	shows irqs_off some event=cpu-clock 'image=*test_load*' symbol=spin_with_irqs_on
}

@test "the hot spots of a compile, xz and the kernel agree with perf's" {
	shows real_programs agrees_with_perf
}

@test "time in the vDSO is the vDSO's" {
	shows vdso some process=clock_loop 'image=?vdso?'
}

@test "time in a BPF program is noted as that, and not as a want of the kernel's symbols" {
	judge generated_code jq -e 'any(.rows[]; .image == "[kernel-generated]" and .percent > 20)' images.json
	judge generated_code jq -e '.profile.notes | join(" ") | test("BPF programs") and (test("--vmlinux") | not)' images.json
}

@test "--frequency sets the period" {
	shows frequency mean_period 2000000
}

@test "--pid keeps a running process and its children, and no other" {
	shows pid_scope some symbol=hot_first
	shows pid_scope some symbol=hot_second
	shows pid_scope none symbol=hot_third
}

@test "--cgroup keeps a group and those below it, and no other" {
	shows cgroup_scope some symbol=hot_first
	shows cgroup_scope some symbol=hot_second
	shows cgroup_scope none symbol=hot_third
}

@test "--cpu-list keeps its CPUs, and no other" {
	shows cpu_scope some cpu=1 symbol=hot_first
	shows cpu_scope none cpu=0
}

@test "a daemon in a PID namespace gets that namespace's numbers" {
	judge pid_namespace sh -c "$VM/judge.py some pid=\$(cat pid) symbol=hot_first"
	shows pid_namespace none symbol=hot_third
}

@test "a count under the minimum is refused" {
	judge low_count grep -q 10000 log
}

@test "throttling is counted, and reports warn of it" {
	shows throttling throttled
}

@test "profiling leaves no kernel warning" {
	guests_ended_cleanly
}
