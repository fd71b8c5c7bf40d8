/* Keeps the samples when someone deletes or moves what the daemon writes to.
 *
 * The parts are open and mapped, so they can be written out again. If the whole folder goes, the
 * daemon can no longer be reached. It then saves them under a name of their own, where they cannot
 * mix with a later run's, leaves word for opctl, and ends.
 */
#include "daemon/daemon.h"

#include <syslog.h>

#include "daemon/logfile.h"
#include "libutil/file.h"

/* Time for an `rm -r` to finish, and for the SIGHUP that OProfile's scripts send after it. */
#define GRACE_NS NS_PER_SEC

/* The keeper's thread is using the descriptor, so it keeps its number. */
static void reopen_binaries(struct daemon *daemon)
{
	struct error ignored;
	AUTO_CLOSE int binaries = folder_open_binaries(&daemon->folder, &ignored);

	if (binaries >= 0)
		dup3(binaries, daemon->settings.collect.binaries_dir, O_CLOEXEC);
}

static int restore_parts(struct daemon *daemon, struct error *err)
{
	int session = folder_open_session(&daemon->folder, DB_CURRENT, err);

	if (session < 0)
		return session;
	close(daemon->session);
	daemon->session = session;
	daemon->full_files_bytes = 0;
	return collector_restore(daemon->collector, session, err);
}

static int rescue_session(struct daemon *daemon, struct error *err)
{
	bool has_lost_parts = collector_has_lost_parts(daemon->collector);
	AUTO_FREE char *moved_to = NULL;
	int ret;

	if (!has_lost_parts && recorder_is_in_current(daemon))
		return 0;
	ret = folder_reopen_samples(&daemon->folder, err);
	if (ret)
		return ret;
	logfile_reopen();
	reopen_binaries(daemon);
	if (has_lost_parts) {
		ret = restore_parts(daemon, err);
		if (ret)
			error_prefix(err, "the current session was deleted, and is not saved");
		else
			logfile_warning(
				"the current session was deleted during the recording, and has "
				"been written again; `opctl --reset` empties it");
		return ret;
	}
	moved_to = realpath(FILE_FD_PATH(daemon->session), NULL);
	logfile_warning("the current session was moved to %s; later samples go to a new one",
			moved_to ?: "another folder");
	return recorder_switch(daemon, err);
}

static int save_in_new_folder(struct daemon *daemon, struct folder *folder, const char *name,
			      struct error *err)
{
	AUTO_CLOSE int session = -1;
	int ret = folder_open(folder, daemon->folder.path, daemon->folder.reader, err);

	if (ret || !collector_has_lost_parts(daemon->collector))
		return ret;
	session = folder_open_session(folder, name, err);
	if (session < 0)
		return session;
	return collector_restore(daemon->collector, session, err);
}

static void save_and_end(struct daemon *daemon)
{
	char name[64], words[sizeof(struct error)];
	bool has_lost_parts = collector_has_lost_parts(daemon->collector);
	time_t now = time(NULL);
	struct folder folder;
	struct error err;
	struct tm utc;
	int ret;

	strftime(name, sizeof(name), "rescued-%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
	ret = save_in_new_folder(daemon, &folder, name, &err);
	recorder_close(daemon);
	if (ret)
		snprintf(words, sizeof(words), "its samples are lost: %s", err.text);
	else if (has_lost_parts)
		snprintf(words, sizeof(words), "its samples are saved as session:%s", name);
	else
		snprintf(words, sizeof(words), "its samples are kept");
	if (ret)
		syslog(LOG_ERR, "%s was deleted, so the daemon ended; %s", daemon->folder.path,
		       words);
	folder_leave_last_words(&folder, words);
	folder_close(&folder);
}

static bool is_disturbed(const struct daemon *daemon)
{
	return !folder_is_claimed(&daemon->folder) || !recorder_is_in_current(daemon) ||
	       collector_has_lost_parts(daemon->collector);
}

bool rescue_if_due(struct daemon *daemon)
{
	struct error err;

	if (!is_disturbed(daemon)) {
		daemon->disturbed_ns = 0;
		return false;
	}
	if (!daemon->disturbed_ns)
		daemon->disturbed_ns = daemon->updated_ns;
	if (daemon->updated_ns - daemon->disturbed_ns < GRACE_NS)
		return true;
	daemon->disturbed_ns = 0;
	if (!folder_is_claimed(&daemon->folder))
		save_and_end(daemon);
	else if (rescue_session(daemon, &err))
		logfile_warning("%s", err.text);
	return true;
}

int rescue_before_request(struct daemon *daemon, struct error *err)
{
	if (folder_is_claimed(&daemon->folder))
		return rescue_session(daemon, err);
	save_and_end(daemon);
	return error_set(err, ENOENT, "%s was deleted, so the daemon has ended",
			 daemon->folder.path);
}
