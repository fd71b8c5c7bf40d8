/* Asks the daemon, and explains one that is silent or has lost its folder. */
#include "control/opctl/opctl.h"

#include <libgen.h>
#include <poll.h>

#include "libdb/session.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

#define SECONDS_BEFORE_NOTE 5
/* A question is answered at once, but an order may have to wait for a slow disk. */
#define QUESTION_SECONDS 15
#define ORDER_SECONDS 120
/* For a daemon to mend its socket, or to save its samples and end. */
#define RESCUE_TRIES 300
#define RESCUE_PAUSE_US 50000
#define DELETED " (deleted)"

static bool is_suspended(pid_t pid)
{
	AUTO_FREE char *status = proc_read(pid, "status", NULL);

	return status && strcasestr(status, "\nState:\tT");
}

static int await_answer(int connection, const char *dir, int patience, struct error *err)
{
	struct pollfd answer = { .fd = connection, .events = POLLIN };
	pid_t pid = channel_peer(connection);
	bool was_suspended = false;

	for (int seconds = 1; seconds <= patience; seconds++) {
		bool suspended;

		if (TEMP_FAILURE_RETRY(poll(&answer, 1, 1000)))
			return 0;
		/* A tracer stops it for moments, so once is no proof. */
		suspended = is_suspended(pid);
		if (suspended && was_suspended) {
			error_format(err, 0, "the daemon in %s (pid %d) is suspended", dir, pid);
			error_remedy(err, "Resume it with `kill -CONT %d`, or detach its debugger.",
				     pid);
			return -ETIMEDOUT;
		}
		was_suspended = suspended;
		if (seconds == SECONDS_BEFORE_NOTE)
			cli_note(
				"the daemon in %s (pid %d) has not answered; waiting up to %d seconds",
				dir, pid, patience);
	}
	error_format(err, 0, "the daemon in %s (pid %d) gave no answer in %d seconds", dir, pid,
		     patience);
	error_remedy(err,
		     "See whether its disk hangs or its cgroup is frozen. `kill -KILL %d` ends it, "
		     "and keeps what it has stored.",
		     pid);
	return -ETIMEDOUT;
}

static int ask(const char *dir, const char *verb, const char *argument, int patience,
	       struct reply *reply, struct error *err)
{
	AUTO_CLOSE int connection = channel_connect(dir, err);
	int ret;

	if (connection < 0)
		return connection;
	ret = channel_send(connection, dir, verb, argument, err);
	if (!ret)
		ret = await_answer(connection, dir, patience, err);
	if (ret)
		return ret;
	return channel_receive(connection, dir, reply, err);
}

int ask_question(const char *dir, const char *verb, struct reply *reply, struct error *err)
{
	return ask(dir, verb, "", QUESTION_SECONDS, reply, err);
}

int ask_order(const char *dir, const char *verb, const char *argument, struct error *err)
{
	struct reply reply;
	int ret = ask(dir, verb, argument, ORDER_SECONDS, &reply, err);

	if (!ret && reply.warning[0])
		cli_note("%s", reply.warning);
	return ret;
}

bool ask_is_listening(const char *dir)
{
	struct error ignored;
	AUTO_CLOSE int connection = channel_connect(dir, &ignored);

	return connection >= 0;
}

static bool shares_with_us(uint32_t pid, const char *name)
{
	char theirs[64], ours[64];

	snprintf(theirs, sizeof(theirs), "/proc/%u/%s", pid, name);
	snprintf(ours, sizeof(ours), "/proc/self/%s", name);
	return file_is_same(theirs, ours);
}

/* The folder that @pid was started in, or NULL if it is no daemon. The caller frees it. */
static char *folder_of_daemon(uint32_t pid)
{
	static const char option[] = "--session-dir=";
	AUTO_FREE char *name = proc_read(pid, "comm", NULL);
	const char *started_in = DB_SYSTEM_DIR;
	AUTO_FREE char *words = NULL;
	size_t size = 0;

	if (!name || strcmp(name, "oprofiled\n"))
		return NULL;
	/* In a container the same path is another folder. */
	if (!shares_with_us(pid, "ns/mnt") || !shares_with_us(pid, "root"))
		return NULL;
	words = proc_read(pid, "cmdline", &size);
	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		if (text_starts_with(words + at, option))
			started_in = words + at + strlen(option);
	return strdup(started_in);
}

