/* Regions come from one reading of the trace, and their samples from a second. */
#include "libpp/view/spans.h"

#include <math.h>

#include "libpp/profile/names.h"

#define UNSAMPLED_WORTH_A_NOTE 0.1

static const char *name_of(const struct pp_profile *profile, const struct pp_traced *region)
{
	return pp_context_label(profile, region->sample.context, DB_LABEL_REGION);
}

static int compare_regions(const void *a, const void *b, void *profile)
{
	const struct pp_traced *x = *(const struct pp_traced **)a;
	const struct pp_traced *y = *(const struct pp_traced **)b;
	const char *names[] = { name_of(profile, x), name_of(profile, y) };

	if (names[0] != names[1])
		return strcmp(names[0], names[1]);
	if (x->length != y->length)
		return COMPARE(y->length, x->length);
	return COMPARE(x->start, y->start);
}

static void keep_only_regions(struct pp_trace *trace)
{
	size_t kept = 0;

	vec_for_each(entry, trace)
		if ((*entry)->kind == DB_TRACE_REGION)
			trace->items[kept++] = *entry;
	trace->count = kept;
}

static void note_unfinished(const struct pp_regions *regions, const struct pp_selection *selection)
{
	size_t count = 0;

	vec_for_each(region, &regions->trace)
		if ((*region)->is_unfinished)
			count++;
	if (count)
		pp_note(selection->notes,
			"%zu of %zu regions %s unfinished when the recording or the thread ended. "
			"Such a region counts with its length so far, so its name's figures may be low",
			count, regions->trace.count, count == 1 ? "was" : "were");
}

static void note_trimmed(const struct pp_regions *regions, const struct pp_selection *selection)
{
	vec_for_each(region, &regions->trace) {
		if ((*region)->trimmed_percent < 100 * UNSAMPLED_WORTH_A_NOTE)
			continue;
		pp_note(selection->notes,
			"some regions began before the oldest samples that the trace keeps; that time is not sampled");
		return;
	}
}

int pp_regions_find(struct pp_regions *regions, const struct pp_selection *selection,
		    struct error *err)
{
	const struct pp_profile *profile = selection->profile;
	struct pp_trace *trace = &regions->trace;
	int ret = pp_trace_select(trace, selection, err);

	if (ret)
		return ret;
	keep_only_regions(trace);
	if (!trace->count)
		return pp_selection_lacks(selection, "regions",
					  "Mark them with opscope_region_begin() and _end().", err);
	qsort_r(trace->items, trace->count, sizeof(void *), compare_regions, (void *)profile);
	for (size_t i = 0; i < trace->count; i++) {
		const char *name = name_of(profile, trace->items[i]);

		if (!i || name != name_of(profile, trace->items[i - 1]))
			must_push(&regions->series,
				  (struct pp_region_series){ .name = name,
							     .items = trace->items + i });
		regions->series.items[regions->series.count - 1].count++;
	}
	note_unfinished(regions, selection);
	note_trimmed(regions, selection);
	return 0;
}

void pp_regions_free(struct pp_regions *regions)
{
	vec_free(&regions->trace);
	vec_free(&regions->series);
}

uint64_t pp_region_quantile(const struct pp_region_series *series, double fraction)
{
	size_t within = MAX((size_t)ceil(fraction * series->count - 1e-9), 1);

	return series->items[series->count - within]->length;
}

void pp_windows_add(struct pp_windows *windows, const struct pp_traced *region, uint32_t label)
{
	const struct pp_context *context = region->sample.context;
	uint64_t thread = pp_window_thread(context->host, context->rank, context->tid);

	must_push(&windows->all, (struct pp_window){ .thread = thread,
						     .depth = region->detail,
						     .start = region->start,
						     .end = region->start + region->length,
						     .label = label });
}

static int compare_doings(const void *a, const void *b)
{
	const struct pp_doing *x = a, *y = b;
	int order = COMPARE(x->label, y->label);

	if (!order)
		order = strcmp(x->wait, y->wait);
	if (!order)
		order = strcmp(x->function, y->function);
	return order;
}

