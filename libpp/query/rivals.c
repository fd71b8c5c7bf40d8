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

static struct pp_claim claim_to(const struct pp_rivals *rivals, const void *name, size_t size)
{
	uint32_t index;

	if (!intern_find(&rivals->names, name, size, &index))
		return (struct pp_claim){ 0 };
	return rivals->claims.items[index];
}

static bool is_of_both_runs(struct pp_claim claim)
{
	return claim.holders[PP_NOW] && claim.holders[PP_BASELINE];
}

bool pp_rivals_contest(const struct pp_rivals *rivals, const void *name, size_t size)
{
	return claim_to(rivals, name, size).is_contested;
}

bool pp_rivals_can_part(const struct pp_rivals *rivals, const void *name, size_t size)
{
	struct pp_claim claim = claim_to(rivals, name, size);

	return claim.is_contested && !is_of_both_runs(claim);
}

bool pp_rivals_are_paired(const struct pp_rivals *rivals)
{
	vec_for_each(claim, &rivals->claims)
		if (claim->is_contested && is_of_both_runs(*claim))
			return true;
	return false;
}

void pp_rivals_free(struct pp_rivals *rivals)
{
	intern_free(&rivals->names);
	vec_free(&rivals->claims);
}
