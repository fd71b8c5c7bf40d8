/* The rules about the order of a hot function's code.
 *
 * Samples do not say which way a jump went. But a block of several instructions that has next to no
 * samples, beside one that has many, was seldom run.
 */
#include <inttypes.h>

#include "libpp/advice/rules.h"

#define LEAST_SAMPLES 40

#define LEAST_SAVED_REGISTERS 4
#define MOST_EARLY_BLOCKS 6
#define MOST_EARLY_INSTRUCTIONS 48
#define EARLY_SHARE 0.95
#define LEAST_LATE_INSTRUCTIONS 8

#define LEAST_SKIPPED_INSTRUCTIONS 4
#define SKIPPED_SHARE 0.02
#define USUAL_DENSITY 0.85
#define SLOW_INSTRUCTION_SHARE 0.7
/* In a longer loop, one more jump is not worth a finding. */
#define MOST_HOT_INSTRUCTIONS 48

/* From the entry towards a return. */
struct path {
	uint32_t blocks[MOST_EARLY_BLOCKS];
	size_t count;
	size_t size; /* in instructions */
	double weight;
};

static bool has_call(const struct pp_flow *flow, const struct pp_block *block)
{
	for (uint32_t i = block->first; i < block->first + block->size; i++)
		if (flow->instructions.items[i].control == ARCH_CONTROL_CALL)
			return true;
	return false;
}

static bool is_tunable(const struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;

	return adviser->function->counts[adviser->column].samples >= LEAST_SAMPLES &&
	       pp_symbol_is_own(flow->symbol) && pp_language_of(flow->symbol)->mark_branch &&
	       !pp_flow_is_unoptimised(adviser, flow);
}

/* Sets @best to the heaviest way on from @path, through @index, that has no call and no loop. */
static void extend(const struct pp_adviser *adviser, struct path path, uint32_t index,
		   struct path *best)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_block *block = &flow->blocks.items[index];

	if (path.count == MOST_EARLY_BLOCKS || block->loop != PP_FLOW_NONE ||
	    has_call(flow, block) || path.size + block->size > MOST_EARLY_INSTRUCTIONS)
		return;
	path.blocks[path.count++] = index;
	path.size += block->size;
	path.weight += pp_adviser_weight(adviser, block->counts);
	if (pp_block_last(flow, block)->traits & ARCH_TRAIT_RETURN && path.weight > best->weight)
		*best = path;
	for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++)
		if (flow->edges.items[i].kind != PP_EDGE_TABLE)
			extend(adviser, path, flow->edges.items[i].to, best);
}

static size_t count_saved(const struct pp_flow *flow, const struct path *path)
{
	size_t count = 0;

	for (size_t i = 0; i < path->count; i++) {
		const struct pp_block *block = &flow->blocks.items[path->blocks[i]];

		for (uint32_t j = block->first; j < block->first + block->size; j++) {
			unsigned int traits = flow->instructions.items[j].traits;

			if (traits & ARCH_TRAIT_SAVES_TWO)
				count += 2;
			else if (traits & ARCH_TRAIT_SAVES)
				count++;
		}
	}
	return count;
}

void pp_check_prologue(struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;
	size_t size = pp_flow_size(flow);
	struct pp_finding finding = { .symbol = flow->symbol };
	struct path early = { 0 };
	size_t saved;

	if (!is_tunable(adviser))
		return;
	extend(adviser, early, 0, &early);
	saved = count_saved(flow, &early);
	if (saved < LEAST_SAVED_REGISTERS || size < early.size + LEAST_LATE_INSTRUCTIONS ||
	    early.weight < EARLY_SHARE * pp_function_weight(adviser))
		return;
	finding.evidence = pp_format(
		adviser->profile,
		"%.0f%% of its samples are on a path of %zu of its %zu instructions, which saves and restores %zu registers.",
		100 * early.weight / pp_function_weight(adviser), early.size, size, saved);
	finding.remedy = "Keep only the quick test here, and move the rest into a function that is "
			 "never inlined; or make the test in the caller.";
	pp_adviser_add(adviser, early.weight * MIN(1, 2.0 * saved / early.size), finding);
}

