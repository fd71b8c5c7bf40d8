/* From ocount's command line to a plan. */
#include <inttypes.h>

#include "control/job.h"
#include "control/ocount/ocount.h"
#include "libcollect/machine.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

#define INTERVAL_STEP_MS 100
#define MAX_INTERVAL_MS (365ULL * 24 * 3600 * 1000)
#define MAX_RUNS 1000000
#define JOB_DIR "ocount_data"

enum option {
	EVENTS = 1,
	METRIC,
	PROCESSES,
	THREADS,
	CPUS,
	SYSTEM,
	SEPARATE_THREAD,
	SEPARATE_CPU,
	BRIEF,
	FORMAT,
	INTERVAL,
	REPEAT,
	OUTPUT,
	SESSION_DIR,
	VERBOSE,
	VERSION,
	HELP,
	USAGE,
	OPTION_END
};

static const struct poptOption table[] = {
	{ .longName = "events",
	  .shortName = 'e',
	  .argInfo = POPT_ARG_STRING,
	  .val = EVENTS,
	  .descrip = "what to count: NAME[:MASK[:KERNEL[:USER]]]",
	  .argDescrip = "EVENT,..." },
	{ .longName = "metric",
	  .shortName = 'm',
	  .argInfo = POPT_ARG_STRING,
	  .val = METRIC,
	  .descrip = "what to derive: ipc, topdown, all, or NAME=FORMULA",
	  .argDescrip = "METRIC,..." },
	{ .longName = "process-list",
	  .shortName = 'p',
	  .argInfo = POPT_ARG_STRING,
	  .val = PROCESSES,
	  .descrip = "count running processes",
	  .argDescrip = "PID,..." },
	{ .longName = "thread-list",
	  .shortName = 'r',
	  .argInfo = POPT_ARG_STRING,
	  .val = THREADS,
	  .descrip = "count running threads",
	  .argDescrip = "TID,..." },
	{ .longName = "cpu-list",
	  .shortName = 'C',
	  .argInfo = POPT_ARG_STRING,
	  .val = CPUS,
	  .descrip = "count everything on some CPUs, such as 0,2-5",
	  .argDescrip = "LIST" },
	{ .longName = "system-wide",
	  .shortName = 's',
	  .argInfo = POPT_ARG_NONE,
	  .val = SYSTEM,
	  .descrip = "count everything on all CPUs" },
	{ .longName = "separate-thread",
	  .shortName = 't',
	  .argInfo = POPT_ARG_NONE,
	  .val = SEPARATE_THREAD,
	  .descrip = "a row for each thread, with -p or -r" },
	{ .longName = "separate-cpu",
	  .shortName = 'c',
	  .argInfo = POPT_ARG_NONE,
	  .val = SEPARATE_CPU,
	  .descrip = "a row for each CPU, with -s or -C" },
	{ .longName = "time-interval",
	  .shortName = 'i',
	  .argInfo = POPT_ARG_STRING,
	  .val = INTERVAL,
	  .descrip = "print every MS milliseconds; stop after N times",
	  .argDescrip = "MS[:N]" },
	{ .longName = "repeat",
	  .argInfo = POPT_ARG_STRING,
	  .val = REPEAT,
	  .descrip = "run the command N times, for the mean and spread",
	  .argDescrip = "N" },
	{ .longName = "brief-format",
	  .shortName = 'b',
	  .argInfo = POPT_ARG_NONE,
	  .val = BRIEF,
	  .descrip = "the same as --format=brief" },
	{ .longName = "format",
	  .argInfo = POPT_ARG_STRING,
	  .val = FORMAT,
	  .descrip = "text, brief, csv or json",
	  .argDescrip = "FORMAT" },
	{ .longName = "output-file",
	  .shortName = 'f',
	  .argInfo = POPT_ARG_STRING,
	  .val = OUTPUT,
	  .descrip = "write the results to FILE",
	  .argDescrip = "FILE" },
	{ .longName = "session-dir",
	  .shortName = 'd',
	  .argInfo = POPT_ARG_STRING,
	  .val = SESSION_DIR,
	  .descrip = "also keep the totals for opreport (in a parallel job: " JOB_DIR ")",
	  .argDescrip = "DIR" },
	{ .longName = "verbose",
	  .shortName = 'V',
	  .argInfo = POPT_ARG_NONE,
	  .val = VERBOSE,
	  .descrip = "show each counter as it is opened" },
	{ .longName = "version",
	  .shortName = 'v',
	  .argInfo = POPT_ARG_NONE,
	  .val = VERSION,
	  .descrip = "print the version" },
	{ .longName = "help",
	  .shortName = 'h',
	  .argInfo = POPT_ARG_NONE,
	  .val = HELP,
	  .descrip = "print this help" },
	{ .longName = "usage",
	  .shortName = 'u',
	  .argInfo = POPT_ARG_NONE,
	  .val = USAGE,
	  .descrip = "print a short form of it" },
	POPT_TABLEEND
};

