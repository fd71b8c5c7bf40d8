/* An entry passes as its sample would, but a region only by what it has itself: its thread, its
 * program and its name. A process also passes if anything of it has.
 */
#include "libpp/query/trace.h"

#include "libutil/map.h"

void pp_trace_add_needs(unsigned int kinds, struct pp_needs *needs)
{
	static const char *const labels[] = { "host", "rank",	       "pid",		"tid",
					      "wait", DB_LABEL_REGION, DB_LABEL_COMMAND };

	if (!kinds)
		return;
	needs->traced |= kinds;
	needs->symbols = needs->stacks = true;
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		pp_needs_add_label(needs, labels[i]);
}

/* By image: whether it is a program that ran the images that the input names. */
static bool *choose_programs(const struct pp_profile *profile)
{
	bool *is_chosen = must_allocate(bool, profile->images.count);

	for (size_t i = 0; i < profile->images.count; i++)
		is_chosen[i] = !pp_input_names_images(profile->input);
	vec_for_each(sample, &profile->samples)
		is_chosen[sample->context->executable->index] = true;
	return is_chosen;
}

static bool entry_passes(const struct pp_selection *selection, struct pp_sieve *sieve,
			 const struct pp_traced *entry)
{
	const struct pp_sample *sample = &entry->sample;

	switch (entry->kind) {
	case DB_TRACE_REGION:
		return pp_sieve_passes_region(sieve, sample);
	case DB_TRACE_PROCESS:
		return !selection->profile->input->spec.values[PP_TAG_TID].count &&
		       pp_sieve_passes(sieve, sample);
	case DB_TRACE_WAKING:
		return pp_sieve_passes(sieve, sample);
	default:
		return pp_sieve_passes(sieve, sample) &&
		       pp_selection_has_function(selection, sample);
	}
}

int pp_trace_select(struct pp_trace *trace, const struct pp_selection *selection, struct error *err)
{
	const struct pp_profile *profile = selection->profile;
	AUTO_FREE bool *passes = NULL;
	AUTO_FREE bool *programs = NULL;
	struct map processes = { 0 };
	struct pp_sieve *sieve;

	if (!profile->has_trace)
		return pp_selection_lacks(selection, "trace", "Record or import with --trace.",
					  err);
	passes = must_allocate(bool, profile->trace.count + 1);
	programs = choose_programs(profile);
	sieve = pp_sieve_create(selection->filter, profile);
	for (size_t i = 0; i < profile->trace.count; i++) {
		const struct pp_sample *sample = &profile->trace.items[i].sample;

		passes[i] = programs[sample->context->executable->index] &&
			    entry_passes(selection, sieve, &profile->trace.items[i]);
		if (passes[i])
			must(map_put(&processes, sample->context->pid, &processes));
	}
	for (size_t i = 0; i < profile->trace.count; i++) {
		const struct pp_traced *entry = &profile->trace.items[i];

		if (passes[i] || (entry->kind == DB_TRACE_PROCESS &&
				  map_get(&processes, entry->sample.context->pid)))
			must_push(trace, entry);
	}
	pp_sieve_free(sieve);
	map_free(&processes);
	return 0;
}
