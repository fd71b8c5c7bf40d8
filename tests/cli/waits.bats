#!/usr/bin/env bats
# --off-cpu and --data-address, on programs that know their own waits and pages.
load helpers
load operf
load reports

setup() {
	operf_setup
	workload waits
}

teardown() { operf_teardown; }

# measured NAME: by the program itself, in seconds.
measured() {
	awk -v name="$1" '$1 == name { print name == "pid" ? $2 : $2 / 1e6 }' truth
}

waited() {
	value "map(select($1) | .seconds) | add" --waits "${@:2}"
}

classes_are_right() {
	about "$(waited '.object == "shared_lock"')" "$(measured lock)" 10
	about "$(waited '.wait == "network-or-pipe"')" "$(measured pipe)" 10
	about "$(waited '.wait == "sleep"')" "$(measured sleep)" 10
	is "$(value '.[] | select(.object == "shared_lock") | .waiter' --waits)" wait_for_lock
}

@test "waits are classed and grouped by lock, in dynamic and static programs" {
	for flag in -pie -static; do
		workload waits $flag
		operf --off-cpu ./waits mixed >truth
		classes_are_right
		about "$(value '.[] | select(.object == "shared_lock") | .waits' --waits)" 6 34
		about "$(value '.[] | select(.object == "shared_lock") | .longest_ms' --waits)" 200 40
	done
}

@test "a process that was born within --delay has waited only since its end" {
	operf --off-cpu --delay=1 sh -c 'sleep 1.5; true'
	about "$(waited true --where process=sleep)" 0.5 30
	run -0 operf --delay=30 true
	[[ $output == *'sampling never began'* ]]
}

@test "an ordinary user is told that switches are not seen from user space" {
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "it needs perf_event_paranoid=2"
	run -0 as_user operf -e context-switches:1 sleep 0.01
	[[ $output == *'context-switches happen only in the kernel'* ]]
}

@test "select() with no descriptors is a sleep, for root and for an ordinary user" {
	need perl
	operf --off-cpu perl -e 'select undef, undef, undef, 0.3'
	about "$(waited '.wait == "sleep"')" 0.3 20
	as_user operf -d user --off-cpu perl -e 'select undef, undef, undef, 0.3'
	about "$(waited '.wait == "sleep"' --session-dir=user)" 0.3 20
}

@test "CPU time and waits add up to a thread's wall time" {
	operf --off-cpu ./waits mixed >truth
	about "$(waited ".tid == $(measured pid)" --by=thread,wait)" "$(measured wall)" 5
	about "$(waited ".tid == $(measured pid) and .wait == \"running\"" --by=thread,wait)" 0.3 20
}

@test "an ordinary user gets the long waits, and is told what is missing" {
	need_paranoia 2
	as_user operf --off-cpu ./waits mixed >truth 2>said
	grep 'only waits over 40 ms have a stack' said
	classes_are_right
}

@test "an ordinary user is told how much time in the kernel no row has" {
	local all kernel
	need_paranoia 2
	as_user operf --off-cpu dd if=/dev/urandom of=/dev/null bs=1M count=200
	read -r kernel all < <(opreport --waits 2>&1 |
		sed -n 's/.* \([0-9.]*\) s of the \([0-9.]*\) s on a CPU were in the kernel.*/\1 \2/p')
	about "$kernel" "$all" 20
	as_user operf --off-cpu ./waits mixed >truth
	run -0 opreport --waits
	[[ $output != *'in no row'* ]]
}

@test "an ordinary user's waits have whole stacks through frames that keep a frame pointer" {
	need_paranoia 2
	cat >framed.c <<-'EOF'
		#include <alloca.h>
		#include <string.h>
		#include <unistd.h>
		#define APART __attribute__((noinline))
		volatile int size = 200;
		APART void fixed(void) { char room[300]; read(-1, room, size); usleep(200000); size++; }
		APART void varying(void) { if (size) read(-1, alloca(size), 1); usleep(200000); size++; }
		int main(void) { fixed(); varying(); return 0; }
	EOF
	for options in -O0 '-O2 -fno-omit-frame-pointer' '-O2 -fno-omit-frame-pointer -s'; do
		# shellcheck disable=SC2086 # several words
		gcc $options framed.c -o framed
		as_user operf --off-cpu ./framed
		opexport --to=folded --event=off-cpu | awk '/nanosleep/ && $NF > 100000' >stacks
		is "$(grep -cE '__libc_start_main;[^;]*;(main|0x[^;]*);(fixed|0x[^;]*);usleep' stacks)" 1
		is "$(grep -cE '^\[cut\];(varying|0x[^;]*);usleep' stacks)" 1
		opreport --waits 2>&1 | grep -E '(4|5)[0-9]% of the waiting time lacks its outer callers'
	done
}

