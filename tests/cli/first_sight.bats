#!/usr/bin/env bats
# What opreport and opannotate do on a terminal, and only there.
load helpers
load operf
load reports

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

on_terminal() {
	NO_COLOR=1 script -qec "stty cols 120; $*" /dev/null </dev/null | tr -d '\r'
}

rust_session() {
	local start='libc.so.6=__libc_start_main|/bin/app=main|/bin/app=lang_start|/bin/app=call_once'
	session current <<-EOF
		meta|stack.depth|64
		meta|time.duration|2500000000
		meta|note|wakers and disk devices are unknown, and so on
		event|cycles|1000
		thread|1|1|app|/bin/app
		sample|70|$start|/bin/app=app::main|/bin/app=solve
		sample|30|$start|/bin/app=app::main|/lib/lib-with-a-very-long-name-0123456789abcdef0123456789.so=pack
	EOF
}

@test "a bare opreport has one line on the recording, the top functions and a next step" {
	rust_session
	on_terminal opreport | tee shown
	is "$(head -1 shown)" 'Recorded cycles for 2.50 s: 100 samples'
	grep -E '^ +70 +70.00% app +solve$' shown
	grep '^Next: .optop.*--total' shown
	run ! grep 'unit mask' shown
	opreport >piped
	grep 'unit mask' piped
	run ! grep -e solve -e Next: piped
	on_terminal opreport --all | grep 'unit mask'
}

@test "--total and the trees fold start-up frames, but not in a pipe, as data or with --all" {
	rust_session
	for view in --total --tree=top-down --tree=bottom-up; do
		on_terminal opreport $view | tee shown
		grep -F '[4 start-up frames]' shown
		grep app::main shown
		run ! grep lang_start shown
		opreport $view | grep lang_start
		on_terminal opreport $view --all | grep lang_start
		on_terminal opreport $view --format=csv | grep lang_start
	done
	on_terminal opreport --total | grep -E '^ +100 +100.00 +0 .*start-up'
}

@test "a long image name leaves the symbols in one column" {
	rust_session
	for view in -l --by=image,symbol; do
		is "$(on_terminal opreport $view | awk '/ (solve|pack)$/ { print index($0, " " $NF) }' | uniq -c | awk '{ print $1 }')" 2
		opreport $view | grep 0123456789.so
	done
}

@test "a long key is cut to the terminal though another follows it" {
	local long
	long=$(printf 'f%.0s' {1..200})
	session current <<-EOF
		event|cycles|1000
		thread|1|1|app|/bin/app
		sample|70|/bin/app=$long
		sample|30|/bin/app=short
	EOF
	is "$(on_terminal opreport --by=symbol,process | awk '/ app$/ { print length }' | uniq)" 63
	opreport --by=symbol,process | grep "$long"
}

@test "the note about wakers is only on views of waits" {
	rust_session
	is "$(on_terminal opreport -l | grep -c wakers)" 0
	on_terminal opreport --by=wait | grep wakers
	opreport -l 2>&1 | grep wakers
}

@test "opannotate shows hot lines with three around them, and --all shows everything" {
	seq -f 'line %g' 200 >code.py
	session current <<-EOF
		event|cycles|1
		thread|1|1|python|/bin/python
		sample|900|$PWD/code.py=f@$PWD/code.py:50
		sample|99|$PWD/code.py=f@$PWD/code.py:150
		sample|1|$PWD/code.py=f@$PWD/code.py:100
	EOF
	on_terminal opannotate -s | tee shown
	is "$(grep -oP ':line \K\d+' shown | xargs)" "$(echo {47..53} {147..153})"
	grep 'code.py:147$' shown
	grep 'hottest 2 of 3 sampled lines. --all' shown
	is "$(on_terminal opannotate -s --all | grep -c ':line ')" 200
	is "$(opannotate -s | grep -c ':line ')" 200
}

@test "opannotate's hot instructions are those of the whole listing" {
	workload three
	operf -e cpu-clock:250000 ./three 20 0 0
	on_terminal opannotate -a -i hot_first | grep -P ':\t' | tee brief
	opannotate -a -i hot_first | grep -P ':\t' >whole
	(($(wc -l <brief) < $(wc -l <whole)))
	run ! grep -vxFf whole brief
	grep -xF "$(sort -rn whole | head -1)" brief
}

