/* faults RULE: a program with the fault that opadvise's RULE looks for. Built with -DMENDED, it is
 * the same program with that rule's remedy.
 */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"

#ifdef MENDED
#define IS_MENDED 1
#define SMALL INLINE
#else
#define IS_MENDED 0
#define SMALL static KEEP
#endif
#define RUN_US 250000
#define COUNT 2048
#define REPEAT(n) FOR_CPU_US(RUN_US) for (long i = 0; i < (n); i++)
#define USE(value) __asm__ volatile("" : "+r"(value)::"memory")

static volatile unsigned long divisor = 1021;
static float from[COUNT], to[COUNT];
static char big[2][1 << 18];
static pthread_mutex_t hot_lock = PTHREAD_MUTEX_INITIALIZER;

/* The flags that it is built with make the fault. */
static KEEP void scale(float *restrict out, const float *restrict in)
{
	for (int i = 0; i < COUNT; i++)
		out[i] = in[i] * 1.5f + out[i] * 0.25f;
}

static KEEP void loop(void)
{
	REPEAT(200)
	scale(to, from);
}

SMALL unsigned long step(unsigned long x)
{
	return x * 0x2545f4914f6cdd1dUL + 1;
}

static KEEP void small_call(void)
{
	unsigned long x = 1;

	REPEAT(100000)
	{
		x = step(x);
		USE(x);
	}
}

static KEEP void plt_call(void)
{
	int (*volatile direct)(int) = abs;
	int x = 0;

	USE(x);
	REPEAT(100000)
	{
		x = IS_MENDED ? direct(x) : abs(x);
		USE(x);
	}
}

static KEEP unsigned long target(unsigned long x)
{
#if defined(SLOW_TARGET) /* leaves its caller next to no samples */
	__asm__ volatile(".rept 60; pause; .endr");
#elif defined(LOOPING_TARGET)
	SPIN(1000);
#endif
	return x * x * x + 1;
}

static KEEP void indirect_call(void)
{
	unsigned long (*volatile call)(unsigned long) = target;
	unsigned long x = 1;

	REPEAT(100000)
	x = IS_MENDED ? target(x) : call(x);
}

static KEEP void division(void)
{
	unsigned long x = 1;

	REPEAT(100000)
	{
		x = (x + ~0UL / 3) / (IS_MENDED ? 1024 : divisor); /* the division */
		USE(x);
	}
}

static KEEP void atomic(void)
{
	static long total;
	long own = 0;

	REPEAT(100000)
	{
		if (IS_MENDED)
			own++;
		else
			__atomic_fetch_add(&total, 1, __ATOMIC_SEQ_CST); /* the atomic */
		USE(own);
	}
	__atomic_fetch_add(&total, own, __ATOMIC_SEQ_CST);
}

static KEEP void allocator(void)
{
	REPEAT(10000)
	{
		char *block = IS_MENDED ? big[0] : malloc(2000 + i % 64);

		USE(block);
		if (!IS_MENDED)
			free(block);
	}
}

static KEEP void copies(void)
{
	char *next = big[0];

	REPEAT(IS_MENDED ? 100000 : 50)
	{
		next = IS_MENDED ? big[i % 2] :
				   memcpy(big[i % 2], big[!(i % 2)], sizeof(*big) - divisor);
		USE(next);
	}
}

static KEEP void system_calls(void)
{
	int fd = open("/dev/null", O_WRONLY);

	REPEAT(IS_MENDED ? 400000 : 2000)
	{
		USE(fd);
		if (!IS_MENDED || !i)
			MUST(write(fd, big[0], 1) == 1);
	}
}

static KEEP void page_faults(void)
{
	volatile char *memory =
		mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REPEAT(IS_MENDED ? 100000 : 1024)
	{
		memory[i % 256 * 4096] = 1;
		if (!IS_MENDED && i % 256 == 255)
			madvise((void *)memory, 1 << 20, MADV_DONTNEED);
	}
}

static KEEP void *locker(void *unused)
{
	for (int round = 0; round < 2; round++) {
		pthread_mutex_lock(&hot_lock);
		BURN(IS_MENDED ? 0 : 80000);
		pthread_mutex_unlock(&hot_lock);
		BURN(IS_MENDED ? 80000 : 0);
	}
	return NULL;
}

static KEEP void *worker(void *number)
{
	BURN(IS_MENDED ? 100000 : number ? 30000 : 240000);
	return NULL;
}

static void run_threads(void *(*run)(void *))
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		MUST(!pthread_create(&threads[i], NULL, run, i ? &threads[i] : NULL));
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static void lock(void)
{
	run_threads(locker);
}

static void imbalance(void)
{
	run_threads(worker);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *rule;
		void (*run)(void);
	} cases[] = {
		{ "unoptimised", loop },	   { "generic-cpu", loop },
		{ "scalar-loop", loop },	   { "no-debug-info", loop },
		{ "plt-call", plt_call },	   { "worth-inlining", small_call },
		{ "hot-division", division },	   { "indirect-call", indirect_call },
		{ "hot-atomic", atomic },	   { "allocator", allocator },
		{ "memory-copies", copies },	   { "system-calls", system_calls },
		{ "page-faults", page_faults },	   { "contended-lock", lock },
		{ "thread-imbalance", imbalance },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].rule)) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