/* NULL for an option that was not given. Those up to CPUS are lists, and add up. */
typedef char *option_values[OPTION_END];

static int read_options(poptContext options, option_values given, struct error *err)
{
	int code = poptGetNextOpt(options);

	for (; code > 0; code = poptGetNextOpt(options)) {
		AUTO_FREE char *value = poptGetOptArg(options);
		AUTO_FREE char *before = given[code];

		if (before && code <= CPUS)
			given[code] = text_format("%s,%s", before, value);
		else
			given[code] = strdup(value ?: "");
		if (!given[code])
			return error_nomem(err);
	}
	if (code < -1)
		return cli_bad_option(options, code, err);
	if (given[HELP])
		poptPrintHelp(options, stdout, 0);
	else if (given[USAGE])
		poptPrintUsage(options, stdout, 0);
	else if (given[VERSION])
		cli_print_version();
	else
		return 0;
	return 1;
}

static int choose_cpus(struct ocount_plan *plan, const char *list, struct error *err)
{
	struct id_list online = { 0 };
	int ret;

	if (!list)
		return machine_cpus("online", &plan->ids, err);
	ret = machine_cpus("online", &online, err);
	if (!ret)
		ret = parse_id_list(list, MAX_CPU_ID, "a CPU", &plan->ids, err);
	vec_for_each(cpu, &plan->ids) {
		if (ret || id_list_has(&online, *cpu))
			continue;
		ret = error_set(err, ENODEV, "CPU %" PRIu32 " is not online", *cpu);
		error_remedy(err, "Choose among those in /sys/devices/system/cpu/online.");
	}
	vec_free(&online);
	return ret;
}

static int choose_command(struct ocount_plan *plan, const char **words, struct error *err)
{
	int count = 1;

	while (words[count])
		count++;
	if (strchr(*words, '/'))
		plan->subject = realpath(*words, NULL);
	if (!plan->subject)
		plan->subject = strdup(*words);
	if (poptDupArgv(count, words, NULL, &plan->command))
		return error_nomem(err);
	return 0;
}

static int count_targets(option_values given, const char **words)
{
	int count = words ? 1 : 0;

	for (int option = PROCESSES; option <= SYSTEM; option++)
		if (given[option])
			count++;
	return count;
}

/* A thread's number stands for its process, which may outlive it. */
static void widen_to_processes(struct id_list *ids)
{
	vec_for_each(id, ids)
		*id = proc_of_thread(*id) ?: *id;
	id_list_tidy(ids);
}

static int choose_target(struct ocount_plan *plan, option_values given, const char **words,
			 struct error *err)
{
	const char *tasks = given[PROCESSES] ?: given[THREADS];
	int ret;

	if (count_targets(given, words) != 1) {
		error_format(err, 0, "give exactly one thing to count");
		error_remedy(
			err,
			"That is a command, or one of -p, -r, -C and -s; `ocount --help` says more.");
		return -EINVAL;
	}
	if (given[SEPARATE_THREAD] && !tasks)
		return error_set(err, EINVAL,
				 "--separate-thread needs --process-list or --thread-list");
	if (given[SEPARATE_CPU] && (tasks || words))
		return error_set(err, EINVAL, "--separate-cpu needs --system-wide or --cpu-list");
	plan->separate = given[SEPARATE_THREAD] || given[SEPARATE_CPU];
	if (words) {
		ret = choose_command(plan, words, err);
	} else if (tasks) {
		plan->target = given[PROCESSES] ? OCOUNT_PROCESSES : OCOUNT_THREADS;
		plan->subject =
			text_format("%s %s", given[PROCESSES] ? "processes" : "threads", tasks);
		ret = parse_id_list(tasks, MAX_PID, "a process or thread ID", &plan->ids, err);
		if (!ret && !plan->ids.items[0])
			ret = error_set(err, ESRCH, "process 0 does not exist");
		if (!ret && given[PROCESSES])
			widen_to_processes(&plan->ids);
	} else {
		plan->target = given[CPUS] ? OCOUNT_CPUS : OCOUNT_SYSTEM;
		plan->subject = given[CPUS] ? text_format("CPUs %s", given[CPUS]) :
					      strdup("the whole system");
		ret = choose_cpus(plan, given[CPUS], err);
	}
	if (!ret && !plan->subject)
		return error_nomem(err);
	return ret;
}

