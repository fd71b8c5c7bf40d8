#!/usr/bin/env bats
# operf -g on programs without frame pointers, against their known call chains.
load helpers
load operf

# What may stand above main(), with or without the C library's debug information.
MAIN='^_start;([^;]*;)+main'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload stacks -fomit-frame-pointer
	workload awkward -fomit-frame-pointer -fno-builtin
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR"/{stacks,awkward} .
}

teardown() {
	operf_teardown
}

@test "chains are exact, and one function's callers are told apart" {
	record -g ./stacks chain
	reached_by leaf "$MAIN;translate;parse_line;parse_token"
	reached_by other_leaf "$MAIN;translate;emit_line"
	record -g ./stacks callers
	near_share "$(stacks "$MAIN;heavy_caller;leaf")" "$(stacks ';leaf')" 70
	near_share "$(stacks "$MAIN;light_caller;leaf")" "$(stacks ';leaf')" 30
}

@test "a stack passes through the C library" {
	record -g ./stacks qsort
	reached_by weigh_key "$MAIN;sort_keys;([^;]*;)+compare_keys"
}

@test "200 frames of recursion are all there" {
	record -g ./stacks recursion
	reached_by leaf "$MAIN$(printf ';descend%.0s' {1..200})"
	reached_by other_leaf "$MAIN$(printf ';descend%.0s' {1..5})"
}

@test "large frames, 64,000 bytes in all" {
	operf -e cpu-clock:1000000 -g ./stacks frames
	reached_by leaf "$MAIN;wide_1;wide_2;wide_3;wide_4"
}

@test "a handler's stack goes on into the code that the signal interrupted" {
	record -g ./stacks signal
	reached_by leaf "$MAIN;await_alarm;([^;]*;)+on_alarm"
	reached_by other_leaf "$MAIN;raise_user;([^;]*;)+on_user"
}

@test "every compiler, linker and kind of unwind data gives the same chain" {
	need clang ld.lld
	source=$WORKLOADS/awkward.c
	gcc -O2 -static "$source" -o static
	clang -O2 -fuse-ld=lld "$source" -o by-clang
	gcc -O2 -g -fno-asynchronous-unwind-tables "$source" -o debug-frame
	gcc -O2 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer "$source" -o frame-pointers
	for program in static by-clang debug-frame frame-pointers; do
		record -g "./$program" noreturn
		reached_by leaf "$MAIN;never_returns;finish"
	done
}

@test "from the vDSO" {
	record -g ./awkward vdso
	mostly "$(samples image '[vdso]')" "$(total)" 10
	mostly "$(stacks "$MAIN;in_vdso")" "$(total)" 99
}

@test "from PLT stubs of each kind, which have their own names" {
	need ld.lld
	kinds=(-fuse-ld=bfd -fuse-ld=lld -static)
	[[ $(uname -m) != x86_64 ]] || kinds+=('-Wl,-z,ibtplt')
	for flags in "${kinds[@]}"; do
		workload awkward -fno-builtin "$flags"
		record -g ./awkward plt
		mostly "$(stacks "$MAIN;in_plt")" "$(total)" 99
		[ "$(stacks '@plt$')" = "$(stacks '^(_start|ld-|_dl_).*@plt$')" ]
		between "$(stacks "$MAIN;in_plt;strlen@plt\$")" 1 2000
		[ "$(samples symbol _init)" = 0 ]
	done
}

@test "from prologues, epilogues and a realigned frame" {
	record -g ./awkward prologues
	reached_by saves_registers "$MAIN;in_prologues;realigned"
	reached_by realigned "$MAIN;in_prologues"
}

@test "a thread's stack is whole, and does not begin in main" {
	record -g ./awkward thread
	reached_by leaf '^[^[;][^;]*;[^;]*;thread_body'
	[ "$(stacks 'main.*;leaf$')" = 0 ]
}

@test "plug-ins that take turns at one address keep their own names and rules" {
	workload plugin -shared -fPIC -DWORK=linked_work -o liblinked.so
	workload plugin -shared -fPIC -DWORK=red_work -o plug-red.so
	workload plugin -shared -fPIC -DWORK=tan_work -fno-omit-frame-pointer -o plug-tan.so
	workload plughost -L. -llinked "-Wl,-rpath,$PWD"
	record -g ./plughost
	split_is red_work 50 tan_work 30 linked_work 20
	reached_by red_work "$MAIN;run_plugin"
	reached_by tan_work "$MAIN;run_plugin"
}

@test "kernel frames join the user's" {
	need_root
	record -g dd if=/dev/urandom of=/dev/null bs=1M count=100
	mostly "$(stacks '^[^[].*read[^;]*;([^;]*_\[k\];)+[^;]*random[^;]*_\[k\]')" "$(total)" 80
	[ "$(stacks '_\[k\];.*[^]]$')" = 0 ]
}

@test "the kernel's work for a returning handler has the interrupted code as its caller" {
	need_root
	echo '#include <signal.h>
		static void on_signal(int number) {}
		__attribute__((noinline)) void ring(void) { for (int i = 0; i < 500000; i++) raise(SIGUSR1); }
		int main(void) { signal(SIGUSR1, on_signal); ring(); }' >ring.c
	gcc -O2 ring.c -o ring
	record -g ./ring
	between "$(stacks 'rt_sigreturn_\[k\]')" 20 1000000
	mostly "$(stacks "$MAIN;ring;.*rt_sigreturn_.k.")" "$(stacks 'rt_sigreturn_\[k\]')" 98
}

