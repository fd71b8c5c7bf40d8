/* The samples of a profile that pass a filter, sorted into columns, and perhaps a baseline to
 * compare them with. Every report is of one of these.
 */
#ifndef LIBPP_QUERY_SELECTION_H
#define LIBPP_QUERY_SELECTION_H

#include "libpp/query/filter.h"

/* One group of the side-by-side columns. What is not split is DB_ANY. */
struct pp_column {
	const struct pp_event *event;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	struct pp_count total;
};

/* What two runs are compared by. */
enum pp_basis {
	PP_BASIS_AUTO, /* events, if both runs counted the same ones */
	PP_BASIS_EVENTS,
	PP_BASIS_SHARE,
	PP_BASIS_RATE, /* events for each second that was recorded */
};

enum pp_run {
	PP_NOW,
	PP_BASELINE,
	PP_RUNS
};

#define PP_NO_PLACE UINT32_MAX

struct pp_selection {
	const struct pp_profile *profile;
	const struct pp_filter *filter;
	struct pp_samples samples; /* at least one */
	struct pp_samples arcs;
	struct pp_samples wakers;
	VEC(struct pp_column) columns;
	VEC(struct pp_repeat) repeats; /* those of the profile that the filter allows */
	struct pp_count *event_counts; /* by the event's index */
	const char *busy_heap_event; /* its name: see pp_selection_is_busy(). May be NULL */
	struct pp_count cut; /* of the busy samples, those whose stacks are not whole */
	/* The profile's, and more as reports find things to say. So print them last. */
	struct pp_notes *notes;

	/* See compare.h. The baseline has the same number of columns. */
	const struct pp_selection *baseline;
	enum pp_basis basis;
	size_t compared_repeats; /* of both sides, if their means are compared; or 0 */
	bool took_turns; /* the repeats of the two sides alternate in time */

	uint32_t *context_columns;
	/* By the profile's repeat: its index among those above, or PP_NO_PLACE. */
	uint32_t *repeat_places;
	bool *is_symbol_chosen; /* NULL if all are */
	size_t symbols_judged;
	bool owns_profile;
};

/* Loads a profile with what @needs and @filter call for, and selects from it. @input and @filter
 * must outlive the selection. -ENODATA, with the likely reason, if it would be empty.
 */
int pp_selection_load(struct pp_selection **out, const struct pp_input *input,
		      const struct pp_filter *filter, const struct pp_needs *needs,
		      struct error *err);
/* Selects from @samples, which are of @profile. Both stay the caller's, and must not change. */
int pp_selection_create(struct pp_selection **out, const struct pp_profile *profile,
			const struct pp_samples *samples, const struct pp_filter *filter,
			struct error *err);
/* Frees the profile too, if it loaded that. Accepts NULL. */
void pp_selection_free(struct pp_selection *selection);

/* For a function of either run: whether --include-symbols and --exclude-symbols choose it, and its
 * pp_function_title().
 */
bool pp_selection_has_symbol(const struct pp_selection *selection, const struct pp_symbol *symbol);
const char *pp_selection_title(const struct pp_selection *selection,
			       const struct pp_symbol *symbol);
/* Whether those options choose a sample of this run. With pp_needs.chooses_waiters a wait also goes
 * by its waiter, which is the function that a table of waits shows.
 */
bool pp_selection_has_function(const struct pp_selection *selection,
			       const struct pp_sample *sample);
/* Whether its numbers of waits, and its wakers, are true of each group of @keys. Notes it if not. */
bool pp_selection_knows_waits(const struct pp_selection *selection, const struct pp_keys *keys);
/* Adds to the notes what spoiled lookups so far, such as a stale debug file. */
void pp_selection_note_lookups(const struct pp_selection *selection);

/* By a time range, or by a filter that drops samples. */
bool pp_selection_is_narrowed(const struct pp_selection *selection);
/* Neither that, the specification nor an archive leaves out any of a rank's samples, so one that has none was idle. */
bool pp_selection_is_of_all_code(const struct pp_selection *selection);

/* Sets @err to say that there is no @what, and returns -ENODATA. @remedy says how to record it. */
int pp_selection_lacks(const struct pp_selection *selection, const char *what, const char *remedy,
		       struct error *err);
/* Likewise for waits. @remedy is given only if none were recorded. */
int pp_selection_lacks_waits(const struct pp_selection *selection, const char *remedy,
			     struct error *err);

/* The session, for messages. */
static inline const char *pp_selection_name(const struct pp_selection *selection)
{
	return selection->profile->sessions.items[0];
}

static inline const struct pp_selection *pp_selection_run(const struct pp_selection *selection,
							  enum pp_run run)
{
	return run == PP_NOW ? selection : selection->baseline;
}

static inline size_t pp_selection_run_count(const struct pp_selection *selection)
{
	return selection->baseline ? 2 : 1;
}

/* An array of counts has one for each column, and then the same for the baseline. If means are
 * compared, the same follows for each repeat, the baseline's last.
 */
static inline size_t pp_selection_width(const struct pp_selection *selection)
{
	return selection->columns.count *
	       (pp_selection_run_count(selection) + selection->compared_repeats);
}

static inline size_t pp_selection_slot(const struct pp_selection *selection, enum pp_run run,
				       size_t column)
{
	return run * selection->columns.count + column;
}

/* What the sums of @run are divided by for its means. */
static inline size_t pp_selection_repeat_count(const struct pp_selection *selection,
					       enum pp_run run)
{
	return selection->compared_repeats ? pp_selection_run(selection, run)->repeats.count : 1;
}

/* Unless means are compared, the one repeat of a side is that side's own slot. */
static inline size_t pp_selection_repeat_slot(const struct pp_selection *selection, enum pp_run run,
					      size_t repeat, size_t column)
{
	size_t before = PP_RUNS + (run == PP_NOW ? 0 : selection->repeats.count);

	if (!selection->compared_repeats)
		return pp_selection_slot(selection, run, column);
	return (before + repeat) * selection->columns.count + column;
}

static inline size_t pp_sample_column(const struct pp_selection *selection,
				      const struct pp_sample *sample)
{
	return selection->context_columns[sample->context->index];
}

/* columns.c */

/* The column of the event that stands for CPU time, a clock or else cycles; or NULL. */
const struct pp_column *pp_selection_clock(const struct pp_selection *selection);
/* For a view that goes by that one column: notes any other of the same name. */
void pp_selection_note_clock(const struct pp_selection *selection);
/* Whether its columns differ in thread or process. */
bool pp_selection_has_task_columns(const struct pp_selection *selection);
/* The first column of waits, or NULL. */
const struct pp_column *pp_selection_waits(const struct pp_selection *selection);
/* How many of its columns are of the heap's events. */
size_t pp_selection_heap_columns(const struct pp_selection *selection);
/* Whether the samples of @event count among those that were taken. Waits do not. The heap's events
 * are all made of the same samples, so only the one with the most does.
 */
bool pp_selection_is_busy(const struct pp_selection *selection, const struct pp_event *event);
uint64_t pp_selection_busy_samples(const struct pp_selection *selection);

/* Within libpp/query. */
int pp_columns_assign(struct pp_selection *selection, struct error *err);
/* Adds an empty column for each event that was recorded here, and has samples only in @other. */
void pp_columns_add_missing(struct pp_selection *selection, const struct pp_selection *other);
/* quality.c */
void pp_quality_note_samples(const struct pp_selection *selection);

#endif