@test "two programs on one CPU wait for it as long as they run" {
	workload three
	operf --off-cpu --pin=0 sh -c './three 25 0 0 & ./three 25 0 0; wait'
	[[ $(waited '.wait == "cpu" and .process == "three"' --by=process,wait | jq '. > 0.5') == true ]]
}

@test "a deadlock that began before the profile shows, with its lock" {
	start ./waits deadlock
	await grep -q 'Threads:.3' "/proc/$!/status"
	operf --off-cpu --pid $! --duration=1
	about "$(waited '.object == "shared_lock"')" 2 15
}

@test "a wait is shared out among its time slices" {
	operf --off-cpu --time-slices=100 sleep 1
	about "$(value '.[3].weight' --by=time event:off-cpu)" 100000000 5
}

@test "past the rate for stacks, waits lose their class and keep their time" {
	operf --off-cpu --off-cpu-rate=500 ./waits ping 20000 >truth
	about "$(waited ".tid == $(measured pid)" --by=tid)" "$(measured wall)" 35
	between "$(value 'map(.waits) | add' --waits)" 20000 200000
	[[ $(waited '.wait == "unknown" or .wait == "cpu"') != null ]]
}

@test "a report names the rate that left many waits unknown" {
	((EUID == 0)) || skip "needs root"
	operf --off-cpu --off-cpu-rate=100 perl -e 'select undef, undef, undef, 0.0002 for 1 .. 3000'
	run -0 opreport --waits
	[[ $output == *'of the waiting time got no stack'*--off-cpu-rate* ]]
}

@test "what cannot work is refused with its remedy" {
	run -1 operf --off-cpu --cpu-list=0 true
	[[ $output == *'a wait may end on any CPU'* ]]
	run -1 operf --data-address -e cpu-clock true
	[[ $output == *'page-faults:1'* ]]
	record ./waits ping 2000
	run -1 opreport --waits
	[[ $output == *'Record with --off-cpu'* ]]
	run -1 opreport --latency
	[[ $output == *'Record with --data-address'* ]]
}

@test "page faults go to variables, the heap, the stack and mappings, under each linker" {
	for flags in -pie -no-pie -static -fuse-ld=lld -fuse-ld=mold; do
		workload places $flags
		operf -e page-faults:1 --data-address ./places
		is "$(samples data zeroed_table)" 3000
		about "$(samples data filled_table)" 200 1
		about "$(samples data '[heap]')" 1000 2
		about "$(samples data '[stack]')" 500 3
		is "$(value 'map(select(.data | startswith("anon")) | .samples) | max' --by=data)" 2000
	done
}

@test "memory that takes an unloaded library's place is not its variable" {
	echo 'char never_touched[8 << 20];' | gcc -shared -fPIC -x c - -o libgone.so
	gcc -x c - -o after -ldl <<-'END'
		#include <dlfcn.h>
		#include <string.h>
		#include <sys/mman.h>
		int main(void) {
			void *library = dlopen("./libgone.so", RTLD_NOW);
			long place = ((long)dlsym(library, "never_touched") + (4 << 20)) & -65536L;
			dlclose(library);
			memset(mmap((void *)place, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), 1, 1 << 20);
		}
	END
	operf -e page-faults:1 --data-address ./after
	is "$(samples data never_touched)" 0
}

@test "a thread's arena is one row as it grows" {
	gcc -pthread -x c - -o arena <<-'END'
		#include <pthread.h>
		#include <stdlib.h>
		#include <unistd.h>
		static void *fill(void *last) { for (int i = 0; i < 20000; i++) last = malloc(200); return last; }
		int main(void) { pthread_t thread; pthread_create(&thread, NULL, fill, NULL); pthread_join(thread, NULL); }
	END
	operf -e page-faults:1 --data-address ./arena
	about "$(value 'map(select(.data | startswith("anon")) | .samples) | max' --by=data)" $((20000 * 208 / $(getconf PAGESIZE))) 5
}

@test "a cache line names its variable, thread and instruction" {
	workload places
	operf -e page-faults:1 --data-address ./places
	is "$(value '.[] | select(.variable == "zeroed_table+0x1000") | "\(.symbol) \(.samples) \(.tid > 0)"' \
		--cache-lines)" 'touch 1 true'
}

@test "a wait for a named pipe is no wait for the disk, for an ordinary user" {
	as_user operf --off-cpu sh -c 'mkfifo fifo; (sleep 0.6; echo) >fifo & cat fifo'
	about "$(waited '.wait == "network-or-pipe"' --where process=cat)" 0.6 40
}

