#!/usr/bin/env bats
# optop, by the text on a terminal of tmux.
load helpers
load reports
load operf
load screen

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload phases
	workload three
	workload tangle
}

setup() {
	need tmux
	operf_setup
	cp "$BATS_FILE_TMPDIR"/{phases,three,tangle} .
	unset SUDO_UID PKEXEC_UID
	mkdir tmp .oprofile
	export TMPDIR=$SCRATCH/tmp
}

teardown() {
	touch turn end
	[[ ! -d d ]] || HOME=$PWD opctl --shutdown --session-dir="$PWD/d" || true
	screen_teardown
	operf_teardown
}

known_session() {
	local start='libc.so.6=_start|libc.so.6=__libc_start_main'
	session current <<-EOF
		meta|stack.depth|64
		event|cycles|1000
		thread|10|10|server|/bin/server|container|web
		sample|50|$start|/bin/server=main|/bin/server=serve|/bin/server=parse
		sample|10|$start|/bin/server=main|/bin/server=serve
		thread|10|11|server|/bin/server|container|web
		sample|15|$start|/bin/server=main|/bin/server=log|/lib/libz.so=deflate
		sample|5|$start|/bin/server=main|/bin/server=log|/bin/server=parse
		thread|20|20|backup|/bin/backup
		sample|20|/bin/backup=pack|/lib/libz.so=deflate
		event|misses|10
		sample|9|/bin/backup=pack
	EOF
}

@test "it opens on functions with opreport's figures, and sorts, searches and helps" {
	known_session
	open_screen optop
	sees '^> 55.00% +55.00% +55.00 k +parse +server$' '^  35.00% +35.00% .* deflate +libz.so$' \
		'^  10.00% +60.00% .* serve ' 'cycles: 100 samples' 'q back$'
	is "$(value '.[] | select(.symbol == "serve") | [.self_percent, .percent] | @csv' --total)" 10,60
	press s
	sees 'sorted by total' '^> +80.00% '
	press / DEFL Enter
	sees '^>.* deflate'
	press / absent Enter
	sees "No row has 'absent'"
	press '?'
	sees 'narrow everything to its process'
	press q
	sees '^>.* deflate'
	press q
	sees 'status 0, modes kept'
}

@test "a row leads to its callers and callees, and narrows to its process, thread, image or container" {
	known_session
	open_screen optop
	sees '^>.* parse'
	press c
	sees 'callers and callees of parse' '^ +50.00% +serve' '^ +5.00% +log'
	press Up k c
	sees 'callers and callees of log' '^ +15.00% +deflate'
	press q q j p
	sees 'pid=20' '^>100.00% .* deflate'
	press q i
	sees 'image=/lib/libz.so' '35 samples'
	press q k T
	sees 'tid=10' '^> 83.33% .* parse'
	press q C
	sees 'container=web' '80 samples'
	press q j C
	sees 'This row has no container' '100 samples'
}

@test "any key groups, also one that must be read first, and any event is shown" {
	known_session
	open_screen optop
	sees parse
	press b / process Enter Enter
	sees '^> 80.00% .* server$' '^  20.00% .* backup$'
	press j Enter
	sees 'process=backup' '^>100.00% .* deflate'
	press q q b / cpu Enter Enter
	sees 'amount +cpu$' '^>100.00% '
	press q b / time Enter n Enter
	sees 'does not say when'
	press q e j Enter
	sees 'misses: 9 samples' '^>100.00% .* pack'
}

@test "the tree unfolds along the hot path, and the flame graph has widths and zooms" {
	known_session
	open_screen optop
	sees parse
	press t
	sees '80.00% +- \[2 start-up frames\]' '60.00% +- serve' '50.00% +50.00% +parse' '20.00% +\+ log'
	press j j Left
	sees '^>.*\+ serve'
	press / deflate Enter
	sees '^> 20.00% .* deflate'
	press u
	sees __libc_start_main
	press u r
	sees bottom-up '^>.* 55.00% +- parse'
	press q f
	sees '^>\[2 start-up frames\] {44}\|pack$' '^\|serve {42}\|log$'
	press Down Down Right
	sees 'total 20.00%, self 0.00%: log'
	press z
	sees '^>log$' '^\|deflate {52}\|parse$'
}

