/* Opens the collector on the best source, and moves it from session to session. */
#include "daemon/daemon.h"

#include <inttypes.h>

#include "daemon/driver.h"
#include "daemon/logfile.h"
#include "libdb/recording.h"
#include "libutil/file.h"
#include "libutil/text.h"

static int choose_source(struct daemon *daemon, struct error *err)
{
	enum wanted_source wanted = daemon->settings.source;
	struct collect_config *config = &daemon->settings.collect;
	int ret;

	config->source = COLLECT_PERF;
	if (wanted == SOURCE_PERF)
		return 0;
	if (wanted == SOURCE_AUTO && (config->pids.count || config->cgroup)) {
		error_format(&daemon->why_perf, 0, "it leaves the other processes undisturbed");
		return 0;
	}
	if (wanted == SOURCE_AUTO && config->data_address) {
		error_format(&daemon->why_perf, 0, "only it gives the latency of data");
		return 0;
	}
	ret = driver_load(!daemon->folder.reader, err);
	if (ret && wanted == SOURCE_AUTO) {
		daemon->why_perf = *err;
		return 0;
	}
	if (!ret)
		config->source = COLLECT_MODULE;
	return ret;
}

static void remember_session(struct daemon *daemon, int session)
{
	cleanup_close(&daemon->session);
	daemon->session = fcntl(session, F_DUPFD_CLOEXEC, 0);
}

static int add_file_size(int dir, const char *name, void *sum, struct error *err)
{
	struct stat status;

	if (text_ends_with(name, DB_PART_SUFFIX) && !fstatat(dir, name, &status, 0))
		*(uint64_t *)sum += status.st_size;
	return 0;
}

/* This and the other static functions that change sessions need db_sessions_lock() held. */
static int open_collector(struct daemon *daemon, struct error *err)
{
	AUTO_CLOSE int session = folder_open_session(&daemon->folder, DB_CURRENT, err);
	struct collect_config *config = &daemon->settings.collect;
	int ret;

	if (session < 0)
		return session;
	/* Or a daemon that is often restarted would never rotate. */
	daemon->full_files_bytes = 0;
	file_for_each(session, ".", add_file_size, &daemon->full_files_bytes, err);
	ret = collector_open(&daemon->collector, config, session, err);
	if (ret && config->source == COLLECT_MODULE && daemon->settings.source == SOURCE_AUTO) {
		daemon->why_perf = *err;
		config->source = COLLECT_PERF;
		ret = collector_open(&daemon->collector, config, session, err);
	}
	if (ret)
		daemon->collector = NULL;
	else
		remember_session(daemon, session);
	return ret;
}

int recorder_open(struct daemon *daemon, struct error *err)
{
	AUTO_CLOSE int lock = db_sessions_lock(daemon->folder.samples);
	/* Opened now only so that the folder knows its owner before the privileges go. */
	AUTO_CLOSE int session = folder_open_session(&daemon->folder, DB_CURRENT, err);
	int ret;

	if (session < 0)
		return session;
	ret = choose_source(daemon, err);
	if (ret)
		return ret;
	daemon->settings.collect.binaries_dir = folder_open_binaries(&daemon->folder, err);
	if (daemon->settings.collect.binaries_dir < 0)
		return daemon->settings.collect.binaries_dir;
	/* The cache is reached by its path, so only where nobody else can redirect that. */
	if (!daemon->folder.foreign &&
	    !strcmp(settings_session_dir(&daemon->settings), DB_SYSTEM_DIR))
		daemon->settings.collect.cache_dir = DB_SYSTEM_DIR "/cache";
	daemon->settings.collect.log = logfile_from_collector;
	daemon->born_ns = clock_ns(CLOCK_MONOTONIC);
	ret = privilege_drop(&daemon->folder, err);
	if (ret)
		return ret;
	return open_collector(daemon, err);
}

void recorder_update(struct daemon *daemon)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (daemon->running)
		daemon->sampled_ns += now - daemon->updated_ns;
	daemon->updated_ns = now;
	if (daemon->collector)
		collector_stats(daemon->collector, &daemon->stats);
}

static void set_running(struct daemon *daemon, bool running)
{
	recorder_update(daemon);
	daemon->running = running;
}

int recorder_start(struct daemon *daemon, struct error *err)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	int ret;

	if (daemon->running)
		return 0;
	if (!daemon->delay_ends_ns)
		daemon->delay_ends_ns = now + daemon->settings.delay_ns;
	daemon->is_delayed = now < daemon->delay_ends_ns;
	if (daemon->is_delayed)
		return 0;
	ret = collector_start(daemon->collector, err);
	if (!ret)
		set_running(daemon, true);
	return ret;
}

