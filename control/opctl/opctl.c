/* opctl, also installed as opcontrol: its command line. */
#include "control/opctl/opctl.h"

#include <signal.h>

#include "control/selftest/selftest.h"
#include "libutil/cli.h"

enum action_flags {
	CONTROLS = 1 << 0, /* changes something, so it needs the privilege and the lock */
	TAKES_SETTINGS = 1 << 1,
	STARTS = 1 << 2, /* takes the settings of one run too */
	OVERRIDES = 1 << 3, /* the rest of the call does not count */
	STATELESS = 1 << 4,
	FOLLOWS = 1 << 5, /* is meant for the daemon, wherever its folder has gone */
	DELIVERS = 1 << 6, /* promises the samples, so it fails if that folder was deleted */
};

static int action_help(struct control *control, struct error *err);

static int action_version(struct control *control, struct error *err)
{
	cli_print_version();
	return 0;
}

static int action_self_test(struct control *control, struct error *err)
{
	return self_test_run(!control->delegate, err);
}

static const struct action {
	const char *name;
	char letter;
	const char *argument;
	const char *help;
	int (*run)(struct control *control, struct error *err);
	unsigned int flags;
} actions[] = {
	{
		.name = "setup",
		.help = "only save the settings",
		.run = action_setup,
		.flags = CONTROLS | TAKES_SETTINGS,
	},
	{
		.name = "start",
		.letter = 's',
		.help = "start sampling, and the daemon if need be",
		.run = action_start,
		.flags = CONTROLS | TAKES_SETTINGS | STARTS,
	},
	{
		.name = "start-daemon",
		.help = "start the daemon, paused",
		.run = action_start_daemon,
		.flags = CONTROLS | TAKES_SETTINGS | STARTS,
	},
	{
		.name = "dump",
		.letter = 'd',
		.help = "make every sample so far readable",
		.run = action_dump,
		.flags = FOLLOWS | DELIVERS,
	},
	{
		.name = "stop",
		.letter = 't',
		.help = "dump, and pause sampling",
		.run = action_stop,
		.flags = CONTROLS | FOLLOWS | DELIVERS,
	},
	{
		.name = "shutdown",
		.letter = 'h',
		.help = "stop, and end the daemon",
		.run = action_shutdown,
		.flags = CONTROLS | FOLLOWS | DELIVERS,
	},
	{
		.name = "reset",
		.help = "delete the current session",
		.run = action_reset,
		.flags = CONTROLS,
	},
	{
		.name = "save",
		.argument = "NAME",
		.help = "rename the current session",
		.run = action_save,
		.flags = CONTROLS,
	},
	{
		.name = "status",
		.help = "show the daemon's state, losses and cost",
		.run = action_status,
		.flags = OVERRIDES | FOLLOWS,
	},
	{
		.name = "init",
		.help = "load the kernel module",
		.run = action_init,
		.flags = CONTROLS,
	},
	{
		.name = "deinit",
		.help = "shut down, and unload the module",
		.run = action_deinit,
		.flags = CONTROLS | FOLLOWS,
	},
	{
		.name = "list-events",
		.letter = 'l',
		.help = "list the events",
		.run = action_list_events,
		.flags = STATELESS,
	},
	{
		.name = "self-test",
		.help = "check this machine's counters against known answers",
		.run = action_self_test,
		.flags = STATELESS,
	},
	{
		.name = "version",
		.letter = 'v',
		.help = "print the version",
		.run = action_version,
		.flags = STATELESS | OVERRIDES,
	},
	{
		.name = "help",
		.letter = '?',
		.help = "print this help",
		.run = action_help,
		.flags = STATELESS | OVERRIDES,
	},
};

#define SETUP (&actions[0])

enum {
	OPT_SEPARATE = 1,
	OPT_NO_VMLINUX,
	OPT_XEN,
	OPT_S390,
	OPT_FIRST_ACTION
};

#define GONE (POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN)

