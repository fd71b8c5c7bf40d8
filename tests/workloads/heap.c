/* Allocates known amounts from known functions: heap MODE [NUMBER]. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define MB (1UL << 20)
#define THREADS 4
#define SITE static __attribute__((noinline, used))
#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

static long number;
static char *program;

/* Keeps the compiler from dropping an allocation, or making a tail call of it. */
static inline void *use(void *block)
{
	__asm__ volatile("" : "+r"(block) : : "memory");
	return block;
}

static void *map(void *address, size_t size, int protection, int flags)
{
	return mmap(address, size, protection, flags | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

SITE void leak_large(void)
{
	for (int i = 0; i < 10; i++)
		use(malloc(4 * MB));
}

SITE void leak_unrolled(void)
{
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		use(malloc(4 * MB));
}

SITE void leak_small(void)
{
	for (int i = 0; i < 200000; i++)
		use(malloc(100));
}

SITE void spike(void)
{
	free(use(malloc(100 * MB)));
}

SITE void churn(void)
{
	for (int i = 0; i < 1000000; i++)
		free(use(malloc(256)));
}

SITE void leak_after_peak(void)
{
	use(malloc(2 * MB));
}

static void known(void)
{
	leak_large();
	leak_small();
	spike();
	churn();
	leak_after_peak();
}

SITE void narrow(void)
{
	free(use(malloc(1024)));
}

SITE void wide(void)
{
	free(use(malloc(3072)));
}

/* Each turn is a whole fraction of the interval, so sampling at fixed steps would see one only. */
static void periodic(void)
{
	for (int i = 0; i < 500000; i++) {
		narrow();
		wide();
	}
}

SITE void by_calloc(void)
{
	use(calloc(1024, 1024));
}

SITE void by_realloc(void)
{
	void *block = use(realloc(use(malloc(MB)), 2 * MB));

	CHECK(!realloc(use(block), (size_t)use((void *)(SIZE_MAX / 2))));
}

SITE void by_reallocarray(void)
{
	use(reallocarray(NULL, 3, MB));
}

SITE void by_aligned(void)
{
	void *block;

	CHECK(!posix_memalign(&block, 64, MB));
	use(aligned_alloc(64, MB));
	use(memalign(64, MB));
	use(valloc(MB));
}

SITE void by_mmap(void)
{
	char *start = map(NULL, 8 * MB, PROT_READ | PROT_WRITE, 0);

	munmap(start + MB, 2 * MB);
	map(start + 7 * MB, MB, PROT_NONE, MAP_FIXED);
	use(map(NULL, 64 * MB, PROT_NONE, 0));
}

SITE void by_mremap(void)
{
	use(mremap(map(NULL, MB, PROT_READ | PROT_WRITE, 0), MB, 6 * MB, MREMAP_MAYMOVE));
}

/* The old addresses stay mapped, so a later unmapping of them frees something. */
SITE void by_dontunmap(void)
{
	char *old = map(NULL, 4 * MB, PROT_READ | PROT_WRITE, 0);

	CHECK(mremap(old, 4 * MB, 4 * MB, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL) != MAP_FAILED);
	munmap(old, MB);
}

/* Of each four mappings of 32 KB, one stays, one is halved, and two go. Then a block goes at once. */
SITE void many_mappings(void)
{
	const size_t size = 32 << 10, count = 4096;
	char *start = map(NULL, count * size, PROT_NONE, 0);

	for (size_t i = 0; i < count; i++)
		map(start + i * 1237 % count * size, size, PROT_READ | PROT_WRITE, MAP_FIXED);
	for (size_t i = 0; i < count; i += 4)
		munmap(start + i * 331 % count * size + size + size / 2, 2 * size + size / 2);
	munmap(start, count / 4 * size);
	use(start);
}

static void family(void)
{
	by_calloc();
	by_realloc();
	by_reallocarray();
	by_aligned();
	by_mmap();
	by_mremap();
	by_dontunmap();
}

SITE void *in_thread(void *unused)
{
	for (int i = 0; i < 2000; i++)
		free(use(malloc(MB)));
	use(malloc(MB));
	return use(malloc(2 * MB));
}

SITE void in_child(void *inherited)
{
	free(inherited);
	use(malloc(5 * MB));
}

SITE void *in_parent(void)
{
	return use(malloc(3 * MB));
}

static void tasks(void)
{
	pthread_t threads[THREADS];
	void *block;

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, in_thread, NULL);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &block);
		free(block);
	}
	block = in_parent();
	if (!fork()) {
		in_child(block);
		execl(program, program, "once", NULL);
	}
	wait(NULL);
}

