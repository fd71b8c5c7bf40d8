/* clock_loop: spends half a CPU second reading the clock, which the vDSO does. */
#include "tests/workloads/burn.h"

int main(void)
{
	struct timespec now;

	FOR_CPU_US(500000)
	{
		for (int i = 0; i < 1000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
	return 0;
}
