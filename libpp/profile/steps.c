/* Each part counts its slices and ticks from its own start, and the ranks of a job start a little
 * apart. So that they share rows of time, a part's steps are moved onto those of the first.
 */
#include "libpp/profile/loader.h"

void pp_steps_join(struct pp_part *part, uint64_t end)
{
	struct pp_time_span *grid = &part->profile->loader->grid;

	if (end <= grid->first || part->start >= grid->last)
		*grid = (struct pp_time_span){ .first = part->start };
	grid->last = MAX(grid->last, end);
	part->grid_start = grid->first;
}

/* It rounds up, but for half of the narrowest step. Ticks widen, and rounding to the nearest could
 * then put two of them into one row.
 */
uint64_t pp_steps_row_time(const struct pp_part *part, uint64_t elapsed, uint64_t width)
{
	uint64_t slack = (part->slice_ns ?: db_tick_ns(1)) / 2;
	uint64_t on_grid = part->grid_start + slack;

	if (part->start > on_grid)
		return part->grid_start + elapsed +
		       (part->start - on_grid + width - 1) / width * width;
	return part->grid_start + elapsed - (on_grid - part->start) / width * width;
}

uint64_t pp_steps_tick_time(const struct pp_part *part, uint32_t tick)
{
	uint64_t elapsed = db_tick_ns(tick);

	return pp_steps_row_time(part, elapsed, MAX(db_tick_ns(tick + 1) - elapsed, 1));
}
