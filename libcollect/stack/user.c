/* Walks the frames of user space: each by its runtime, or else by its rule. */
#include "libcollect/stack/walk.h"

static const struct cfi_rule *rule_at(const struct mapping *mapping, uint64_t address)
{
	return binary_rule(mapping->binary, mapping_offset(mapping, address));
}

static bool registers_fit_stack(struct walk *walk)
{
	enum precise_match found = PRECISE_SAME_FUNCTION;

	if (walk->sample->flags & RECORD_MIXED_REGISTERS)
		found = precise_match_registers(&walk->process->space, walk->sample);
	if (found == PRECISE_NEAR)
		walk->is_unproven = true;
	return found != PRECISE_OTHER_FUNCTION;
}

static bool reaches_end(const struct space *space, struct unwind unwind)
{
	enum unwind_step step = UNWIND_CALLER;

	for (size_t steps = 0; step == UNWIND_CALLER && steps <= COLLECT_MAX_DEPTH; steps++) {
		uint64_t address = frame_address(frame_of(&unwind));
		const struct mapping *mapping = space_find(space, address);

		if (!mapping)
			return false;
		step = unwind_step(&unwind, rule_at(mapping, address));
	}
	return step == UNWIND_WHOLE;
}

/* Where a sample lacks the length of its thread's vectors: the only one that leads to the outermost
 * frame, or else 0.
 */
static uint8_t deduce_granules(const struct space *space, struct unwind unwind)
{
	uint8_t found = 0;

	for (uint8_t tried = ARCH_LEAST_GRANULES; tried <= ARCH_MOST_GRANULES; tried *= 2) {
		unwind.vector_granules = tried;
		if (!reaches_end(space, unwind))
			continue;
		if (found)
			return 0;
		found = tried;
	}
	return found;
}

static enum unwind_step step_natively(struct walk *walk, const struct mapping *mapping,
				      struct unwind *unwind)
{
	struct frame frame = frame_of(unwind);
	const struct cfi_rule *rule = rule_at(mapping, frame_address(frame));
	enum unwind_step step;

	/* No call leads to a signal's trampoline: the kernel returns to its first byte. */
	if (rule->kind == CFI_SIGNAL)
		frame.is_return = false;
	if (!walk_add(walk, mapping, frame))
		return UNWIND_CUT;
	if (rule->is_scaled && !unwind->vector_granules)
		unwind->vector_granules = deduce_granules(&walk->process->space, *unwind);
	step = unwind_step(unwind, rule);
	if (step == UNWIND_CUT)
		return walk_cut(walk, rule->kind == CFI_NONE ? DB_CUT_NO_RULES : DB_CUT_TOO_DEEP);
	return step;
}

static void walk_registers(struct walk *walk)
{
	enum unwind_step step = UNWIND_CALLER;
	struct unwind unwind;

	if (!registers_fit_stack(walk))
		step = walk_cut(walk, DB_CUT_PRECISE);
	unwind_begin(&unwind, walk->sample);
	for (size_t steps = 0; step == UNWIND_CALLER && steps <= COLLECT_MAX_DEPTH; steps++) {
		const struct mapping *mapping =
			space_find(&walk->process->space, frame_address(frame_of(&unwind)));

		if (!mapping)
			step = walk_cut(walk, DB_CUT_UNMAPPED);
		else if (!runtimes_step(walk, mapping, &unwind, &step))
			step = step_natively(walk, mapping, &unwind);
	}
	if (step != UNWIND_WHOLE)
		walk_cut(walk, step == UNWIND_CUT ? DB_CUT_RUNTIME : DB_CUT_FRAME_LIMIT);
}

/* A frame-pointer chain ends in the same way at the entry point and in code that keeps none. */
static void walk_chain(struct walk *walk)
{
	for (size_t i = 0; i < walk->sample->user_depth; i++) {
		struct frame frame = { .in_kernel = false };
		const struct mapping *mapping;

		if (!walk_read_chain(walk, walk->sample->user_chain, i, &frame))
			continue;
		mapping = space_find(&walk->process->space, frame_address(frame));
		if (!mapping || !walk_add(walk, mapping, frame))
			break;
		if (rule_at(mapping, frame_address(frame))->kind == CFI_OUTERMOST)
			return;
	}
	walk_cut(walk, DB_CUT_NO_COPY);
}

void walk_user(struct walk *walk)
{
	if (walk->sample->registers)
		walk_registers(walk);
	else
		walk_chain(walk);
}
