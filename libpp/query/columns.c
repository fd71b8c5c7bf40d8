/* Sorts the samples' contexts into side-by-side columns, and totals them. */
#include "libpp/query/selection.h"
#include "libutil/text.h"

#define NO_COLUMN UINT32_MAX

static int compare_events(const struct pp_event *a, const struct pp_event *b)
{
	if (pp_event_is_waits(a) != pp_event_is_waits(b))
		return pp_event_is_waits(a) ? 1 : -1;
	if (a->name != b->name)
		return strcmp(a->name, b->name);
	if (a->count != b->count)
		return COMPARE(a->count, b->count);
	if (a->unit_mask != b->unit_mask)
		return COMPARE(a->unit_mask, b->unit_mask);
	return COMPARE(a->flags, b->flags);
}

static int compare_columns(const void *a, const void *b)
{
	const struct pp_column *x = a, *y = b;

	if (x->event != y->event)
		return compare_events(x->event, y->event);
	if (x->cpu != y->cpu)
		return COMPARE(x->cpu, y->cpu);
	if (x->pid != y->pid)
		return COMPARE(x->pid, y->pid);
	return COMPARE(x->tid, y->tid);
}

/* Its padding is zeroed too. */
static void column_of(const struct pp_profile *profile, const struct pp_context *context,
		      struct pp_column *column)
{
	unsigned int split = profile->split;

	if (profile->needs.columns == PP_COLUMNS_OF_XML)
		split &= PP_SPLIT_CPU;
	memset(column, 0, sizeof(*column));
	column->event = context->event;
	column->pid = split & PP_SPLIT_PROCESS ? context->pid : DB_ANY;
	column->tid = split & PP_SPLIT_THREAD ? context->tid : DB_ANY;
	column->cpu = split & PP_SPLIT_CPU ? context->cpu : DB_ANY;
}

static void collect_columns(struct pp_selection *selection)
{
	AUTO_FREE bool *is_seen = must_allocate(bool, selection->profile->contexts.count);
	struct intern columns = { 0 };

	vec_for_each(sample, &selection->samples) {
		struct pp_column column;
		uint32_t index;

		if (is_seen[sample->context->index])
			continue;
		is_seen[sample->context->index] = true;
		column_of(selection->profile, sample->context, &column);
		if (must(intern_add(&columns, &column, sizeof(column), &index)))
			must_push(&selection->columns, column);
	}
	intern_free(&columns);
}

static void add_empty_column(struct pp_selection *selection, const struct pp_event *event)
{
	const struct pp_column empty = {
		.event = event, .pid = DB_ANY, .tid = DB_ANY, .cpu = DB_ANY
	};

	must_push(&selection->columns, empty);
}

static void number_contexts(struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;

	vec_sort(&selection->columns, compare_columns);
	for (uint32_t i = 0; i < profile->contexts.count; i++) {
		struct pp_column wanted, *found;

		column_of(profile, profile->contexts.items[i], &wanted);
		found = bsearch(&wanted, selection->columns.items, selection->columns.count,
				sizeof(wanted), compare_columns);
		selection->context_columns[i] =
			found ? found - selection->columns.items : NO_COLUMN;
	}
}

/* An arc or a waker may belong to a thread or an event of which no sample was chosen. */
static void drop_strays(const struct pp_selection *selection, struct pp_samples *list)
{
	struct pp_samples kept = { 0 };

	vec_for_each(sample, list)
		if (pp_sample_column(selection, sample) != NO_COLUMN)
			must_push(&kept, *sample);
	if (list->capacity)
		vec_free(list);
	*list = kept;
}

bool pp_selection_has_task_columns(const struct pp_selection *selection)
{
	const struct pp_column *first = selection->columns.items;

	vec_for_each(column, &selection->columns)
		if (column->pid != first->pid || column->tid != first->tid)
			return true;
	return false;
}

static int check_dimensions(const struct pp_selection *selection, struct error *err)
{
	const struct pp_column *first = selection->columns.items;
	bool events = false, cpus = false, tasks = pp_selection_has_task_columns(selection);

	vec_for_each(column, &selection->columns) {
		events |= column->event != first->event;
		cpus |= column->cpu != first->cpu;
	}
	if (!(events && (tasks || cpus)) && !(tasks && cpus))
		return 0;
	error_format(err, 0, "the samples differ in %s and in %s, and columns can show only one",
		     events ? "event" : "thread", cpus ? "CPU" : "thread");
	error_remedy(err, "Sum one with --merge=%s, or choose with %s.", cpus ? "cpu" : "tgid",
		     events ? "event:NAME" : "tid:N");
	return -EINVAL;
}