@test "code opens at the hottest line, and keys go to hot places, along a jump and into a call" {
	record -g ./three 20 5 0
	open_screen optop
	sees '^>.* hot_first'
	press Enter
	sees '^>.* 8 +BURN\(us\);' 'machine code' '^\*.*%.* [0-9a-f]{4} '
	press q
	press c k k Enter
	sees '^>.* hot_first\(1200'
	press n
	sees '^>.* hot_second\(1200'
	press '[' Tab
	sees '^>.*<hot_first>'
	press Enter
	sees 'total +hot_first, three.c'
	[[ $(uname -m) == x86_64 ]] || return 0
	press Tab / ' ^ ' Enter
	sees '^>.* \^ j'
	target=$(screen | sed -nE 's/^>.* \^ j[a-z]+ +([0-9a-f]+) .*/\1/p')
	press Enter
	sees "^>[ 0-9.%]* $target "
	press q
	sees '^>.* \^ j'
}

@test "samples that have no line get a row of their own" {
	printf '%s\n' 'class Main {' 'void run() {' 'spin();' '}}' >Main.java
	session current <<-END
		event|cpu-clock|1000000|8
		thread|20|20|java|/opt/java
		sample|300|[jit]=Main.run@$PWD/Main.java:3
		sample|100|[jit]=Main.run@$PWD/Main.java:0
	END
	open_screen optop
	press Enter
	sees '^> 75.00% .* spin' '^  25.00% .*code that has no line'
	opannotate -s 2>&1 | grep 'A JIT gives no line'
}

@test "code that cannot be shown says why, and so do the views of stacks" {
	session current <<<$'event|cycles|1\nthread|1|1|node|/bin/node\nsample|5|[jit]=hot'
	open_screen optop
	sees '^>100.00% +5 +hot'
	press Enter
	sees 'generated at run time'
	press q t
	sees 'has no stacks'
	press q f Down Right z Enter
	sees 'This row is no function'
}

@test "a name stays text, with and without UTF-8, and the screen follows a resize" {
	session current <<-EOF
		event|cycles|1
		thread|1|1|x|/bin/x
		sample|5|/bin/x=a$(printf '\e]2;owned\a\e[2J\xc2\x9b')größe
	EOF
	open_screen env LC_ALL=C.UTF-8 optop
	sees 'a\\x1b\]2;owned\\x07\\x1b\[2J\\xc2\\x9bgröße +x$'
	[[ $(in_tmux display -p '#{pane_title}') != owned ]]
	in_tmux capture-pane -pe | grep -q $'\e\\[44m'
	screen_teardown
	open_screen env NO_COLOR=1 optop
	sees 'gr\?\?e +x$'
	is "$(in_tmux capture-pane -pe | grep -cE $'\e\\[(3[0-7]|4[0-7])m')" 0
	in_tmux resize-window -x 130 -y 10
	sees '^>.{103}x$'
	screen_until awk 'NR == 10 && /q back/ { found = 1 } END { exit !found }'
	in_tmux resize-window -x 3 -y 2
	press Enter q f q t q '?' q
	in_tmux resize-window -x 80 -y 24
	sees '^>.{63}x$'
	optop | grep -F 'a\x1b]2;owned'
}

@test "the terminal is restored after a signal or a crash" {
	known_session
	for signal in TERM INT USR1 ALRM RTMIN SEGV ABRT; do
		open_screen optop
		sees parse
		is "$(in_tmux display -p '#{alternate_on} #{cursor_flag}')" '1 0'
		kill -"$signal" "$(<pid)"
		sees "status $((128 + $(kill -l "$signal"))), modes kept"
		is "$(in_tmux display -p '#{alternate_on} #{cursor_flag}')" '0 1'
		screen_teardown
	done
}

@test "live, a change of phase shows, and it pauses, shows all, saves and ends as the command did" {
	open_screen optop --interval=0.2 --window=0.6 -- ./phases
	sees 'live, last' '^>.* early'
	press Space
	sees paused
	screen >frozen
	touch turn
	await is_recorded late
	screen | cmp - frozen
	press Space
	sees '^>.* late'
	loses early
	press a
	sees 'live, all' early late
	press w kept Enter
	sees 'Saved: opreport session:kept'
	(($(samples symbol early session:kept) > 0 && $(samples symbol late session:kept) > 0))
	press w kept Enter
	sees 'exists already'
	press w ../out Enter
	sees "cannot be a session's name"
	touch end
	sees 'ended, all'
	press q
	sees '^spinning' 'status 7, modes kept'
	is "$(echo tmp/optop-*)" 'tmp/optop-*'
}

