/* Looks for a return address into the function that was passed over. Old ones lie about on any
 * stack, so it must be of a function that keeps a frame record, and that the caller may have called.
 */
#include "libcollect/stack/skipped.h"

#define MOST_WORDS 512

struct step {
	const struct space *space;
	const struct unwind *callee;
	uint64_t return_address;
	uint64_t called; /* by the call before that, or 0 if it does not tell */
};

static bool keeps_record(const struct arch_frames *frames, const struct cfi_rule *rule)
{
	if (rule->kind == CFI_FALSE_RETURN || rule->follows_no_call)
		return false;
	if (frames->record != ARCH_RECORD_AT_TOP)
		return true;
	return rule->kind == CFI_CALL && rule->cfa.base == ARCH_FP;
}

static bool is_of_skipped(const struct step *step, uint64_t word)
{
	const struct mapping *mapping = space_find(step->space, word - 1);
	uint64_t pc = step->callee->registers[ARCH_PC], start;

	if (!mapping || !mapping->binary->image || word == step->return_address ||
	    !keeps_record(step->callee->frames, mapping_rule(mapping, word, true)))
		return false;
	start = space_function_start(step->space, word - 1);
	if (start && start == space_function_start(step->space, pc - 1))
		return false;
	return !step->called || (start <= step->called && step->called < word);
}

bool skipped_a_caller(const struct space *space, const struct unwind *callee,
		      const struct unwind *caller)
{
	const struct arch_frames *frames = callee->frames;
	const struct mapping *mapping = space_find(space, callee->registers[ARCH_PC] - 1);
	uint64_t sp = callee->registers[ARCH_SP], end = callee->registers[ARCH_FP], word;
	struct step step = { .space = space,
			     .callee = callee,
			     .return_address = caller->registers[ARCH_PC] };

	step.called = space_callee_before(space, step.return_address);
	if (frames->link && !callee->is_return &&
	    is_of_skipped(&step, callee->registers[frames->link] & ~frames->signature_bits))
		return true;
	if (frames->record == ARCH_BACK_CHAIN || callee->sp_is_bound)
		return false;
	/* A JIT's frames seldom have a direct call to go by. One without a frame is still caught. */
	if (!step.called && !(mapping && mapping->binary->image))
		end = MIN(end, sp + frames->word_size);
	end = MIN(end, sp + (uint64_t)MOST_WORDS * frames->word_size);
	for (; sp < end && unwind_read(callee, sp, &word); sp += frames->word_size)
		if (is_of_skipped(&step, word & ~frames->signature_bits))
			return true;
	return false;
}
