/* OpenMP tasks that run at their region's last barrier.
 *   pair    one region, whose two tasks take 0.2 s each
 *   twice   a sleep of 0.3 s, then two regions in which only the pool's thread runs a task
 *   apart   the pair, then a region that only makes a task of 0.1 s for the pool's thread
 */
#include <string.h>
#include <unistd.h>

#include "burn.h"

static int begun;

/* Starts once the other thread has come too, so that neither does both shares. */
static KEEP void share(void)
{
	int turn = __atomic_fetch_add(&begun, 1, __ATOMIC_RELAXED);

	while (__atomic_load_n(&begun, __ATOMIC_RELAXED) < (turn | 1) + 1)
		usleep(100);
	BURN(200000);
}

static KEEP void pair(void)
{
#pragma omp parallel num_threads(2) /* the region of a pair */
#pragma omp master
	for (int i = 0; i < 2; i++) {
#pragma omp task
		{
			share();
			NO_TAIL_CALL();
		}
	}
	NO_TAIL_CALL();
}

static KEEP void hand_over(void)
{
#pragma omp task
	{
		share();
		NO_TAIL_CALL();
	}
	share();
}

static KEEP void twice(void)
{
	usleep(300000);
#pragma omp parallel num_threads(2)
#pragma omp master
	{
		hand_over();
		NO_TAIL_CALL();
	}
#pragma omp parallel num_threads(2)
#pragma omp master
	{
		hand_over();
		SPIN(1);
	}
	NO_TAIL_CALL();
}

static KEEP void apart(void)
{
	pair();
#pragma omp parallel num_threads(2)
#pragma omp master
	{
#pragma omp task
		{
			__atomic_store_n(&begun, 0, __ATOMIC_RELAXED);
			BURN(100000);
		}
		while (__atomic_load_n(&begun, __ATOMIC_RELAXED))
			usleep(1000);
	}
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	if (!strcmp(argv[1], "pair"))
		pair();
	else if (!strcmp(argv[1], "apart"))
		apart();
	else
		twice();
	return 0;
}
