#!/usr/bin/env bats
# opadvise on waits and shared data: what holds work up is found, and idle threads are not.
load helpers
load advice
load operf
load reports

setup() { operf_setup; }
teardown() { operf_teardown; }

# waiters: the rule and the function of each finding about waits.
waiters() {
	opadvise --format=json | tee advice.json |
		jq -r '[.findings[] | select(.rule | test("wait$|^wait|lock")) | "\(.rule) \(.symbol)"] | join(",")'
}

# A session with a second of work, and the waits that standard input gives.
busy_app_with_waits() {
	{
		printf '%s\n' 'meta|stack.depth|64' 'event|cpu-clock|1000000|8' 'thread|1|1|app|/app' \
			'sample|1000|/app=main|/app=work' 'event|off-cpu|1|72'
		cat
	} | session current
}

@test "a wait within the work is found at its line, and the same call for new work is not" {
	workload delays
	record --off-cpu ./delays none
	is "$(waiters)" ''
	record --off-cpu ./delays row
	is "$(waiters)" 'wait-site wait_for_row'
	is "$(finding wait-site .line)" "$(line_of 'the row lock' delays.c)"
	[[ $(finding wait-site .evidence) == *'in '*poll*'update < main'* ]]
	is "$(jq '.findings[0].rule' advice.json)" '"wait-site"'
	opadvise --format=json --where 'waiter!=wait_for_row' | jq -e 'all(.findings[]; .rule != "wait-site")'
}

@test "a working thread's sleep is found, and a heartbeat's is not" {
	workload delays
	record --off-cpu ./delays sleep
	is "$(waiters)" 'wait-site back_off'
	[[ $(finding wait-site .remedy) == *sleep* ]]
}

@test "a sleep counts though select() is its means, and Ruby's join does not" {
	busy_app_with_waits <<-END
		wait|4
		sample|10x2000000000|/app=main|/app=nap|/lib/libc.so.6=select
	END
	is "$(waiters)" 'wait-site nap'
	rm -r oprofile_data
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|500|/app=main|/app=load
		sample|500|/app=main|/app=phase|/app=work
		event|off-cpu|1|72
		wait|1
		sample|1x2000000000|/app=main|/app=phase|/opt/libruby.so=thread_join_sleep|/lib/libc.so.6=pthread_cond_wait
	END
	is "$(waiters)" ''
}

@test "a command that only waits has its finding behind a wrapper too" {
	record --off-cpu env sleep 0.5
	[[ $(waiters) == wait-site* ]]
}

@test "the waiting ends of a pipeline name its busy stage, if that was profiled" {
	head -c 3M /dev/urandom >data
	record --off-cpu sh -c 'cat data | xz | sha256sum'
	[[ $(finding wait-site .evidence) == *'The other end may be xz, which used '* ]]
	run -0 opadvise --where 'process!=xz'
	[[ $output == *'[wait-site]'* && $output != *'The other end may be'* ]]
}

@test "fsync and other waits for the disk are apart, and outrank a little CPU time" {
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|app|/app
		sample|1000|/app=main|/app=work|/lib/libc.so.6=malloc
		event|off-cpu|1|72
		wait|2|/data/log
		sample|10x5000000000|/app=main|/app=commit|/lib/libc.so.6=fdatasync
		sample|10x3000000000|/app=main|/app=fetch|/lib/libc.so.6=pread64
		sample|10x1000000000|/app=main|/app=tidy|/lib/libc.so.6=unlink
	END
	is "$(waiters)" 'fsync-wait commit,disk-wait fetch,disk-wait tidy'
	is "$(jq -c '[.seconds, (.findings[] | select(.flaw | not).percent)]' advice.json)" '[10,50,30,10,10]'
	jq -e '.findings[] | select(.symbol == "tidy").remedy | test("fewer files")' advice.json
}

@test "a runtime's own threads, a condition's mutex and a queue to accept are no contention" {
	busy_app_with_waits <<-END
		thread|1|2|gc|/app
		data|/app=lock|0|0
		wait|1
		sample|1x5000000000|/lib/libjvm.so=thread_entry|/lib/libc.so.6=pthread_mutex_lock
		thread|1|3|pool|/app
		sample|1x5000000000|/app=_ZN4Pool4takeERSt5mutexRSt11unique_lock|/lib/libc.so.6=pthread_cond_wait|/lib/libc.so.6=__lll_lock_wait
		thread|1|4|server|/app
		sample|1x5000000000|/app=next_client|/lib/libc.so.6=pthread_mutex_lock
		thread|1|5|server|/app
		wait|3|socket:[1]
		sample|1x5000000000|/app=next_client|/lib/libc.so.6=accept
	END
	is "$(waiters)" ''
}

# waits_between_jobs WAIT: a busy thread also waits so, outside its work.
waits_between_jobs() {
	rm -rf oprofile_data
	busy_app_with_waits <<-END
		wait|$1
		sample|10x2000000000|/app=main|/app=take_turn|/lib/libc.so.6=syscall
	END
}