@test "the window survives the reading of addresses and of another key" {
	open_screen optop --interval=0.2 --window=600 -- ./phases
	sees 'live, last' '^>.* early'
	touch turn
	sees '^>.* late'
	press Space
	sees 'paused, last'
	screen | head -1 >before
	press j Enter
	sees '^>.* /\* early \*/'
	screen | head -1 | cmp - before
	press q b / cpu Enter Enter
	sees 'amount +cpu$'
	screen | head -1 | cmp - before
}

@test "a live list has its rows beyond the screen when a key asks for them" {
	{
		for n in {10..49}; do
			echo "void work$n(void) { for (volatile int i = 0; i < $n * $n * 300; i++); }"
		done
		echo "int main(void) { for (;;) { $(printf 'work%s();' {10..49}) } }"
	} | gcc -o forty -x c -
	open_screen optop --interval=0.2 --window=600 -- ./forty
	sees 'live, last.* [2-9][0-9]{3} samples'
	loses ' work12 '
	press / work12 Enter
	sees '^>.* work12 '
}

# has_parts COUNT DIR
has_parts() {
	(($(find "$2" -name '*.opdb' | wc -l) >= $1))
}

# shows_at_least SECONDS: of everything since the start, by the screen's first line.
shows_at_least() {
	awk -v least="$1" 'NR == 1 { exit !($3 == "all" && $4 >= least) }'
}

@test "its recording goes on in new sample files, and all of them are shown on request" {
	open_screen optop -g -e cpu-clock:200000 --interval=0.1 --window=0.3 -- ./tangle 600
	await has_parts 4 tmp
	sees 'live, last 0\.[0-9] s'
	press a
	screen_until shows_at_least 3
	press t
	sees '100\.00% .*main'
}

@test "it follows operf --file-size, and ends with every sample" {
	start_operf -g --file-size=1M ./tangle 4
	await test -d oprofile_data/samples/current
	open_screen optop --interval=0.1 --window=0.3
	sees 'live, last'
	wait "$OPERF"
	has_parts 3 oprofile_data
	took "$(total)" 4000
	grep "done. $(total) samples" log
	is "$(rows run)" 1
	sees "ended, all .* $(total) samples"
	run -1 operf --heap --file-size=1M true
	[[ $output == *'cannot go with --heap'* ]]
	run -1 operf --trace --trace-size=1M --file-size=1M true
	[[ $output == *'cannot go with --trace-size'* ]]
}

@test "it says so if a large recording has left the session that it follows" {
	start_operf -g ./tangle 600
	await test -d oprofile_data/samples/current
	open_screen optop --interval=0.1 --window=0.3
	sees 'live, last'
	await has_samples 4000
	kill -TERM "$OPERF"
	wait "$OPERF" || true
	start_operf ./phases
	sees '^>.* early'
	sleep 1
	press a
	sees 'live, all [0-9.]+ s still in the session'
}

@test "an address that is both a function's first and a return address counts for each function" {
	[[ $(uname -m) == x86_64 ]] || skip "its workload is x86-64 assembly"
	gcc -o adjacent -x assembler - <<-'EOF'
		.globl main
		.type main, @function
		main: .cfi_startproc
		mov $300000000, %ecx
		1: loop 1b
		call next
		.cfi_endproc
		.size main, . - main
		.type next, @function
		next: .cfi_startproc
		jmp next
		.cfi_endproc
		.size next, . - next
		.section .note.GNU-stack, ""
	EOF
	open_screen optop -g --interval=0.2 --window=0.4 -- ./adjacent
	sees '^> *(9[0-9]|100)\.[0-9]+% .* next '
}

@test "--cgroup records what runs in it, and nothing else" {
	need_cgroups
	make_cgroup "optop-$$"
	start sh -c "echo \$\$ >$CGROUP/cgroup.procs; exec ./phases"
	start ./three 9000 0 0
	await grep -q . "$CGROUP/cgroup.procs"
	run optop --cgroup="$CGROUP" --interval=0.5 --count=3
	[[ $output != *'no perf_event controller'* ]] || skip "cgroup v2 lacks that controller here"
	[[ $status == 0 && $output == *'  early  (phases)'* && $output != *hot_first* ]]
}

