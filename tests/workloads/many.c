/* many processes|threads|stacks COUNT US: that many of a thing, with US microseconds of work each.
 * The threads are all alive at once. The processes run one after another, and each calls exec().
 */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include "burn.h"

#define TURNS 20

static pthread_barrier_t gate;
static long work_us;

static KEEP void work(void)
{
	FOR_CPU_US(work_us) SPIN(20000);
}

static void *thread_body(void *arg)
{
	pthread_barrier_wait(&gate);
	work();
	return arg;
}

static void run_threads(long count)
{
	pthread_t *ids = calloc(count, sizeof(*ids));
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 << 10);
	pthread_barrier_init(&gate, NULL, count);
	for (long i = 0; i < count; i++)
		MUST(pthread_create(&ids[i], &attr, thread_body, NULL) == 0);
	for (long i = 0; i < count; i++)
		pthread_join(ids[i], NULL);
	free(ids);
}

static void run_processes(long count, char **argv)
{
	for (long i = 0; i < count; i++) {
		pid_t pid = vfork(); /* NOLINT: the child only calls exec() */
		int status;

		if (!pid) {
			execl(argv[0], argv[0], "stacks", "1", argv[3], NULL);
			_exit(127);
		}
		MUST(pid > 0 && waitpid(pid, &status, 0) == pid && !status);
	}
}

/* The bits of @path choose the callers. */
static void turn(long path, int turns);

static KEEP void left(long path, int turns)
{
	turn(path, turns);
	NO_TAIL_CALL();
}

static KEEP void right(long path, int turns)
{
	turn(path, turns);
	NO_TAIL_CALL();
}

static KEEP void turn(long path, int turns)
{
	if (turns)
		(path >> (turns - 1) & 1 ? right : left)(path, turns - 1);
	else
		work();
}

int main(int argc, char **argv)
{
	MUST(argc == 4);
	work_us = atol(argv[3]);
	if (!strcmp(argv[1], "processes"))
		run_processes(atol(argv[2]), argv);
	else if (!strcmp(argv[1], "threads"))
		run_threads(atol(argv[2]));
	else
		for (long path = 0; path < atol(argv[2]); path++)
			turn(path, TURNS);
	return 0;
}
