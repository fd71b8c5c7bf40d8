/* Parses and checks operf's options: its own, and the settings of a recording. */
#include "control/operf/options.h"

#include "control/paths.h"
#include "daemon/folder.h"
#include "libutil/cli.h"
#include "libutil/values.h"

enum {
	OPT_PIN = 256,
	OPT_SAVE,
	OPT_REPEAT,
};

static struct poptOption setting_rows[SETTINGS_MAX];
static const struct poptOption option_rows[] = {
	{ .longName = "system-wide",
	  .shortName = 's',
	  .val = 's',
	  .descrip = "profile the whole system" },
	{ .longName = "pin",
	  .argInfo = POPT_ARG_STRING,
	  .val = OPT_PIN,
	  .descrip = "run the command only on these CPUs",
	  .argDescrip = "LIST" },
	{ .longName = "append",
	  .shortName = 'a',
	  .val = 'a',
	  .descrip = "add to the current profile, or to that of --save" },
	{ .longName = "save",
	  .argInfo = POPT_ARG_STRING,
	  .val = OPT_SAVE,
	  .descrip = "keep the run in the session NAME, and leave the current one alone",
	  .argDescrip = "NAME" },
	{ .longName = "repeat",
	  .argInfo = POPT_ARG_STRING,
	  .val = OPT_REPEAT,
	  .descrip = "with --save, record N runs, which comparisons take as N measurements",
	  .argDescrip = "N" },
	{ .longName = "lazy-conversion",
	  .shortName = 'l',
	  .val = 'l',
	  .descrip = "has no effect: there is no conversion" },
	{ .longName = "verbose",
	  .shortName = 'V',
	  .argInfo = POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL,
	  .val = 'V',
	  .descrip = "describe the collector's work",
	  .argDescrip = "LIST" },
	{ .longName = "version", .shortName = 'v', .val = 'v', .descrip = "print the version" },
	{ .longName = "help", .shortName = 'h', .val = 'h', .descrip = "print this help" },
	{ .longName = "usage",
	  .shortName = 'u',
	  .val = 'u',
	  .descrip = "print a summary of the options" },
	{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = setting_rows, .descrip = "The recording:" },
	POPT_TABLEEND
};

static int take_name(struct operf_options *options, const char *name, struct error *err)
{
	if (!strcmp(name, DB_CURRENT) || !strcmp(name, DB_PREVIOUS)) {
		error_format(err, 0, "cannot save a session as %s: the next recording replaces it",
			     name);
		error_remedy(err, "Choose another name.");
		return -EINVAL;
	}
	options->save = strdup(name);
	return options->save ? folder_check_name(name, err) : error_nomem(err);
}

static void note_second_image(const struct settings *settings, int code)
{
	const struct setting *image = setting_named("image");

	if (&setting_table[code - SETTING_FIRST_CODE] == image &&
	    settings_was_given(settings, image))
		cli_note("--image is given again, and only its last value counts; "
			 "put commas between several binaries");
}

static int take_option(struct operf_options *options, int code, const char *value,
		       struct error *err)
{
	switch (code) {
	case OPT_PIN:
		return parse_id_list(value, MAX_CPU_ID, "--pin", &options->pinned, err);
	case OPT_SAVE:
		return take_name(options, value, err);
	case OPT_REPEAT:
		return parse_u64(value, 10, 1, DB_MAX_RUNS, "--repeat", &options->repeat, err);
	case 's':
		options->system_wide = true;
		return 0;
	case 'a':
		options->append = true;
		return 0;
	case 'V':
		options->verbose = true;
		values_note_topics(options->parser, value);
		return 0;
	case 'l':
		return 0;
	case 'v':
		cli_print_version();
		exit(cli_exit_status(0, err));
	case 'h':
		poptPrintHelp(options->parser, stdout, 0);
		exit(cli_exit_status(0, err));
	case 'u':
		poptPrintUsage(options->parser, stdout, 0);
		exit(cli_exit_status(0, err));
	default:
		note_second_image(&options->settings, code);
		return settings_take_option(&options->settings, code, value, err);
	}
}

