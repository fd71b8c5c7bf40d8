/* Parses and checks operf's options. */
#include "control/operf/options.h"

#include "libdb/session.h"
#include "libimage/image.h"
#include "libutil/cli.h"

enum {
	CGROUP = 256,
	CPU_LIST,
	PIN,
	DELAY,
	DURATION,
	FREQUENCY,
	START_PAUSED,
	OFF_CPU,
	OFF_CPU_RATE,
	DATA_ADDRESS,
	SLICES,
	COLLECTORS,
	KEEP
};

static const struct poptOption table[] = {
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e', "what to sample; ophelp lists the names",
	  "NAME[:COUNT[:MASK[:KERNEL[:USER]]]],..." },
	{ "frequency", 0, POPT_ARG_STRING, NULL, FREQUENCY,
	  "samples a second, in place of the counts", "HZ" },
	{ "callgraph", 'g', POPT_ARG_NONE, NULL, 'g', "record whole call stacks", NULL },
	{ "off-cpu", 0, POPT_ARG_NONE, NULL, OFF_CPU, "also record waits; implies -g", NULL },
	{ "off-cpu-rate", 0, POPT_ARG_STRING, NULL, OFF_CPU_RATE,
	  "how many waits a second get their stacks (2000)", "HZ" },
	{ "data-address", 0, POPT_ARG_NONE, NULL, DATA_ADDRESS,
	  "record the memory that each sample touched", NULL },
	{ "pid", 'p', POPT_ARG_STRING, NULL, 'p', "profile running processes", "LIST" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, CGROUP, "profile a cgroup", "PATH" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's', "profile the whole system", NULL },
	{ "cpu-list", 0, POPT_ARG_STRING, NULL, CPU_LIST, "sample only on these CPUs", "LIST" },
	{ "pin", 0, POPT_ARG_STRING, NULL, PIN, "run the command only on these CPUs", "LIST" },
	{ "delay", 0, POPT_ARG_STRING, NULL, DELAY, "wait this long before sampling", "SECONDS" },
	{ "duration", 0, POPT_ARG_STRING, NULL, DURATION, "stop sampling after this long",
	  "SECONDS" },
	{ "start-paused", 0, POPT_ARG_NONE, NULL, START_PAUSED, "wait for opscope_resume()", NULL },
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd',
	  "where the profile goes (" DB_LOCAL_DIR ")", "DIR" },
	{ "append", 'a', POPT_ARG_NONE, NULL, 'a', "add to the current profile", NULL },
	{ "time-slices", 0, POPT_ARG_STRING, NULL, SLICES,
	  "keep each sample's time, in steps of MS", "MS" },
	{ "collectors", 0, POPT_ARG_STRING, NULL, COLLECTORS, "share the CPUs among N collectors",
	  "N" },
	{ "keep-binaries", 0, POPT_ARG_STRING, NULL, KEEP, "room for copies of binaries (2G)",
	  "SIZE|no" },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, 't', "have reports show threads apart",
	  NULL },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, 'c', "have reports show CPUs apart", NULL },
	{ "vmlinux", 'k', POPT_ARG_STRING, NULL, 'k', "the kernel's ELF file, for its lines",
	  "FILE" },
	{ "lazy-conversion", 'l', POPT_ARG_NONE, NULL, 'l', "has no effect: there is no conversion",
	  NULL },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, 'V', "describe the collector's work", "LIST" },
	{ "version", 'v', POPT_ARG_NONE, NULL, 'v', "print the version", NULL },
	{ "help", 'h', POPT_ARG_NONE, NULL, 'h', "print this help", NULL },
	{ "usage", 'u', POPT_ARG_NONE, NULL, 'u', "print a summary of the options", NULL },
	POPT_TABLEEND
};

static int set_vmlinux(struct collect_config *config, const char *path, struct error *err)
{
	struct image *image;
	int ret = image_open(&image, path, err);

	if (ret) {
		error_remedy(
			err,
			"--vmlinux needs the uncompressed kernel, not vmlinuz. Kernel symbols work without it.");
		return ret;
	}
	image_close(image);
	config->vmlinux = realpath(path, NULL);
	return 0;
}

static int set_number(unsigned int *field, const char *value, uint64_t max, const char *option,
		      struct error *err)
{
	uint64_t number = 0;
	int ret = parse_u64(value, 10, 1, max, option, &number, err);

