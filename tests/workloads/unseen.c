/* unseen MODE [ARG...]: does things of which the collector gets no record. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "burn.h"

static KEEP void work(void)
{
	BURN(600000);
}

/* The collector is left stopped, with its ring of mappings full. */
static void overflow(pid_t collector)
{
	MUST(!kill(collector, SIGSTOP));
	usleep(100000);
	for (int i = 0; i < 30000; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

static void *nothing(void *unused)
{
	return unused;
}

static void end_threads_after_gap(void)
{
	pthread_t thread;

	overflow(getppid());
	kill(getppid(), SIGCONT);
	for (int i = 0; i < 200; i++) {
		MUST(!pthread_create(&thread, NULL, nothing, NULL));
		pthread_join(thread, NULL);
		usleep(2000);
	}
	work();
}

/* The collector's number comes on standard input. */
static void fork_in_gap(void)
{
	char line[32];
	pid_t collector;

	MUST(fgets(line, sizeof(line), stdin));
	collector = strtol(line, NULL, 10);
	overflow(collector);
	if (fork()) {
		wait(NULL);
		return;
	}
	kill(collector, SIGCONT);
	usleep(500000);
	work();
}

/* For a setuid copy: its child is there before the collector can attach again. */
static void fork_at_once(char **command)
{
	if (fork()) {
		wait(NULL);
		return;
	}
	work();
	execv(*command, command);
	MUST(!"exec");
}

static void *call_library(void *path)
{
	void (*function)(void);

	usleep(300000);
	function = dlsym(dlopen(path, RTLD_NOW), "in_library");
	MUST(function);
	function();
	return NULL;
}

static void *doze(void *unused)
{
	usleep(2500000);
	return unused;
}

static void start_dozers(int count)
{
	pthread_t thread;

	while (count--)
		MUST(!pthread_create(&thread, NULL, doze, NULL));
}

static void doze_through_gap(void)
{
	start_dozers(3);
	usleep(800000);
	overflow(getppid());
	usleep(300000);
	kill(getppid(), SIGCONT);
	doze(NULL);
}

/* The collector is stopped until no switch is left to tell it of the loss. */
static void overflow_switches(void)
{
	pid_t collector = getppid();

	MUST(!kill(collector, SIGSTOP));
	for (int i = 0; i < 25000; i++)
		usleep(1);
	kill(collector, SIGCONT);
	_exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	cpu_set_t one;

	MUST(argc >= 2);
	/* Each CPU has a ring of its own. */
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	if (!strcmp(argv[1], "threads"))
		end_threads_after_gap();
	if (!strcmp(argv[1], "fork"))
		fork_in_gap();
	if (!strcmp(argv[1], "child"))
		fork_at_once(argv + 2);
	if (!strcmp(argv[1], "gap"))
		doze_through_gap();
	if (!strcmp(argv[1], "switches"))
		overflow_switches();
	if (!strcmp(argv[1], "crowd"))
		start_dozers(1000);
	if (!strcmp(argv[1], "private"))
		MUST(!prctl(PR_SET_DUMPABLE, 0));
	if (!strcmp(argv[1], "doze") || !strcmp(argv[1], "crowd") || !strcmp(argv[1], "private"))
		doze(NULL);
	if (!strcmp(argv[1], "leaderless")) {
		MUST(!pthread_create(&thread, NULL, call_library, argv[2]));
		pthread_exit(NULL);
	}
	return 0;
}