int recorder_stop(struct daemon *daemon, struct error *err)
{
	int ret = daemon->running ? collector_pause(daemon->collector, err) : 0;

	set_running(daemon, false);
	/* A later start must not inherit this run's scope. */
	if (settings_one_run(&daemon->settings))
		recorder_close(daemon);
	return ret;
}

static void begin_session(struct daemon *daemon)
{
	recorder_update(daemon);
	daemon->session_began_ns = daemon->sampled_ns;
	daemon->session_began_samples = daemon->stats.samples;
	daemon->full_files_bytes = 0;
}

uint64_t recorder_session_bytes(const struct daemon *daemon)
{
	return daemon->full_files_bytes + daemon->stats.part_bytes;
}

static void count_ended_file(struct daemon *daemon)
{
	daemon->full_files_bytes += daemon->stats.part_bytes;
	recorder_update(daemon);
}

int recorder_next_file(struct daemon *daemon, struct error *err)
{
	AUTO_CLOSE int lock = db_sessions_lock(daemon->folder.samples);
	int ret = collector_continue(daemon->collector, daemon->session, err);

	if (ret)
		return ret;
	count_ended_file(daemon);
	return 0;
}

bool recorder_is_in_current(const struct daemon *daemon)
{
	struct db_session_id own, current;

	return !db_session_identify(daemon->session, "", &own) &&
	       !db_session_identify(daemon->folder.samples, DB_CURRENT, &current) &&
	       db_session_is_same(&own, &current);
}

static int switch_to_current(struct daemon *daemon, struct error *err)
{
	AUTO_CLOSE int session = folder_open_session(&daemon->folder, DB_CURRENT, err);
	int ret;

	if (session < 0)
		return session;
	ret = collector_switch(daemon->collector, session, err);
	if (ret)
		return ret;
	if (recorder_is_in_current(daemon)) {
		count_ended_file(daemon);
		return 0;
	}
	remember_session(daemon, session);
	begin_session(daemon);
	return 0;
}

int recorder_switch(struct daemon *daemon, struct error *err)
{
	AUTO_CLOSE int lock = db_sessions_lock(daemon->folder.samples);

	return switch_to_current(daemon, err);
}

static int save(struct daemon *daemon, const char *name, struct error *err)
{
	struct folder *folder = &daemon->folder;
	int ret = folder_set_aside(folder, name, true, err);

	if (ret)
		return ret;
	ret = switch_to_current(daemon, err);
	if (ret)
		renameat(folder->samples, name, folder->samples, DB_CURRENT);
	return ret;
}

int recorder_save(struct daemon *daemon, const char *name, struct error *err)
{
	AUTO_CLOSE int lock = db_sessions_lock(daemon->folder.samples);

	return save(daemon, name, err);
}

/* On a full disk there is no room for a new part until the old one has been closed and removed. */
static int reset_by_reopening(struct daemon *daemon, struct error *err)
{
	bool was_running = daemon->running;
	int ret;

	recorder_close(daemon);
	ret = db_session_remove(daemon->folder.samples, DB_CURRENT, err);
	if (!ret)
		ret = open_collector(daemon, err);
	if (ret)
		return ret;
	daemon->earlier_sampled_ns += daemon->sampled_ns;
	daemon->sampled_ns = 0;
	daemon->retry_rotation_ns = 0;
	begin_session(daemon);
	return was_running ? recorder_start(daemon, err) : 0;
}

int recorder_reset(struct daemon *daemon, struct error *err)
{
	AUTO_CLOSE int lock = db_sessions_lock(daemon->folder.samples);
	int ret = folder_reopen_samples(&daemon->folder, err);

	if (!ret)
		ret = db_session_check_idle(daemon->folder.samples, DB_CURRENT, err);
	if (!ret)
		ret = file_remove_tree(daemon->folder.samples, FOLDER_DISCARDED, err);
	if (ret)
		return ret;
	if (save(daemon, FOLDER_DISCARDED, err))
		return reset_by_reopening(daemon, err);
	return file_remove_tree(daemon->folder.samples, FOLDER_DISCARDED, err);
}

void recorder_close(struct daemon *daemon)
{
	char losses[512];

	if (!daemon->collector)
		return;
	set_running(daemon, false);
	if (collector_has_sampled(daemon->collector)) {
		collector_close(daemon->collector, &daemon->stats);
	} else {
		/* Its empty files would bring their settings and events into the next run's reports. */
		collector_stats(daemon->collector, &daemon->stats);
		collector_discard(daemon->collector);
	}
	daemon->collector = NULL;
	status_losses(&daemon->stats, losses, sizeof(losses));
	logfile_line("closed: %" PRIu64 " samples stored, %" PRIu64
		     " of them unattributed; losses: %s",
		     daemon->stats.samples, daemon->stats.unattributed, *losses ? losses : "none");
}
