/* The main loop: requests, signals and timers. */
#include "daemon/daemon.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "daemon/logfile.h"
#include "libutil/file.h"

#define TICK_NS (250 * NS_PER_MS)

struct call {
	struct daemon *daemon;
	const char *argument;
	FILE *answer;
};

static int do_start(const struct call *call, struct error *err)
{
	return recorder_start(call->daemon, err);
}

static int do_stop(const struct call *call, struct error *err)
{
	return recorder_stop(call->daemon, err);
}

static int do_dump(const struct call *call, struct error *err)
{
	return collector_flush(call->daemon->collector, err);
}

static int do_reset(const struct call *call, struct error *err)
{
	return recorder_reset(call->daemon, err);
}

static int do_save(const struct call *call, struct error *err)
{
	/* The dump also puts the kept binaries on the disk. */
	int ret = folder_check_name(call->argument, err) ?: do_dump(call, err);

	return ret ?: recorder_save(call->daemon, call->argument, err);
}

static int do_reopen(const struct call *call, struct error *err)
{
	logfile_reopen();
	return recorder_switch(call->daemon, err);
}

static int do_shutdown(const struct call *call, struct error *err)
{
	int ret = recorder_stop(call->daemon, err);

	recorder_close(call->daemon);
	return ret;
}

static int tell_status(const struct call *call, struct error *err)
{
	status_print(call->daemon, call->answer);
	return 0;
}

static int tell_state(const struct call *call, struct error *err)
{
	fputs(call->daemon->running ? "running" : "paused", call->answer);
	return 0;
}

static int tell(const struct call *call, unsigned int flag, struct error *err)
{
	AUTO_FREE char *text = settings_describe(&call->daemon->settings, flag);

	if (!text)
		return error_nomem(err);
	fputs(text, call->answer);
	return 0;
}

static int tell_settings(const struct call *call, struct error *err)
{
	return tell(call, SETTING_SHAPES, err);
}

static int tell_scope(const struct call *call, struct error *err)
{
	return tell(call, SETTING_ONE_RUN, err);
}

enum verb_flags {
	FOR_READERS =
		1 << 0, /* anyone who can reach the socket may ask; such calls are not logged */
	DELIVERS =
		1
		<< 1, /* the samples are then on disk, and the reply tells of losses and trouble */
};

static const struct verb {
	const char *name;
	int (*run)(const struct call *call, struct error *err);
	unsigned int flags;
	int signal;
} verbs[] = {
	{ "start", do_start, 0, SIGUSR1 },
	{ "stop", do_stop, DELIVERS, SIGUSR2 },
	{ "dump", do_dump, FOR_READERS | DELIVERS, 0 },
	{ "reset", do_reset, 0, 0 },
	{ "save", do_save, DELIVERS, 0 },
	{ "reopen", do_reopen, 0, SIGHUP },
	{ "shutdown", do_shutdown, DELIVERS, SIGTERM },
	{ "shutdown", do_shutdown, DELIVERS, SIGINT },
	{ "status", tell_status, FOR_READERS, 0 },
	{ "state", tell_state, FOR_READERS, 0 },
	{ "settings", tell_settings, FOR_READERS, 0 },
	{ "scope", tell_scope, FOR_READERS, 0 },
};

void serve_signals(sigset_t *set)
{
	sigemptyset(set);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (verbs[i].signal)
			sigaddset(set, verbs[i].signal);
}

/* Samples that cannot be rescued are a failure, but no reason to refuse a stop. */
static int deliver(const struct verb *verb, const struct call *call, struct error *err)
{
	struct error later;
	int ret = rescue_before_request(call->daemon, err);

	if (!ret)
		return verb->run(call, err);
	if (call->daemon->collector && verb->signal)
		verb->run(call, &later);
	return ret;
}

static int run_verb(const struct verb *verb, const struct call *call, struct error *err)
{
	int ret;

	if (!(verb->flags & FOR_READERS))
		logfile_line("%s%s%s", verb->name, *call->argument ? " " : "", call->argument);
	recorder_update(call->daemon);
	ret = verb->flags & DELIVERS ? deliver(verb, call, err) : verb->run(call, err);
	if (ret)
		logfile_line("%s failed: %s", verb->name, err->text);
	return ret;
}