@test "a stack that is cut by exec() is not blamed on its mappings" {
	need_root
	# shellcheck disable=SC2016 # the inner shell's own
	local loop='for i in $(seq 2000); do /bin/true; done' launcher
	for launcher in env 'setarch -R'; do
		# shellcheck disable=SC2086 # a command and its option
		record -g $launcher sh -c "$loop"
		opreport --by=cut --format=json --where 'cut!=none' --focus=load_elf_binary >cuts.json
		mostly "$(jq '.rows[] | select(.cut == "exec") | .samples' cuts.json)" \
			"$(jq '[.rows[].samples] | add' cuts.json)" 97
	done
}

@test "a stack too deep to copy is marked as cut, and the report gives the share" {
	operf -e cpu-clock:1000000 -g ./awkward deep
	reached_by leaf '^\[cut\](;descend)+'
	[ "$(stacks '^descend')" = 0 ]
	run -0 opreport -c
	[[ $output =~ [0-9]\.[0-9]%\ of\ the\ stacks\ are\ whole ]]
}

@test "stacks across the untouched pages of a large array are soon whole, for an ordinary user too" {
	workload hole
	as_user operf -g -e "$CLOCK" ./hole
	mostly "$(stacks "$MAIN;beneath_hole")" "$(total)" 50
}

@test "so are those of a leaf whose stack pointer is in such a page" {
	echo '#include <time.h>
		void leaf(void) { volatile char room[32768]; for (int i = 0; i < 5000000; i++) room[32767] = i; }
		int main(void) { while (clock() < 2 * CLOCKS_PER_SEC) leaf(); }' >leaf.c
	gcc -O1 -fno-inline -fno-stack-clash-protection leaf.c -o leaf
	record -g ./leaf
	mostly "$(stacks "$MAIN;leaf")" "$(total)" 50
}

@test "the untouched pages of a stack in shared memory are left alone" {
	cat >shared.c <<-'EOF'
		#include <pthread.h>
		#include <sys/mman.h>
		#include <time.h>
		void *spin(void *unused) {
			volatile char room[40 << 10];
			while (clock() < CLOCKS_PER_SEC) room[0] = 1;
			return unused;
		}
		int main(void) {
			char *stack = mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
			pthread_attr_t attributes;
			pthread_t thread;
			pthread_attr_init(&attributes);
			pthread_attr_setstack(&attributes, stack, 1 << 20);
			pthread_create(&thread, &attributes, spin, 0);
			return pthread_join(thread, 0);
		}
	EOF
	gcc -O1 -fno-stack-clash-protection -pthread shared.c -o shared
	record -g ./shared
	mostly "$(stacks '^.cut.;spin')" "$(total)" 95
}

@test "a recording of page faults leaves those pages alone" {
	workload hole
	operf -g -e "$CLOCK" -e page-faults:1 ./hole
	opexport --to=folded --event=cpu-clock >kept
	between "$(KEPT_STACKS=kept stacks '^.cut.;beneath_hole')" 1000 100000
	[ "$(KEPT_STACKS=kept stacks "$MAIN;beneath_hole$")" -lt 10 ]
}

@test "a handler on another stack is cut, with no invented caller" {
	record -g ./awkward altstack
	reached_by leaf '^\[cut\];([^;]*;)?[^;]*;handler'
}

@test "no stack memory reaches the disk" {
	need strace
	strace -f -o calls -e trace=write,pwrite64,writev -s 100000 operf -e "$CLOCK" -g \
		sh -c './awkward secret; cp -r oprofile_data while-open'
	reached_by leaf "$MAIN;holds_secret"
	run -1 grep -r PASSWORDPASSWORD calls oprofile_data while-open
	# 2,000 samples of a 4 KB secret would not fit, even compressed in another order.
	between "$(cat oprofile_data/samples/current/* | wc -c)" 1000 100000
}

# whole_stacks COMMAND...
whole_stacks() {
	operf -e cpu-clock:500000 -g "$@" >/dev/null
	mostly $(($(total) - $(stacks '^\[cut\]'))) "$(total)" 99
	mostly "$(stacks '__libc_start_main')" "$(total)" 97
}

@test "99% of the stacks of Debian's python3 are whole" {
	whole_stacks /usr/bin/python3 -I -c '
import ast, inspect, json, re, textwrap, time
while time.process_time() < 1:
    json.dumps(re.findall(r"\w+", ast.unparse(ast.parse(inspect.getsource(textwrap)))))'
}

@test "99% of the stacks of Debian's xz are whole" {
	need xz
	head -c 4M "$(gcc -print-prog-name=cc1)" >data
	whole_stacks xz -T1 -c data
}

@test "99% of the stacks of Debian's cc1 are whole" {
	gcc -E -D_GNU_SOURCE -I"$ROOT" -include libdb/writer_file.c "$ROOT/libdb/writer.c" >source.i
	whole_stacks "$(gcc -print-prog-name=cc1)" -quiet -O2 -g -fpreprocessed source.i -o source.s
}
