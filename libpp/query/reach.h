/* What the chosen stacks pass through. A profile also holds the code of the samples that a filter drops. */
#ifndef LIBPP_QUERY_REACH_H
#define LIBPP_QUERY_REACH_H

#include "libpp/query/selection.h"

/* Flags by the index of a location, or of an image. The caller frees them. */
bool *pp_reached_locations(const struct pp_selection *selection);
bool *pp_reached_images(const struct pp_selection *selection);

#endif
