#!/usr/bin/env bats
# operf -g through code that has no unwind rules, and to the roots of fibers and threads.
load helpers
load operf

MAIN='^[^[;][^;]*;([^;]*;)+main'
BARE=(-g0 -fno-asynchronous-unwind-tables -fomit-frame-pointer)

setup() {
	operf_setup
}

teardown() {
	operf_teardown
}

@test "rules that are worked out from the C library's code are those that its compiler wrote" {
	libraries=("$(gcc -print-file-name=libc.so.6)" "$(gcc -print-file-name=libm.so.6)")
	"$ROOT/build/tests/deduced_rules" "${libraries[@]}" >counts 2>differences
	cat counts
	jq -e '.misread == 0 and .same > 100000 and .different < .same / 1000 and .none < .same / 50' counts
}

@test "assembly has its true callers with or without frame pointers, or else none" {
	for flag in -fomit-frame-pointer -fno-omit-frame-pointer; do
		workload bare "$flag"
		record -g ./bare assembly
		reached_by frameless "$MAIN;in_assembly"
		reached_by with_frame "$MAIN;in_assembly"
		reached_by realigned "$MAIN;in_assembly"
		reached_by callback "$MAIN;in_assembly;with_frame"
		reached_by opaque '^\[cut\]'
	done
}

@test "a frame that is not aligned, as V8's, has its callers though old return addresses lie in it" {
	[[ $(uname -m) == x86_64 ]] || skip "the assembly is x86-64's"
	cat >handler.c <<-'EOF'
		#define APART __attribute__((noinline))
		volatile long sink;
		void *stale;
		APART void leaf(void) { for (long i = 0; i < 300000000; i++) sink += i; }
		APART void note(void) { stale = __builtin_return_address(0); }
		APART void earlier(void) { note(); sink++; }
		asm(".text; .globl handler; .type handler, @function\n"
		    "handler: push %rbp; mov %rsp, %rbp; push stale(%rip); call leaf\n"
		    "leave; lea done(%rip), %rax; jmp *%rax; .size handler, . - handler\n"
		    "done: ret");
		void handler(void);
		void (*volatile dispatch)(void) = handler;
		int main(void) { earlier(); dispatch(); return 0; }
	EOF
	gcc -O1 -fno-omit-frame-pointer handler.c -o handler
	record -g ./handler
	reached_by leaf "$MAIN;handler"
}

@test "generated code without a frame is not shown under its caller's caller" {
	workload bare -fno-omit-frame-pointer
	record -g ./bare generated
	mostly "$(stacks '^\[cut\];anon[^;]*$')" "$(total)" 90
	[ "$(stacks 'main;anon')" = 0 ]
}

@test "compiled code with neither rules nor frame pointers has its callers" {
	workload awkward "${BARE[@]}"
	record -g ./awkward noreturn
	reached_by leaf "$MAIN;never_returns;finish"
	workload stacks "${BARE[@]}"
	record -g ./stacks chain
	reached_by leaf "$MAIN;translate;parse_line;parse_token"
}

@test "99% of the stacks of Debian's GMP are whole" {
	workload factorial -lgmp || skip "libgmp-dev is not installed"
	record -g ./factorial
	mostly "$(stacks "$MAIN;factorial")" "$(total)" 99
}

@test "musl's stacks are whole, shared and static, in threads and under a signal" {
	need musl-gcc
	for flag in -pie -static; do
		musl-gcc -O2 -g "$flag" "$WORKLOADS/stacks.c" -o stacks
		musl-gcc -O2 -g "$flag" "$WORKLOADS/awkward.c" -o awkward
		record -g ./stacks qsort
		reached_by weigh_key "$MAIN;sort_keys;([^;]*;)+compare_keys"
		record -g ./stacks signal
		reached_by leaf "$MAIN;await_alarm;([^;]*;)+on_alarm"
		record -g ./awkward thread
		reached_by leaf '^[^[;][^;]*;[^;]*;thread_body'
	done
}

@test "a real program that has lost its rules and its symbols keeps 99% of its stacks" {
	need xz
	objcopy -R .eh_frame -R .eh_frame_hdr "$(gcc -print-file-name=liblzma.so.5)" liblzma.so.5
	head -c 2M "$(gcc -print-prog-name=cc1)" >data
	LD_LIBRARY_PATH=$PWD record -g xz -T1 -c data >/dev/null
	mostly "$(samples image "$PWD/liblzma.so.5")" "$(total)" 80
	mostly "$(stacks '__libc_start_main.*;lzma_code;')" "$(stacks 'lzma')" 99
}

