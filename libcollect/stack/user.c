/* Walks the frames of user space: each by its runtime, or else by its rule. */
#include "libcollect/stack/native.h"

static bool registers_fit_stack(struct walk *walk)
{
	enum precise_match found = PRECISE_SAME_FUNCTION;

	if (walk->sample->flags & RECORD_MIXED_REGISTERS)
		found = precise_match_registers(&walk->process->space, walk->sample);
	if (found == PRECISE_NEAR)
		walk->is_unproven = true;
	return found != PRECISE_OTHER_FUNCTION;
}

/* In sigreturn() a thread stands just past its trampoline, where no rule or symbol reaches. */
static void step_back_into_trampoline(const struct walk *walk, struct unwind *unwind)
{
	const struct arch_sigreturn *trampoline = unwind->frames->sigreturn;
	uint64_t pc = unwind->registers[ARCH_PC];
	const struct mapping *mapping = space_find(&walk->process->space, pc);

	if (!trampoline || !mapping || pc - mapping->start < trampoline->size)
		return;
	if (cfi_rule_is_written(mapping_rule(mapping, pc, false)))
		return;
	if (mapping_rule(mapping, pc - trampoline->size, false)->kind == CFI_SIGNAL)
		unwind->registers[ARCH_PC] -= trampoline->size;
}

static void walk_registers(struct walk *walk)
{
	enum unwind_step step = UNWIND_CALLER;
	struct unwind unwind;

	if (!registers_fit_stack(walk))
		step = walk_cut(walk, DB_CUT_PRECISE);
	unwind_begin(&unwind, walk->sample);
	if (walk->sample->mode == RECORD_KERNEL)
		step_back_into_trampoline(walk, &unwind);
	for (size_t steps = 0; step == UNWIND_CALLER && steps <= COLLECT_MAX_DEPTH; steps++) {
		const struct mapping *mapping =
			space_find(&walk->process->space, frame_address(frame_of(&unwind)));

		if (!mapping)
			step = walk_cut(walk, DB_CUT_UNMAPPED);
		else if (!runtimes_step(walk, mapping, &unwind, &step))
			step = native_step(walk, mapping, &unwind);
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
		enum cfi_kind kind;

		if (!walk_read_chain(walk, walk->sample->user_chain, i, &frame))
			continue;
		mapping = space_find(&walk->process->space, frame_address(frame));
		if (!mapping)
			break;
		kind = mapping_rule(mapping, frame.pc, frame.is_return)->kind;
		if (kind == CFI_FALSE_RETURN || !walk_add(walk, mapping, frame))
			break;
		if (kind == CFI_OUTERMOST)
			return;
	}
	walk_cut(walk, DB_CUT_NO_COPY);
}

/* The user's chain of an interrupt in the kernel is from the registers saved at its entry. While
 * those are being written, an old address stands beside a new frame pointer, and may be the sample's.
 */
static bool has_entered_kernel_since(const struct record_sample *sample)
{
	return sample->flags & RECORD_EARLIER_IP && sample->mode == RECORD_USER &&
	       sample->kernel_depth;
}

void walk_user(struct walk *walk)
{
	if (unwind_can_begin(walk->sample))
		walk_registers(walk);
	else if (has_entered_kernel_since(walk->sample))
		walk_cut(walk, DB_CUT_PRECISE);
	else
		walk_chain(walk);
}
