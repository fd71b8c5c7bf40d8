/* Prints the median time, in microseconds, of 61 equal pieces of arithmetic. A piece lasts many
 * sampling periods, so it holds a profiler's interrupts; the median leaves other programs out.
 */
#include "burn.h"

#define PIECES 61

static int compare(const void *a, const void *b)
{
	return *(const long *)a - *(const long *)b;
}

int main(void)
{
	long times[PIECES];

	for (int i = 0; i < PIECES; i++) {
		long start = CPU_US();

		SPIN(4000000);
		times[i] = CPU_US() - start;
	}
	qsort(times, PIECES, sizeof(*times), compare);
	printf("%ld\n", times[PIECES / 2]);
	return 0;
}
