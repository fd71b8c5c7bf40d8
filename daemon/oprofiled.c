/* oprofiled: its options and its start.
 *
 * The process that was started waits until its child is ready or has failed, and exits to match.
 * Until then the child writes to the caller's streams; afterwards it holds none of them.
 */
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "daemon/daemon.h"
#include "daemon/logfile.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum {
	OPT_EVENTS = 1,
	OPT_NO_VMLINUX,
	OPT_GONE,
	OPT_VERSION
};

#define GONE (POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN)

static struct poptOption setting_rows[SETTINGS_MAX];
static const struct poptOption option_rows[] = {
	{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = setting_rows },
	{ .longName = "events",
	  .shortName = 'e',
	  .argInfo = POPT_ARG_STRING,
	  .val = OPT_EVENTS,
	  .descrip = "events as OProfile's opcontrol passes them",
	  .argDescrip = "NAME:CODE:COUNTER:COUNT:MASK:KERNEL:USER,..." },
	{ .longName = "no-vmlinux",
	  .val = OPT_NO_VMLINUX,
	  .descrip = "name kernel code from kallsyms" },
	{ .longName = "xen-image", .argInfo = GONE, .val = OPT_GONE },
	{ .longName = "xen-range", .argInfo = GONE, .val = OPT_GONE },
	{ .longName = "ext-feature", .shortName = 'x', .argInfo = GONE, .val = OPT_GONE },
	{ .longName = "version",
	  .shortName = 'v',
	  .val = OPT_VERSION,
	  .descrip = "print the version" },
	POPT_AUTOHELP POPT_TABLEEND
};

/* The name alone tells the code, and the kernel picks the counter. */
static int add_oprofile_events(struct settings *settings, char *list, struct error *err)
{
	char *rest;

	for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
		int name_end = 0, count_at = 0, user_at = 0, ret;

		sscanf(item, "%*[^:]%n:%*[^:]:%*[^:]:%n%*[^:]:%*[^:]:%*[^:]:%n", &name_end,
		       &count_at, &user_at);
		if (!user_at)
			return error_set(
				err, EINVAL,
				"--events: \"%s\" is not NAME:CODE:COUNTER:COUNT:MASK:KERNEL:USER",
				item);
		memmove(item + name_end + 1, item + count_at, strlen(item + count_at) + 1);
		ret = settings_append(settings, "event", item, err);
		if (ret)
			return ret;
	}
	return 0;
}

static int take_option(struct settings *settings, int code, char *value, struct error *err)
{
	switch (code) {
	case OPT_EVENTS:
		/* An empty list is OProfile's timer mode. */
		if (!*value)
			return settings_set(settings, "event", "cpu-clock", err);
		return add_oprofile_events(settings, value, err);
	case OPT_NO_VMLINUX:
		return settings_set(settings, "vmlinux", "none", err);
	case OPT_GONE:
		return error_set(err, ENOTSUP,
				 "Xen profiling and --ext-feature are gone: "
				 "today's kernels have no OProfile driver for them");
	case OPT_VERSION:
		cli_print_version();
		exit(cli_exit_status(0, err));
	default:
		return settings_take_option(settings, code, value, err);
	}
}

static int parse_options(int argc, const char **argv, struct settings *settings, struct error *err)
{
	poptContext options;
	int code, ret = 0;

	settings_init(settings, TOOL_OPROFILED);
	settings_options(setting_rows, TOOL_OPROFILED);
	options = poptGetContext(NULL, argc, argv, option_rows, POPT_CONTEXT_NO_EXEC);
	for (code = poptGetNextOpt(options); !ret && code > 0; code = poptGetNextOpt(options)) {
		AUTO_FREE char *value = poptGetOptArg(options);

		ret = take_option(settings, code, value, err);
	}
	if (!ret && code < -1)
		ret = cli_bad_option(options, code, err);
	if (!ret && poptPeekArg(options))
		ret = error_set(err, EINVAL, "unexpected word \"%s\"", poptPeekArg(options));
	poptFreeContext(options);
	return ret;
}

