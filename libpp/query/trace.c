/* An entry passes as its sample would. A process also does if anything of it has. */
#include "libpp/query/trace.h"

#include "libutil/map.h"

void pp_trace_add_needs(unsigned int kinds, struct pp_needs *needs)
{
	static const char *const labels[] = { "pid", "tid", "wait", DB_LABEL_REGION,
					      DB_LABEL_COMMAND };

	if (!kinds)
		return;
	needs->traced |= kinds;
	needs->symbols = needs->stacks = true;
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		pp_needs_add_label(needs, labels[i]);
}

/* Only samples and waits are of a function. */
static bool has_chosen_symbol(const struct pp_selection *selection, const struct pp_traced *entry)
{
	if (entry->kind != DB_TRACE_SAMPLE && entry->kind != DB_TRACE_WAIT)
		return true;
	return pp_selection_has_symbol(selection, entry->sample.frame->location->symbol);
}

int pp_trace_select(struct pp_trace *trace, const struct pp_selection *selection, struct error *err)
{
	const struct pp_profile *profile = selection->profile;
	AUTO_FREE bool *passes = NULL;
	struct map processes = { 0 };
	struct pp_sieve *sieve;

	if (!profile->has_trace)
		return pp_selection_lacks(selection, "trace", "Record or import with --trace.",
					  err);
	passes = must_allocate(bool, profile->trace.count + 1);
	sieve = pp_sieve_create(selection->filter, profile);
	for (size_t i = 0; i < profile->trace.count; i++) {
		const struct pp_sample *sample = &profile->trace.items[i].sample;

		passes[i] = pp_sieve_passes(sieve, sample) &&
			    has_chosen_symbol(selection, &profile->trace.items[i]);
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