	*field = number;
	return ret;
}

static int set_value(struct operf_options *options, int option, const char *value,
		     struct error *err)
{
	struct collect_config *config = &options->config;

	switch (option) {
	case 'e':
		return event_list_parse(&config->events, value, EVENT_SAMPLING, err);
	case 'p':
		return parse_id_list(value, MAX_PID, "--pid", &config->pids, err);
	case 'k':
		return set_vmlinux(config, value, err);
	case CPU_LIST:
		return parse_id_list(value, MAX_CPU_ID, "--cpu-list", &config->cpus, err);
	case PIN:
		return parse_id_list(value, MAX_CPU_ID, "--pin", &options->pinned, err);
	case DELAY:
		return parse_seconds(value, "--delay", &options->delay_ns, err);
	case DURATION:
		return parse_seconds(value, "--duration", &options->duration_ns, err);
	case FREQUENCY:
		return parse_u64(value, 10, 1, COLLECT_MAX_FREQUENCY, "--frequency",
				 &config->frequency, err);
	case SLICES:
		return set_number(&config->slice_ms, value, COLLECT_MAX_SLICE_MS, "--time-slices",
				  err);
	case COLLECTORS:
		return set_number(&config->lanes, value, COLLECT_MAX_LANES, "--collectors", err);
	case OFF_CPU_RATE:
		return set_number(&config->wait_stack_rate, value, COLLECT_MAX_WAIT_STACK_RATE,
				  "--off-cpu-rate", err);
	case KEEP:
		return parse_size_or_no(value, "--keep-binaries", &config->keep_bytes, err);
	case CGROUP:
		return (config->cgroup = strdup(value)) ? 0 : error_nomem(err);
	case 'd':
		return (options->session_dir = strdup(value)) ? 0 : error_nomem(err);
	default:
		options->verbose = true;
		return 0;
	}
}

static void set_flag(struct operf_options *options, int option)
{
	options->append |= option == 'a';
	options->system_wide |= option == 's';
	options->separate_thread |= option == 't';
	options->separate_cpu |= option == 'c';
	options->config.start_paused |= option == START_PAUSED;
	options->config.off_cpu |= option == OFF_CPU;
	options->config.data_address |= option == DATA_ADDRESS;
	if (option == 'g' || option == OFF_CPU)
		options->config.stack_depth = COLLECT_MAX_DEPTH;
	if (option == 'v')
		cli_print_version();
	else if (option == 'h' || option == 'u')
		(option == 'h' ? poptPrintHelp : poptPrintUsage)(options->parser, stdout, 0);
	else
		return;
	exit(cli_exit_status(0, &(struct error){ 0 }));
}

static int check_target(const struct operf_options *options, struct error *err)
{
	const struct collect_config *config = &options->config;
	int targets =
		!!options->command + !!config->pids.count + !!config->cgroup + options->system_wide;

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
	if (!*options->session_dir)
		return error_set(err, EINVAL, "--session-dir needs the name of a folder");
	return 0;
}

int operf_options_parse(struct operf_options *options, int argc, const char **argv,
			struct error *err)
{
	int option, ret = 0;

	*options = (struct operf_options){
		.config = { .source = COLLECT_PERF,
			    .keep_bytes = COLLECT_DEFAULT_KEEP_BYTES,
			    .wait_stack_rate = COLLECT_DEFAULT_WAIT_STACK_RATE },
		.session_dir = DB_LOCAL_DIR,
		.parser = poptGetContext(NULL, argc, argv, table, POPT_CONTEXT_POSIXMEHARDER),
	};
	poptSetOtherOptionHelp(
		options->parser,
		"[OPTION...] (COMMAND [ARG...] | --pid LIST | --cgroup PATH | --system-wide)");
	while (!ret && (option = poptGetNextOpt(options->parser)) != -1) {
		AUTO_FREE char *value = option > 0 ? poptGetOptArg(options->parser) : NULL;

		if (option < 0)
			ret = cli_bad_option(options->parser, option, err);
		else if (value)
			ret = set_value(options, option, value, err);
		else
			set_flag(options, option);
	}
	options->command = poptGetArgs(options->parser);
	ret = ret ?: check_target(options, err);
	if (!ret && !options->config.events.count)
		ret = event_list_parse(&options->config.events, "default", EVENT_SAMPLING, err);
	return ret;
}
