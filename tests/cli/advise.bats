#!/usr/bin/env bats
# Each of opadvise's rules fires on a program with its fault, and not on the mended twin.
load helpers
load advice
load operf
load reports

setup() { operf_setup; }
teardown() { operf_teardown; }

# twins RULE SYMBOL [FAULTY_FLAGS [MENDED_FLAGS [OPERF_FLAG]]]: the faulty one's profile is left.
# shellcheck disable=SC2086 # the flags are lists
twins() {
	workload faults -DMENDED ${4-}
	record "${5:--g}" ./faults "$1"
	is_silent "$1"
	workload faults ${3-}
	record "${5:--g}" ./faults "$1"
	fires "$1"
	is "$(finding "$1" .symbol)" "$2"
}

@test "unoptimised code, from gcc and from clang" {
	twins unoptimised scale -O0
	clang -g "$WORKLOADS/faults.c" -o faults
	record ./faults unoptimised
	fires unoptimised
}

@test "a debug build of Rust, and not an optimised one" {
	need rustc
	cat >mix.rs <<-'END'
		fn main() {
		    let start = std::time::Instant::now();
		    let mut sum = std::env::args().count() as u64;
		    while start.elapsed().as_millis() < 300 {
		        for i in 0..100000u64 { sum = (sum ^ i).rotate_left(7).wrapping_mul(31); }
		    }
		    println!("{}", sum);
		}
	END
	rustc -g -O mix.rs || skip "rustc has no toolchain"
	record -g ./mix
	is_silent unoptimised
	rustc -g mix.rs
	record -g ./mix
	fires unoptimised
	[[ $(finding unoptimised .remedy) == *--release* ]]
}

@test "a vector loop for a generic CPU" {
	grep -qw avx2 /proc/cpuinfo || skip "this CPU has no AVX2"
	twins generic-cpu scale -O3 '-O3 -march=native'
}

@test "a call through the PLT" { twins plt-call abs@plt -fno-builtin -fno-builtin; }
@test "a function worth inlining" { twins worth-inlining step; }
@test "an indirect call with one target" { twins indirect-call indirect_call; }
@test "a scalar floating-point loop" { twins scalar-loop scale -fno-tree-vectorize -O3; }
@test "the allocator" { twins allocator allocator; }
@test "memory copies" { twins memory-copies copies; }
@test "unevenly loaded threads" { twins thread-imbalance worker; }
@test "missing debug information" { twins no-debug-info null -g0; }

@test "an indirect call whose caller has no time of its own" {
	[[ $(uname -m) == x86_64 ]] || skip "the slow target is x86 code"
	twins indirect-call indirect_call -DSLOW_TARGET -DSLOW_TARGET
	is "$(finding indirect-call .line)" "$(line_of 'call(x)' faults.c)"
}

@test "an indirect call is selected by its caller's name" {
	workload faults
	record -g ./faults indirect-call
	opadvise -i indirect_call | grep -F 'A hot indirect call'
	run -0 opadvise -e indirect_call
	[[ $output != *'A hot indirect call'* ]]
}

@test "a call by name under -fno-plt is not an indirect call" {
	echo 'long labs(long); int main(void) { long sum = 0; for (long i = 0; i < 200000000; i++) sum += labs(i); return !sum; }' |
		gcc -O2 -g -fno-builtin -fno-plt -xc - -o direct
	record -g ./direct
	mostly "$(stacks ';main;l*abs$')" "$(total)" 10
	is_silent indirect-call
}

@test "an indirect call is not blamed for its target's loop" {
	workload faults -DLOOPING_TARGET
	record -g ./faults indirect-call
	mostly "$(stacks 'indirect_call;target$')" "$(total)" 90
	is_silent indirect-call
}

@test "a division, at its line" {
	twins hot-division division
	is "$(finding hot-division .line)" "$(line_of 'the division' faults.c)"
}

@test "an atomic operation, at its line" {
	twins hot-atomic atomic
	is "$(finding hot-atomic .line)" "$(line_of 'the atomic' faults.c)"
}

@test "system calls" {
	need_root
	twins system-calls system_calls
}

@test "small writes are told from large ones" {
	need_root
	workload faults
	record -g ./faults system-calls
	is "$(finding small-io .symbol)" system_calls
	record -g dd if=/dev/zero of=/dev/null bs=1M count=5000
	is_silent small-io
	is_silent system-calls
}

