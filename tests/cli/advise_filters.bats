#!/usr/bin/env bats
# Advice crossed with filters, ranks and an ordinary user: none may invent a finding or hide one.
# shellcheck disable=SC2030,SC2031 # each test has its own $output
load helpers
load operf
load reports

setup() {
	operf_setup
	workload narrowed -fopenmp
	export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
}

teardown() { operf_teardown; }

# found RULE OPADVISE_ARG...: how many findings it has.
found() {
	opadvise --format=json "${@:2}" | jq --arg rule "$1" '[.findings[] | select(.rule == $rule)] | length'
}

@test "an ordinary user's large reads are not taken for small ones" {
	need_paranoia 2
	as_user operf -e "$CLOCK:0:0:1" ./narrowed read 1048576
	is "$(found small-io)" 0
	as_user operf -e "$CLOCK:0:0:1" dd if=/dev/zero of=bytes bs=1 count=1000000
	opadvise --format=json | jq -e '.findings | any(.rule == "small-io" and (.evidence | contains("not sampled")))'
}

@test "chosen symbols leave out the reads beside a line's other system calls" {
	local libc=/usr/lib/libc.so.6
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|11
		thread|1|1|app|/app
		sample|500|/app=main|/app=look|$libc=fstatat|vmlinux=do_syscall_64|vmlinux=vfs_statx
		sample|500|/app=main|/app=load|$libc=read|vmlinux=do_syscall_64|vmlinux=vfs_read
	END
	is "$(found system-calls -i vfs_statx)" 1
}

@test "a wait is judged by its whole thread, whatever --where chooses" {
	record --off-cpu --time-slices=100 ./narrowed queries
	for filter in process=narrowed waiter=query wait=lock; do
		opadvise --format=json --where $filter | jq -e '.findings | any(.rule == "wait-site" and .symbol == "query")'
	done
	run -0 opadvise --since=+0.2s
	[[ $output == *'shows only a part'* ]]
	run -0 opadvise --since=+0s event:cpu-clock,off-cpu
	[[ $output != *'shows only a part'* ]]
}

@test "a specification that hides a thread does not make it idle" {
	record -g ./narrowed even
	local tid
	tid=$(value '.[0].tid' --by=tid)
	is "$(found thread-imbalance "tid:$tid")" 0
	is "$(value 'map(select(.region != "[serial]") | .threads)[]' --openmp=regions "tid:$tid")" 1
	run -0 opreport --openmp=regions "tid:$tid"
	[[ $output == *'are left out'* ]]
}

@test "an imbalance that a filter may have made says so" {
	session current <<-END
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|900|/app=main._omp_fn.0
		sample|100|/app=helper
		thread|1|2|app|/app
		sample|100|/app=main._omp_fn.0
		sample|900|/app=helper
	END
	run -0 opadvise -e helper
	[[ $output == *'unevenly loaded'*'the rest may even it out'* ]]
	run -0 opadvise
	[[ $output != *'the rest may even it out'* ]]
}

@test "two threads that open regions have a pool each" {
	record -g ./narrowed pools
	is "$(value 'map(select(.region != "[serial]") | .threads) | join(" ")' --openmp=regions)" '2 2'
	is "$(found thread-imbalance)" 0
}

@test "other processes' tasks do not explain an imbalance away" {
	record -g sh -c 'for _ in 1 2 3 4 5 6; do ./narrowed task; done'
	opadvise --format=json | jq -e '.findings | any(.rule == "thread-imbalance" and (.evidence | contains("worst of 6")))'
}

@test "a filter does not raise the share of lost samples" {
	session current <<-END
		event|cpu-clock|1000000|8
		loss|1|1000
		thread|1|1|app|/app
		sample|8900|/app=f
		thread|2|2|other|/other
		sample|100|/other=g
	END
	is "$(opadvise --format=json --where process=other |
		jq '.findings[] | select(.evidence | contains("kept")) | .percent | round')" 10
}

@test "a rank that an archive left out is not idle" {
	for rank in 0 1 2; do
		printf '%s\n' 'event|cpu-clock|1000000|8' "meta|rank|$rank" 'thread|1|1|app|/app' 'sample|1000|/app=f' |
			session current
	done
	oparchive -o copy --where 'rank!=0'
	is "$(found rank-imbalance archive:copy)" 0
	is "$(value '.[0].saving' archive:copy --balance=rank)" "$(value '.[0].saving' --balance=rank)"
}

@test "an archive of one process keeps its teams whole" {
	record -g ./narrowed task
	oparchive -o copy "tgid:$(value '.[0].pid' --by=pid)"
	run -0 opadvise archive:copy
	[[ $output == *'unevenly loaded'* && $output != *'may even it out'* ]]
}

@test "an archive that chose code has no rows of time that would count the rest" {
	record ./narrowed read 1048576
	oparchive -o copy -x
	run -1 opreport archive:copy --by=time
	[[ $output == *'does not say when'* ]]
}

@test "a rank that was paused throughout is not idle" {
	local times=('meta|time.start|1900000000000000000' 'meta|time.duration|1000000000' 'event|cpu-clock|1000000|8')
	printf '%s\n' "${times[@]}" 'meta|rank|0' 'thread|1|1|app|/app' 'sample|1000|/app=f' | session current
	cp -r oprofile_data/samples/{current,idle}
	printf '%s\n' "${times[@]}" 'meta|rank|1' | session idle
	printf '%s\n' "${times[@]}" 'meta|rank|1' 'meta|time.pause|0 1000000000' | session current
	is "$(found rank-imbalance session:idle)" 1
	is "$(found rank-imbalance)" 0
	opadvise 2>&1 | grep 'paused throughout'
}
