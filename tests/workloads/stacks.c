/* stacks MODE: known call chains, 1 CPU second. Built without frame pointers. */
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include "burn.h"

static KEEP void leaf(long us)
{
	BURN(us);
}
static KEEP void other_leaf(long us)
{
	BURN(us);
}
#define CALLER(name, callee)           \
	static KEEP void name(long us) \
	{                              \
		callee(us);            \
		NO_TAIL_CALL();        \
	}

/* chain: two branches under a common parent */
CALLER(parse_token, leaf)
CALLER(parse_line, parse_token)
CALLER(emit_line, other_leaf)
static KEEP void translate(void)
{
	parse_line(60000);
	emit_line(40000);
	NO_TAIL_CALL();
}

/* callers: one leaf, two callers with frames of the same shape */
CALLER(heavy_caller, leaf)
CALLER(light_caller, leaf)

/* qsort: the stack passes through the C library's frames */
static KEEP void weigh_key(void)
{
	SPIN(4000);
}
static KEEP int compare_keys(const void *a, const void *b)
{
	weigh_key();
	return *(const int *)a - *(const int *)b;
}
static KEEP void sort_keys(long us)
{
	FOR_CPU_US(us)
	{
		int key[24];
		for (int i = 0; i < 24; i++)
			key[i] = i * 7 % 24;
		qsort(key, 24, sizeof *key, compare_keys);
	}
}

/* recursion: `depth` frames of descend, then a leaf */
static KEEP void descend(int depth, void (*bottom)(long), long us)
{
	if (depth > 1)
		descend(depth - 1, bottom, us);
	else
		bottom(us);
	NO_TAIL_CALL();
}

/* frames: 4 x 16,000 bytes, just under the most stack that one sample can carry.
 * The pages are touched because the kernel's copy stops at the first absent one. */
#define WIDE(name, callee)                                  \
	static KEEP void name(long us)                      \
	{                                                   \
		char pad[16000];                            \
		memset(pad, 0x5a, sizeof pad);              \
		__asm__ volatile("" ::"r"(pad) : "memory"); \
		callee(us);                                 \
		__asm__ volatile("" ::"r"(pad) : "memory"); \
	}
WIDE(wide_4, leaf)
WIDE(wide_3, wide_4)
WIDE(wide_2, wide_3)
WIDE(wide_1, wide_2)
WIDE(wide_alone, other_leaf)

/* signal: one handler interrupts running code, the other a system call */
static volatile sig_atomic_t rang;
static KEEP void on_alarm(int sig)
{
	(void)sig;
	leaf(65000);
	rang = 1;
}
static KEEP void on_user(int sig)
{
	(void)sig;
	other_leaf(35000);
	NO_TAIL_CALL();
}
static KEEP void await_alarm(void)
{
	struct itimerval soon = { .it_value.tv_usec = 300 };
	rang = 0;
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &soon, NULL);
	while (!rang)
		;
}
static KEEP void raise_user(void)
{
	signal(SIGUSR1, on_user);
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	for (int round = 0; round < 10; round++) {
		if (!strcmp(argv[1], "chain")) {
			translate();
		} else if (!strcmp(argv[1], "callers")) {
			heavy_caller(70000);
			light_caller(30000);
		} else if (!strcmp(argv[1], "qsort")) {
			sort_keys(75000);
			emit_line(25000);
		} else if (!strcmp(argv[1], "recursion")) {
			descend(200, leaf, 80000);
			descend(5, other_leaf, 20000);
		} else if (!strcmp(argv[1], "frames")) {
			wide_1(70000);
			wide_alone(30000);
		} else {
			MUST(!strcmp(argv[1], "signal"));
			await_alarm();
			raise_user();
		}
	}
	return 0;
}