static bool was_started_in(uint32_t pid, const char *dir)
{
	AUTO_FREE char *folder = folder_of_daemon(pid);

	return folder && !strcmp(folder, dir);
}

void ask_note_other_daemons(const struct control *control)
{
	struct id_list pids = { 0 };
	struct error ignored;

	if (control->given.session_dir || control->delegate)
		return;
	proc_list_processes(&pids, &ignored);
	vec_for_each(pid, &pids) {
		AUTO_FREE char *folder = folder_of_daemon(*pid);

		if (folder && strcmp(folder, control->dir))
			cli_note("a daemon (pid %u) runs in %s; name that with --session-dir", *pid,
				 folder);
	}
	vec_free(&pids);
}

static int find_claim(int dir, const char *name, void *path, struct error *err)
{
	char target[PATH_MAX] = "";

	if (readlinkat(dir, name, target, sizeof(target) - 1) > 0 &&
	    (text_ends_with(target, "/" FOLDER_CLAIM) ||
	     text_ends_with(target, "/" FOLDER_CLAIM DELETED)))
		memcpy(path, target, sizeof(target));
	return 0;
}

/* Finds the daemon that was started in @dir, and where its lock file is now. 0 if there is none. */
static pid_t find_stray(const char *dir, char claim[PATH_MAX])
{
	struct id_list pids = { 0 };
	struct error ignored;
	pid_t found = 0;

	*claim = '\0';
	proc_list_processes(&pids, &ignored);
	vec_for_each(pid, &pids) {
		char descriptors[64];

		if (found || !was_started_in(*pid, dir))
			continue;
		snprintf(descriptors, sizeof(descriptors), "/proc/%u/fd", *pid);
		file_for_each(AT_FDCWD, descriptors, find_claim, claim, &ignored);
		if (*claim)
			found = *pid;
	}
	vec_free(&pids);
	return found;
}

static int report_deletion(const char *dir, const char *outcome, struct error *err)
{
	error_format(err, 0, "%s was deleted during the recording, so the daemon ended; %s", dir,
		     outcome);
	error_remedy(err, "To empty a session while the daemon runs, use `opctl --reset`.");
	return -ENOENT;
}

/* A daemon mends its socket by itself, and ends if its whole folder has gone. */
static int await_stray(const char *dir, pid_t stray, struct error *err)
{
	for (int i = 0; i < RESCUE_TRIES; i++) {
		if (!proc_is_alive(stray) || ask_is_listening(dir))
			return 0;
		usleep(RESCUE_PAUSE_US);
	}
	error_format(err, 0, "the daemon of %s (pid %d) still runs, but has no socket there", dir,
		     stray);
	error_remedy(err, "End it with `kill %d`, which keeps its samples.", stray);
	return -ETIMEDOUT;
}

/* @claim is the path of a daemon's lock file. */
static bool follow_move(struct control *control, char *claim)
{
	const char *folder = dirname(claim);

	if (file_is_same(folder, control->dir))
		return false;
	cli_note("the daemon's folder %s has been moved to %s", control->dir, folder);
	snprintf(control->moved_dir, sizeof(control->moved_dir), "%s", folder);
	control->dir = control->moved_dir;
	return true;
}

int ask_follow_folder(struct control *control, struct error *err)
{
	AUTO_CLOSE int connection = channel_connect(control->dir, err);
	AUTO_FREE char *last_words = NULL;
	char claim[PATH_MAX];
	bool is_deleted;
	pid_t stray;

	/* The action itself reports any other failure. */
	if (connection != -ESRCH)
		return 0;
	stray = find_stray(control->dir, claim);
	is_deleted = text_ends_with(claim, DELETED);
	if (stray && !is_deleted && follow_move(control, claim))
		return 0;
	if (stray && await_stray(control->dir, stray, err))
		return -ETIMEDOUT;
	last_words = folder_take_last_words(control->dir);
	if (last_words)
		return report_deletion(control->dir, last_words, err);
	if (is_deleted && !proc_is_alive(stray))
		return report_deletion(control->dir, "its samples are lost", err);
	return 0;
}
