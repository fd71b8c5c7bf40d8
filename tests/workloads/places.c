/* Touches a known number of fresh pages in each kind of memory. */
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"

#define PAGE 4096L

static char zeroed_table[3000 * PAGE] __attribute__((aligned(PAGE)));
static char filled_table[200 * PAGE] __attribute__((aligned(PAGE))) = { 1 };

static KEEP void touch(volatile char *memory, long pages)
{
	madvise((void *)memory, pages * PAGE, MADV_NOHUGEPAGE);
	while (pages--)
		memory[pages * PAGE] = 1;
}

static KEEP void touch_stack(void)
{
	char frame[500 * PAGE];

	touch(frame, 500);
}

int main(void)
{
	char *heap = sbrk(1001 * PAGE);

	touch(zeroed_table, 3000);
	touch(filled_table, 200);
	touch(heap + PAGE - (long)heap % PAGE, 1000);
	touch(mmap(NULL, 2000 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	      2000);
	touch_stack();
	/* The profiler reads from /proc where the heap begins. */
	usleep(200000);
	return 0;
}
