/* Spends its time beneath a local array of which one page is not in memory. */
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static __attribute__((noinline)) void beneath_hole(void)
{
	uintptr_t page = getpagesize();
	char array[4 * page];

	madvise((void *)((uintptr_t)array / page * page + 2 * page), page, MADV_DONTNEED);
	while (clock() < CLOCKS_PER_SEC / 4)
		for (volatile int i = 0; i < 1000000; i++)
			;
}

int main(void)
{
	beneath_hole();
	return 0;
}
