/* Spends its time beneath a local array of which two pages are not in memory. With an argument it
 * keeps giving them back to the kernel.
 */
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void punch(const char *array, uintptr_t page)
{
	uintptr_t first = (uintptr_t)array / page * page;

	madvise((void *)(first + 2 * page), page, MADV_DONTNEED);
	madvise((void *)(first + 4 * page), page, MADV_DONTNEED);
}

static __attribute__((noinline)) void beneath_hole(bool keeps_punching)
{
	uintptr_t page = getpagesize();
	char array[6 * page];

	punch(array, page);
	while (clock() < (keeps_punching ? 1 : 8) * CLOCKS_PER_SEC / 4) {
		if (keeps_punching)
			punch(array, page);
		for (volatile int i = 0; i < 1000000; i++)
			;
	}
}

int main(int argc, char **argv)
{
	beneath_hole(argc > 1);
	return 0;
}
