/* The rules about a hot loop that the pipeline cannot overlap. llvm-mca's model is their evidence. */
#include "libpp/advice/rules.h"
#include "libpp/code/model.h"

/* The model runs every path in turn, so it is true only of a loop that has one. */
#define MOST_BLOCKS 2
#define MOST_INSTRUCTIONS 64
#define LEAST_CHAIN_CYCLES 3
#define LEAST_CHAIN_RATIO 2.5
/* A larger loop has other work to do while it waits for a store. */
#define MOST_RELOAD_INSTRUCTIONS 24

static bool is_plain_hot_loop(const struct pp_adviser *adviser, uint32_t index)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_loop *loop = &flow->loops.items[index];
	size_t blocks = 0;

	if (!loop->is_innermost || loop->size > MOST_INSTRUCTIONS ||
	    !pp_adviser_matters(adviser, pp_adviser_weight(adviser, loop->counts)))
		return false;
	vec_for_each(block, &flow->blocks)
		if (block->loop == index)
			blocks++;
	/* Divisions, atomic operations and system calls have rules of their own. */
	return blocks <= MOST_BLOCKS && pp_symbol_is_own(flow->symbol) &&
	       !pp_flow_is_unoptimised(adviser, flow) && !pp_flow_has_call(flow, index) &&
	       !pp_flow_count_with(flow, index,
				   ARCH_TRAIT_DIVIDES | ARCH_TRAIT_ATOMIC | ARCH_TRAIT_SYSTEM_CALL);
}

static void check_chain(struct pp_adviser *adviser, uint32_t index)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_loop *loop = &flow->loops.items[index];
	struct pp_model model = pp_model_choose(adviser->profile, flow, NULL);
	struct pp_finding finding;
	struct pp_pace pace;

	if (!pp_model_pace(&model, flow, index, &pace) || pace.cycles < LEAST_CHAIN_CYCLES ||
	    pace.cycles < LEAST_CHAIN_RATIO * pace.least_cycles)
		return;
	pp_model_note(&model, adviser->selection->notes);
	finding = pp_finding_at_instruction(adviser, flow->blocks.items[loop->header].first);
	finding.evidence = pp_format(
		adviser->profile,
		"In llvm-mca's model of the CPU %s, a turn takes %.1f cycles as each waits for the last, where its %u instructions need %.1f. `opannotate -a --pipeline` shows the chain.",
		model.cpu, pace.cycles, loop->size, pace.least_cycles);
	finding.remedy = "Run several independent chains in one loop, such as partial sums or two "
			 "streams of input, and join them after it.";
	pp_adviser_add(adviser, pp_adviser_weight(adviser, loop->counts), finding);
}

void pp_check_chains(struct pp_adviser *adviser)
{
	for (uint32_t i = 0; i < adviser->flow->loops.count; i++)
		if (is_plain_hot_loop(adviser, i))
			check_chain(adviser, i);
}

/* Returns "" without llvm-mca, and NULL if the wait costs nothing in its model. */
static const char *describe_model(const struct pp_adviser *adviser, uint32_t loop)
{
	struct pp_model model = pp_model_choose(adviser->profile, adviser->flow, NULL);
	struct pp_pace apart, waiting;

	if (!pp_model_pace(&model, adviser->flow, loop, &apart))
		return "";
	model.loads_wait = true;
	if (!pp_model_pace(&model, adviser->flow, loop, &waiting))
		return "";
	if (waiting.cycles <= apart.cycles)
		return NULL;
	pp_model_note(&model, adviser->selection->notes);
	return pp_format(
		adviser->profile,
		" In llvm-mca's model of the CPU %s, a turn takes %.1f cycles if loads wait for stores, and %.1f if not.",
		model.cpu, waiting.cycles, apart.cycles);
}

static void check_reload(struct pp_adviser *adviser, uint32_t index)
{
	const struct pp_flow *flow = adviser->flow;
	const struct pp_loop *loop = &flow->loops.items[index];
	struct pp_finding finding;
	struct pp_reload reload;
	const char *model;

	if (!pp_flow_find_reload(flow, index, &reload) ||
	    (!reload.is_wider && loop->size > MOST_RELOAD_INSTRUCTIONS))
		return;
	model = describe_model(adviser, index);
	if (!model)
		return;
	finding = pp_finding_at_instruction(adviser, reload.load);
	if (reload.is_wider) {
		finding.evidence = pp_format(
			adviser->profile,
			"A load spans a narrower store just before it, so it must wait until that reaches the cache.%s",
			model);
		finding.remedy =
			"Build the value in a register, or store it as wide as it is loaded.";
	} else {
		finding.evidence = pp_format(
			adviser->profile,
			"Each turn loads a value that the turn before stored at the same address.%s",
			model);
		finding.remedy =
			"Keep the value in a local variable and store it after the loop, or "
			"mark the pointers restrict so that the compiler may.";
	}
	pp_adviser_add(adviser, pp_adviser_weight(adviser, loop->counts), finding);
}

void pp_check_reloads(struct pp_adviser *adviser)
{
	for (uint32_t i = 0; i < adviser->flow->loops.count; i++)
		if (is_plain_hot_loop(adviser, i))
			check_reload(adviser, i);
}
