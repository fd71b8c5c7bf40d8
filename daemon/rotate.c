/* Begins a new session by time or size, and deletes the oldest.
 *
 * Age is told by a serial number in the name and not by the time beside it, which a step of the
 * clock would confuse. Each reader has a series of their own, and cannot shorten another's.
 */
#include "daemon/daemon.h"

#include <ctype.h>
#include <inttypes.h>

#include "daemon/logfile.h"
#include "libdb/recording.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define RETRY_NS (10 * NS_PER_SEC)

struct series {
	char prefix[32];
	uint64_t newest;
	uint64_t keep;
};

/* 0 if @name is not of the series. */
static uint64_t serial_of(const struct series *series, const char *name)
{
	size_t length = strlen(series->prefix);

	if (!text_starts_with(name, series->prefix) || !isdigit((unsigned char)name[length]))
		return 0;
	return strtoull(name + length, NULL, 10);
}

static int find_newest(int dir, const char *name, void *ctx, struct error *err)
{
	struct series *series = ctx;

	series->newest = MAX(series->newest, serial_of(series, name));
	return 0;
}

static int remove_if_old(int dir, const char *name, void *ctx, struct error *err)
{
	const struct series *series = ctx;
	uint64_t serial = serial_of(series, name);

	if (!serial || series->newest - serial < series->keep)
		return 0;
	if (db_session_remove(dir, name, err))
		logfile_warning("keeping an old session for now: %s", err->text);
	else
		logfile_line("deleting the old session %s", name);
	return 0;
}

static int rotate(struct daemon *daemon, struct error *err)
{
	struct series series = {
		.keep = daemon->settings.kept_sessions,
	};
	time_t now = time(NULL);
	char name[96], stamp[32];
	struct tm parts;
	int ret;

	/* With a precision of 0, uid 0 prints as nothing. */
	snprintf(series.prefix, sizeof(series.prefix), DB_ROTATED "%.0u-", daemon->folder.reader);
	ret = file_for_each(daemon->folder.samples, ".", find_newest, &series, err);
	if (ret)
		return ret;
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
	snprintf(name, sizeof(name), "%s%06" PRIu64 "-%s", series.prefix, ++series.newest, stamp);
	ret = recorder_save(daemon, name, err);
	if (ret)
		return ret;
	logfile_line("rotated to %s", name);
	return file_for_each(daemon->folder.samples, ".", remove_if_old, &series, err);
}

static bool is_due(const struct daemon *daemon)
{
	uint64_t interval = daemon->settings.rotate_ns;
	uint64_t size = daemon->settings.rotate_bytes;

	if (interval && daemon->sampled_ns - daemon->session_began_ns >= interval)
		return true;
	return size && recorder_session_bytes(daemon) >= size &&
	       daemon->stats.samples > daemon->session_began_samples;
}

static int end_what_is_full(struct daemon *daemon, struct error *err)
{
	if (is_due(daemon))
		return rotate(daemon, err);
	if (collector_is_full(daemon->collector, &daemon->stats))
		return recorder_next_file(daemon, err);
	return 0;
}

void rotate_if_due(struct daemon *daemon)
{
	const char *action = is_due(daemon) ? "rotate the session" : "begin a new sample file";
	struct error err;

	if (!daemon->running || daemon->sampled_ns < daemon->retry_rotation_ns)
		return;
	if (!end_what_is_full(daemon, &err))
		return;
	logfile_warning("cannot %s: %s", action, err.text);
	daemon->retry_rotation_ns = daemon->sampled_ns + RETRY_NS;
}
