/* The threads that MPI starts for its own ends, which have no share of the program's work. */
#ifndef LIBPP_VIEW_HELPERS_H
#define LIBPP_VIEW_HELPERS_H

#include "libpp/query/selection.h"

/* Zeroed, it has none. */
struct pp_helpers {
	bool *is_helper; /* by context */
};

/* Such as mpirun. */
bool pp_image_is_launcher(const struct pp_image *image);
/* Needs stacks, symbols, and the labels host, pid and tid. Notes how many it found. */
void pp_helpers_find(struct pp_helpers *helpers, const struct pp_selection *selection);
bool pp_helpers_have(const struct pp_helpers *helpers, const struct pp_context *context);
void pp_helpers_free(struct pp_helpers *helpers);

#endif
