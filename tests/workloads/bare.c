/* bare MODE: half a CPU second in or under code that has no unwind rules, or on a stack of its own. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include "burn.h"

#define RUN_US 500000
#define ROUNDS 100000
#define FIBER_STACK (64 << 10)

#define FUNCTION(name, body)                                                              \
	".pushsection .text\n.type " name ", %function\n" name ":\n" body "\n.size " name \
	", .-" name "\n.popsection\n"

#ifdef __x86_64__
__asm__(FUNCTION("frameless", "1: dec %rdi; jnz 1b; ret"));
/* The frame pointer is data to it. */
__asm__(FUNCTION("with_frame", "push %rbp; push %rbx; sub $40, %rsp; mov %rdi, %rbp\n"
			       "1: dec %rbp; jnz 1b; call *%rsi\n"
			       "add $40, %rsp; pop %rbx; pop %rbp; ret"));
/* As OpenSSL does, it aligns its stack and keeps the old pointer there. */
__asm__(FUNCTION("realigned", "mov %rsp, %rax; sub $256, %rsp; and $-64, %rsp; mov %rax, 8(%rsp)\n"
			      "1: dec %rdi; jnz 1b; mov 8(%rsp), %rsi; lea (%rsi), %rsp; ret"));
/* No way leads from its start to its loop, or from there to a return. It has no size either. */
__asm__(".pushsection .text\n.type opaque, %function\nopaque: lea 1f(%rip), %rax; jmp *%rax\n"
	"1: dec %rdi; jnz 1b; lea 2f(%rip), %rax; jmp *%rax\n2: ret\n.popsection");
__asm__(FUNCTION("start_on", "mov %rdi, %rsp; push $0; jmp *%rsi"));
#else
__asm__(FUNCTION("start_on", "mov sp, x0; mov x30, 0; br x1"));
__asm__(FUNCTION("frameless", "1: subs x0, x0, 1; b.ne 1b; ret"));
__asm__(FUNCTION("with_frame", "sub sp, sp, 48; stp x30, x29, [sp, 16]; mov x29, x0\n"
			       "1: subs x29, x29, 1; b.ne 1b; blr x1\n"
			       "ldp x30, x29, [sp, 16]; add sp, sp, 48; ret"));
__asm__(FUNCTION("realigned", "mov x2, sp; sub x3, sp, 256; and sp, x3, -64; str x2, [sp, 8]\n"
			      "1: subs x0, x0, 1; b.ne 1b; ldr x2, [sp, 8]; mov sp, x2; ret"));
__asm__(".pushsection .text\n.type opaque, %function\nopaque: adr x1, 1f; br x1\n"
	"1: subs x0, x0, 1; b.ne 1b; adr x1, 2f; br x1\n2: ret\n.popsection");
#endif

void start_on(char *top, void (*body)(void));
void frameless(long rounds);
void with_frame(long rounds, void (*callback)(void));
void realigned(long rounds);
void opaque(long rounds);

static KEEP void callback(void)
{
	SPIN(ROUNDS / 4);
}

static KEEP void in_assembly(void)
{
	FOR_CPU_US(RUN_US)
	{
		frameless(ROUNDS);
		with_frame(ROUNDS, callback);
		realigned(ROUNDS);
		opaque(ROUNDS);
	}
}

/* A copy of frameless(), where no file describes it. */
static KEEP void in_generated(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(code != MAP_FAILED);
	memcpy(code, (void *)frameless, 16);
	__builtin___clear_cache(code, code + 16);
	FOR_CPU_US(RUN_US)
	{
		((void (*)(long))code)(ROUNDS);
	}
}

static KEEP void leaf(void)
{
	BURN(RUN_US);
}

static KEEP void fiber_body(void)
{
	leaf();
	NO_TAIL_CALL();
}

static KEEP void in_fiber(void)
{
#ifdef __GLIBC__
	static char stack[FIBER_STACK];
	ucontext_t home, fiber;

	MUST(!getcontext(&fiber));
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, fiber_body, 0);
	MUST(!swapcontext(&home, &fiber));
#endif
}

static KEEP void last_body(void)
{
	leaf();
	exit(0);
}

static KEEP void in_own_fiber(void)
{
	static _Alignas(16) char stack[FIBER_STACK];

	start_on(stack + sizeof(stack) - 64, last_body);
}

static KEEP void *idle_body(void *arg)
{
	return arg;
}

static KEEP void in_clone(void)
{
	pthread_t thread;

	FOR_CPU_US(RUN_US)
	{
		MUST(!pthread_create(&thread, NULL, idle_body, NULL) &&
		     !pthread_join(thread, NULL));
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ .name = "assembly", .run = in_assembly },
		{ .name = "generated", .run = in_generated },
		{ .name = "fiber", .run = in_fiber },
		{ .name = "own-fiber", .run = in_own_fiber },
		{ .name = "clone", .run = in_clone },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
