/* brief threads|children COUNT US [MS]: spends MS in steady(), or else as long as all the rest, and
 * then US microseconds in brief() in each of COUNT threads or child processes, one after another.
 */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static long brief_us;

static KEEP void steady(long us)
{
	BURN(us);
}

static KEEP void *brief(void *unused)
{
	BURN(brief_us);
	return unused;
}

static void run_thread(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, brief, NULL) && !pthread_join(thread, NULL));
}

static void run_child(void)
{
	if (!fork()) {
		brief(NULL);
		_exit(EXIT_SUCCESS);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	void (*run)(void);
	long count;

	MUST(argc >= 4);
	run = strcmp(argv[1], "threads") ? run_child : run_thread;
	count = atol(argv[2]);
	brief_us = atol(argv[3]);
	steady(argc > 4 ? 1000 * atol(argv[4]) : count * brief_us);
	for (long i = 0; i < count; i++)
		run();
	return EXIT_SUCCESS;
}
