/* From ocount's command line to a plan. */
#include <inttypes.h>

#include "control/job.h"
#include "control/ocount/ocount.h"
#include "events/catalog.h"
#include "events/open.h"
#include "libcollect/machine.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define INTERVAL_STEP_MS 100
#define MAX_INTERVAL_MS (365ULL * 24 * 3600 * 1000)
#define MAX_RUNS 1000000
#define MAX_EVENTS 256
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
	{ "events", 'e', POPT_ARG_STRING, NULL, EVENTS,
	  "what to count: NAME[:MASK[:KERNEL[:USER]]]", "EVENT,..." },
	{ "metric", 'm', POPT_ARG_STRING, NULL, METRIC,
	  "what to derive: ipc, topdown, all, or NAME=FORMULA", "METRIC,..." },
	{ "process-list", 'p', POPT_ARG_STRING, NULL, PROCESSES, "count running processes",
	  "PID,..." },
	{ "thread-list", 'r', POPT_ARG_STRING, NULL, THREADS, "count running threads", "TID,..." },
	{ "cpu-list", 'C', POPT_ARG_STRING, NULL, CPUS,
	  "count everything on some CPUs, such as 0,2-5", "LIST" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, SYSTEM, "count everything on all CPUs", NULL },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, SEPARATE_THREAD,
	  "a row for each thread, with -p or -r", NULL },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, SEPARATE_CPU,
	  "a row for each CPU, with -s or -C", NULL },
	{ "time-interval", 'i', POPT_ARG_STRING, NULL, INTERVAL,
	  "print every MS milliseconds; stop after N times", "MS[:N]" },
	{ "repeat", 0, POPT_ARG_STRING, NULL, REPEAT,
	  "run the command N times, for the mean and spread", "N" },
	{ "brief-format", 'b', POPT_ARG_NONE, NULL, BRIEF, "the same as --format=brief", NULL },
	{ "format", 0, POPT_ARG_STRING, NULL, FORMAT, "text, brief, csv or json", "FORMAT" },
	{ "output-file", 'f', POPT_ARG_STRING, NULL, OUTPUT, "write the results to FILE", "FILE" },
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, SESSION_DIR,
	  "also keep the totals for opreport (in a parallel job: " JOB_DIR ")", "DIR" },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, VERBOSE, "show each counter as it is opened", NULL },
	{ "version", 'v', POPT_ARG_NONE, NULL, VERSION, "print the version", NULL },
	{ "help", 'h', POPT_ARG_NONE, NULL, HELP, "print this help", NULL },
	{ "usage", 'u', POPT_ARG_NONE, NULL, USAGE, "print a short form of it", NULL },
	POPT_TABLEEND
};

/* NULL for an option that was not given. Those up to CPUS are lists, and add up. */
typedef char *option_values[OPTION_END];

