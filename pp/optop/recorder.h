/* What records while optop shows: an operf of its own, or by delegation the system's daemon. They
 * are other processes, as collection must not link what reports do.
 */
#ifndef PP_OPTOP_RECORDER_H
#define PP_OPTOP_RECORDER_H

#include <sys/types.h>

#include "libutil/error.h"

/* As popt fills it in. */
struct recorder_options {
	int system_wide;
	int callgraph;
	int off_cpu;
	char *pids;
	char *cgroup;
	char *events;
	char *frequency;
	const char *const *command; /* NULL if there is none */
};

struct recorder {
	char *session_dir; /* a temporary one, unless it is delegated */
	bool is_delegated;
	bool has_command;
	const char *undo; /* the action of opctl that leaves the daemon as it was; or NULL */
	pid_t pid; /* of operf, while it runs */
	int status; /* as a shell gives it, once it has ended by itself */
	int log; /* has what it and the command write; or -1 */
};

/* Returns once there is a session, or the recording is over. With @hides_output, the command has no
 * terminal and its output goes to the log. The caller stops it, also after a failure.
 */
int recorder_start(struct recorder *recorder, const struct recorder_options *options,
		   bool hides_output, struct error *err);
bool recorder_is_running(struct recorder *recorder);
/* The last few KB of the log, which the caller frees. */
char *recorder_read_log(const struct recorder *recorder);
/* Ends the recording and its command, and deletes what was recorded. The log goes to stderr. */
void recorder_stop(struct recorder *recorder);

#endif
