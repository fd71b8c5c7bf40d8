/* regions: 100 ms before any call; 300 ms paused; then 100 ms outside any region, 200 ms in
 * "outer" and 300 ms in "inner", while a second thread spends 200 ms in a region of its own.
 * It is both C and C++.
 */
#include <errno.h>
#include <opscope.h>
#include <pthread.h>
#include "burn.h"

static KEEP void before_any_call(void)
{
	BURN(100000);
}

static KEEP void while_paused(void)
{
	BURN(300000);
}

static KEEP void work(long us)
{
	BURN(us);
}

static void *second_thread(void *unused)
{
	opscope_region_begin("a/b, \"c\"");
	work(200000);
	opscope_region_end();
	return unused;
}

int main(void)
{
	pthread_t thread;

	before_any_call();
	errno = EDOM;
	opscope_pause();
	MUST(errno == EDOM);
	while_paused();
	opscope_resume();
	opscope_region_begin("outer");
	MUST(!pthread_create(&thread, NULL, second_thread, NULL));
	work(100000);
	opscope_region_begin("inner");
	work(300000);
	opscope_region_end();
	work(100000);
	opscope_region_end();
	work(100000);
	return pthread_join(thread, NULL);
}
