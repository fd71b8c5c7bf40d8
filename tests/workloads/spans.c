/* spans CASE: regions and waits that last.
 *
 *   long   for 2.6 s of ever new stacks, main is in one region while a thread waits for its lock
 *   flood  one region has 600,000 brief ones, and another never ends
 *   lost   leaves a region while its parent, the collector, is stopped and its ring is full
 *   exec   a thread that is not the leader calls exec() in a region
 *   hang   two threads sleep for a minute in regions that begin at different times
 *   paused-regions   regions of 100 ms that lie across pauses, or within one
 *   paused-waits     resumes twice for 200 ms during one wait; prints those seconds
 *   many-pauses      the same, 2,000 times for 0.2 ms
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"
#include "opscope.h"

#define LONG_US 2600000
#define STEP_US 50000
#define DEPTH 16
#define FLOOD_REGIONS 600000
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

static void flood(void)
{
	opscope_region_begin("endless");
	opscope_region_begin("all");
	for (int i = 0; i < FLOOD_REGIONS; i++) {
		opscope_region_begin("brief");
		for (volatile long left = random() % 4000; left > 0;)
			left--;
		opscope_region_end();
	}
	BURN(300000);
	opscope_region_end();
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

static void *replace_program(void *unused)
{
	opscope_region_begin("caller");
	BURN(STEP_US);
	MUST(!execlp("true", "true", NULL));
	return unused;
}

static void exec_in_thread(void)
{
	pthread_t thread;

	opscope_region_begin("leader");
	MUST(!pthread_create(&thread, NULL, replace_program, NULL));
	pthread_join(thread, NULL);
}

static void *hang_in(void *region)
{
	opscope_region_begin(region);
	sleep(60);
	return NULL;
}

static void hang(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, hang_in, "hung"));
	opscope_region_begin("brief");
	BURN(600000);
	opscope_region_end();
	hang_in("hung-later");
}

static void begin_across(const char *region, void (*change)(void))
{
	opscope_region_begin(region);
	BURN(STEP_US);
	change();
	BURN(STEP_US);
}

static void pause_regions(void)
{
	begin_across("starts-paused", opscope_resume);
	opscope_region_end();
	begin_across("ends-paused", opscope_pause);
	opscope_region_end();
	begin_across("all-paused", opscope_pause);
	opscope_region_end();
	opscope_resume();
	begin_across("open", opscope_pause);
	opscope_region_begin("open-and-paused");
}

static void pause_waits(int turns, long paused_us, long length_us)
{
	long resumed_us = 0;
	pthread_t thread;

	MUST(!pthread_mutex_lock(&held_lock));
	MUST(!pthread_create(&thread, NULL, wait_for_lock, NULL));
	for (int turn = 0; turn < turns; turn++) {
		usleep(paused_us);
		opscope_resume();
		resumed_us -= clock_us(CLOCK_MONOTONIC);
		usleep(length_us);
		resumed_us += clock_us(CLOCK_MONOTONIC);
		opscope_pause();
	}
	MUST(!pthread_mutex_unlock(&held_lock));
	MUST(!pthread_join(thread, NULL));
	printf("%f\n", (double)resumed_us / 1e6);
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	if (!strcmp(argv[1], "long"))
		last_long();
	else if (!strcmp(argv[1], "flood"))
		flood();
	else if (!strcmp(argv[1], "exec"))
		exec_in_thread();
	else if (!strcmp(argv[1], "hang"))
		hang();
	else if (!strcmp(argv[1], "paused-regions"))
		pause_regions();
	else if (!strcmp(argv[1], "paused-waits"))
		pause_waits(2, 300000, 200000);
	else if (!strcmp(argv[1], "many-pauses"))
		pause_waits(2000, 200, 200);
	else
		lose_marker();
	return 0;
}
