/* server REQUESTS: answers requests of 300 us. One in 200 also calls rare() for 20 ms, and the 333rd
 * sleeps for 150 ms. It prints the times that it measured itself.
 *
 * server -N: makes N pairs of markers as fast as it can, in each of two threads and then in a child.
 */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include "burn.h"
#include "opscope.h"

static KEEP void usual(void)
{
	BURN(300);
}

static KEEP void rare(void)
{
	BURN(20000);
}

static KEEP void ask_database(void)
{
	MUST(!usleep(150000));
}

static void serve(long requests)
{
	for (long i = 1; i <= requests; i++) {
		long began = clock_us(CLOCK_MONOTONIC);

		opscope_region_begin("request");
		usual();
		if (i % 200 == 0)
			rare();
		if (i == 333) {
			opscope_region_begin("query");
			ask_database();
			opscope_region_end();
		}
		opscope_region_end();
		printf("%ld %ld\n", i, clock_us(CLOCK_MONOTONIC) - began);
	}
}

static void *hurry(void *pairs)
{
	for (long i = 0; i < (long)pairs; i++) {
		opscope_region_begin("hasty");
		opscope_region_end();
		if (i % 1000 == 0)
			usleep(10000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 0;
	pthread_t other;

	if (count > 0) {
		serve(count);
		return 0;
	}
	MUST(!pthread_create(&other, NULL, hurry, (void *)-count));
	hurry((void *)-count);
	pthread_join(other, NULL);
	if (fork())
		wait(NULL);
	else
		hurry((void *)-count);
	return 0;
}
