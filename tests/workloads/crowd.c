/* crowd N: so many threads are runnable at once, for three seconds. */
#include <pthread.h>

#include "burn.h"

#define STACK_BYTES (64 << 10)
#define BUSY_US 3000000

static pthread_barrier_t all_made;
static long end_us;

static KEEP void *spin(void *unused)
{
	pthread_barrier_wait(&all_made);
	while (clock_us(CLOCK_MONOTONIC) < end_us)
		SPIN(60000);
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	MUST(threads && !pthread_attr_init(&small));
	pthread_attr_setstacksize(&small, STACK_BYTES);
	MUST(!pthread_barrier_init(&all_made, NULL, count + 1));
	for (long i = 0; i < count; i++)
		MUST(!pthread_create(&threads[i], &small, spin, NULL));
	end_us = clock_us(CLOCK_MONOTONIC) + BUSY_US;
	pthread_barrier_wait(&all_made);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