@test "opannotate says why it has nothing to show" {
	session current <<<$'event|cycles|1\nthread|1|1|node|/bin/node\nsample|5|[jit]=hot'
	on_terminal opannotate -a | grep 'hot was generated at run time'
	on_terminal opannotate -s | grep 'hot was generated at run time'
	on_terminal opannotate -a -i absent | grep 'none of the chosen symbols has samples'
}

@test "loading that takes long shows its progress, which is then erased" {
	rust_session
	rust_session
	gcc -shared -fPIC -o slow.so -x c - <<-'EOF'
		#include <sys/syscall.h>
		#include <unistd.h>
		ssize_t pread(int fd, void *to, size_t size, off_t at)
		{
			usleep(300000);
			return syscall(SYS_pread64, fd, to, size, at);
		}
	EOF
	on_terminal LD_PRELOAD=./slow.so opreport -l >shown
	grep -a $'reading .*\\.opdb\e\\[K' shown
	grep -a solve shown
	on_terminal opreport -l >quick
	LD_PRELOAD=./slow.so opreport -l &>piped
	run ! grep -a reading quick piped
}

@test "at 80 columns no row wraps, wide names stay in line, and templates give way first" {
	session current <<-EOF
		meta|stack.depth|64
		event|cycles|1000
		thread|1|1|线程|/bin/app
		sample|70|/bin/app=main|/lib/libstdc++.so.6.0.30=std::vector<std::pair<long, std::list<int>>, std::allocator<std::pair<long, std::list<int>>>>::push_back
		thread|1|2|ab|/bin/app
		sample|30|/bin/app=main|/bin/app=solve
	EOF
	for view in --total --tree=top-down; do
		NO_COLOR=1 script -qec "stty cols 80; opreport $view 2>/dev/null" /dev/null </dev/null | tr -d '\r' | tee shown
		between "$(wc -L <shown)" 40 80
		grep -F 'std::vector<>::push_back' shown
	done
	on_terminal opreport --by=thread,image | tee shown
	is "$(sed -nE 's/(线程|ab) .* ([12])$/&/p' shown | while IFS= read -r line; do LC_ALL=C.UTF-8 wc -L <<<"$line"; done | uniq | wc -l)" 1
}

@test "the start of threads with different functions is folded" {
	session current <<-EOF
		meta|stack.depth|64
		event|cycles|1000
		thread|1|1|app|/bin/app
		sample|50|/lib/libc.so.6=clone3|/lib/libc.so.6=start_thread|/bin/app=produce
		sample|50|/lib/libc.so.6=clone3|/lib/libc.so.6=start_thread|/bin/app=consume
	EOF
	on_terminal opreport --tree=top-down | grep -F '[2 start-up frames]'
}

@test "--total folds the start-up frames of each event by themselves, a program's own _start too" {
	local start='/bin/app=_start|libc.so.6=__libc_start_main|libc.so.6=__libc_start_call_main'
	session current <<-EOF
		meta|stack.depth|64
		event|cycles|1000
		thread|1|1|app|/bin/app
		sample|100|$start|/bin/app=main
		event|faults|1
		sample|2|/bin/app=_start
		sample|48|$start|/bin/app=main
	EOF
	on_terminal opreport --total | tee shown
	grep -E '^ +100 +100.00 +0 .* cycles .*\[3 start-up frames\]$' shown
	grep -E '^ +50 +100.00 +0 .* faults .*\[2 start-up frames\]$' shown
	is "$(awk '/_start/ { print $3, $5, $NF }' shown)" '2 faults _start'
}

@test "a program's own _start is a start-up frame, though there is no main" {
	session current <<-EOF
		meta|stack.depth|64
		event|cycles|1000
		thread|1|1|app|/bin/app
		sample|100|/bin/app=_start|libc.so.6=__libc_start_main|/bin/app=work
	EOF
	on_terminal opreport --tree=top-down | tee shown
	grep -F '[2 start-up frames]' shown
	run ! grep _start shown
}

@test "the top functions of a heap are in bytes" {
	workload heap
	operf --heap ./heap known
	on_terminal opreport event:heap-live | tee shown
	grep 'by heap-live, in bytes' shown
	grep -E '^ +419[0-9]{5} .* leak_large$' shown
}