SITE void in_request(void)
{
	for (int i = 0; i < 100; i++)
		use(malloc(1000));
}

/* Each child allocates the same, and far less than an interval. */
static void prefork(void)
{
	use(malloc(100));
	for (int i = 0; i < 500; i++) {
		if (!fork()) {
			in_request();
			_exit(0);
		}
		wait(NULL);
	}
}

/* Holds 50 MB in each of several programs, one after the other. */
static void relay(void)
{
	char remaining[32];

	use(malloc(50 * MB));
	snprintf(remaining, sizeof(remaining), "%ld", number - 1);
	if (number > 1)
		execl(program, program, "relay", remaining, NULL);
}

static void fiber(void)
{
	static ucontext_t outer, inner;
	char *stack = map(NULL, 128 << 10, PROT_NONE, 0);

	mprotect(stack, 64 << 10, PROT_READ | PROT_WRITE);
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = 64 << 10 };
	inner.uc_link = &outer;
	makecontext(&inner, leak_large, 0);
	swapcontext(&outer, &inner);
}

SITE void steady(void)
{
	use(malloc(8 * MB));
}

SITE void grow(void)
{
	use(malloc(16 * MB));
}

/* Takes a step for each line of its input. */
static void serve(void)
{
	char line[16];

	steady();
	while (fgets(line, sizeof(line), stdin)) {
		grow();
		for (int i = 0; i < number; i++)
			spike();
	}
	puts("served");
}

static void stairs(void)
{
	void *block = in_parent();

	usleep(400000);
	spike();
	usleep(400000);
	free(block);
	leak_after_peak();
	usleep(400000);
}

/* What the library must leave as it was. */
static void manners(void)
{
	CHECK(!dlerror());
	errno = EDOM;
	for (int i = 0; i < 2000; i++)
		free(use(malloc(MB)));
	CHECK(errno == EDOM);
	CHECK(!use(malloc((size_t)use((void *)(SIZE_MAX / 2)))) && errno == ENOMEM);
	CHECK(!use(calloc((size_t)use((void *)(SIZE_MAX / 2)), 4)));
	CHECK(!realloc(use(malloc(MB)), (size_t)use(NULL)));
	CHECK(!dlsym(RTLD_DEFAULT, "_Znwm"));
	printf("descriptor %d, usable %zu\n", dup(0), malloc_usable_size(malloc(100)));
}

/* Fills the memory that it shares with the collector with small numbers and with noise. */
static void scribble(void)
{
	int id = (int)strtol(getenv("OPSCOPE_HEAP") ?: "-1", NULL, 10);
	uint32_t *words = shmat(id, NULL, 0);
	const uint32_t likely[] = { 0, 0, 0, 1, 2, 4, 4096, UINT32_MAX, getpid(), getpid() };

	CHECK(words != (void *)-1);
	/* This marks slots as ready and leaves their old messages. */
	memset(words, 0xff, 1024);
	sleep(1);
	for (int round = 0; round < 40; round++) {
		for (size_t i = 0; i < MB / 4; i++)
			words[i] = random() % 16 ? likely[random() % 10] : (uint32_t)random();
		usleep(10000);
	}
	_exit(0);
}

/* Sizes from 16 to 520 bytes, of which 1,024 are live at a time. */
static void loop(void)
{
	static void *blocks[1024];

	for (long i = 0; i < number; i++) {
		free(blocks[i % 1024]);
		blocks[i % 1024] = use(malloc(16 + i * 37 % 64 * 8));
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "known", known },	  { "periodic", periodic }, { "family", family },
		{ "tasks", tasks },	  { "once", leak_large },   { "fiber", fiber },
		{ "serve", serve },	  { "stairs", stairs },	    { "manners", manners },
		{ "scribble", scribble }, { "loop", loop },	    { "unrolled", leak_unrolled },
		{ "prefork", prefork },	  { "relay", relay },	    { "mappings", many_mappings },
	};

	program = argv[0];
	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
