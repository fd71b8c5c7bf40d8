/* The rule about small functions. Only a call by name can be inlined, so it looks at the callers. */
#include "libpp/advice/rules.h"

#define SMALL_INSTRUCTIONS 16
/* Without stacks, callers are sought among the functions that have this much of the samples. */
#define LEAST_CALLER_PERCENT 0.1
#define MOST_CALL_SITES 16

static bool is_direct_call(const struct pp_instruction *instruction, const struct pp_symbol *callee)
{
	return instruction->control == ARCH_CONTROL_CALL &&
	       instruction->target - callee->address < callee->size;
}

static bool calls_by_name(const struct pp_adviser *adviser, const struct pp_location *returns_to)
{
	const struct pp_symbol *callee = adviser->flow->symbol;
	uint32_t next = PP_FLOW_NONE;
	struct error ignored;
	struct pp_flow caller;
	bool is_direct;

	if (returns_to->image != callee->image)
		return false;
	if (!pp_flow_build_uncounted(&caller, adviser->selection, returns_to->symbol, &ignored))
		next = pp_flow_find(&caller, returns_to->address);
	is_direct = next && next != PP_FLOW_NONE &&
		    is_direct_call(&caller.instructions.items[next - 1], callee);
	pp_flow_free(&caller);
	return is_direct;
}

/* The function's weight under those of its heaviest call sites that name it. */
static double weight_by_stacks(const struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	AUTO_FREE double *sites = must_allocate(double, profile->locations.count);
	double least = pp_function_weight(adviser) / MOST_CALL_SITES, direct = 0, read = 0;

	vec_for_each(sample, &adviser->selection->samples) {
		const struct pp_frame *frame = sample->frame;

		if (sample->context->event == adviser->clock && frame->caller &&
		    frame->location->symbol == adviser->flow->symbol)
			sites[frame->caller->location->index] += sample->count.weight;
	}
	for (size_t i = 0; i < profile->locations.count; i++) {
		if (sites[i] < least)
			continue;
		read += sites[i];
		if (calls_by_name(adviser, profile->locations.items[i]))
			direct += sites[i];
	}
	return read ? pp_function_weight(adviser) * direct / read : 0;
}

static bool has_sampled_call(const struct pp_adviser *adviser, struct pp_row *function)
{
	struct error ignored;
	struct pp_flow caller;
	bool is_found = false;

	if (!pp_flow_build(&caller, adviser->selection, function, &ignored))
		vec_for_each(instruction, &caller.instructions)
			if (is_direct_call(instruction, adviser->flow->symbol) &&
			    pp_adviser_weight(adviser,
					      caller.blocks.items[instruction->block].counts))
				is_found = true;
	pp_flow_free(&caller);
	return is_found;
}

static double weight_without_stacks(const struct pp_adviser *adviser)
{
	vec_for_each(function, &adviser->root->rows) {
		double weight = pp_adviser_weight(adviser, (*function)->counts);

		if (pp_row_symbol(*function)->image == adviser->flow->symbol->image &&
		    100 * weight >= LEAST_CALLER_PERCENT * adviser->total &&
		    has_sampled_call(adviser, *function))
			return pp_function_weight(adviser);
	}
	return 0;
}

void pp_check_inlining(struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;
	size_t size = pp_flow_size(flow);
	struct pp_finding finding = { .symbol = flow->symbol,
				      .remedy = pp_language_of(flow->symbol)->inline_it };

	if (!pp_adviser_matters(adviser, pp_function_weight(adviser)) || !finding.remedy ||
	    !pp_symbol_is_own(flow->symbol) || pp_flow_is_unoptimised(adviser, flow))
		return;
	if (size > SMALL_INSTRUCTIONS || flow->loops.count ||
	    pp_flow_has_call(flow, PP_FLOW_NONE) ||
	    pp_flow_count_with(flow, PP_FLOW_NONE,
			       ARCH_TRAIT_DIVIDES | ARCH_TRAIT_ATOMIC | ARCH_TRAIT_SYSTEM_CALL))
		return;
	finding.evidence = pp_format(
		adviser->profile,
		"It has %zu instructions and no loop, so calling it is much of its cost.", size);
	pp_adviser_add(adviser,
		       adviser->profile->has_stacks ? weight_by_stacks(adviser) :
						      weight_without_stacks(adviser),
		       finding);
}
