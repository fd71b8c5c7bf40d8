/* What a runtime must be told, for the code that it generates to have names and callers. */
#ifndef LIBPP_QUERY_GENERATED_H
#define LIBPP_QUERY_GENERATED_H

#include "libpp/query/selection.h"

/* A sentence. @runtime is NULL if none was recognised. */
const char *pp_generated_stacks_remedy(const struct pp_profile *profile,
				       const struct pp_runtime *runtime);
/* Notes each runtime whose code has no names, if there is enough of it to matter. */
void pp_generated_note_unnamed(const struct pp_selection *selection);

#endif