@test "an ordinary user's waits keep their classes after a stop, and in splice and open" {
	cat >calls.py <<-'END'
		import os, select, sys, threading, time
		calls = {"poll": lambda: select.poll().poll(9000), "lock": lambda: threading.Event().wait(9),
		         "splice": lambda: os.splice(os.pipe()[0], os.pipe()[1], 1), "open": lambda: open("fifo")}
		calls[sys.argv[1]]()
	END
	# shellcheck disable=SC2016 # for the inner shell
	as_user operf --off-cpu bash -c 'mkfifo fifo; sleep 9 &
		for call in poll lock splice open; do python3 calls.py $call & done
		sleep 0.7; kill -STOP $(jobs -p); sleep 0.05; kill -CONT $(jobs -p); sleep 1.5; kill $(jobs -p)'
	is "$(value 'map(select(.seconds > 1 and (.command | test("9|calls"))) | "\(.command | split(" ")[-1]) \(.wait)") | sort | join(", ")' \
		--waits --by=command,wait --where 'process!=bash')" \
		'9 sleep, lock lock, open network-or-pipe, poll network-or-pipe, splice network-or-pipe'
}

@test "an ordinary user's waits for a record lock, an eventfd and a timerfd have their classes" {
	gcc -O2 -x c - -o descriptors <<-'END'
		#include <fcntl.h>
		#include <sys/eventfd.h>
		#include <sys/timerfd.h>
		#include <unistd.h>
		int main(void) {
			int event = eventfd(0, 0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
			int file = open("locked", O_RDWR | O_CREAT, 0600);
			eventfd_t count;
			if (lockf(file, F_LOCK, 0)) return 1;
			if (fork()) {
				timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = 1 }, NULL);
				return read(timer, &count, 8) != 8 || close(file) || eventfd_read(event, &count);
			}
			return lockf(file, F_LOCK, 0) || usleep(500000) || eventfd_write(event, 1);
		}
	END
	as_user operf --off-cpu ./descriptors
	about "$(waited '.wait == "lock" and (.object | endswith("/locked"))' --by=wait,object)" 1 30
	about "$(waited '.wait == "sleep"')" 1.5 30
	about "$(waited '.wait == "network-or-pipe"')" 0.5 30
}

@test "a leader that has ended does not wait, and its process keeps its command line" {
	gcc -O2 -pthread -x c - -o orphan <<-END
		#include <pthread.h>
		#include "$WORKLOADS/burn.h"
		static void *work(void *unused) { BURN(600000000); return unused; }
		int main(void) { pthread_create(&(pthread_t){ 0 }, NULL, work, NULL); pthread_exit(NULL); }
	END
	start ./orphan
	pid=$!
	await grep -q zombie /proc/$pid/status
	operf --off-cpu --pid=$pid --duration=0.5
	is "$(value "map(select(.tid == $pid)) | length" --waits --by=tid)" 0
	mostly "$(samples command ./orphan event:cpu-clock)" "$(total event:cpu-clock)" 80
}

@test "waits beside a recording without them say so" {
	operf --off-cpu ./waits mixed >truth
	operf --append -g ./waits mixed >truth
	opreport --waits 2>&1 | grep 'some of the recordings have no waits'
}

@test "a 32-bit program's lock is named" {
	[[ $(uname -m) == x86_64 ]] || skip "the program is for x86"
	((EUID == 0)) || skip "only root gets the registers of a wait"
	gcc -O1 -m32 -static -nostdlib -fno-pie -e begin -x c - -o narrow <<-'END'
		int gate, decoy;
		void begin(void) {
			long futex = 240, time[2] = { 0, 300000000 };
			__asm__ volatile("int $0x80" : "+a"(futex) : "b"(&gate), "c"(0), "d"(0), "S"(time), "D"(&decoy) : "memory");
			__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
		}
	END
	./narrow || skip "this kernel runs no 32-bit programs"
	operf --off-cpu ./narrow
	is "$(value '.[] | select(.wait == "lock") | .object' --waits)" gate
}

@test "a 32-bit program's sleep is not classed by the numbers of 64-bit system calls" {
	[[ $(uname -m) == x86_64 ]] || skip "the program is for x86"
	# nanosleep has there the number that sync has here.
	gcc -O1 -m32 -fomit-frame-pointer -static -nostdlib -fno-pie -e begin -x c - -o narrow <<-'END'
		__attribute__((noipa)) static void doze(void) {
			long call = 162, time[2] = { 0, 600000000 };
			__asm__ volatile("int $0x80" : "+a"(call) : "b"(time), "c"(0) : "memory");
		}
		void begin(void) { doze(); __asm__ volatile("int $0x80" : : "a"(1), "b"(0)); }
	END
	./narrow || skip "this kernel runs no 32-bit programs"
	as_user operf --off-cpu ./narrow
	about "$(waited '.wait == "sleep" or .wait == "other"')" 0.6 40
	about "$(value 'map(select(.caller == "begin") | .weight) | add' --by=caller event:off-cpu)" 600000000 40
}
