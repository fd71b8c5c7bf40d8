/* The state of oprofiled. Only its main thread touches it. */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include <signal.h>

#include "daemon/channel.h"
#include "libcollect/settings/settings.h"

struct daemon {
	struct settings settings;
	struct folder folder;
	struct error why_perf; /* empty if that source was asked for, or is not in use */

	struct collector *collector; /* NULL once the daemon is ending */
	int session; /* the folder that it writes to */
	struct collect_stats stats; /* as of recorder_update() */
	bool running;
	bool is_delayed; /* it has been started, and --delay is not over */

	/* Monotonic, so a step of the wall clock neither ends nor rotates a run. */
	uint64_t born_ns;
	uint64_t updated_ns;
	uint64_t delay_ends_ns; /* 0 until the first start */
	uint64_t sampled_ns; /* time spent running, as of recorder_update() */
	uint64_t earlier_sampled_ns; /* likewise, with collectors that have been closed since */
	uint64_t session_began_ns; /* sampled_ns at the latest switch */
	uint64_t session_began_samples;
	uint64_t full_files_bytes; /* of the session's sample files that have ended */
	uint64_t retry_rotation_ns; /* in sampled_ns */
	uint64_t disturbed_ns; /* since when its files have been out of place; or 0 */
};

/* recorder.c: the collector's life. A failure may end the daemon. */
int recorder_open(struct daemon *daemon, struct error *err);
void recorder_update(struct daemon *daemon);
/* With --delay it only sets is_delayed: call it again at delay_ends_ns. */
int recorder_start(struct daemon *daemon, struct error *err);
int recorder_stop(struct daemon *daemon, struct error *err);
/* Goes on in a new part, in whatever folder is now the current session. */
int recorder_switch(struct daemon *daemon, struct error *err);
/* The same, within the session that it is writing to. */
int recorder_next_file(struct daemon *daemon, struct error *err);
/* Whether the session that it writes to still has that name. */
bool recorder_is_in_current(const struct daemon *daemon);
uint64_t recorder_session_bytes(const struct daemon *daemon);
int recorder_save(struct daemon *daemon, const char *name, struct error *err);
int recorder_reset(struct daemon *daemon, struct error *err);
void recorder_close(struct daemon *daemon);

/* privilege.c */
int privilege_join_group(const struct folder *folder, struct error *err);
/* Call it while the process has one thread, for each has its own capabilities. */
int privilege_drop(const struct folder *folder, struct error *err);

/* rescue.c: saves the samples if their files were deleted or moved. Either may end the daemon. */
int rescue_before_request(struct daemon *daemon, struct error *err);
/* Waits a moment first. Returns whether anything was out of place. */
bool rescue_if_due(struct daemon *daemon);

/* rotate.c: begins a new session, or a new file in the same. */
void rotate_if_due(struct daemon *daemon);

/* status.c */
/* "running" or "paused". */
const char *status_state(const struct daemon *daemon);
void status_print_source(const struct daemon *daemon, FILE *out);
void status_print(const struct daemon *daemon, FILE *out);
/* "12 CAUSE; 3 CAUSE", or "" if nothing was lost. */
void status_losses(const struct collect_stats *stats, char *out, size_t size);
/* A sentence for each of those causes, each after a space. */
void status_remedies(const struct collect_stats *stats, char *out, size_t size);

/* serve.c: obeys requests and signals until the collector is closed, then gives up the folder. */
void serve_signals(sigset_t *set);
void serve(struct daemon *daemon, int listener, int signals);

#endif
