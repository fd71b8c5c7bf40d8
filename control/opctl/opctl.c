/* opctl, also installed as opcontrol: its command line. */
#include "control/opctl/opctl.h"

#include <signal.h>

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

static const struct action {
	const char *name;
	int (*run)(struct control *control, struct error *err);
	unsigned int flags;
	char letter;
	const char *help;
	const char *argument;
} actions[] = {
	{ "setup", action_setup, CONTROLS | TAKES_SETTINGS, 0, "only save the settings", NULL },
	{ "start", action_start, CONTROLS | TAKES_SETTINGS | STARTS, 's',
	  "start sampling, and the daemon if need be", NULL },
	{ "start-daemon", action_start_daemon, CONTROLS | TAKES_SETTINGS | STARTS, 0,
	  "start the daemon, paused", NULL },
	{ "dump", action_dump, FOLLOWS | DELIVERS, 'd', "make every sample so far readable", NULL },
	{ "stop", action_stop, CONTROLS | FOLLOWS | DELIVERS, 't', "dump, and pause sampling",
	  NULL },
	{ "shutdown", action_shutdown, CONTROLS | FOLLOWS | DELIVERS, 'h',
	  "stop, and end the daemon", NULL },
	{ "reset", action_reset, CONTROLS, 0, "delete the current session", NULL },
	{ "save", action_save, CONTROLS, 0, "rename the current session", "NAME" },
	{ "status", action_status, OVERRIDES | FOLLOWS, 0,
	  "show the daemon's state, losses and cost", NULL },
	{ "init", action_init, CONTROLS, 0, "load the kernel module", NULL },
	{ "deinit", action_deinit, CONTROLS | FOLLOWS, 0, "shut down, and unload the module",
	  NULL },
	{ "list-events", action_list_events, STATELESS, 'l', "list the events", NULL },
	{ "version", action_version, STATELESS | OVERRIDES, 'v', "print the version", NULL },
	{ "help", action_help, STATELESS | OVERRIDES, '?', "print this help", NULL },
};

#define SETUP (&actions[0])

enum {
	OPT_SEPARATE = SET_END + 1,
	OPT_NO_VMLINUX,
	OPT_XEN,
	OPT_S390,
	OPT_FIRST_ACTION
};

#define GONE (POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN)

static struct poptOption action_rows[ARRAY_SIZE(actions) + 1];
static struct poptOption setting_rows[SET_END + 1];
static struct poptOption more_setting_rows[] = {
	{ "separate", 'p', POPT_ARG_STRING, NULL, OPT_SEPARATE,
	  "split reports by library, kernel, thread or cpu; or all, or none", "LIST" },
	{ "no-vmlinux", 0, POPT_ARG_NONE, NULL, OPT_NO_VMLINUX,
	  "name kernel functions from the running kernel (the default)", NULL },
	{ "xen", 0, GONE, NULL, OPT_XEN, NULL, NULL },
	{ "active-domains", 0, GONE, NULL, OPT_XEN, NULL, NULL },
	{ "s390hwsampbufsize", 0, GONE, NULL, OPT_S390, NULL, NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, setting_rows, 0, NULL, NULL },
	POPT_TABLEEND
};
static const struct poptOption option_rows[] = {
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, action_rows, 0, "Actions, one in a call:", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, more_setting_rows, 0,
	  "Settings, alone or with a start; saved for later calls:", NULL },
	POPT_TABLEEND
};

static poptContext options;

/* Eclipse takes help on stderr, with status 0, for its permission to run opcontrol. */
static int action_help(struct control *control, struct error *err)
{
	poptPrintHelp(options, stderr, 0);
	return 0;
}

