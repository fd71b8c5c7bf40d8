/* Runs a command on behalf of operf or ocount, as if the shell had run it.
 *
 * The command keeps its terminal, streams, limits and signal dispositions. A signal from the
 * terminal reaches it directly; one that a process sends to the tool alone is passed on.
 */
#ifndef CONTROL_LAUNCH_H
#define CONTROL_LAUNCH_H

#include <signal.h>

#include "libutil/error.h"

#define LAUNCH_NO_DEADLINE UINT64_MAX

struct launch {
	pid_t pid; /* 0 if there is no command */
	const char *name;
	int gate; /* the child waits on this until launch_release() */
	int signals; /* a signalfd */
	bool ended;
	int status; /* as from waitpid(), once it has ended */
};

enum launch_event {
	LAUNCH_ENDED, /* the command has */
	LAUNCH_DEADLINE,
	LAUNCH_INTERRUPTED, /* by SIGINT, SIGTERM or the like, when there is no command */
};

/* Blocks the signals that it handles, so call it before starting a thread. Unless @argv is NULL
 * it forks a child that is held just before exec(), pinned to @cpus unless that is NULL.
 */
struct id_list;
int launch_prepare(struct launch *launch, const char *const *argv, const struct id_list *cpus,
		   struct error *err);
/* Lets the command start. Fails if it cannot be run. */
int launch_release(struct launch *launch, struct error *err);
/* @deadline is in ns on CLOCK_MONOTONIC. */
enum launch_event launch_wait(struct launch *launch, uint64_t deadline);
/* Ends a child that was never released. */
void launch_abandon(struct launch *launch);
/* As a shell gives it; 0 while the command runs. */
int launch_shell_status(const struct launch *launch);
/* Leaves as the command did: with its status, or by its signal. */
_Noreturn void launch_exit_likewise(const struct launch *launch);

/* Whether any of @pids still runs. */
bool launch_any_alive(const struct id_list *pids);

#endif