is_recorded() {
	opreport --session-dir="$(echo tmp/optop-*)" -l 2>/dev/null | grep -qw "$1"
}

@test "it follows someone else's recording, and ends with exactly opreport's figures" {
	start_operf -g ./phases
	await test -d oprofile_data/samples/current
	open_screen optop --interval=0.1
	sees 'live, last' '^>.* early'
	touch turn
	sees '^>.* late'
	touch end
	sees "ended, all"
	wait "$OPERF" || is $? 7
	sees " $(value 'map(.samples) | add' --by=event) samples"
	for name in early late; do
		sees "$(printf '%.2f' "$(value ".[] | select(.symbol == \"$name\").percent" --by=image,symbol)")% .* $name "
	done
}

@test "an ended recording has its own length, and the next one is not added to it" {
	start_operf ./phases
	await test -d oprofile_data/samples/current
	open_screen optop --interval=1.5 --by=process
	sees 'live, ' ' phases$'
	touch turn end
	wait "$OPERF" || is $? 7
	sees 'ended, all'
	shown=$(screen | grep -oP 'ended, all \K[0-9.]+')
	opreport --format=json | jq -e "(.profile.duration_ms / 1000 - $shown) | fabs < 0.11"
	start_operf bash -c 'while [ ! -e over ]; do :; done'
	sees 'live, ' ' bash$'
	touch over
	wait "$OPERF"
	sees 'ended, all'
	sees " $(value 'map(.samples) | add' --by=event) samples"
	loses phases
}

@test "recordings that follow each other between two refreshes are not summed" {
	start_operf ./phases
	await test -d oprofile_data/samples/current
	open_screen optop --interval=0.2
	sees 'live, ' ' early '
	press Space
	sees paused
	touch turn end
	wait "$OPERF" || is $? 7
	record ./three 10 0 0
	press w old Enter
	sees 'has left its session'
	press Space
	sees 'ended, all' " $(value 'map(.samples) | add' --by=event) samples"
	kill -STOP "$(<pid)"
	record ./three 0 10 0
	kill -CONT "$(<pid)"
	sees '^..[0-9 ].* hot_second' " $(value 'map(.samples) | add' --by=event) samples"
	loses hot_first
}

@test "a profile that has been replaced on disk is not saved as if it were the one shown" {
	record ./three 10 0 0
	open_screen optop
	sees hot_first
	record ./three 0 10 0
	press w old Enter
	sees 'has left its session'
	[[ ! -e oprofile_data/samples/old ]]
}

@test "a replaced profile is told by its files, also if it does not say when it began" {
	known_session
	open_screen optop
	sees parse
	press w first Enter
	sees Saved
	rm -r oprofile_data/samples/current
	waiting_session
	press w second Enter
	sees 'has left its session|session:second'
	[[ ! -e oprofile_data/samples/second ]]
}

@test "it follows the daemon through rotations" {
	start ./phases
	HOME=$PWD opctl --start --source=perf --session-dir="$PWD/d" --pid=$! --rotate-time=1 3>&-
	open_screen optop --session-dir=d --interval=0.2 --window=0.6
	sees 'live, last' '^>.* early'
	await compgen -G 'd/samples/auto-000002-*'
	touch turn
	sees '^>.* late'
	HOME=$PWD opctl --shutdown --session-dir="$PWD/d"
	sees 'ended, all .*still in the session'
}

@test "quitting ends a command that it started, but not a process that it attached to" {
	open_screen optop -- sh -c 'echo $$ >command.pid; exec ./phases'
	sees '^>.* early'
	press Q
	sees 'status 0'
	run ! kill -0 "$(<command.pid)"
	screen_teardown
	start ./phases
	open_screen optop --pid=$!
	sees '^>.* early'
	press Enter
	sees '^>.* /\* early \*/'
	press C-c
	sees 'status 130, modes kept'
	kill -0 "${STARTED[0]}"
	is "$(echo tmp/optop-*)" 'tmp/optop-*'
}

