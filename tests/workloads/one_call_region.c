/* A region whose body is one call, which becomes a jump. Its two threads work 400 and 200 ms. */
#include <omp.h>
#include "burn.h"

static KEEP void work(void)
{
	long ms = omp_get_thread_num() ? 400 : 200;

	BURN(1000 * ms);
}

int main(void)
{
#pragma omp parallel num_threads(2)
	work();
	return 0;
}
