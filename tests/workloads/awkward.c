/* awkward MODE: half a CPU second in a place from which a stack is hard to walk. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"

#define RUN_US 500000
#define PAGE 4096
#define ESCAPE(pointer) __asm__ volatile("" ::"r"(pointer) : "memory")

static KEEP void leaf(void)
{
	BURN(RUN_US);
}

static KEEP void in_vdso(void)
{
	struct timespec now;

	FOR_CPU_US(RUN_US)
	{
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

static KEEP size_t no_length(const char *text)
{
	return 0;
}

/* Build with -fno-builtin. A CPU that foresees a call retires the stub together with it, so that no
 * interrupt finds it there. Hence the calls by chance.
 */
static KEEP void in_plt(void)
{
	const char *volatile empty = "";
	size_t (*targets[])(const char *) = { no_length, no_length };
	unsigned long chance = 1;

#ifdef __x86_64__
	__asm__("lea strlen@PLT(%%rip), %0" : "=r"(targets[1]));
#endif
	FOR_CPU_US(RUN_US)
	{
		for (int i = 0; i < 10000; i++) {
			chance = chance * 0x2545f4914f6cdd1dUL + 1;
			ESCAPE(strlen(empty) + targets[chance >> 63](empty));
		}
	}
}

/* Nearly all of its instructions save and restore registers. */
static KEEP void saves_registers(void)
{
#ifdef __x86_64__
	__asm__ volatile("" ::: "rbx", "r12", "r13", "r14", "r15");
#else
	__asm__ volatile("" ::: "x19", "x20", "x21", "x22", "x23", "x24", "x30");
#endif
}

/* Its frame is found through a register, as its size and alignment vary. */
static KEEP void realigned(size_t size)
{
	char *variable = alloca(size);
	_Alignas(64) char aligned[64];

	ESCAPE(variable);
	ESCAPE(aligned);
	saves_registers();
	NO_TAIL_CALL();
}

static KEEP void in_prologues(void)
{
	FOR_CPU_US(RUN_US)
	{
		for (int i = 0; i < 100000; i++)
			realigned(i % 64 + 1);
	}
}

static KEEP void *thread_body(void *arg)
{
	leaf();
	NO_TAIL_CALL();
	return arg;
}

static KEEP void in_thread(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, thread_body, NULL) && !pthread_join(thread, NULL));
}

static KEEP void descend(int depth)
{
	char pad[1024];

	memset(pad, depth, sizeof(pad));
	ESCAPE(pad);
	if (depth)
		descend(depth - 1);
	else
		leaf();
	ESCAPE(pad);
}

/* More stack than a sample can carry. */
static KEEP void too_deep(void)
{
	descend(300);
	NO_TAIL_CALL();
}

static KEEP void handler(int number)
{
	leaf();
	NO_TAIL_CALL();
}

static KEEP void on_other_stack(void)
{
	static char room[1 << 16];

	MUST(!sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL));
	MUST(!sigaction(SIGUSR1,
			&(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
			NULL));
	raise(SIGUSR1);
}

/* The call is its last instruction, so the return address lies in the next function. */
static KEEP _Noreturn void finish(void)
{
	leaf();
	_exit(0);
}

static KEEP void never_returns(void)
{
	finish();
}

/* The stack holds "PASSWORD" many times over, and the program's file does not. */
static KEEP void holds_secret(void)
{
	const char *volatile lower = "password";
	char secret[PAGE];

	for (size_t i = 0; i < sizeof(secret); i++)
		secret[i] = lower[i % 8] - 'a' + 'A';
	ESCAPE(secret);
	leaf();
	ESCAPE(secret);
}

/* As a huge-page loader does. Build with -falign-functions=4096. */
static KEEP void in_copied_text(void)
{
	static char copy[PAGE];

	memcpy(copy, leaf, PAGE);
	MUST(mmap(leaf, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
		  MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == leaf);
	memcpy(leaf, copy, PAGE);
	leaf();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "vdso", in_vdso },	       { "plt", in_plt },
		{ "prologues", in_prologues }, { "thread", in_thread },
		{ "deep", too_deep },	       { "altstack", on_other_stack },
		{ "noreturn", never_returns }, { "secret", holds_secret },
		{ "copied", in_copied_text },
	};

	MUST(argc == 2);
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			modes[i].run();
	return 0;
}
