/* Half a CPU second in a thread, in a leaf beneath a frame whose size is known only as it runs. */
#include <alloca.h>
#include <pthread.h>

#include "burn.h"

/* It makes no call, so it may keep its registers below the stack pointer, and use any of them. */
static KEEP void leaf(void)
{
#ifdef __powerpc64__
	__asm__ volatile("li 31, 0" : : : "r31");
#endif
	SPIN(60000);
}

static KEEP void growing(size_t bytes)
{
	char *room = alloca(bytes);

	FOR_CPU_US(500000)
	leaf();
	__asm__ volatile("" : : "r"(room) : "memory");
}

static KEEP void *thread_main(void *unused)
{
	growing(1000);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, thread_main, NULL) == 0);
	return pthread_join(thread, NULL);
}
