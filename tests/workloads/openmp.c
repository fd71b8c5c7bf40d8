/* 200 ms of serial work, a region whose two threads work 400 and 200 ms, and one where both work 200. */
#include <omp.h>
#include "burn.h"

static KEEP void work(long ms)
{
	BURN(1000 * ms);
}

static KEEP void uneven(void)
{
#pragma omp parallel num_threads(2) /* the uneven region */
	{
		work(omp_get_thread_num() ? 400 : 200);
		NO_TAIL_CALL();
	}
	NO_TAIL_CALL();
}

static KEEP void even(void)
{
#pragma omp parallel num_threads(2)
	{
		work(200);
		NO_TAIL_CALL();
	}
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	work(200);
	if (argc == 1)
		uneven();
	even();
	return 0;
}
