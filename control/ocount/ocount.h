/* What the parts of ocount share. */
#ifndef CONTROL_OCOUNT_OCOUNT_H
#define CONTROL_OCOUNT_OCOUNT_H

#include <stdio.h>

#include "events/event.h"
#include "events/metric.h"
#include "libdb/session.h"

#define OCOUNT_NO_ID UINT32_MAX

enum ocount_target {
	OCOUNT_COMMAND,
	OCOUNT_PROCESSES,
	OCOUNT_THREADS,
	OCOUNT_CPUS,
	OCOUNT_SYSTEM,
};

struct ocount_format;

/* What the user asked for. */
struct ocount_plan {
	enum ocount_target target;
	struct id_list ids; /* the processes, threads or CPUs; for the system, those online */
	const char **command;
	char *subject; /* the target, for a heading */
	bool separate; /* a row for each thread or CPU */
	struct event_list events;
	VEC(char *) labels; /* one for each event */
	struct metric_list metrics;
	uint64_t interval_ns; /* or 0 */
	uint64_t intervals; /* 0 for no limit */
	uint64_t runs;
	const struct ocount_format *format;
	char *output_path;
	char *session_dir; /* to keep the counts in; or NULL */
	struct db_job job;
	int verbose;
};

/* The count of an event, or the value of a metric. */
struct ocount_row {
	const char *name;
	const struct metric *metric; /* NULL for an event */
	uint32_t id; /* the thread or CPU, or OCOUNT_NO_ID for their sum */
	double value; /* NAN if unknown; over several runs, the mean */
	double percent_counted; /* below 100, the value is scaled up from a part of the time */
	/* Over the runs that gave a value. */
	uint64_t runs;
	double squares; /* the sum of squared distances from the mean */
	double min;
	double max;
};

struct ocount_result {
	VEC(struct ocount_row) rows; /* the events, then the metrics */
	double duration_ns; /* of a run, on average */
	uint64_t runs;
};

static inline bool ocount_counts_cpus(const struct ocount_plan *plan)
{
	return plan->target == OCOUNT_CPUS || plan->target == OCOUNT_SYSTEM;
}

/* ocount_plan.c. Returns 1 if the command line has been answered and nothing is to be counted. */
int ocount_plan_parse(struct ocount_plan *plan, int argc, const char **argv, struct error *err);
void ocount_plan_free(struct ocount_plan *plan);

/* ocount_counters.c */
struct ocount_counters;
/* They start at once; or, if @child is not 0, when that process calls exec(). */
int ocount_counters_open(struct ocount_counters **out, const struct ocount_plan *plan, pid_t child,
			 struct error *err);
/* Fills the empty @result with what happened since the last call. */
int ocount_counters_read(struct ocount_counters *counters, struct ocount_result *result,
			 struct error *err);
/* Accepts NULL. */
void ocount_counters_close(struct ocount_counters *counters);

/* ocount_result.c */
/* What a counter gives: the count, and for how long it was wanted and really ran. */
struct ocount_reading {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

/* A row in the making. Starts zeroed. */
struct ocount_sum {
	double value;
	double enabled;
	double running;
};

/* Adds one task's or CPU's readings of an event: one from each kind of core. */
void ocount_sum_add(struct ocount_sum *sum, const struct ocount_reading *readings, size_t count);
struct ocount_row ocount_sum_row(const struct ocount_sum *sum, const char *name, uint32_t id);
/* Appends a row for each of @metrics and each id among the rows. 0 or -ENOMEM. */
int ocount_result_add_metrics(struct ocount_result *result, const struct metric_list *metrics);
/* Adds @run, whose rows are like those of @total unless that is empty. 0 or -ENOMEM. */
int ocount_result_merge(struct ocount_result *total, const struct ocount_result *run);
/* The sample standard deviation; NAN with fewer than two runs. */
double ocount_row_deviation(const struct ocount_row *row);

/* ocount_store.c. @status is the command's. */
int ocount_store(const struct ocount_plan *plan, const struct ocount_result *result, int status,
		 struct error *err);

/* ocount_print.c */
int ocount_format_find(const char *name, const struct ocount_format **format, struct error *err);
/* @is_first says that nothing has been printed yet. */
int ocount_print(FILE *out, const struct ocount_plan *plan, const struct ocount_result *result,
		 bool is_first, struct error *err);

#endif
