/* A document's samples, and the contexts that tell who took them and when. */
#include "pp/opview/run.h"

#define NS_PER_US 1000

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
	struct view_table contexts;
	uint32_t *rows; /* by context: its index in those + 1, or 0 */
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
		uint64_t time = context->time - sampler->profile->start;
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

static void add_list(struct view_run *run, const struct pp_profile *profile,
		     const struct pp_samples *samples, const char *name)
{
	static const char *const sample_names[] = { "context", "step", "samples", "weight", NULL };
	const char *context_names[MOST_COLUMNS + 1] = { "event", "time", "span", "executable" };
	AUTO_FREE uint32_t *rows = must_allocate(uint32_t, profile->contexts.count);
	struct sampler sampler = {
		.run = run,
		.profile = profile,
		.slice_ns = profile->slice_ns,
		.keys = keys_within(PP_OF_CONTEXT),
		.rows = rows,
	};
	json_object *object = json_add_object(run->root, name);
	struct view_table table;
	int64_t frame = 0;

	for (size_t i = 0; i < sampler.keys.count; i++)
		context_names[FIRST_KEY + i] = sampler.keys.items[i]->name;
	view_table_init(&sampler.contexts, context_names);
	view_table_init(&table, sample_names);
	vec_for_each(sample, samples) {
		view_table_push(&table, context_of(&sampler, sample), sample->frame->index - frame,
				sample->count.samples, sample->count.weight);
		frame = sample->frame->index;
	}
	view_table_finish(&table, object, "counts");
	view_table_finish(&sampler.contexts, object, "contexts");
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
}