static int read_options(poptContext options, option_values given, struct error *err)
{
	int code;

	while ((code = poptGetNextOpt(options)) > 0) {
		AUTO_FREE char *value = poptGetOptArg(options), *before = given[code];

		given[code] = before && code <= CPUS ? text_format("%s,%s", before, value) :
						       strdup(value ?: "");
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
	return given[HELP] || given[USAGE] || given[VERSION];
}

static int choose_cpus(struct ocount_plan *plan, const char *list, struct error *err)
{
	struct id_list online = { 0 };
	int ret = machine_cpus("online", list ? &online : &plan->ids, err);

	if (!list)
		return ret;
	ret = ret ?: parse_id_list(list, MAX_CPU_ID, "a CPU", &plan->ids, err);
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
	plan->subject = (strchr(*words, '/') ? realpath(*words, NULL) : NULL) ?: strdup(*words);
	return poptDupArgv(count, words, NULL, &plan->command) ? error_nomem(err) : 0;
}

static int choose_target(struct ocount_plan *plan, option_values given, const char **words,
			 struct error *err)
{
	const char *tasks = given[PROCESSES] ?: given[THREADS];
	int ret;

	if (!!words + !!given[PROCESSES] + !!given[THREADS] + !!given[CPUS] + !!given[SYSTEM] !=
	    1) {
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
	} else {
		plan->target = given[CPUS] ? OCOUNT_CPUS : OCOUNT_SYSTEM;
		plan->subject = given[CPUS] ? text_format("CPUs %s", given[CPUS]) :
					      strdup("the whole system");
		ret = choose_cpus(plan, given[CPUS], err);
	}
	return ret ?: plan->subject ? 0 : error_nomem(err);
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
	ms = (ms + INTERVAL_STEP_MS / 2) / INTERVAL_STEP_MS * INTERVAL_STEP_MS;
	plan->interval_ns = MAX(ms, INTERVAL_STEP_MS) * NS_PER_MS;
	return ret;
}

/* A metric_check_fn. A name may resolve and yet be one that this CPU lacks, so it is tried. */
static int check_countable(const char *name, void *catalog, struct error *err)
{
	struct event_list events = { 0 };
	int ret = event_catalog_parse(catalog, &events, name, EVENT_COUNTING, err);

	if (!ret && events.items->is_hardware) {
		struct perf_event_attr attr;
		AUTO_CLOSE int fd = -1;

		events.items->kernel = false;
		event_fill_attr(events.items, events.items->encodings.items, &attr);
		attr.disabled = 1;
		fd = event_open(&attr, 0, -1, -1, 0);
		if (fd == -ENOENT)
			ret = event_open_explain(
				fd, &(struct event_attempt){ name, &attr, 0, -1, 0 }, err);
	}
	event_list_free(&events);
	return ret;
}

/* @label is NULL for labels made from the events themselves. */
static int add_events(struct ocount_plan *plan, struct event_catalog *catalog, const char *specs,
		      const char *label, struct error *err)
{
	int ret = event_catalog_parse(catalog, &plan->events, specs, EVENT_COUNTING, err);

	if (!ret && plan->events.count > MAX_EVENTS)
		return error_set(err, E2BIG, "at most %d events can be counted at once",
				 MAX_EVENTS);
	while (!ret && plan->labels.count < plan->events.count) {
		char *text = label ? strdup(label) :
				     event_label(&plan->events.items[plan->labels.count]);

		if (!text || vec_push(&plan->labels, text)) {
			free(text);
			ret = error_nomem(err);
		}
	}
	return ret;
}

static bool is_counted(const struct ocount_plan *plan, const char *name)
{
	vec_for_each(label, &plan->labels)
		if (metric_same_event(*label, name))
			return true;
	return false;
}

/* Events that ask for both levels lose the kernel; one that asks for it alone will be refused. */
static void fit_to_privileges(struct ocount_plan *plan)
{
	bool changed = false;

	if (ocount_counts_cpus(plan) || !event_user_only())
		return;
	vec_for_each(event, &plan->events) {
		changed |= event->kernel && event->user;
		event->kernel &= !event->user;
	}
	if (changed && !plan->job.rank)
		cli_note(
			"counting in user space only; the kernel needs kernel.perf_event_paranoid=1");
}

static int choose_events(struct ocount_plan *plan, option_values given, struct error *err)
{
	struct event_catalog *catalog;
	int ret = event_catalog_open(&catalog, &(struct event_machine){ 0 }, err);

	if (ret)
		return ret;
	if (given[EVENTS])
		ret = add_events(plan, catalog, given[EVENTS], NULL, err);
	if (!ret && given[METRIC])
		ret = metric_list_parse(&plan->metrics, given[METRIC], check_countable, catalog,
					err);
	vec_for_each(metric, &plan->metrics)
		vec_for_each(name, &metric->events)
			if (!ret && !is_counted(plan, *name))
				ret = add_events(plan, catalog, *name, *name, err);
	if (!ret && !plan->events.count)
		ret = add_events(plan, catalog, "default", NULL, err);
	event_catalog_close(catalog);
	if (!ret)
		fit_to_privileges(plan);
	return ret;
}

static int choose_outputs(struct ocount_plan *plan, option_values given, struct error *err)
{
	int ret = job_find(&plan->job, err);
	bool in_job = *plan->job.name;

	if (given[SESSION_DIR] && given[INTERVAL])
		return error_set(err, EINVAL,
				 "--session-dir keeps totals, and cannot go with --time-interval");
	if (given[SESSION_DIR] || (in_job && !given[INTERVAL]))
		ret = ret ?:
			      (plan->session_dir = strdup(given[SESSION_DIR] ?: JOB_DIR)) ?
			      0 :
			      error_nomem(err);
	if (given[OUTPUT]) {
		plan->output_path =
			text_format(in_job ? "%s.%u" : "%s", given[OUTPUT], plan->job.rank);
		ret = ret ?: plan->output_path ? 0 : error_nomem(err);
	}
	return ret;
}

static int build(struct ocount_plan *plan, option_values given, const char **words,
		 struct error *err)
{
	int ret = choose_outputs(plan, given, err);

	plan->verbose = !!given[VERBOSE];
	if (ret)
		return ret;
	return ocount_format_find(given[FORMAT] ?: given[BRIEF] ? "brief" : "text", &plan->format, err) ?:
	       choose_target(plan, given, words, err) ?: choose_timing(plan, given, err) ?:
	       choose_events(plan, given, err);
}

int ocount_plan_parse(struct ocount_plan *plan, int argc, const char **argv, struct error *err)
{
	poptContext options = poptGetContext(NULL, argc, argv, table, POPT_CONTEXT_POSIXMEHARDER);
	option_values given = { 0 };
	int ret;

	poptSetOtherOptionHelp(options,
			       "[OPTION...] (COMMAND [ARG...] | -p PIDS | -r TIDS | -C CPUS | -s)");
	ret = read_options(options, given, err) ?: build(plan, given, poptGetArgs(options), err);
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
	vec_free(&plan->ids);
	event_list_free(&plan->events);
	metric_list_free(&plan->metrics);
	free(plan->command);
	free(plan->subject);
	free(plan->output_path);
	free(plan->session_dir);
}
