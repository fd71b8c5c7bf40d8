/* spans CASE: regions and waits that last.
 *
 *   long   for 2.6 s of ever new stacks, main is in one region while a thread waits for its lock
 *   lost   leaves a region while its parent, the collector, is stopped and its ring is full
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"
#include "opscope.h"

#define LONG_US 2600000
#define DEPTH 16
#define MAPPINGS 40000

static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;

static KEEP void descend(long turns, int depth)
{
	if (!depth) {
		BURN(200);
	} else if (turns & 1) {
		descend(turns >> 1, depth - 1);
		NO_TAIL_CALL();
	} else {
		descend(turns >> 1, depth - 1);
		__asm__ volatile("nop");
	}
}

static KEEP void *wait_for_lock(void *unused)
{
	MUST(!pthread_mutex_lock(&held_lock));
	return unused;
}

static void last_long(void)
{
	long end = clock_us(CLOCK_MONOTONIC) + LONG_US;
	pthread_t thread;

	MUST(!pthread_mutex_lock(&held_lock));
	MUST(!pthread_create(&thread, NULL, wait_for_lock, NULL));
	opscope_region_begin("all");
	while (clock_us(CLOCK_MONOTONIC) < end)
		descend(random(), DEPTH);
	opscope_region_end();
	MUST(!pthread_mutex_unlock(&held_lock));
	MUST(!pthread_join(thread, NULL));
}

static KEEP void after_region(void)
{
	BURN(600000);
}

static void lose_marker(void)
{
	opscope_region_begin("first");
	BURN(100000);
	MUST(!kill(getppid(), SIGSTOP));
	for (int i = 0; i < MAPPINGS; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	opscope_region_end();
	MUST(!kill(getppid(), SIGCONT));
	after_region();
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	if (!strcmp(argv[1], "long"))
		last_long();
	else
		lose_marker();
	return 0;
}
