/* 500 threads, all alive at once: 375 run one function and 125 another.
 * Each group of four shares a run length, so rounding to whole sampling periods favours neither. */
#include <pthread.h>
#include "burn.h"

enum {
	THREADS = 500
};
static pthread_barrier_t gate;

static KEEP void thread_major(long us)
{
	BURN(us);
}
static KEEP void thread_minor(long us)
{
	BURN(us);
}

static void *body(void *arg)
{
	long i = (long)arg, us = 2500 + i / 4 * 8;
	pthread_barrier_wait(&gate);
	(i % 4 ? thread_major : thread_minor)(us);
	return NULL;
}

int main(void)
{
	pthread_t id[THREADS];
	pthread_attr_t attr;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	pthread_barrier_init(&gate, NULL, THREADS);
	for (long i = 0; i < THREADS; i++)
		MUST(pthread_create(&id[i], &attr, body, (void *)i) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(id[i], NULL);
	return 0;
}