@test "waits are one of the events" {
	open_screen optop --off-cpu --interval=0.2 -- sh -c 'while [ ! -e end ]; do sleep 0.1; done'
	sees 'live, last'
	press e
	sees '^. off-cpu +[0-9.]+ m?s '
	press / off-cpu Enter Enter
	sees 'off-cpu: [0-9]+ samples' 'amount  wait, object, waiter$' '% .* sleep( |$)'
	press b / wait Enter Enter
	sees 'amount  wait$' '% .* sleep$'
	press q e Enter
	sees 'cpu-clock: [0-9]+ samples' 'amount  function$'
}

waiting_session() {
	session current <<-EOF
		meta|stack.depth|64
		meta|note|wakers and disk devices are unknown, and so on
		event|cpu-clock|1000000|8
		thread|1|1|app|/bin/app
		sample|900|/bin/app=main|/bin/app=work
		event|off-cpu|1|72
		data|/bin/app=big_lock|0|0
		wait|1
		sample|1x2000000000|/bin/app=main|/bin/app=take
	EOF
}

@test "the note on wakers comes only with waits" {
	waiting_session
	is "$(optop 2>&1 | grep -c wakers)" 0
	is "$(optop event:off-cpu 2>&1 | grep -c wakers)" 1
	open_screen optop
	sees '^>.* work '
	others=$(screen | grep -oP '! \K[0-9]+')
	press e j Enter
	sees big_lock
	is "$(screen | grep -oP '! \K[0-9]+')" $((others + 1))
}

@test "choosing another event on a deeper page closes the list of waits beneath it" {
	waiting_session
	open_screen optop
	sees '^>.* work '
	press e j Enter
	sees big_lock
	press t e Enter
	sees 'cpu-clock: 900 samples' top-down
	press q
	screen_until grep -q ' amount '
	screen | grep -E 'amount +function$'
	press e j Enter c
	sees 'callers and callees of take'
	press e Enter
	sees 'cpu-clock: 900 samples, [^|]*$' 'amount +function$'
}

@test "a wait that has no object can be opened" {
	waiting_session
	printf '%s\n' 'meta|stack.depth|64' 'event|off-cpu|1|72' 'thread|1|1|app|/bin/app' 'wait|4' \
		'sample|1x3000000000|/bin/app=main|/bin/app=nap' | session current
	open_screen optop
	sees '^>.* work '
	press e j Enter
	sees '^>.* sleep '
	press c
	sees 'callers and callees of nap'
}

@test "in a pipe, a note of its own recording is printed once" {
	optop --off-cpu --count=1 event:off-cpu -- sleep 0.2 2>notes
	grep -q wakers notes || skip "wakers are known here"
	is "$(grep -c wakers notes)" 1
}

# In pieces of a second, as when nobody watches, it would be in three tables.
@test "a long wait is in the window while it lasts" {
	optop --off-cpu --interval=0.3 --window=0.3 --count=10 --by=wait event:off-cpu -- sleep 60 >tables
	between "$(grep -c '% .* sleep$' tables)" 6 10
}

@test "from a wait, Enter goes to the line that waited" {
	cp "$ROOT/docs/examples/tellers.c" .
	gcc -O2 -g -pthread tellers.c -o tellers
	operf --off-cpu ./tellers
	open_screen optop
	press e / off-cpu Enter Enter / ledger_lock Enter
	sees '^>.* lock  ledger_lock  update_ledger$'
	press Enter
	sees '^>.* 100.00% .*pthread_mutex_lock\(&ledger_lock\)' 'wait=lock'
}

@test "in a pipe it prints a table at each interval, and of a saved profile one" {
	start ./phases
	optop --pid=$! --interval=0.3 --count=4 >tables
	is "$(grep -c '^live, last' tables)" 4
	grep -E '% .* early  \(phases\)$' tables
	known_session
	optop --by=process --where=container=web >table
	is "$(sed -n 3p table)" '100.00%   80.00 k  server'
}

@test "mistakes are refused with their cause, before the screen is taken" {
	run -1 optop --session-dir=nowhere
	[[ $output == *'cannot find the session'* ]]
	known_session
	run -1 optop --focus=absent
	[[ $output == *'leave no samples'* ]]
	run -1 optop -- ./absent
	[[ $output == *'cannot run ./absent'* ]]
	run -1 optop --pid=1 -- true
	[[ $output == *'choose one thing to record'* ]]
	run -1 optop -g
	[[ $output == *'are for recording'* ]]
	run -1 optop --interval=0.001
	[[ $output == *'at least 0.05'* ]]
	open_screen optop -e no-such-event -- true
	sees no-such-event 'status 1, modes kept'
	is "$(echo tmp/optop-*)" 'tmp/optop-*'
}