static bool is_entered_only_from(const struct pp_flow *flow, uint32_t block, uint32_t from)
{
	vec_for_each(edge, &flow->edges)
		if (edge->to == block && edge->from != from)
			return false;
	return true;
}

/* Of the loop around @block, or else of the function. */
static size_t count_hot_instructions(const struct pp_adviser *adviser, const struct pp_block *block)
{
	size_t count = 0;

	vec_for_each(other, &adviser->flow->blocks)
		if (other->loop == block->loop && pp_adviser_weight(adviser, other->counts))
			count += other->size;
	return count;
}

static bool is_skipped(const struct pp_adviser *adviser, const struct pp_block *next,
		       const struct pp_block *target)
{
	if (next->size < LEAST_SKIPPED_INSTRUCTIONS && !has_call(adviser->flow, next))
		return false;
	return pp_adviser_weight(adviser, next->counts) <=
	       SKIPPED_SHARE * pp_adviser_weight(adviser, target->counts);
}

/* An `if` with no `else` skips nothing. Its body is usual if that is as thick with samples as the
 * code which always runs, and not for one slow instruction.
 */
static bool is_usual_body(const struct pp_adviser *adviser, const struct pp_block *branch,
			  const struct pp_block *target)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_block *next = branch + 1;
	double weight = pp_adviser_weight(adviser, target->counts);
	double always = pp_adviser_weight(adviser, branch->counts) +
			pp_adviser_weight(adviser, next->counts);

	if (pp_block_last(flow, target)->control != ARCH_CONTROL_JUMP ||
	    pp_block_last(flow, target)->target != flow->instructions.items[next->first].address ||
	    target->size < LEAST_SKIPPED_INSTRUCTIONS)
		return false;
	for (uint32_t i = target->first; i < target->first + target->size; i++)
		if (pp_adviser_weight(adviser, flow->instructions.items[i].counts) >
		    SLOW_INSTRUCTION_SHARE * weight)
			return false;
	return weight / target->size >= USUAL_DENSITY * always / (branch->size + next->size);
}

/* Whether @edge nearly always leaves its neighbour behind, for a block that lies apart. */
static bool is_detour(const struct pp_adviser *adviser, const struct pp_edge *edge)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_block *branch = &flow->blocks.items[edge->from];
	const struct pp_block *target = &flow->blocks.items[edge->to];
	double weight = pp_adviser_weight(adviser, target->counts);

	/* A jump backwards is one that the loop needs in any case. */
	if (edge->kind != PP_EDGE_TAKEN || edge->is_back || edge->to <= edge->from + 1 ||
	    pp_block_last(flow, branch)->control != ARCH_CONTROL_BRANCH)
		return false;
	if (target->counts[adviser->column].samples < LEAST_SAMPLES ||
	    !pp_adviser_matters(adviser, weight) || target->loop != branch->loop ||
	    has_call(flow, target))
		return false;
	if (!is_skipped(adviser, branch + 1, target) && !is_usual_body(adviser, branch, target))
		return false;
	return is_entered_only_from(flow, edge->to, edge->from) &&
	       count_hot_instructions(adviser, branch) <= MOST_HOT_INSTRUCTIONS;
}

void pp_check_branches(struct pp_adviser *adviser)
{
	const struct pp_flow *flow = adviser->flow;

	if (!is_tunable(adviser))
		return;
	vec_for_each(edge, &flow->edges) {
		const struct pp_block *branch = &flow->blocks.items[edge->from];
		const struct pp_block *target = &flow->blocks.items[edge->to];
		struct pp_finding finding;

		if (!is_detour(adviser, edge))
			continue;
		finding = pp_finding_at_instruction(adviser, branch->first + branch->size - 1);
		finding.evidence =
			pp_format(adviser->profile,
				  "The %u instructions after the branch have %" PRIu64
				  " samples, and the %u that it jumps away to have %" PRIu64 ".",
				  branch[1].size, branch[1].counts[adviser->column].samples,
				  target->size, target->counts[adviser->column].samples);
		finding.remedy = pp_language_of(flow->symbol)->mark_branch;
		pp_adviser_add(adviser, pp_adviser_weight(adviser, target->counts), finding);
	}
}
