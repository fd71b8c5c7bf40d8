/* An inner loop of dependent multiplications, within an outer one. */
#include "burn.h"

static KEEP unsigned long nest(long outer, long inner)
{
	unsigned long x = 1;

	for (long i = 0; i < outer; i++) {
		for (long j = 0; j < inner; j++) {
			x = x * x + j; /* the hot line */
			__asm__ volatile("" : "+r"(x));
		}
		x ^= i;
	}
	return x;
}

int main(void)
{
	FOR_CPU_US(200000)
	nest(100, 5000);
	return 0;
}