@test "page faults" {
	need_root
	twins page-faults page_faults
	is_silent rank-imbalance
}

@test "a contended lock, by name; joining a thread is no contention" {
	twins contended-lock locker '' '' --off-cpu
	[[ $(finding contended-lock .evidence) == *hot_lock* ]]
}

@test "a high miss rate, only where it is high" {
	session current <<-END
		thread|1|1|app|/app
		event|cycles|1000
		sample|600|/app=scattered
		sample|400|/app=ordered
		event|cache-references|1000
		sample|500|/app=scattered
		sample|500|/app=ordered
		event|cache-misses|1000
		sample|300|/app=scattered
		sample|40|/app=ordered
	END
	is "$(finding high-ratio '"\(.symbol) \(.percent)"')" 'scattered 60'
	is "$(grep -c high-ratio advice.json)" 1
}

@test "too few samples, losses and throttling" {
	session current <<<$'event|cpu-clock|1000000|8\nthread|1|1|app|/app\nsample|1000|/app=f'
	for rule in few-samples lost-samples throttled; do is_silent $rule; done
	rm -r oprofile_data
	session current <<<$'event|cpu-clock|1000000|8\nthread|1|1|app|/app\nsample|90|/app=f\nloss|0|10\nloss|4|3'
	for rule in few-samples lost-samples throttled; do fires $rule; done
	is "$(finding lost-samples .percent)" 10
}

@test "the text has the most time at stake first, with evidence, line and remedy" {
	workload faults -O0
	record ./faults unoptimised
	run -0 opadvise
	[[ $output == *'Where:    scale at '*faults.c:*Evidence:*'Remedy:   Build it with -O2'* ]]
	opadvise --format=json | jq -e '[.findings[] | select(.flaw | not).percent] | . == (sort | reverse)'
}

@test "every rule is in the manual" {
	opadvise --list-rules -o rules
	[[ -s rules ]]
	while read -r rule _; do grep -F "\`$rule\`" "$ROOT"/docs/{advice,porting}.md; done <rules
}

@test "the cost of starting threads or processes is not met with advice to buffer" {
	local case
	for case in pthread_create:threads fork:processes getppid:calls; do
		rm -rf oprofile_data
		session current <<-END
			meta|stack.depth|64
			event|cpu-clock|1000000|9
			thread|1|1|app|/app
			sample|1000|/app=main|/lib/libc.so.6=${case%:*}|vmlinux=do_syscall_64
		END
		[[ $(finding system-calls .remedy) == *" fewer ${case#*:}: "* ]]
	done
}

# rank NUMBER COMPUTATION MPI: its samples, of which MPI's are in the kernel.
rank() {
	session current <<-END
		meta|rank|$1
		meta|stack.depth|64
		event|cpu-clock|1000000|9
		thread|1$1|1$1|app|/app
		sample|$2|/app=main|/app=solve
		sample|$3|/app=main|/lib/libmpi.so.40=PMPI_Allreduce|/lib/libc.so.6=process_vm_readv|vmlinux=do_syscall_64
	END
}

@test "time that every rank spends in MPI is neither imbalance nor the program's system calls" {
	rank 0 600 1400
	rank 1 100 1900
	between "$(finding rank-imbalance '.percent * 10 | round')" 125 125
	is_silent system-calls
}

@test "ranks with unlike numbers of threads are said to have them" {
	rank 0 600 100
	rank 1 600 100
	session current <<-END
		meta|rank|1
		meta|stack.depth|64
		event|cpu-clock|1000000|9
		thread|11|12|app|/app
		sample|600|/app=main|/app=solve
	END
	[[ $(finding rank-imbalance .evidence) == *'their numbers differ'* ]]
	rm -r oprofile_data
	rank 0 600 100
	rank 1 1200 100
	fires rank-imbalance
	[[ $(finding rank-imbalance .evidence) != *'their numbers differ'* ]]
}

@test "a recording of the launcher says that the ranks were not judged" {
	session current <<-END
		meta|command.pid|1
		event|cpu-clock|1000000|8
		thread|1|1|mpirun|/usr/bin/orterun
		sample|20|/usr/bin/orterun=main
		thread|2|2|app|/app
		sample|400|/app=solve
	END
	opadvise 2>&1 | grep 'a recording of the launcher has no ranks'
}
