/* A document's samples, and the contexts that tell who took them and when. */
#include "pp/opview/run.h"

#include "libpp/query/trace.h"

/* A browser draws so many at once without delay. */
#define MOST_TRACED 500000

/* The columns of a context that come before the keys. */
enum {
	EVENT,
	TIME,
	SPAN,
	EXECUTABLE,
	FIRST_KEY,
	MOST_COLUMNS = FIRST_KEY + PP_MOST_LABELS
};

struct sampler {
	struct view_run *run;
	const struct pp_profile *profile; /* the run's, or its ticks */
	uint64_t slice_ns; /* 0 for ticks */
	struct pp_keys keys;
	const char *names[MOST_COLUMNS + 1]; /* of the contexts' columns */
	struct view_table contexts;
	uint32_t *rows; /* by context: its index in those + 1, or 0 */
};

/* A sample, by the document's indexes. */
struct row {
	uint32_t context;
	uint32_t frame;
	struct pp_count count;
};

struct rows {
	struct row *items;
	size_t count;
	size_t capacity;
};

/* The keys of --by whose values depend on no more than @scope; the event and time have columns. */
static struct pp_keys keys_within(enum pp_key_scope scope)
{
	struct pp_keys keys = { 0 };

	for (const struct pp_key *key = pp_key_table; key->name; key++)
		if (key->scope <= scope && key->scope != PP_OF_TIME && strcmp(key->name, "event"))
			pp_keys_add(&keys, key);
	return keys;
}

void view_samples_add_needs(struct pp_needs *needs)
{
	const struct pp_keys keys = keys_within(PP_OF_CONTEXT);

	pp_keys_add_needs(&keys, needs);
	pp_trace_add_needs(PP_ALL_TRACED, needs);
	needs->most_traced = MOST_TRACED;
	needs->time_is_optional = true;
	pp_needs_add_label(needs, "time");
}

static int64_t context_of(struct sampler *sampler, const struct pp_sample *sample)
{
	const struct pp_context *context = sample->context;
	int64_t row[MOST_COLUMNS] = { [TIME] = VIEW_NONE };
	uint32_t *known = &sampler->rows[context->index];

	if (*known)
		return *known - 1;
	if (context->time) {
		uint64_t time = context->time - MIN(context->time, sampler->profile->origin);
		uint32_t tick = db_tick_at(time);

		row[TIME] = time / NS_PER_US;
		row[SPAN] =
			(sampler->slice_ns ?: db_tick_ns(tick + 1) - db_tick_ns(tick)) / NS_PER_US;
	}
	row[EVENT] = view_text(sampler->run, context->event->label);
	row[EXECUTABLE] = view_text(sampler->run, context->executable->name);
	for (size_t i = 0; i < sampler->keys.count; i++)
		row[FIRST_KEY + i] = view_text(sampler->run, pp_key_text(sampler->keys.items[i],
									 sampler->profile, sample));
	*known = view_table_add(&sampler->contexts, row) + 1;
	return *known - 1;
}

static void begin_sampler(struct sampler *sampler, struct view_run *run,
			  const struct pp_profile *profile)
{
	*sampler = (struct sampler){
		.run = run,
		.profile = profile,
		.slice_ns = profile->slice_ns,
		.keys = keys_within(PP_OF_CONTEXT),
		.names = { "event", "time", "span", "executable" },
		.rows = must_allocate(uint32_t, profile->contexts.count),
	};
	for (size_t i = 0; i < sampler->keys.count; i++)
		sampler->names[FIRST_KEY + i] = sampler->keys.items[i]->name;
	view_table_init(&sampler->contexts, sampler->names);
}

static void finish_sampler(struct sampler *sampler, json_object *object)
{
	view_table_finish(&sampler->contexts, object, "contexts");
	free(sampler->rows);
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	if (x->frame != y->frame)
		return COMPARE(x->frame, y->frame);
	return COMPARE(x->context, y->context);
}

/* Folding gives many samples the same frame. */
static void sum_twins(struct rows *rows)
{
	size_t kept = 0;

	vec_sort(rows, compare_rows);
	vec_for_each(row, rows) {
		if (kept && !compare_rows(&rows->items[kept - 1], row))
			pp_count_add(&rows->items[kept - 1].count, row->count);
		else
			rows->items[kept++] = *row;
	}
	rows->count = kept;
}

