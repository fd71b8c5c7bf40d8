/* The rule about indirect calls. Their targets are told from the stacks that pass through them. */
#include "libpp/advice_rules.h"

#define SMALL_BYTES 160
#define ONE_TARGET_SHARE 0.99

struct pp_call_site {
	const struct pp_symbol *target; /* has most of the weight beneath the call, if any has */
	double lead;
	double weight; /* the target's */
	double total;
	double own; /* of the samples in the called function itself */
};

/* First Boyer and Moore's vote for a majority, then a count of the winner. */
static void elect(struct pp_call_site *site, const struct pp_symbol *callee, double weight,
		  bool is_counting)
{
	if (is_counting) {
		site->total += weight;
		site->weight += callee == site->target ? weight : 0;
		return;
	}
	site->lead += callee == site->target ? weight : -weight;
	if (site->lead < 0) {
		site->target = callee;
		site->lead = -site->lead;
	}
}

static int find_targets(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	AUTO_FREE double *beneath = calloc(profile->frames.count, sizeof(*beneath));

	adviser->calls = calloc(profile->locations.count, sizeof(*adviser->calls));
	if (!beneath || !adviser->calls)
		return -ENOMEM;
	vec_for_each(sample, &profile->samples) {
		const struct pp_frame *caller = sample->frame->caller;

		if (sample->context->event != adviser->clock || !caller)
			continue;
		beneath[sample->frame->index] += sample->count.weight;
		adviser->calls[caller->location->index].own += sample->count.weight;
	}
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = profile->frames.count; i--;) {
			const struct pp_frame *frame = profile->frames.items[i],
					      *caller = frame->caller;

			if (!caller)
				continue;
			beneath[caller->index] += pass ? 0 : beneath[i];
			elect(&adviser->calls[caller->location->index], frame->location->symbol,
			      beneath[i], pass);
		}
	}
	return 0;
}

/* Whether an indirect call within a loop returns to @address. */
static bool follows_indirect_call(const struct pp_flow *flow, uint64_t address)
{
	uint32_t next = pp_flow_find(flow, address);
	const struct pp_instruction *call =
		next && next != PP_FLOW_NONE ? &flow->instructions.items[next - 1] : NULL;

	return call && call->control == PP_CONTROL_CALL && call->traits & PP_TRAIT_INDIRECT &&
	       flow->blocks.items[call->block].loop != PP_FLOW_NONE;
}

static int check_site(struct pp_adviser *adviser, const struct pp_location *location)
{
	const struct pp_call_site *site = &adviser->calls[location->index];
	struct error ignored;
	struct pp_flow caller;
	int ret = pp_flow_build_uncounted(&caller, adviser->profile, location->symbol, &ignored);
	bool is_indirect = !ret && follows_indirect_call(&caller, location->address);

	pp_flow_free(&caller);
	if (!is_indirect)
		return ret == -ENOMEM ? ret : 0;
	return pp_adviser_add(
		adviser, site->own,
		(struct pp_finding){
			.symbol = location->symbol,
			.line = pp_location_line(location),
			.evidence = pp_profile_string(
				adviser->profile,
				"The call is in a loop, and all but 1%% of the samples beneath it are under %s.",
				site->target->name),
			.remedy =
				"Call that function by name, or test for it first, so that it can be inlined. In C++, mark the class final. "
				"-fprofile-use does this by itself." });
}

/* It starts from the hot target, since a CPU may give the calling loop no samples at all. Time in
 * a loop of the target, or in what the target calls, is no cost of the call.
 */
int pp_check_indirect_call(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	const struct pp_flow *target = adviser->flow;
	int ret;

	if (!profile->has_stacks || target->symbol->size > SMALL_BYTES || target->loops.count)
		return 0;
	ret = adviser->calls ? 0 : find_targets(adviser);
	for (size_t i = 0; !ret && i < profile->locations.count; i++) {
		const struct pp_location *location = profile->locations.items[i];
		const struct pp_call_site *site = &adviser->calls[i];

		if (site->target == target->symbol &&
		    site->weight >= ONE_TARGET_SHARE * site->total &&
		    pp_adviser_matters(adviser, site->own) && location->is_return &&
		    !pp_image_is_system(location->image))
			ret = check_site(adviser, location);
	}
	return ret;
}
