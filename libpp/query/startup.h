/* The start-up frames that a program's stacks share, and that say nothing of where its time goes. */
#ifndef LIBPP_QUERY_STARTUP_H
#define LIBPP_QUERY_STARTUP_H

#include "libpp/query/tree.h"

struct pp_chain {
	uint32_t *items; /* nodes, each the parent of the next */
	size_t count;
	size_t capacity;
};

/* Those that begin at @first, a child of the root; none if they are too few to fold. The caller
 * frees the list.
 */
struct pp_chain pp_startup_find(const struct pp_tree *tree, uint32_t first);
/* What stands for @count of them, the first of which is @first. */
const struct pp_symbol *pp_startup_symbol(const struct pp_profile *profile,
					  const struct pp_symbol *first, size_t count);
/* Makes one node of each such chain. The tree must be of one run, without labels. */
void pp_startup_fold(struct pp_tree *tree, const struct pp_profile *profile);

#endif