static const char *fullest_heap_event(const struct pp_selection *selection)
{
	const char *name = NULL;
	uint64_t most = 0;

	vec_for_each(event, &selection->profile->events) {
		uint64_t samples = selection->event_counts[(*event)->index].samples;

		if (pp_event_is_heap(*event) && samples > most) {
			name = (*event)->name;
			most = samples;
		}
	}
	return name;
}

int pp_columns_assign(struct pp_selection *selection, struct error *err)
{
	const struct pp_profile *profile = selection->profile;

	selection->context_columns = must_allocate(uint32_t, profile->contexts.count);
	selection->event_counts = must_allocate(struct pp_count, profile->events.count);
	collect_columns(selection);
	if (!selection->samples.count)
		vec_for_each(event, &profile->events)
			add_empty_column(selection, *event);
	number_contexts(selection);
	drop_strays(selection, &selection->arcs);
	drop_strays(selection, &selection->wakers);
	vec_for_each(sample, &selection->samples) {
		size_t column = pp_sample_column(selection, sample);

		pp_count_add(&selection->columns.items[column].total, sample->count);
		pp_count_add(&selection->event_counts[sample->context->event->index],
			     sample->count);
	}
	selection->busy_heap_event = fullest_heap_event(selection);
	if (profile->needs.columns == PP_COLUMNS_OF_XML)
		return 0;
	return check_dimensions(selection, err);
}

static bool has_column_named(const struct pp_selection *selection, const char *name)
{
	vec_for_each(column, &selection->columns)
		if (!strcmp(column->event->name, name))
			return true;
	return false;
}

void pp_columns_add_missing(struct pp_selection *selection, const struct pp_selection *other)
{
	vec_for_each(event, &selection->profile->events)
		if (has_column_named(other, (*event)->name) &&
		    !has_column_named(selection, (*event)->name))
			add_empty_column(selection, *event);
	number_contexts(selection);
}

const struct pp_column *pp_selection_clock(const struct pp_selection *selection)
{
	const char *const *cycles =
		TEXT_GLOBS("cycles*", "cpu-cycles", "cpu_*/cycles*", "CPU_CLK_UNHALTED*",
			   "CPU_CYCLES", "UNHALTED_*_CYCLES", "PM_RUN_CYC", "PM_CYC", "CYCLES*");
	const struct pp_column *best = NULL;

	vec_for_each(column, &selection->columns) {
		const struct pp_event *event = column->event;

		if (pp_event_is_clock(event))
			return column;
		if (!best && (event->flags & DB_EVENT_TIMER || text_matches(cycles, event->name)))
			best = column;
	}
	return best;
}

void pp_selection_note_clock(const struct pp_selection *selection)
{
	const struct pp_column *clock = pp_selection_clock(selection);

	vec_for_each(column, &selection->columns)
		if (clock && column->event != clock->event &&
		    column->event->name == clock->event->name)
			pp_note(selection->notes,
				"only %s counts as CPU time here, and not the same event at other settings; "
				"record each into a session of its own",
				clock->event->label);
}

const struct pp_column *pp_selection_waits(const struct pp_selection *selection)
{
	vec_for_each(column, &selection->columns)
		if (pp_event_is_waits(column->event))
			return column;
	return NULL;
}

size_t pp_selection_heap_columns(const struct pp_selection *selection)
{
	size_t count = 0;

	vec_for_each(column, &selection->columns)
		if (pp_event_is_heap(column->event))
			count++;
	return count;
}

bool pp_selection_is_busy(const struct pp_selection *selection, const struct pp_event *event)
{
	if (pp_event_is_heap(event))
		return event->name == selection->busy_heap_event;
	return !pp_event_is_waits(event);
}

uint64_t pp_selection_busy_samples(const struct pp_selection *selection)
{
	uint64_t samples = 0;

	vec_for_each(column, &selection->columns)
		if (pp_selection_is_busy(selection, column->event))
			samples += column->total.samples;
	return samples;
}