@test "the jump of a switch has its callers, though its function has no symbol" {
	[[ $(uname -m) == x86_64 ]] || skip "its assembly is x86-64's"
	# The divisions, which take the time, lie between the check of the range and the jump.
	sed 's/^ *//' >choose.s <<'END'
	.globl choose
	choose: push %rbx; push %r12; lea 2f(%rip), %r12; mov $3, %ebx
	1: dec %rdi; jz 3f
	mov %rdi, %rax; xor %edx, %edx; div %rbx; div %rbx; div %rbx; jmp *%r12
	2: jmp 1b
	3: pop %r12; pop %rbx; ret
	.section .note.GNU-stack,"",@progbits
END
	echo 'void choose(long); int main(void) { choose(30000000); return 0; }' >main.c
	gcc -O1 main.c choose.s -o choose
	objcopy --strip-symbol=choose choose
	record -g ./choose
	mostly "$(stacks "$MAIN;[^;]*\$")" "$(total)" 95
}

@test "rules in a separate debug file are used, unless it is of another build" {
	[[ $(uname -m) == x86_64 ]] || skip "its assembly is x86-64's"
	# Only its rules tell of its frame.
	sed 's/^ *//' >hidden.s <<'END'
	.cfi_sections .debug_frame
	.globl hidden; .type hidden, @function
	hidden: .cfi_startproc; push %rax; .cfi_adjust_cfa_offset 8
	lea 1f(%rip), %rax; jmp *%rax
	1: dec %rdi; jnz 1b; lea 2f(%rip), %rax; jmp *%rax
	2: pop %rax; ret; .cfi_endproc
	.section .note.GNU-stack,"",@progbits
END
	echo 'void hidden(long); int main(void) { hidden(600000000); return 0; }' >main.c
	gcc -O2 main.c hidden.s -o other -Wl,--build-id=0x0123456789abcdef
	gcc -O2 main.c hidden.s -o program
	objcopy --only-keep-debug program program.debug
	objcopy --strip-debug --add-gnu-debuglink=program.debug program
	record -g ./program
	reached_by hidden "$MAIN"
	objcopy --only-keep-debug other program.debug
	record -g ./program
	reached_by hidden '^\[cut\]'
}

@test "a fiber's entry ends its stack" {
	for flags in '' "${BARE[*]}" -static; do
		# shellcheck disable=SC2086 # several flags
		workload bare $flags
		record -g ./bare fiber
		reached_by leaf '^[^[;][^;]*;fiber_body'
	done
	strip -o stripped bare
	record -g ./stripped fiber
	mostly "$(total --where cut=none)" "$(total)" 90
	record -g ./bare own-fiber
	reached_by leaf '^last_body'
}

@test "a landing pad that a throw has planted is no fiber's entry" {
	g++ -O2 -x c++ - -o thrower <<-'END'
		volatile int sink;
		struct guard { ~guard() { sink = sink + 1; } };
		__attribute__((noipa)) void raise_it() { throw 1; }
		__attribute__((noipa)) void cleans_up() { guard held; raise_it(); }
		int main() { for (int i = 0; i < 1000000; i++) try { cleans_up(); } catch (int) {} }
	END
	operf -g --frequency=10000 ./thrower
	opexport --to=folded --where cut=none >whole
	grep -q '^_start;.*;main;cleans_up' whole
	run ! grep '^cleans_up' whole
}

@test "a thread's stack is whole from its first moment in clone, and so is its parent's" {
	need_enclosure
	workload bare
	record -g ./bare clone
	mostly "$(stacks "$MAIN;in_clone;.*clone.*_\[k\]")" "$(total)" 3
	nearly_all_whole
	[ "$(samples cut no-rules)" = 0 ]
}

@test "a 32-bit program has its callers, by frame pointers, by rules or by its code" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86-64 unwinds 32-bit programs"
	for flags in '-fno-omit-frame-pointer -fno-asynchronous-unwind-tables' -fomit-frame-pointer "${BARE[*]}"; do
		# shellcheck disable=SC2086 # several flags
		gcc -O1 -m32 -static -nostdlib -fno-pie -e begin $flags "$WORKLOADS/narrow.c" -o narrow
		./narrow || skip "this kernel runs no 32-bit programs"
		record -g ./narrow
		reached_by leaf '^begin;middle'
	done
}
