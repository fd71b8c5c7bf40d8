/* Runs a command on behalf of operf or ocount, as if the shell had run it.
 *
 * The command keeps its terminal, streams, limits and signal dispositions. A signal from the
 * terminal reaches it directly; one that a process sends to the tool alone is passed on.
 */
#ifndef CONTROL_LAUNCH_H
#define CONTROL_LAUNCH_H

#include <signal.h>

#include "libutil/parse.h"

#define LAUNCH_NO_DEADLINE UINT64_MAX

struct launch {
	pid_t pid; /* 0 if there is no command */
	const char *name;
	int gate; /* the child waits on this until launch_release() */
	int signals; /* a signalfd */
	bool is_in_cgroup; /* that launch_prepare_in() was given */
	bool was_interrupted; /* by a signal that asks for an end, whatever the command made of it */
	bool ended;
	int status; /* as from waitpid(), once it has ended */
};

/* Blocks the signals that it handles, so call it before starting a thread. Unless @argv is NULL
 * it forks a child that is held just before exec(), pinned to @cpus unless that is NULL.
 */
int launch_prepare(struct launch *launch, const char *const *argv, const struct id_list *cpus,
		   struct error *err);
/* The same, but the child is born in the cgroup whose directory @cgroup is, if the kernel allows. */
int launch_prepare_in(struct launch *launch, const char *const *argv, const struct id_list *cpus,
		      int cgroup, struct error *err);
/* Lets the command start. Fails if it cannot be run. */
int launch_release(struct launch *launch, struct error *err);
/* Waits until @deadline, in ns on CLOCK_MONOTONIC. False if the run is over before: the command has
 * ended, or all of @tasks have unless that is NULL, or with no command a signal such as SIGINT came.
 */
bool launch_wait(struct launch *launch, const struct id_list *tasks, uint64_t deadline);
/* Ends a child that was never released. */
void launch_abandon(struct launch *launch);
/* These give each of several runs the same standard input. The mark is -1 unless that is a file,
 * and a note warns of a pipe.
 */
off_t launch_mark_input(uint64_t runs);
void launch_rewind_input(off_t mark);
/* As a shell gives it; 0 while the command runs. */
int launch_shell_status(const struct launch *launch);
/* Leaves as the command did: with its status, or by its signal. */
_Noreturn void launch_exit_likewise(const struct launch *launch);

#endif
