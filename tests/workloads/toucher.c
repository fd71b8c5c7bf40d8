/* toucher PAGES [THREADS]: each thread takes one page fault on each of PAGES fresh pages.
 * With THREADS, the threads exist from the start but wait for a line on standard input.
 */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"

static pthread_barrier_t start;
static long pages;

static KEEP void touch(void)
{
	long size = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, pages * size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(memory != MAP_FAILED);
	madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++)
		memory[i * size] = 1;
}

static void *wait_and_touch(void *unused)
{
	pthread_barrier_wait(&start);
	touch();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[256];
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	MUST(argc > 1 && count <= 256);
	pages = strtol(argv[1], NULL, 10);
	if (!count) {
		touch();
		return 0;
	}
	pthread_barrier_init(&start, NULL, count + 1);
	for (long i = 0; i < count; i++)
		MUST(!pthread_create(&threads[i], NULL, wait_and_touch, NULL));
	getchar();
	pthread_barrier_wait(&start);
	while (count--)
		pthread_join(threads[count], NULL);
	return 0;
}