@test "a file's lock holds a busy thread up, where a bare futex may be its queue" {
	waits_between_jobs '1|/data/lock'
	is "$(waiters)" 'wait-site take_turn'
	waits_between_jobs 1
	is "$(waiters)" ''
}

# shared_line LATENCY FIRST SECOND: two threads, and the variable that each touches.
shared_line() {
	rm -rf oprofile_data
	session current <<-END
		event|mem-loads|1000
		thread|1|1|one|/app
		data|anon+$2|$1|0
		sample|200|/app=count_hits
		thread|1|2|two|/app
		data|anon+$3|$1|0
		sample|100|/app=count_misses
	END
}

@test "false sharing is two threads, slow, at different places of one line" {
	shared_line 120 0x1000 0x1008
	is "$(finding false-sharing '"\(.symbol) \(.percent) \(.event)"')" 'count_hits 100 mem-loads'
	shared_line 5 0x1000 0x1008
	is_silent false-sharing
	shared_line 120 0x1000 0x1000
	is_silent false-sharing
	shared_line 120 0x1000 0x1040
	is_silent false-sharing
}

@test "Python's threads that wait for its global lock are told so" {
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|python3|/python3
		sample|500|job.py=main@job.py:1|job.py=parse@job.py:5
		sample|500|job.py=main@job.py:2|job.py=solve@job.py:9
		event|off-cpu|1|72
		data|/python3=_PyRuntime|0|0
		wait|1
		sample|100x1000000000|job.py=main@job.py:2|job.py=solve@job.py:9|/lib/libc.so.6=pthread_cond_timedwait
	END
	[[ $(finding wait-site '"\(.line) \(.remedy)"') == "9 This is Python's global lock"* ]]
	session handing <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|python3|/python3
		sample|500|job.py=main@job.py:1|job.py=parse@job.py:5
		sample|500|job.py=main@job.py:2|job.py=solve@job.py:9
		event|off-cpu|1|72
		data|/python3=_PyRuntime|0|0
		wait|1
		sample|100x1000000000|job.py=main@job.py:2|job.py=solve@job.py:9|/lib/libc.so.6=pthread_cond_wait
	END
	opadvise session:handing | grep "Python's global lock"
}

@test "a Lock of the program's own Python is a mutex, and one beneath a join is not" {
	local taking='/python3=lock_PyThread_acquire_lock|/lib/libc.so.6=sem_wait'
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|1|python3|/python3
		sample|500|job.py=handle@job.py:5
		event|off-cpu|1|72
		data|anon+0x1000|0|0
		wait|1
		sample|100x2000000000|job.py=handle@job.py:4|$taking
		thread|1|2|python3|/python3
		sample|1x2000000000|job.py=main@job.py:9|/usr/lib/python3.11/threading.py=Thread.join@/usr/lib/python3.11/threading.py:9|$taking
	END
	is "$(waiters)" 'contended-lock handle'
	is "$(finding contended-lock .seconds)" 2
}

@test "a function's sleeps and its waits for a peer are apart" {
	busy_app_with_waits <<-END
		wait|4
		sample|10x2000000000|/app=main|/app=retry|/lib/libc.so.6=nanosleep
		wait|3|socket:[1]
		sample|10x1000000000|/app=main|/app=retry|/lib/libc.so.6=read
	END
	is "$(waiters)" 'wait-site retry,wait-site retry'
	is "$(jq '.findings[] | select(.remedy | test("sleep less")).seconds' advice.json)" 2
}

@test "a lock's remedy leads to its wakers, or to a recording that has them" {
	local stack='/app=main|/app=update|/lib/libc.so.6=pthread_mutex_lock'
	local waits="meta|stack.depth|64
event|cpu-clock|1000000|8
thread|1|1|app|/app
sample|1000|/app=main|/app=work
event|off-cpu|1|72
data|/app=big_lock|0|0
wait|1
sample|10x2000000000|$stack
waits|10x300000000|$stack"
	session current <<<"$waits"
	[[ $(finding contended-lock .remedy) == *'data. To see who held it, record as root'* ]]
	session current <<<"$waits"$'\n'"woken|10x2000000000|/app=release|$stack"
	[[ $(finding contended-lock .remedy) == *'opreport --wakers'*'who held it.' ]]
}

@test "a worker that awaits its next job is idle, though half of its stacks are cut" {
	session current <<-END
		meta|stack.depth|64
		event|cpu-clock|1000000|8
		thread|1|2|worker|/app
		sample|500|/app=worker|/app=small
		sample|500|cut|/app=large
		event|off-cpu|1|72
		wait|1
		sample|40x2000000000|/app=worker|/lib/libc.so.6=pthread_cond_wait
	END
	is "$(waiters)" ''
}
