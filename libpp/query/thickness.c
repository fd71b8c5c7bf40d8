/* Sums the samples' shares from callees to callers. */
#include "libpp/query/thickness.h"

#include "libpp/query/rows.h"

float *pp_thickness_measure(const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	float *thickness = must_allocate(float, profile->frames.count);

	vec_for_each(sample, &selection->samples) {
		size_t column = pp_sample_column(selection, sample);

		thickness[sample->frame->index] +=
			(float)pp_share(sample->count, selection->columns.items[column].total);
	}
	for (size_t i = profile->frames.count; i--;) {
		const struct pp_frame *caller = profile->frames.items[i]->caller;

		if (caller)
			thickness[caller->index] += thickness[i];
	}
	return thickness;
}
