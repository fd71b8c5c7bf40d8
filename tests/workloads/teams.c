/* OpenMP regions whose teams are known. The argument chooses them. */
#include <omp.h>
#include <string.h>
#include "burn.h"

static volatile int never;

static KEEP void work(long ms)
{
	BURN(1000 * ms);
}

static KEEP void prepare(void)
{
	BURN(20000);
}

static KEEP void four(void)
{
#pragma omp parallel num_threads(4)
	{
		work(30);
		NO_TAIL_CALL();
	}
}

static KEEP void two(void)
{
#pragma omp parallel num_threads(2)
	{
		work(300);
		NO_TAIL_CALL();
	}
}

static KEEP void alone(void)
{
#pragma omp parallel if (never)
	{
		work(200);
		NO_TAIL_CALL();
	}
}

static KEEP void one_of_four(void)
{
	/* clang-format off */
#pragma omp parallel default(shared) \
	num_threads(4)
	/* clang-format on */
	{
		if (!omp_get_thread_num())
			work(400);
		NO_TAIL_CALL();
	}
}

static KEEP void master(void)
{
#pragma omp parallel
	{
#pragma omp master
		work(300);
		NO_TAIL_CALL();
	}
}

static KEEP void critical(void)
{
#pragma omp parallel
	{
#pragma omp critical
		work(300);
		NO_TAIL_CALL();
	}
}

static KEEP void tasks(void)
{
#pragma omp parallel
#pragma omp single nowait
	for (int i = 0; i < 10; i++) {
#pragma omp task
		{
			work(100);
			NO_TAIL_CALL();
		}
	}
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	if (!strcmp(argv[1], "sizes")) {
		four();
		two();
		alone();
	} else if (!strcmp(argv[1], "one")) {
		one_of_four();
	} else if (!strcmp(argv[1], "critical")) {
		critical();
	} else {
		prepare();
		master();
		critical();
		tasks();
	}
	return 0;
}