static int set_separate(struct settings *given, char *list, struct error *err)
{
	static char *const words[] = { "none",	 "lib", "library", "kernel",
				       "thread", "cpu", "all",	   NULL };
	/* Bit n stands for SET_SEPARATE_LIB + n. */
	static const unsigned int bits[] = { 0, 1, 1, 3, 4, 8, 15 };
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
		chosen = word ? chosen | bits[word] : 0;
	}
	for (int id = SET_SEPARATE_LIB; id <= SET_SEPARATE_CPU && !ret; id++, chosen >>= 1)
		ret = settings_set(given, id, chosen & 1 ? "1" : "0", err);
	return ret;
}

static int take_setting(struct settings *given, int code, char *value, struct error *err)
{
	switch (code) {
	case OPT_SEPARATE:
		return set_separate(given, value, err);
	case OPT_NO_VMLINUX:
		return settings_set(given, SET_VMLINUX, "none", err);
	case OPT_XEN:
		error_format(err, 0,
			     "Xen profiling is gone: today's kernels have no driver for it");
		error_remedy(err, "Profile inside each domain.");
		return -ENOTSUP;
	case OPT_S390:
		error_format(err, 0, "the s390 hardware sampler's OProfile driver is gone");
		error_remedy(err, "Size the rings with --cpu-buffer-size.");
		return -ENOTSUP;
	case SET_EVENTS + 1:
		return settings_append(given, SET_EVENTS, value, err);
	default:
		return settings_set(given, code - 1, value, err);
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

	while ((code = poptGetNextOpt(options)) > 0) {
		AUTO_FREE char *value = poptGetOptArg(options);
		int ret = code < OPT_FIRST_ACTION ?
				  take_setting(&control->given, code, value, err) :
				  0;

		if (ret)
			return ret;
		if (code < OPT_FIRST_ACTION)
			continue;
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

static int check_call(struct control *control, struct call *call, struct error *err)
{
	struct settings *given = &control->given;
	const struct action *action = call->action = call->action ?: SETUP;
	bool any = false;

	if (call->second && !(action->flags & OVERRIDES))
		return error_set(err, EINVAL, "--%s and --%s cannot be given in one call",
				 action->name, call->second->name);
	for (int id = 0; id < SET_END; id++) {
		const struct setting *setting = &setting_table[id];
		bool for_one_run = !setting->key && id != SET_EVENTS;

		any |= given->given[id];
		/* The folder goes with any action: it tells which daemon is meant. */
		if (!given->given[id] || id == SET_SESSION_DIR)
			continue;
		if (action->flags & OVERRIDES) {
			free(given->text[id]);
			given->text[id] = NULL;
			given->given[id] = false;
		} else if (for_one_run && !(action->flags & STARTS)) {
			return error_set(err, EINVAL, "--%s is not saved: give it with --start",
					 setting->option);
		} else if (!(action->flags & TAKES_SETTINGS)) {
			return error_set(err, EINVAL, "settings cannot be given with --%s",
					 action->name);
		}
	}
	if (!any && (action == SETUP || (call->setup && !(action->flags & OVERRIDES))))
		return error_set(err, EINVAL, "--setup needs a setting beside it");
	return 0;
}

static int perform(struct control *control, const struct action *action, struct error *err)
{
	AUTO_CLOSE int lock = -1;
	int ret;

	if (action->flags & STATELESS)
		return action->run(control, err);
	ret = caller_vet_settings(control, err);
	if (ret)
		return ret;
	if (action->flags & CONTROLS) {
		lock = caller_may_control(control, err) ?: state_lock(control, err);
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
	settings_options(setting_rows, false);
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
	signal(SIGXFSZ, SIG_IGN);
	build_options();
	options = poptGetContext(NULL, argc, argv, option_rows, POPT_CONTEXT_NO_EXEC);
	ret = parse_options(&control, &call, &err);
	if (!ret && argc < 2)
		ret = action_help(&control, &err);
	else if (!ret)
		ret = check_call(&control, &call, &err) ?: perform(&control, call.action, &err);
	poptFreeContext(options);
	settings_free(&control.given);
	settings_free(&control.settings);
	free(control.save_name);
	free(control.live_dir);
	return cli_exit_status(ret, &err);
}