static int take_folder(struct daemon *daemon, struct error *err)
{
	const struct settings *settings = &daemon->settings;
	AUTO_FREE char *options = settings_describe(settings, SETTING_SHAPES | SETTING_ONE_RUN);
	struct folder *folder = &daemon->folder;
	long stale = 0;
	int ret;

	ret = folder_open(folder, settings_session_dir(settings), settings->reader, err);
	if (!ret)
		ret = privilege_join_group(folder, err);
	if (!ret)
		ret = folder_claim(folder, &stale, err);
	if (!ret)
		ret = logfile_open(folder, settings->verbose, err);
	if (ret)
		return ret;
	logfile_line("oprofiled " OPSCOPE_VERSION ", pid %d: %s", getpid(), options ?: "");
	if (stale)
		logfile_warning(
			"replaced the stale lock %s/lock: the last daemon did not end cleanly, "
			"and its samples are kept",
			folder->path);
	return folder_announce(folder, err);
}

static int detach(const struct daemon *daemon, int ready, struct error *err)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0 || chdir("/"))
		return error_sys(err, "cannot leave the caller's folder and streams");
	status_print_source(daemon, stdout);
	if (daemon->why_perf.remedy[0])
		printf("  %s\n", daemon->why_perf.remedy);
	fflush(stdout);
	logfile_line("source: %s%s%s",
		     daemon->settings.collect.source == COLLECT_MODULE ? "module" : "perf",
		     *daemon->why_perf.text ? ", because " : "", daemon->why_perf.text);
	logfile_detach();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	/* If the parent is gone, there is nobody to tell. */
	file_write_all(ready, "", 1);
	return 0;
}

static int run(struct daemon *daemon, int ready, struct error *err)
{
	AUTO_CLOSE int listener = -1;
	AUTO_CLOSE int signals = -1;
	sigset_t handled;
	int ret;

	setsid();
	serve_signals(&handled);
	sigprocmask(SIG_SETMASK, &handled, NULL);
	signals = signalfd(-1, &handled, SFD_CLOEXEC);
	if (signals < 0)
		return error_sys(err, "cannot receive signals");
	ret = settings_complete(&daemon->settings, err);
	if (!ret)
		ret = take_folder(daemon, err);
	if (ret)
		return ret;
	listener = channel_listen(&daemon->folder, err);
	if (listener < 0)
		return listener;
	ret = recorder_open(daemon, err);
	if (!ret)
		ret = detach(daemon, ready, err);
	if (ret)
		logfile_line("cannot start: %s", err->text);
	else
		serve(daemon, listener, signals);
	return ret;
}

static int await_child(pid_t child, int ready)
{
	int status = 0;
	char byte;

	if (TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1)
		return EXIT_SUCCESS;
	if (waitpid(child, &status, 0) > 0 && WIFSIGNALED(status))
		cli_note("the daemon died while starting: %s", strsignal(WTERMSIG(status)));
	return EXIT_FAILURE;
}

int main(int argc, const char **argv)
{
	static struct daemon daemon = {
		.folder = { .dir = -1, .samples = -1, .claim = -1 },
		.session = -1,
	};
	struct error err;
	int ready[2], ret;
	pid_t child;

	if (parse_options(argc, argv, &daemon.settings, &err))
		return cli_fail(&err);
	closefrom(STDERR_FILENO + 1);
	umask(022);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	/* A file-size limit is then an error, which the collector counts and reports. */
	signal(SIGXFSZ, SIG_IGN);
	if (pipe2(ready, O_CLOEXEC))
		return cli_exit_status(error_sys(&err, "cannot start the daemon"), &err);
	child = fork();
	if (child < 0)
		return cli_exit_status(error_sys(&err, "cannot start the daemon"), &err);
	if (child) {
		close(ready[1]);
		return await_child(child, ready[0]);
	}

	close(ready[0]);
	ret = run(&daemon, ready[1], &err);
	recorder_close(&daemon);
	folder_close(&daemon.folder);
	settings_free(&daemon.settings);
	return ret ? cli_fail(&err) : EXIT_SUCCESS;
}