static void add_list(struct view_run *run, const struct pp_profile *profile,
		     const struct pp_samples *samples, const char *name)
{
	static const char *const names[] = { "context", "step", "samples", "weight", NULL };
	json_object *object = json_add_object(run->root, name);
	bool is_folded = profile == run->profile && run->fold.thickness;
	struct rows rows = { 0 };
	struct sampler sampler;
	struct view_table table;
	int64_t frame = 0;

	begin_sampler(&sampler, run, profile);
	vec_for_each(sample, samples) {
		struct row row = { .context = context_of(&sampler, sample),
				   .count = sample->count };

		row.frame = is_folded ? view_frame(run, sample->frame) : sample->frame->index;
		must_push(&rows, row);
	}
	if (is_folded)
		sum_twins(&rows);
	view_table_init(&table, names);
	vec_for_each(row, &rows) {
		view_table_push(&table, row->context, row->frame - frame, row->count.samples,
				row->count.weight);
		frame = row->frame;
	}
	view_table_finish(&table, object, "counts");
	finish_sampler(&sampler, object);
	vec_free(&rows);
}

/* A sample's is the time that it stands for, if its event tells. */
static uint64_t length_of(const struct pp_traced *entry)
{
	if (entry->kind != DB_TRACE_SAMPLE)
		return entry->length;
	return entry->sample.context->event->flags & DB_EVENT_NANOSECONDS ?
		       entry->sample.count.weight :
		       0;
}

static void describe_trace(const struct pp_profile *profile, json_object *object)
{
	json_object *keys = json_add_array(object, "region_keys");

	for (const struct pp_key *key = pp_key_table; key->name; key++)
		if (pp_key_is_of_regions(key))
			json_add_text(keys, NULL, key->name);
	json_add_flag(object, "is_cut", profile->trace_cut_at);
	json_add_real(object, "whole_from", profile->trace_whole_from_second);
}

static void add_trace(struct view_run *run)
{
	static const char *const names[] = { "kind",   "context", "frame",	"step",
					     "length", "detail",  "unfinished", NULL };
	struct pp_trace trace = { 0 };
	struct sampler sampler;
	struct view_table table;
	struct error why_not;
	json_object *object;
	int64_t last = 0;

	if (pp_trace_select(&trace, run->selection, &why_not))
		return;
	object = json_add_object(run->root, "trace");
	begin_sampler(&sampler, run, run->profile);
	view_table_init(&table, names);
	vec_for_each(item, &trace) {
		const struct pp_traced *entry = *item;
		int64_t time = (int64_t)(entry->start - run->profile->origin) / NS_PER_US;

		view_table_push(&table, entry->kind, context_of(&sampler, &entry->sample),
				view_frame(run, entry->sample.frame), time - last,
				length_of(entry) / NS_PER_US, entry->detail, entry->is_unfinished);
		last = time;
	}
	view_table_finish(&table, object, "entries");
	describe_trace(run->profile, object);
	finish_sampler(&sampler, object);
	vec_free(&trace);
}

/* Sessions that have none, such as OProfile's, get no timeline; nor does a filter by code. */
static void add_ticks(struct view_run *run)
{
	const struct pp_keys keys = keys_within(PP_OF_THREAD);
	struct pp_needs needs = { 0 };
	struct pp_selection *ticks;
	struct error why_not;

	pp_keys_add_needs(&keys, &needs);
	pp_needs_add_label(&needs, "time");
	if (pp_selection_load(&ticks, run->profile->input, run->selection->filter, &needs,
			      &why_not))
		return;
	add_list(run, ticks->profile, &ticks->samples, "ticks");
	pp_selection_free(ticks);
}

void view_add_samples(struct view_run *run)
{
	const struct pp_keys keys = keys_within(PP_OF_CONTEXT);
	json_object *names = json_add_array(run->root, "keys");

	for (size_t i = 0; i < keys.count; i++)
		json_add_text(names, NULL, keys.items[i]->name);
	add_list(run, run->profile, &run->selection->samples, "samples");
	if (run->selection->arcs.count)
		add_list(run, run->profile, &run->selection->arcs, "arcs");
	if (!run->profile->slice_ns && !run->content->is_brief)
		add_ticks(run);
	add_trace(run);
}