@test "the heap is shown in bytes" {
	workload heap
	operf --heap ./heap known
	open_screen optop event:heap-live
	sees '^>.* 41\.94 MB +leak_large' 'heap-live: [0-9]+ samples, 6[0-9.]+ MB'
}

has_heap() {
	has_samples 1 && (($(total event:heap-live 2>/dev/null || echo 0) > 0))
}

@test "the live heap is shown whole, and not as its growth in the last seconds" {
	start_operf --heap python3 -c 'import time; kept = bytearray(90 << 20); time.sleep(600)'
	await has_heap
	optop --interval=0.1 --window=0.2 -n 8 event:heap-live | grep heap-live: | tail -1 | tee shown
	grep -E '^live, all .* (9[4-9]|10[0-9])\.[0-9]+ MB' shown
	kill -TERM "$OPERF"
	wait "$OPERF" || true
}

@test "the live heap falls when blocks are freed" {
	start_operf --heap python3 -c 'import os, time
kept = bytearray(90 << 20)
while not os.path.exists("turn"): time.sleep(0.05)
del kept
kept = bytearray(20 << 20)
while not os.path.exists("end"): time.sleep(0.05)'
	await has_heap
	open_screen optop --interval=0.2 event:heap-live
	sees 'heap-live: .* (9[4-9]|10[0-9])\.[0-9]+ MB'
	touch turn
	sees 'heap-live: .* 2[0-9]\.[0-9]+ MB'
}

@test "a followed recording gets the names that a JIT gave at its exit" {
	[[ $(uname -m) == x86_64 ]] || skip "its generated code is for x86-64"
	cat >late.c <<-'END'
		#include <stdio.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <unistd.h>
		int main(void) {
			char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[40];
			memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6); /* dec %rdi; jnz; ret */
			while (access("end", F_OK)) ((void (*)(long))code)(1000000);
			sprintf(path, "/tmp/perf-%d.map", getpid());
			puts(path);
			fprintf(fopen(path, "w"), "%lx 6 named_late\n", (long)code);
		}
	END
	gcc late.c -o late
	start_operf ./late >map_path
	await has_samples 200
	open_screen optop --interval=0.2
	sees '^>.* anon'
	touch end
	wait "$OPERF"
	rm "$(cat map_path)"
	sees 'ended' 'named_late +anon'
}

@test "an inlined function's lines have the samples of all its copies" {
	cat >copies.c <<-EOF
		static volatile long sink;
		static inline __attribute__((always_inline)) void spin(long n) { while (n--) sink++; }
		__attribute__((noinline)) void one(void) { spin(100000000); }
		__attribute__((noinline)) void two(void) { spin(100000001); }
		int main(void) { one(); two(); }
	EOF
	gcc -O2 -g copies.c -o copies
	record -g ./copies
	open_screen optop
	sees '^>.* (one|two) '
	press f Enter
	sees 'stands for other frames'
	press t / spin Enter
	sees '^>.* spin'
	press c Enter
	sees '^> *(9[0-9]|100)\.[0-9]+% .* 2 +static inline' 'hottest of 2 copies'
}

@test "a line's total includes what is inlined there" {
	cat >host.c <<-EOF
		static volatile long sink;
		static inline __attribute__((always_inline)) void spin(long n) { while (n--) sink++; }
		int main(void) {
			spin(200000000);
		}
	EOF
	gcc -O2 -g host.c -o host
	record -g ./host
	open_screen optop
	sees '^>.* main '
	press Enter
	sees '(9[0-9]|100)\.[0-9]+% .* 4 +spin\('
}

@test "quitting also ends the command's children that ignore SIGTERM" {
	# shellcheck disable=SC2016 # for the inner shell
	optop -n 1 -- bash -c '(trap "" TERM; echo $BASHPID >child; while :; do :; done) & wait'
	STARTED+=("$(<child)")
	await sh -c "! grep -qs 'State:.[RS]' /proc/$(<child)/status"
}

@test "a command without -- is taken for images, and that is said" {
	record ./three 5 0 0
	optop -n 1 ./three 5 0 0 2>&1 | grep -F 'optop -- ./three'
	run -0 optop -n 1 ./three 'thr*'
	[[ $output != *'optop --'* ]]
}