static struct poptOption action_rows[ARRAY_SIZE(actions) + 1];
static struct poptOption setting_rows[SETTINGS_MAX];
static struct poptOption more_setting_rows[] = {
	{ .longName = "separate",
	  .shortName = 'p',
	  .argInfo = POPT_ARG_STRING,
	  .val = OPT_SEPARATE,
	  .descrip = "split reports by library, kernel, thread or cpu; or all, or none",
	  .argDescrip = "LIST" },
	{ .longName = "no-vmlinux",
	  .val = OPT_NO_VMLINUX,
	  .descrip = "name kernel functions from the running kernel (the default)" },
	{ .longName = "xen", .argInfo = GONE, .val = OPT_XEN },
	{ .longName = "active-domains", .argInfo = GONE, .val = OPT_XEN },
	{ .longName = "s390hwsampbufsize", .argInfo = GONE, .val = OPT_S390 },
	{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = setting_rows },
	POPT_TABLEEND
};
static const struct poptOption option_rows[] = {
	{ .argInfo = POPT_ARG_INCLUDE_TABLE,
	  .arg = action_rows,
	  .descrip = "Actions, one in a call:" },
	{ .argInfo = POPT_ARG_INCLUDE_TABLE,
	  .arg = more_setting_rows,
	  .descrip = "Settings, alone or with a start; most are saved for later calls:" },
	POPT_TABLEEND
};

static poptContext options;

/* Eclipse takes help on stderr, with status 0, for its permission to run opcontrol. */
static int action_help(struct control *control, struct error *err)
{
	poptPrintHelp(options, stderr, 0);
	return 0;
}

enum separation {
	BY_LIBRARY = 1 << 0,
	BY_KERNEL = 1 << 1,
	BY_THREAD = 1 << 2,
	BY_CPU = 1 << 3,
};

static int set_separate(struct settings *given, char *list, struct error *err)
{
	static char *const words[] = { "none",	 "lib", "library", "kernel",
				       "thread", "cpu", "all",	   NULL };
	static const unsigned int meanings[] = {
		0,
		BY_LIBRARY,
		BY_LIBRARY,
		BY_LIBRARY | BY_KERNEL,
		BY_THREAD,
		BY_CPU,
		BY_LIBRARY | BY_KERNEL | BY_THREAD | BY_CPU,
	};
	/* In the order of the bits. */
	static const char *const switches[] = { "separate-lib", "separate-kernel",
						"separate-thread", "separate-cpu" };
	unsigned int chosen = 0;
	char *unknown;
	int ret = 0;

	while (*list) {
		int word = getsubopt(&list, words, &unknown);

		if (word < 0)
			return error_set(
				err, EINVAL,
				"--separate: \"%s\" is not one of none, library, kernel, thread, cpu and all",
				unknown);
		if (meanings[word])
			chosen |= meanings[word];
		else
			chosen = 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(switches) && !ret; i++)
		ret = settings_set(given, switches[i], chosen & 1U << i ? "1" : "0", err);
	return ret;
}

static int take_setting(struct settings *given, int code, char *value, struct error *err)
{
	switch (code) {
	case OPT_SEPARATE:
		return set_separate(given, value, err);
	case OPT_NO_VMLINUX:
		return settings_set(given, "vmlinux", "none", err);
	case OPT_XEN:
		error_format(err, 0,
			     "Xen profiling is gone: today's kernels have no driver for it");
		error_remedy(err, "Profile inside each domain.");
		return -ENOTSUP;
	case OPT_S390:
		error_format(err, 0, "the s390 hardware sampler's OProfile driver is gone");
		error_remedy(err, "Size the rings with --cpu-buffer-size.");
		return -ENOTSUP;
	default:
		return settings_take_option(given, code, value, err);
	}
}

/* What the command line asks for. */
struct call {
	const struct action *action;
	const struct action *second; /* one too many */
	bool setup;
};

static void take_action(struct call *call, const struct action *action)
{
	if (action == SETUP)
		call->setup = true;
	else if (!call->action || action->flags & OVERRIDES)
		call->action = action;
	else if (action != call->action)
		call->second = action;
}