/* A wait is known by the function that it was for, as all end in the scheduler. */
static struct pp_doing doing_of(const struct pp_profile *own, const struct pp_profile *profile,
				const struct pp_sample *sample)
{
	bool is_wait = pp_event_is_waits(sample->context->event);
	const struct pp_key *function = pp_key_find(is_wait ? "waiter" : "symbol");

	return (struct pp_doing){
		.label = sample->context->window,
		.wait = pp_string(own, pp_key_text(pp_key_find("wait"), profile, sample)),
		.function = pp_string(own, pp_key_text(function, profile, sample)),
		.is_wait = is_wait,
		.weight = sample->count.weight,
	};
}

static void sum_up(struct pp_doings *doings)
{
	struct pp_doing *items = doings->all.items;
	size_t kept = 0;

	vec_sort(&doings->all, compare_doings);
	vec_for_each(doing, &doings->all) {
		if (kept && !compare_doings(doing, &items[kept - 1]))
			items[kept - 1].weight += doing->weight;
		else
			items[kept++] = *doing;
	}
	doings->all.count = kept;
}

/* Appended recordings may have one clock at several rates. */
static bool is_same_clock(const struct pp_event *running, const struct pp_event *event)
{
	if (running->flags & DB_EVENT_NANOSECONDS)
		return !strcmp(event->name, running->name) && !event->is_second_of_name;
	return !strcmp(event->label, running->label);
}

/* The conditions that chose the regions do not hold here: samples bear the innermost one's name. */
static void add_chosen(struct pp_doings *doings, const struct pp_selection *selection,
		       const struct pp_profile *within, const struct pp_event *running)
{
	struct pp_sieve *sieve = pp_sieve_create(selection->filter, within);

	vec_for_each(sample, &within->samples) {
		const struct pp_event *event = sample->context->event;

		if (!pp_event_is_waits(event) && !is_same_clock(running, event))
			continue;
		if (pp_sieve_passes_within_region(sieve, sample) &&
		    pp_filter_has_function(selection->filter, within, sample))
			must_push(&doings->all, doing_of(selection->profile, within, sample));
	}
	pp_sieve_free(sieve);
}

/* A region may run only within others, whose samples the selection then lacks. */
static const struct pp_event *running_event(const struct pp_selection *selection)
{
	const struct pp_column *column = pp_selection_clock(selection) ?: selection->columns.items;

	if (!pp_event_is_waits(column->event))
		return column->event;
	return pp_profile_clock(selection->profile) ?: column->event;
}

/* Regions have their whole lengths, while their samples may be another session's or none. */
static void note_unrecorded(const struct pp_selection *selection, const struct pp_profile *within,
			    const struct pp_windows *windows, const char *remainder)
{
	vec_for_each(window, &windows->all) {
		uint64_t length = window->end - window->start;

		if (pp_profile_unsampled_ns(within, window->start, window->end) <=
		    UNSAMPLED_WORTH_A_NOTE * length)
			continue;
		pp_note(selection->notes,
			"some regions lie partly in a pause, or began before this session did; that time is %s",
			remainder);
		return;
	}
}

int pp_doings_find(struct pp_doings *doings, const struct pp_selection *selection,
		   struct pp_windows *windows, struct error *err)
{
	const struct pp_event *running = running_event(selection);
	struct pp_needs needs = { .symbols = true, .stacks = true };
	/* This copy owns nothing. A region is followed to its ends, wherever the range's are. */
	struct pp_input input = *selection->profile->input;
	struct pp_profile *within = NULL;
	int ret;

	pp_windows_sort(windows);
	input.windows = windows;
	input.since = input.until = (struct pp_moment){ 0 };
	pp_needs_add_label(&needs, "wait");
	pp_filter_add_needs(selection->filter, &needs);
	doings->is_narrowed =
		pp_filter_splits_regions(selection->filter) || pp_input_splits_threads(&input);
	doings->remainder = doings->is_narrowed ? "not chosen" : "not sampled";
	doings->event = running->label;
	doings->is_time = running->flags & DB_EVENT_NANOSECONDS;
	ret = pp_profile_load(&within, &input, &needs, err);
	if (!ret) {
		add_chosen(doings, selection, within, running);
		note_unrecorded(selection, within, windows, doings->remainder);
	}
	sum_up(doings);
	pp_profile_free(within);
	vec_free(&windows->all);
	return ret == -ENODATA ? 0 : ret;
}
