/* marking MODE: uses libopscope beside a profiler that comes late. It creates the file "ready". */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <opscope.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

static void say_ready(void)
{
	close(creat("ready", 0600));
}

static KEEP void while_paused(void)
{
	BURN(2000);
}

static KEEP void in_step(void)
{
	BURN(2000);
}

static void take_steps(const char *name, int count)
{
	for (int i = 0; i < count; i++) {
		opscope_pause();
		while_paused();
		opscope_resume();
		opscope_region_begin(name);
		in_step();
		opscope_region_end();
	}
}

/* As while another thread is in the midst of a call. */
static void hold_a_marker(void)
{
	int fd = memfd_create("opscope:begin:ghost", 0);

	MUST(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED);
	say_ready();
	BURN(20000000);
}

/* Its profiler, which is the parent, stands still during more calls than a ring holds. */
static void flood(void)
{
	opscope_pause();
	usleep(300000);
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 100000; i++)
		opscope_region_end();
	opscope_resume();
	kill(getppid(), SIGCONT);
	usleep(300000);
	opscope_resume();
	BURN(50000);
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	if (!strcmp(argv[1], "hold")) {
		hold_a_marker();
	} else if (!strcmp(argv[1], "flood")) {
		flood();
	} else {
		take_steps("early", 50);
		say_ready();
		if (!strcmp(argv[1], "warm"))
			sleep(3);
		take_steps("late", strcmp(argv[1], "warm") ? 5000 : 50);
	}
	return 0;
}
