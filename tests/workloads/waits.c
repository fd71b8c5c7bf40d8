/* waits CASE [ARG]: waits of known length. Each prints what it measured itself, in microseconds.
 *
 *   mixed      two threads wait for a lock, then main for a pipe and a timer
 *   deadlock   a thread waits for a lock for ever
 *   timeouts   a thread gives up on a lock again and again, while its holder computes
 *   ping N     two threads pass a byte back and forth N times
 *   disk FILE  direct, synchronous writes
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include "burn.h"

#define ROUNDS 3
#define BLOCK (1 << 20)

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic long lock_us, pipe_us, sleep_us, disk_us;
static int there[2], back[2];

/* The time off the CPU during @call. */
#define TIMED(total, call)                                                \
	do {                                                              \
		long start_ = clock_us(CLOCK_MONOTONIC) - CPU_US();       \
		MUST(call);                                               \
		(total) += clock_us(CLOCK_MONOTONIC) - CPU_US() - start_; \
	} while (0)

static KEEP void *wait_for_lock(void *unused)
{
	TIMED(lock_us, !pthread_mutex_lock(&shared_lock));
	pthread_mutex_unlock(&shared_lock);
	return NULL;
}

static KEEP void hold_lock(long us)
{
	pthread_t threads[2];

	pthread_mutex_lock(&shared_lock);
	for (int i = 0; i < 2; i++)
		MUST(!pthread_create(&threads[i], NULL, wait_for_lock, NULL));
	TIMED(sleep_us, !usleep(us));
	pthread_mutex_unlock(&shared_lock);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void *write_late(void *unused)
{
	TIMED(sleep_us, !usleep(150000));
	MUST(write(there[1], "x", 1) == 1);
	return NULL;
}

static KEEP void wait_for_pipe(void)
{
	pthread_t thread;
	char byte;

	MUST(!pthread_create(&thread, NULL, write_late, NULL));
	TIMED(pipe_us, read(there[0], &byte, 1) == 1);
	pthread_join(thread, NULL);
}

static KEEP void compute(void)
{
	BURN(100000);
}

static KEEP void *give_up_on_lock(void *unused)
{
	for (;;) {
		long end_us = clock_us(CLOCK_REALTIME) + 20000;
		struct timespec end = { end_us / 1000000, end_us % 1000000 * 1000 };

		MUST(pthread_mutex_timedlock(&shared_lock, &end));
	}
}

static void outlast_timeouts(void)
{
	pthread_t thread;

	pthread_mutex_lock(&shared_lock);
	MUST(!pthread_create(&thread, NULL, give_up_on_lock, NULL));
	for (int i = 0; i < 5; i++)
		compute();
}

static void *answer(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1;)
		MUST(write(back[1], &byte, 1) == 1);
	return NULL;
}

static KEEP void ping(long count)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, answer, NULL));
	for (char byte = 0; count > 0; count--)
		MUST(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
	close(there[1]);
	pthread_join(thread, NULL);
}

static KEEP void wait_for_disk(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_DIRECT | O_SYNC, 0600);
	void *block = aligned_alloc(4096, BLOCK);

	MUST(fd >= 0 && block);
	memset(block, 1, BLOCK);
	for (int i = 0; i < 30; i++)
		TIMED(disk_us, write(fd, block, BLOCK) == BLOCK);
	free(block);
}

int main(int argc, char **argv)
{
	long start = clock_us(CLOCK_MONOTONIC);

	MUST(argc > 1 && !pipe(there) && !pipe(back));
	for (int round = 0; !strcmp(argv[1], "mixed") && round < ROUNDS; round++) {
		hold_lock(200000);
		wait_for_pipe();
		compute();
	}
	if (!strcmp(argv[1], "deadlock"))
		hold_lock(1000000000);
	if (!strcmp(argv[1], "timeouts"))
		outlast_timeouts();
	if (!strcmp(argv[1], "ping"))
		ping(atol(argv[2]));
	if (!strcmp(argv[1], "disk"))
		wait_for_disk(argv[2]);
	printf("lock %ld\npipe %ld\nsleep %ld\ndisk %ld\nwall %ld\npid %d\n", lock_us + 0,
	       pipe_us + 0, sleep_us + 0, disk_us + 0, clock_us(CLOCK_MONOTONIC) - start, getpid());
	return 0;
}
