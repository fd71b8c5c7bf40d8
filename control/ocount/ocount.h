/* What the parts of ocount share. */
#ifndef CONTROL_OCOUNT_OCOUNT_H
#define CONTROL_OCOUNT_OCOUNT_H

#include <stdio.h>

#include "events/catalog.h"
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

/* Events that the kernel counts over the same moments: indexes into the plan's. */
struct ocount_group {
	VEC(size_t) events;
};

/* Where the value of an event, or of one of a metric's events, is read. */
struct ocount_input {
	size_t event;
	size_t group;
	uint32_t core_kinds; /* on a hybrid CPU, the only kinds of core to take; 0 for all */
};

/* One for each of a metric's events. */
struct ocount_inputs {
	struct ocount_input *items;
	size_t count;
	size_t capacity;
};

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
	VEC(struct ocount_group) groups;
	struct ocount_inputs event_inputs; /* one for each event */
	VEC(struct ocount_inputs) metric_inputs; /* one for each metric */
	uint64_t interval_ns; /* or 0 */
	uint64_t intervals; /* 0 for no limit */
	uint64_t runs;
	const struct ocount_format *format;
	char *output_path;
	char *session_dir; /* to keep the counts in; or NULL */
	struct db_job job;
	bool verbose;
	bool lacks_kernel; /* in an event that asked for it */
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

bool ocount_row_is_scaled(const struct ocount_row *row);

struct ocount_result {
	VEC(struct ocount_row) rows; /* the events, then the metrics */
	double duration_ns; /* of a run, on average */
	uint64_t runs;
};

static inline bool ocount_counts_cpus(const struct ocount_plan *plan)
{
	return plan->target == OCOUNT_CPUS || plan->target == OCOUNT_SYSTEM;
}

/* plan.c. Returns 1 if the command line has been answered and nothing is to be counted. */
int ocount_plan_parse(struct ocount_plan *plan, int argc, const char **argv, struct error *err);
void ocount_plan_free(struct ocount_plan *plan);

/* events.c: fills in the plan's events and metrics. Either list may be NULL. */
int ocount_choose_events(struct ocount_plan *plan, const char *events, const char *metrics,
			 struct error *err);
/* The index of the event that a formula calls @name; the number of events if there is none. */
size_t ocount_find_event(const struct ocount_plan *plan, const char *name);
/* cli_note(), but from one rank of a job only. */
void ocount_note(const struct ocount_plan *plan, const char *text);

/* groups.c */
#define OCOUNT_MAX_EVENTS 256

/* A group's counters on one kind of core, in the order in which they must be opened. */
struct ocount_lineup {
	size_t count;
	const struct event_encoding *encodings[OCOUNT_MAX_EVENTS + 2];
	size_t members[OCOUNT_MAX_EVENTS + 2]; /* indexes into the group's events */
	bool adds_leader; /* the first counter is only there to lead the second */
	struct event_encoding leader;
};

/* Fills in the plan's groups and inputs. */
int ocount_groups_plan(struct ocount_plan *plan, struct event_catalog *catalog, struct error *err);
/* @core_kind is one bit, or 0 for the events of other PMUs. */
void ocount_group_line_up(const struct event_list *events, const struct ocount_group *group,
			  uint32_t core_kind, struct ocount_lineup *lineup);

/* counters.c */
struct ocount_counters;
/* They start at once; or, if @child is not 0, when that process calls exec(). */
int ocount_counters_open(struct ocount_counters **out, const struct ocount_plan *plan, pid_t child,
			 struct error *err);
/* Fills the empty @result with what happened since the last call. */
int ocount_counters_read(struct ocount_counters *counters, struct ocount_result *result,
			 struct error *err);
/* For a command: the CPU time of the tasks that they were attached to, up to now. */
uint64_t ocount_counters_followed_ns(const struct ocount_counters *counters);
/* Accepts NULL. */
void ocount_counters_close(struct ocount_counters *counters);

/* result.c */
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

/* Adds to @total the reading of the same event and task on another kind of core. */
void ocount_reading_join(struct ocount_reading *total, const struct ocount_reading *reading);
/* Adds one task's or CPU's reading. */
void ocount_sum_add(struct ocount_sum *sum, const struct ocount_reading *reading);
struct ocount_row ocount_sum_row(const struct ocount_sum *sum, const char *name, uint32_t id);
/* @events has a row for each of @metric's events, in their order. 0 or -ENOMEM. */
int ocount_metric_row(const struct metric *metric, const struct ocount_row *events,
		      struct ocount_row *row);
/* Adds @run, whose rows are like those of @total unless that is empty. 0 or -ENOMEM. */
int ocount_result_merge(struct ocount_result *total, const struct ocount_result *run);
/* The sample standard deviation; NAN with fewer than two runs. */
double ocount_row_deviation(const struct ocount_row *row);

/* store.c */
struct ocount_start {
	uint64_t since_1970;
	uint64_t current; /* the stamp of the session that the counts are to replace */
};

struct ocount_start ocount_start_now(const struct ocount_plan *plan);
/* @status is the command's. */
int ocount_store(const struct ocount_plan *plan, const struct ocount_result *result,
		 struct ocount_start start, int status, struct error *err);

/* print.c */
int ocount_format_find(const char *name, const struct ocount_format **format, struct error *err);
/* @is_first says that nothing has been printed yet. */
int ocount_print(FILE *out, const struct ocount_plan *plan, const struct ocount_result *result,
		 bool is_first, struct error *err);

#endif
