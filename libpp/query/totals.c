/* Walks each stack, and counts it once for each function on it. */
#include "libpp/query/totals.h"

#include "libpp/profile/function.h"

struct pp_function_cost *pp_function_costs(const struct pp_selection *selection, size_t column)
{
	const struct pp_profile *profile = selection->profile;
	size_t symbols = pp_symbol_count(profile);
	struct pp_function_cost *costs = must_allocate(struct pp_function_cost, symbols);
	/* By symbol: its function's index + 1, once that is known. */
	AUTO_FREE uint32_t *functions = must_allocate(uint32_t, symbols);
	AUTO_FREE const struct pp_sample **last_counted =
		must_allocate(const struct pp_sample *, symbols);

	vec_for_each(sample, &selection->samples) {
		if (pp_sample_column(selection, sample) != column)
			continue;
		for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller) {
			const struct pp_symbol *symbol = frame->location->symbol;
			uint32_t function;

			if (!functions[symbol->index])
				functions[symbol->index] =
					pp_function_of(profile, symbol)->index + 1;
			function = functions[symbol->index] - 1;
			if (frame == sample->frame) {
				pp_count_add(&costs[function].self, sample->count);
				costs[function].sample = sample;
			}
			if (last_counted[function] != sample)
				pp_count_add(&costs[function].total, sample->count);
			last_counted[function] = sample;
		}
	}
	return costs;
}
