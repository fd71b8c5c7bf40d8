/* Each frame is visited once. */
#include "libpp/query/reach.h"

static void mark_stacks(const struct pp_samples *samples, bool *frames, bool *locations)
{
	vec_for_each(sample, samples) {
		const struct pp_frame *frame = sample->frame;

		for (; frame && !frames[frame->index]; frame = frame->caller) {
			frames[frame->index] = true;
			locations[frame->location->index] = true;
		}
	}
}

bool *pp_reached_locations(const struct pp_selection *selection)
{
	AUTO_FREE bool *frames = must_allocate(bool, selection->profile->frames.count);
	bool *locations = must_allocate(bool, selection->profile->locations.count);

	mark_stacks(&selection->samples, frames, locations);
	mark_stacks(&selection->arcs, frames, locations);
	mark_stacks(&selection->wakers, frames, locations);
	return locations;
}

bool *pp_reached_images(const struct pp_selection *selection)
{
	AUTO_FREE bool *locations = pp_reached_locations(selection);
	bool *images = must_allocate(bool, selection->profile->images.count);

	vec_for_each(location, &selection->profile->locations)
		images[(*location)->image->index] |= locations[(*location)->index];
	return images;
}
