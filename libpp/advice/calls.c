/* The rule about indirect calls. Their targets are told from the stacks that pass through them. */
#include "libpp/advice/rules.h"

#define SMALL_BYTES 160
#define ONE_TARGET_SHARE 0.99

struct call_site {
	const struct pp_location *location; /* where the call returns to */
	const struct pp_symbol *target; /* has most of the weight beneath the call, if any has */
	double lead;
	double weight; /* the target's */
	double total;
	double own; /* of the samples in the called function itself */
};

/* Boyer and Moore's vote for a majority. */
static void vote(struct call_site *site, const struct pp_symbol *callee, double weight)
{
	site->total += weight;
	site->lead += callee == site->target ? weight : -weight;
	if (site->lead < 0) {
		site->target = callee;
		site->lead = -site->lead;
	}
}

/* Fills @sites, which has one for each location. */
static void find_targets(const struct pp_adviser *adviser, struct call_site *sites)
{
	const struct pp_profile *profile = adviser->profile;
	AUTO_FREE double *beneath = must_allocate(double, profile->frames.count);

	vec_for_each(sample, &adviser->selection->samples) {
		const struct pp_frame *caller = sample->frame->caller;

		if (sample->context->event != adviser->clock || !caller)
			continue;
		beneath[sample->frame->index] += sample->count.weight;
		sites[caller->location->index].own += sample->count.weight;
	}
	for (size_t i = profile->frames.count; i--;) {
		const struct pp_frame *frame = profile->frames.items[i];

		if (!frame->caller)
			continue;
		beneath[frame->caller->index] += beneath[i];
		vote(&sites[frame->caller->location->index], frame->location->symbol, beneath[i]);
	}
	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;
		struct call_site *site =
			frame->caller ? &sites[frame->caller->location->index] : NULL;

		if (site && site->target == frame->location->symbol)
			site->weight += beneath[frame->index];
	}
}

/* Under -fno-plt a call by name reads a slot of the linker's, which is no variable. */
static bool is_by_name(const struct pp_instruction *call, const struct call_site *site)
{
	return call->reference && !sym_object_at(site->location->image->binary, call->reference);
}

/* Whether the site follows a call through a pointer, within a loop. */
static bool follows_indirect_call(const struct pp_flow *flow, const struct call_site *site)
{
	uint32_t next = pp_flow_find(flow, site->location->address);
	const struct pp_instruction *call =
		next && next != PP_FLOW_NONE ? &flow->instructions.items[next - 1] : NULL;

	return call && call->control == ARCH_CONTROL_CALL && call->traits & ARCH_TRAIT_INDIRECT &&
	       flow->blocks.items[call->block].loop != PP_FLOW_NONE && !is_by_name(call, site);
}

static bool is_candidate(const struct pp_adviser *adviser, const struct call_site *site)
{
	return site->target && site->target->size <= SMALL_BYTES &&
	       site->weight >= ONE_TARGET_SHARE * site->total &&
	       pp_adviser_matters(adviser, site->own) && site->location->is_return &&
	       pp_selection_has_symbol(adviser->selection, site->location->symbol) &&
	       pp_symbol_is_own(site->location->symbol);
}

static int compare_callers(const void *a, const void *b)
{
	const struct call_site *x = a, *y = b;

	return COMPARE(x->location->symbol->index, y->location->symbol->index);
}

/* Time in a loop of the target, or in what the target calls, is no cost of the call. */
static void check_target(struct pp_adviser *adviser, const struct call_site *site)
{
	struct pp_finding finding = {
		.symbol = site->location->symbol,
		.line = pp_location_own_line(site->location),
		.evidence = pp_format(
			adviser->profile,
			"The call is in a loop, and all but 1%% of the samples beneath it are under %s.",
			site->target->name),
		.remedy =
			"Call that function by name, or test for it first, so that it can be inlined. "
			"In C++, mark the class final. -fprofile-use does this by itself.",
	};
	struct error ignored;
	struct pp_flow target;

	if (!pp_flow_build_uncounted(&target, adviser->selection, site->target, &ignored) &&
	    !target.loops.count)
		pp_adviser_add(adviser, site->own, finding);
	pp_flow_free(&target);
}

/* The @count @sites are in one function. */
static void check_caller(struct pp_adviser *adviser, const struct call_site *sites, size_t count)
{
	struct error ignored;
	struct pp_flow caller;

	if (!pp_flow_build_uncounted(&caller, adviser->selection, sites->location->symbol,
				     &ignored))
		for (size_t i = 0; i < count; i++)
			if (follows_indirect_call(&caller, &sites[i]))
				check_target(adviser, &sites[i]);
	pp_flow_free(&caller);
}

/* It goes by calls and not by hot functions: a CPU may give the calling loop no samples at all. */
void pp_check_indirect_call(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	AUTO_FREE struct call_site *sites =
		must_allocate(struct call_site, profile->locations.count);
	size_t count = 0;

	if (!profile->has_stacks)
		return;
	find_targets(adviser, sites);
	for (size_t i = 0; i < profile->locations.count; i++) {
		sites[i].location = profile->locations.items[i];
		if (is_candidate(adviser, &sites[i]))
			sites[count++] = sites[i];
	}
	qsort(sites, count, sizeof(*sites), compare_callers);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_callers(&sites[first], &sites[end]))
			end++;
		check_caller(adviser, &sites[first], end - first);
	}
}
