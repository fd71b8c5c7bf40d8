/* Marks 10,000 requests a second for two seconds, and prints the mean ns of one call. */
#include "burn.h"
#include "opscope.h"

#define REQUESTS 20000
#define REQUEST_NS 100000

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(void)
{
	long spent = 0;

	for (long i = 0; i < REQUESTS; i++) {
		long began = now();

		opscope_region_begin("request");
		opscope_region_end();
		spent += now() - began;
		while (now() < began + REQUEST_NS)
			;
	}
	printf("%ld\n", spent / REQUESTS / 2);
	return 0;
}