static int parse_options(struct control *control, struct call *call, struct error *err)
{
	int code;

	for (code = poptGetNextOpt(options); code > 0; code = poptGetNextOpt(options)) {
		AUTO_FREE char *value = poptGetOptArg(options);

		if (code < OPT_FIRST_ACTION || code >= SETTING_FIRST_CODE) {
			int ret = take_setting(&control->given, code, value, err);

			if (ret)
				return ret;
			continue;
		}
		take_action(call, &actions[code - OPT_FIRST_ACTION]);
		if (value) {
			free(control->save_name);
			control->save_name = value;
			value = NULL;
		}
	}
	if (code < -1)
		return cli_bad_option(options, code, err);
	if (!poptPeekArg(options))
		return 0;
	error_format(err, 0, "unexpected word \"%s\"", poptPeekArg(options));
	error_remedy(err, "Actions begin with two dashes. To profile one command, use operf.");
	return -EINVAL;
}

static int check_setting(const struct setting *setting, const struct action *action,
			 struct error *err)
{
	/* Events have several lines in daemonrc, and so no one key. */
	bool is_saved = setting->key || setting == setting_named("event");

	if (!is_saved && !(action->flags & STARTS))
		return error_set(err, EINVAL, "--%s is not saved: give it with --start",
				 setting->option);
	if (!(action->flags & TAKES_SETTINGS))
		return error_set(err, EINVAL, "settings cannot be given with --%s", action->name);
	return 0;
}

static int check_call(struct control *control, const struct call *call, const struct action *action,
		      struct error *err)
{
	bool overrides = action->flags & OVERRIDES;
	bool has_settings = false;

	if (call->second && !overrides)
		return error_set(err, EINVAL, "--%s and --%s cannot be given in one call",
				 action->name, call->second->name);
	setting_for_each(setting) {
		if (!settings_was_given(&control->given, setting))
			continue;
		has_settings = true;
		/* The folder goes with any action: it tells which daemon is meant. */
		if (setting == setting_named("session-dir"))
			continue;
		if (overrides)
			settings_forget(&control->given, setting);
		else if (check_setting(setting, action, err))
			return -EINVAL;
	}
	if (!has_settings && !overrides && (action == SETUP || call->setup))
		return error_set(err, EINVAL, "--setup needs a setting beside it");
	return 0;
}

static int perform(struct control *control, const struct call *call, struct error *err)
{
	const struct action *action = call->action ?: SETUP;
	AUTO_CLOSE int lock = -1;
	int ret = check_call(control, call, action, err);

	if (ret)
		return ret;
	if (action->flags & STATELESS)
		return action->run(control, err);
	ret = caller_vet_settings(control, err);
	if (ret)
		return ret;
	if (action->flags & CONTROLS) {
		ret = caller_may_control(control, err);
		if (ret)
			return ret;
		lock = state_lock(control, err);
		if (lock < 0)
			return lock;
	}
	ret = state_load(control, !(action->flags & TAKES_SETTINGS), err);
	if (ret)
		return ret;
	if (action->flags & FOLLOWS)
		ret = ask_follow_folder(control, err);
	if (ret && action->flags & DELIVERS)
		return ret;
	if (ret)
		cli_note("%s", err->text);
	return action->run(control, err);
}

static void build_options(void)
{
	settings_options(setting_rows, TOOL_OPCTL);
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		action_rows[i] = (struct poptOption){
			.longName = actions[i].name,
			.shortName = actions[i].letter,
			.argInfo = actions[i].argument ? POPT_ARG_STRING : POPT_ARG_NONE,
			.val = OPT_FIRST_ACTION + i,
			.descrip = actions[i].help,
			.argDescrip = actions[i].argument,
		};
}

int main(int argc, const char **argv)
{
	struct control control = { 0 };
	struct call call = { 0 };
	struct error err;
	int ret;

	if (caller_identify(&control, &err))
		return cli_fail(&err);
	settings_init(&control.given, TOOL_OPCTL);
	settings_init(&control.settings, TOOL_OPCTL);
	signal(SIGXFSZ, SIG_IGN);
	build_options();
	options = poptGetContext(NULL, argc, argv, option_rows, POPT_CONTEXT_NO_EXEC);
	ret = parse_options(&control, &call, &err);
	if (!ret && argc < 2)
		ret = action_help(&control, &err);
	else if (!ret)
		ret = perform(&control, &call, &err);
	poptFreeContext(options);
	settings_free(&control.given);
	settings_free(&control.settings);
	free(control.save_name);
	free(control.live_dir);
	return cli_exit_status(ret, &err);
}
