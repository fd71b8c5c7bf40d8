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
	int ret = folder_check_name(call->argument, err);

	/* The dump also puts the kept binaries on the disk. */
	if (!ret)
		ret = do_dump(call, err);
	if (!ret)
		ret = recorder_save(call->daemon, call->argument, err);
	return ret;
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
	fputs(status_state(call->daemon), call->answer);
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
	/* Anyone who can reach the socket may ask. Such calls are not logged. */
	FOR_READERS = 1 << 0,
	/* The samples are then on disk, and the reply tells of losses and trouble. */
	DELIVERS = 1 << 1,
};

static const struct verb {
	const char *name;
	int (*run)(const struct call *call, struct error *err);
	unsigned int flags;
	int signal;
} verbs[] = {
	{ .name = "start", .run = do_start, .signal = SIGUSR1 },
	{ .name = "stop", .run = do_stop, .flags = DELIVERS, .signal = SIGUSR2 },
	{ .name = "dump", .run = do_dump, .flags = FOR_READERS | DELIVERS },
	{ .name = "reset", .run = do_reset },
	{ .name = "save", .run = do_save, .flags = DELIVERS },
	{ .name = "reopen", .run = do_reopen, .signal = SIGHUP },
	{ .name = "shutdown", .run = do_shutdown, .flags = DELIVERS, .signal = SIGTERM },
	{ .name = "shutdown", .run = do_shutdown, .flags = DELIVERS, .signal = SIGINT },
	{ .name = "status", .run = tell_status, .flags = FOR_READERS },
	{ .name = "state", .run = tell_state, .flags = FOR_READERS },
	{ .name = "settings", .run = tell_settings, .flags = FOR_READERS },
	{ .name = "scope", .run = tell_scope, .flags = FOR_READERS },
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
	if (verb->flags & DELIVERS)
		ret = deliver(verb, call, err);
	else
		ret = verb->run(call, err);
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

static const struct verb *find_verb(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcmp(verbs[i].name, name))
			return &verbs[i];
	return NULL;
}

static int obey(struct daemon *daemon, const struct request *request, struct reply *reply,
		struct error *err)
{
	struct call call = { .daemon = daemon, .argument = request->argument };
	const struct verb *verb = find_verb(request->verb);
	int ret;

	if (!verb)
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
	const struct call call = { .daemon = daemon, .argument = "" };
	struct error logged;

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (verbs[i].signal == signal)
			run_verb(&verbs[i], &call, &logged);
}

/* Returns how long to wait before the next call. */
static uint64_t keep_time(struct daemon *daemon)
{
	uint64_t duration = daemon->settings.duration_ns, spent;

	recorder_update(daemon);
	spent = daemon->earlier_sampled_ns + daemon->sampled_ns;
	if (duration && spent >= duration) {
		take_signal(daemon, SIGTERM);
		return 0;
	}
	if (rescue_if_due(daemon))
		return TICK_NS;
	rotate_if_due(daemon);
	if (daemon->is_delayed && daemon->updated_ns < daemon->delay_ends_ns)
		return MIN(daemon->delay_ends_ns - daemon->updated_ns, TICK_NS);
	if (daemon->is_delayed)
		take_signal(daemon, SIGUSR1);
	if (!daemon->running)
		return NS_PER_SEC;
	if (!duration)
		return TICK_NS;
	return MIN(duration - spent, TICK_NS);
}

void serve(struct daemon *daemon, int listener, int signals)
{
	struct pollfd fds[] = { { .fd = listener, .events = POLLIN },
				{ .fd = signals, .events = POLLIN } };
	struct signalfd_siginfo info;
	bool had_lost_socket = false;

	while (daemon->collector) {
		uint64_t wait_ns = keep_time(daemon);

		if (!daemon->collector)
			break;
		/* Not at the first sight, or it would hinder an `rm -r` of the whole folder. */
		if (had_lost_socket && folder_is_claimed(&daemon->folder))
			channel_mend(&daemon->folder, listener);
		had_lost_socket = channel_is_lost(&daemon->folder);
		if (poll(fds, ARRAY_SIZE(fds), howmany(wait_ns, NS_PER_MS)) <= 0)
			continue;
		if (fds[1].revents && read(signals, &info, sizeof(info)) == sizeof(info))
			take_signal(daemon, info.ssi_signo);
		else if (fds[0].revents)
			take_request(daemon, listener);
	}
	leave(daemon);
}