static int choose_timing(struct ocount_plan *plan, option_values given, struct error *err)
{
	char *limit = given[INTERVAL];
	uint64_t ms;
	int ret;

	plan->runs = 1;
	if (given[REPEAT] && (given[INTERVAL] || !plan->command))
		return error_set(err, EINVAL, "--repeat needs a command, and no --time-interval");
	if (given[REPEAT])
		return parse_u64(given[REPEAT], 10, 1, MAX_RUNS, "--repeat", &plan->runs, err);
	if (!given[INTERVAL])
		return 0;
	ret = parse_u64(strsep(&limit, ":"), 10, 1, MAX_INTERVAL_MS, "the interval in milliseconds",
			&ms, err);
	if (!ret && limit)
		ret = parse_u64(limit, 10, 1, UINT32_MAX, "the number of intervals",
				&plan->intervals, err);
	if (ret)
		return ret;
	ms = (ms + INTERVAL_STEP_MS / 2) / INTERVAL_STEP_MS * INTERVAL_STEP_MS;
	plan->interval_ns = MAX(ms, INTERVAL_STEP_MS) * NS_PER_MS;
	return 0;
}

static int choose_outputs(struct ocount_plan *plan, option_values given, struct error *err)
{
	int ret = job_find(&plan->job, err);
	bool in_job = *plan->job.name;

	if (ret)
		return ret;
	if (given[SESSION_DIR] && given[INTERVAL])
		return error_set(err, EINVAL,
				 "--session-dir keeps totals, and cannot go with --time-interval");
	if (in_job && given[INTERVAL] && !plan->job.rank && !given[OUTPUT])
		cli_note(
			"with --time-interval every rank prints its own counts, and none are stored");
	if (given[SESSION_DIR] || (in_job && !given[INTERVAL])) {
		plan->session_dir = strdup(given[SESSION_DIR] ?: JOB_DIR);
		if (!plan->session_dir)
			return error_nomem(err);
	}
	if (!given[OUTPUT])
		return 0;
	if (in_job)
		plan->output_path = text_format("%s.%u", given[OUTPUT], plan->job.rank);
	else
		plan->output_path = strdup(given[OUTPUT]);
	return plan->output_path ? 0 : error_nomem(err);
}

static int build(struct ocount_plan *plan, option_values given, const char **words,
		 struct error *err)
{
	const char *usual_format = given[BRIEF] ? "brief" : "text";
	int ret = choose_outputs(plan, given, err);

	plan->verbose = given[VERBOSE];
	if (!ret)
		ret = ocount_format_find(given[FORMAT] ?: usual_format, &plan->format, err);
	if (!ret)
		ret = choose_target(plan, given, words, err);
	if (!ret)
		ret = choose_timing(plan, given, err);
	if (!ret)
		ret = ocount_choose_events(plan, given[EVENTS], given[METRIC], err);
	return ret;
}

int ocount_plan_parse(struct ocount_plan *plan, int argc, const char **argv, struct error *err)
{
	poptContext options = poptGetContext(NULL, argc, argv, table, POPT_CONTEXT_POSIXMEHARDER);
	option_values given = { 0 };
	int ret;

	poptSetOtherOptionHelp(options,
			       "[OPTION...] (COMMAND [ARG...] | -p PIDS | -r TIDS | -C CPUS | -s)");
	ret = read_options(options, given, err);
	if (!ret)
		ret = build(plan, given, poptGetArgs(options), err);
	for (size_t i = 0; i < OPTION_END; i++)
		free(given[i]);
	poptFreeContext(options);
	return ret;
}

void ocount_plan_free(struct ocount_plan *plan)
{
	vec_for_each(label, &plan->labels)
		free(*label);
	vec_free(&plan->labels);
	vec_for_each(group, &plan->groups)
		vec_free(&group->events);
	vec_free(&plan->groups);
	vec_for_each(inputs, &plan->metric_inputs)
		vec_free(inputs);
	vec_free(&plan->metric_inputs);
	vec_free(&plan->event_inputs);
	vec_free(&plan->ids);
	event_list_free(&plan->events);
	metric_list_free(&plan->metrics);
	free(plan->command);
	free(plan->subject);
	free(plan->output_path);
	free(plan->session_dir);
}