static int take_options(struct operf_options *options, struct error *err)
{
	for (;;) {
		int code = poptGetNextOpt(options->parser);
		AUTO_FREE char *value = NULL;
		int ret;

		if (code == -1)
			return 0;
		if (code < 0)
			return cli_bad_option(options->parser, code, err);
		value = poptGetOptArg(options->parser);
		ret = take_option(options, code, value, err);
		if (ret)
			return ret;
	}
}

static int check_target(const struct operf_options *options, struct error *err)
{
	const struct collect_config *config = &options->settings.collect;
	const bool is_given[] = { options->command, config->pids.count, config->cgroup,
				  options->system_wide };
	int targets = 0;

	for (size_t i = 0; i < ARRAY_SIZE(is_given); i++)
		if (is_given[i])
			targets++;
	if (targets != 1) {
		error_format(err, 0,
			     targets ? "there is more than one thing to profile" :
				       "there is nothing to profile");
		error_remedy(err,
			     "Give exactly one of a command, --pid, --cgroup and --system-wide.");
		return -EINVAL;
	}
	if (options->pinned.count && !options->command)
		return error_set(err, EINVAL,
				 "--pin is for a command: pin a running process with taskset");
	return 0;
}

static int check_repeat(const struct operf_options *options, struct error *err)
{
	if (options->repeat && !options->command) {
		error_format(err, 0, "--repeat needs a command to run");
		error_remedy(err, "Record each stretch of a running process with "
				  "--duration=SECONDS --append --save=NAME.");
		return -EINVAL;
	}
	if (options->repeat && !options->save) {
		error_format(err, 0, "--repeat needs a session for its runs");
		error_remedy(err, "Name one with --save=NAME.");
		return -EINVAL;
	}
	return 0;
}

static int check_heap(const struct operf_options *options, struct error *err)
{
	const struct collect_config *config = &options->settings.collect;

	if (!config->heap && settings_was_given(&options->settings, setting_named("heap-interval")))
		return error_set(err, EINVAL, "--heap-interval needs --heap");
	if (!config->heap)
		return 0;
	if (!options->command) {
		error_format(err, 0,
			     "--heap cannot go with --pid, --cgroup or --system-wide: its library "
			     "must be preloaded as a program starts");
		error_remedy(err, "Start the program with `operf --heap COMMAND`.");
		return -EINVAL;
	}
	if (config->cpus.count || config->lanes > 1) {
		error_format(err, 0,
			     "--heap cannot go with --cpu-list or --collectors: a block may be "
			     "freed on any CPU");
		error_remedy(err, "Leave those out; --pin keeps a command to some CPUs.");
		return -EINVAL;
	}
	return 0;
}

int operf_options_parse(struct operf_options *options, int argc, const char **argv,
			struct error *err)
{
	struct settings *settings = &options->settings;
	int ret;

	settings_options(setting_rows, TOOL_OPERF);
	*options = (struct operf_options){
		.parser = poptGetContext(NULL, argc, argv, option_rows, POPT_CONTEXT_POSIXMEHARDER),
	};
	poptSetOtherOptionHelp(
		options->parser,
		"[OPTION...] (COMMAND [ARG...] | --pid LIST | --cgroup PATH | --system-wide)");
	settings_init(settings, TOOL_OPERF);
	/* OProfile's operf always split its reports by these two. */
	settings->separate_library = true;
	settings->separate_kernel = true;
	ret = take_options(options, err);
	if (ret)
		return ret;
	options->command = poptGetArgs(options->parser);
	options->session_dir = settings_session_dir(settings);
	if (!settings->collect.off_cpu &&
	    settings_was_given(settings, setting_named("off-cpu-rate")))
		cli_note("--off-cpu-rate has no effect without --off-cpu");
	if (!settings->collect.trace && settings_was_given(settings, setting_named("trace-size")))
		cli_note("--trace-size has no effect without --trace");
	ret = check_target(options, err);
	if (!ret)
		ret = check_repeat(options, err);
	if (!ret)
		ret = check_heap(options, err);
	if (!ret)
		ret = paths_resolve_vmlinux(settings, err);
	if (!ret)
		ret = paths_resolve_images(settings, err);
	if (!ret)
		ret = settings_complete(settings, err);
	return ret;
}
