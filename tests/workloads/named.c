/* Spends 100 ms of CPU time in the function NAME, within the inlined function INNER. */
#include "burn.h"

#ifndef INNER
#define INNER inner
#endif

static inline __attribute__((always_inline)) void INNER(void)
{
	for (volatile long i = 0; i < 200000; i++)
		;
}

KEEP void NAME(void)
{
	INNER();
}

int main(void)
{
	FOR_CPU_US(100000) NAME();
	return 0;
}
