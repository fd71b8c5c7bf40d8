/* A step that no compiler's rule vouches for counts only if it leads to just after a call. */
#include "libcollect/stack/native.h"

#include "libcollect/runtime/jit/jit.h"
#include "libcollect/stack/holes.h"
#include "libcollect/stack/skipped.h"
#include "opscope_abi.h"

/* A copy that is smaller, and ends with a page, ended where the next was not in memory. */
#define FULL_COPY_BYTES (56 << 10)
#define LEAST_PAGE_BYTES 4096
/* An address further than this past the copy is of another stack. */
#define LARGEST_FRAME (8 << 20)

static const struct cfi_rule *rule_of(const struct walk *walk, const struct mapping *mapping,
				      struct frame frame)
{
	struct jit *jit = walk->process->jit;

	if (binary_is_plain_memory(mapping->binary) && jit)
		return jit_rule(jit, walk->stack->round, walk->record->time, frame_address(frame));
	return mapping_rule(mapping, frame.pc, frame.is_return);
}

static bool reaches_end(const struct space *space, struct unwind unwind)
{
	enum unwind_step step = UNWIND_CALLER;

	for (size_t steps = 0; step == UNWIND_CALLER && steps <= COLLECT_MAX_DEPTH; steps++) {
		struct frame frame = frame_of(&unwind);
		const struct mapping *mapping = space_find(space, frame_address(frame));

		if (!mapping)
			return false;
		step = unwind_step(&unwind, mapping_rule(mapping, frame.pc, frame.is_return));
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

static bool is_after_call(const struct walk *walk, const struct unwind *unwind)
{
	struct frame frame = frame_of(unwind);
	const struct mapping *mapping = space_find(&walk->process->space, frame_address(frame));

	return mapping && mapping_rule(mapping, frame.pc, true)->kind != CFI_FALSE_RETURN;
}

/* Leaves @unwind as it was, but for what it missed, unless the step can be trusted. */
static enum unwind_step try_step(const struct walk *walk, struct unwind *unwind,
				 const struct cfi_rule *rule)
{
	struct unwind caller = *unwind;
	enum unwind_step step = unwind_step(&caller, rule);

	unwind->missed = unwind->missed ?: caller.missed;
	if (step != UNWIND_CALLER)
		return step;
	if (!is_after_call(walk, &caller) ||
	    (rule->kind == CFI_NONE && skipped_a_caller(&walk->process->space, unwind, &caller)))
		return UNWIND_CUT;
	*unwind = caller;
	return UNWIND_CALLER;
}

static enum unwind_step leave(const struct walk *walk, struct unwind *unwind,
			      const struct cfi_rule *rule)
{
	enum unwind_step step = UNWIND_CUT;

	if (rule->is_in_clone && unwind_call_gave_zero(unwind))
		return UNWIND_WHOLE;
	if (cfi_rule_is_written(rule))
		return unwind_step(unwind, rule);
	if (rule->is_deduced)
		step = try_step(walk, unwind, rule);
	if (step == UNWIND_CUT && !unwind->missed)
		step = try_step(walk, unwind, &cfi_no_rule);
	return step;
}

/* A program may begin with a function that the compiler took for any other. */
static bool is_entry(const struct mapping *mapping, struct frame frame)
{
	struct cfi_table *table = mapping->binary->cfi;

	return table && cfi_table_is_entry(table, mapping_offset(mapping, frame_address(frame)));
}

/* /proc tells only the stack pointer and the program counter of a thread that waits. */
static enum unwind_step leave_without_fp(struct walk *walk, const struct mapping *mapping,
					 struct unwind *unwind)
{
	struct frame frame = frame_of(unwind);
	struct cfi_table *table = mapping->binary->cfi;
	const struct cfi_rule *rule = &cfi_no_rule;
	enum unwind_step step = UNWIND_CUT;

	if (table)
		rule = cfi_table_find_by_sp(table, mapping_offset(mapping, frame.pc),
					    frame.is_return);
	if (rule->kind != CFI_NONE)
		step = try_step(walk, unwind, rule);
	if (step == UNWIND_CUT && !unwind->missed && !is_entry(mapping, frame))
		return walk_cut(walk, DB_CUT_NO_REGISTERS);
	return step;
}

static enum db_cut cause_of_cut(const struct walk *walk, const struct mapping *mapping,
				const struct unwind *unwind, const struct cfi_rule *rule)
{
	uint64_t end = unwind->stack_start + unwind->stack_size;
	bool is_full = unwind->stack_size >= FULL_COPY_BYTES || end % LEAST_PAGE_BYTES;
	/* The word that was missed may straddle the end. */
	bool is_past_end = unwind->missed + sizeof(uint64_t) - end < LARGEST_FRAME;
	bool is_out_of_reach = unwind->missed - unwind->stack_start >= OPSCOPE_MAX_STACK_BYTES;

	if (walk->sample->flags & RECORD_STACK_ABSENT)
		return DB_CUT_ABSENT_PAGE;
	if (!unwind->stack_size)
		return DB_CUT_NO_COPY;
	if (is_past_end && (is_full || is_out_of_reach))
		return DB_CUT_TOO_DEEP;
	if (rule->kind != CFI_NONE && unwind->missed)
		return is_past_end ? DB_CUT_ABSENT_PAGE : DB_CUT_OTHER_STACK;
	return binary_is_plain_memory(mapping->binary) ? DB_CUT_GENERATED : DB_CUT_NO_RULES;
}

/* Some libraries plant 0 under a fiber's first function. A leaf is not believed in that: it may be
 * in the middle of a switch, or be assembly whose rules are wrong.
 */
static bool returns_to_nothing(struct frame frame, const struct cfi_rule *rule,
			       const struct unwind *caller)
{
	return frame.is_return && rule->kind == CFI_CALL && cfi_rule_is_written(rule) &&
	       !caller->registers[ARCH_PC];
}

enum unwind_step native_step(struct walk *walk, const struct mapping *mapping,
			     struct unwind *unwind)
{
	struct frame frame = frame_of(unwind);
	const struct cfi_rule *rule = rule_of(walk, mapping, frame);
	enum unwind_step step;
	enum db_cut cause;

	if (rule->kind == CFI_FALSE_RETURN)
		return walk_cut(walk, DB_CUT_NO_RULES);
	if (rule->follows_no_call)
		frame.is_return = false;
	if (!walk_add(walk, mapping, frame))
		return UNWIND_CUT;
	if (rule->is_scaled && !unwind->vector_granules)
		unwind->vector_granules = deduce_granules(&walk->process->space, *unwind);
	unwind->missed = 0;
	if (walk->sample->flags & RECORD_ONLY_SP_AND_PC && unwind_lacks_fp(unwind, rule))
		step = leave_without_fp(walk, mapping, unwind);
	else
		step = leave(walk, unwind, rule);
	if (step == UNWIND_WHOLE ||
	    (step == UNWIND_CALLER &&
	     space_find(&walk->process->space, frame_address(frame_of(unwind)))))
		return step;
	if (is_entry(mapping, frame) ||
	    (step == UNWIND_CALLER && returns_to_nothing(frame, rule, unwind)))
		return UNWIND_WHOLE;
	cause = step == UNWIND_CUT ? cause_of_cut(walk, mapping, unwind, rule) : DB_CUT_UNMAPPED;
	if (cause == DB_CUT_ABSENT_PAGE)
		holes_fill(walk, unwind);
	return walk_cut(walk, cause);
}
