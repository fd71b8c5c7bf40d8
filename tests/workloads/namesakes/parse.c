/* One of two files with a static work(). */
#include "mix.h"

static volatile unsigned long state = 1;

static KEEP void work(long rounds)
{
	for (long i = 0; i < rounds; i++)
		state = mix(state); /* parse's loop */
}

void parse(void)
{
	for (int i = 0; i < 10; i++)
		work(1000 + state % 2);
}
