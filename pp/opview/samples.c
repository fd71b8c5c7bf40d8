/* A document's samples, and the contexts that tell who took them and when. */
#include "libdb/part.h"
#include "libdb/session.h"
#include "libutil/parse.h"
#include "pp/opview/run.h"

#define NS_PER_US 1000

/* Those of opreport --by whose value does not depend on the code. */
static const enum pp_key keys[] = {
	PP_KEY_HOST, PP_KEY_RANK, PP_KEY_PROCESS,     PP_KEY_PID,    PP_KEY_THREAD,
	PP_KEY_TID,  PP_KEY_CPU,  PP_KEY_APPLICATION, PP_KEY_REGION, PP_KEY_DATA,
};

/* The columns of a context that come before the keys. */
enum {
	EVENT,
	TIME,
	SPAN,
	EXECUTABLE,
	FIRST_KEY,
	WIDTH = FIRST_KEY + ARRAY_SIZE(keys)
};

struct sampler {
	struct view_run *run;
	struct pp_profile *profile; /* the run's, or its ticks */
	uint64_t slice_ns; /* 0 for ticks */
	struct view_table contexts;
	struct intern known;
};

unsigned int view_samples_flags(void)
{
	struct pp_key_list list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		pp_key_list_add(&list, keys[i]);
	return pp_key_list_flags(&list) | PP_LOAD_TIME | PP_LOAD_SLICES;
}

static int64_t key_text(struct sampler *sampler, enum pp_key key, const struct pp_sample *sample)
{
	struct pp_cell cell = PP_NO_CELL;
	char number[24];

	sampler->run->json->failed |= pp_key_cell(key, sampler->profile, sample, &cell) != 0;
	if (!cell.has_value)
		return view_text(sampler->run, "[unknown]");
	if (pp_key_field(key).type != PP_FIELD_INTEGER)
		return view_text(sampler->run, cell.text);
	snprintf(number, sizeof(number), "%ju", (uintmax_t)cell.integer);
	return view_text(sampler->run, number);
}

static int64_t context_of(struct sampler *sampler, const struct pp_sample *sample)
{
	const struct pp_context *context = sample->context;
	int64_t row[WIDTH] = { [TIME] = VIEW_NONE };
	uint32_t index = 0;
	int added = intern_add(&sampler->known, &context, sizeof(void *), &index);

	sampler->run->json->failed |= added < 0;
	if (added <= 0)
		return index;
	if (context->time) {
		uint64_t time = context->time - sampler->profile->start;
		uint32_t tick = db_tick_at(time);

		row[TIME] = time / NS_PER_US;
		row[SPAN] =
			(sampler->slice_ns ?: db_tick_ns(tick + 1) - db_tick_ns(tick)) / NS_PER_US;
	}
	row[EVENT] = view_text(sampler->run, context->event->label);
	row[EXECUTABLE] = view_text(sampler->run, context->executable->name);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		row[FIRST_KEY + i] = key_text(sampler, keys[i], sample);
	return view_table_add(&sampler->contexts, row);
}

static void add_list(struct sampler *sampler, const struct pp_samples *samples, const char *name)
{
	static const char *const sample_names[] = { "context", "step", "samples", "weight", NULL };
	const char *context_names[WIDTH + 1] = { "event", "time", "span", "executable" };
	struct pp_json *json = sampler->run->json;
	json_object *object = pp_json_add(json, json->root, name, json_object_new_object());
	struct view_table table;
	int64_t frame = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		context_names[FIRST_KEY + i] = pp_key_field(keys[i]).name;
	view_table_init(&sampler->contexts, context_names);
	view_table_init(&table, sample_names);
	vec_for_each(sample, samples) {
		view_table_push(&table, context_of(sampler, sample), sample->frame->index - frame,
				sample->count.samples, sample->count.weight);
		frame = sample->frame->index;
	}
	view_table_finish(&table, json, object, "counts");
	view_table_finish(&sampler->contexts, json, object, "contexts");
	intern_free(&sampler->known);
}

/* Sessions that have none, such as OProfile's, get no timeline. */
static void add_ticks(struct view_run *run)
{
	unsigned int flags = PP_LOAD_HOST | PP_LOAD_RANK | PP_LOAD_PROCESS | PP_LOAD_THREAD |
			     PP_LOAD_TIME | PP_LOAD_TICKS | PP_LOAD_EVENT_COLUMNS;
	struct sampler sampler = { .run = run };
	struct error why_not;
	int ret = pp_profile_load(&sampler.profile, run->profile->options, run->profile->spec,
				  flags, &why_not);

	run->json->failed |= ret == -ENOMEM;
	if (!ret)
		add_list(&sampler, &sampler.profile->samples, "ticks");
	pp_profile_free(sampler.profile);
}

int view_add_samples(struct view_run *run, struct error *err)
{
	struct sampler sampler = { .run = run, .profile = run->profile };

	sampler.slice_ns = run->profile->slice_ns;
	add_list(&sampler, &run->profile->samples, "samples");
	if (run->profile->arcs.count)
		add_list(&sampler, &run->profile->arcs, "arcs");
	if (!sampler.slice_ns && !run->content->is_brief)
		add_ticks(run);
	return 0;
}
