/* Remembers who has each loose name in each run. */
#include "libpp/query/rivals.h"

void pp_rivals_add(struct pp_rivals *rivals, enum pp_run run, const void *name, size_t size,
		   uint64_t holder)
{
	struct pp_claim *claim;
	uint32_t index;

	if (must(intern_add(&rivals->names, name, size, &index)))
		must_push(&rivals->claims, (struct pp_claim){ 0 });
	claim = &rivals->claims.items[index];
	if (claim->holders[run] && claim->holders[run] != holder)
		claim->is_contested = true;
	claim->holders[run] = holder;
}

bool pp_rivals_contest(const struct pp_rivals *rivals, const void *name, size_t size)
{
	uint32_t index;

	return intern_find(&rivals->names, name, size, &index) &&
	       rivals->claims.items[index].is_contested;
}

void pp_rivals_free(struct pp_rivals *rivals)
{
	intern_free(&rivals->names);
	vec_free(&rivals->claims);
}
