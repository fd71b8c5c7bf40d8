/* How much passes through each frame. Most frames of a huge profile carry a sample or two, and a
 * report can treat those more cheaply.
 */
#ifndef LIBPP_QUERY_THICKNESS_H
#define LIBPP_QUERY_THICKNESS_H

#include "libpp/query/selection.h"

/* By frame: roughly the percent of its column that passes through it, summed over the columns. A
 * caller has at least as much as its callee. The caller frees the array.
 */
float *pp_thickness_measure(const struct pp_selection *selection);

/* The innermost frame of a stack that has @percent, or else its outermost. */
static inline const struct pp_frame *pp_thickness_stem(const float *thickness,
						       const struct pp_frame *frame, float percent)
{
	while (frame->caller && thickness[frame->index] < percent)
		frame = frame->caller;
	return frame;
}

#endif