static void warn(struct daemon *daemon, struct reply *reply)
{
	char losses[400], remedies[1000], latest[560];

	recorder_update(daemon);
	status_losses(&daemon->stats, losses, sizeof(losses));
	status_remedies(&daemon->stats, remedies, sizeof(remedies));
	logfile_take_warning(latest, sizeof(latest));
	if (*losses)
		snprintf(reply->warning, sizeof(reply->warning),
			 "%s%ssince the daemon started: %s.%s", latest, *latest ? "; " : "", losses,
			 remedies);
	else
		snprintf(reply->warning, sizeof(reply->warning), "%s", latest);
}

static int obey(struct daemon *daemon, const struct request *request, struct reply *reply,
		struct error *err)
{
	struct call call = { daemon, request->argument, NULL };
	const struct verb *verb = verbs;
	int ret;

	while (strcmp(verb->name, request->verb))
		if (++verb == verbs + ARRAY_SIZE(verbs))
			return error_set(err, EPROTO, "the daemon knows no such request");
	if (!(verb->flags & FOR_READERS) && request->uid && request->uid != geteuid())
		return error_set(err, EPERM, "only the daemon's owner may ask it to %s",
				 verb->name);
	call.answer = fmemopen(reply->answer, sizeof(reply->answer) - 1, "w");
	if (!call.answer)
		return error_nomem(err);
	ret = run_verb(verb, &call, err);
	fclose(call.answer);
	if (verb->flags & DELIVERS)
		warn(daemon, reply);
	return ret;
}

static void leave(struct daemon *daemon)
{
	if (daemon->folder.claim < 0)
		return;
	logfile_line("ended");
	if (folder_is_claimed(&daemon->folder))
		unlinkat(daemon->folder.dir, CHANNEL_SOCKET, 0);
	folder_close(&daemon->folder);
}

static void take_request(struct daemon *daemon, int listener)
{
	struct request request;
	AUTO_CLOSE int connection = channel_accept(listener, &request);
	struct reply reply = { 0 };
	struct error err;
	int ret;

	if (connection < 0)
		return;
	ret = obey(daemon, &request, &reply, &err);
	/* Before the reply, so that the caller may start another daemon at once. */
	if (!daemon->collector)
		leave(daemon);
	channel_answer(connection, ret, &reply, &err);
}

static void take_signal(struct daemon *daemon, int signal)
{
	const struct call call = { daemon, "", NULL };
	struct error logged;

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (verbs[i].signal == signal)
			run_verb(&verbs[i], &call, &logged);
}

/* Returns how long to wait before the next call. */
static uint64_t keep_time(struct daemon *daemon)
{
	uint64_t duration = daemon->settings.value[SET_DURATION];

	recorder_update(daemon);
	if (duration && daemon->sampled_ns >= duration) {
		take_signal(daemon, SIGTERM);
		return 0;
	}
	if (rescue_if_due(daemon))
		return TICK_NS;
	rotate_if_due(daemon);
	if (!daemon->running)
		return NS_PER_SEC;
	return duration ? MIN(duration - MIN(duration, daemon->sampled_ns), TICK_NS) : TICK_NS;
}

void serve(struct daemon *daemon, int listener, int signals)
{
	struct pollfd fds[] = { { listener, POLLIN, 0 }, { signals, POLLIN, 0 } };
	struct signalfd_siginfo info;

	while (daemon->collector) {
		uint64_t wait_ns = keep_time(daemon);

		if (!daemon->collector ||
		    poll(fds, ARRAY_SIZE(fds), howmany(wait_ns, NS_PER_MS)) <= 0)
			continue;
		if (fds[1].revents && read(signals, &info, sizeof(info)) == sizeof(info))
			take_signal(daemon, info.ssi_signo);
		else if (fds[0].revents)
			take_request(daemon, listener);
	}
	leave(daemon);
}
