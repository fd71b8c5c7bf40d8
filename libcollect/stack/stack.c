/* Joins the kernel's chain to the user's frames. A stack is whole only if it is shown to be. */
#include "libcollect/stack/stack.h"

#include "libcollect/runtime/jit.h"
#include "libcollect/task/kernel.h"
#include "libcollect/stack/unwind.h"

struct walk {
	struct stack *stack;
	struct process *process;
	const struct record_sample *sample;
	uint64_t time;
	size_t limit;
};

static bool push(struct walk *walk, struct place place)
{
	if (walk->stack->count == walk->limit)
		return false;
	walk->stack->places[walk->stack->count++] = place;
	return true;
}

/* @address is within the instruction, so one less than a return address. */
static struct place user_place(struct walk *walk, const struct mapping *mapping, uint64_t address,
			       bool is_return)
{
	struct process *process = walk->process;
	struct store *store = walk->stack->store;
	struct place place = { 0 };

	if (!mapping)
		return place;
	place.binary = mapping->binary;
	place.offset = mapping_offset(mapping, address);
	if (place.binary->kind == DB_IMAGE_ANON && store->config->live &&
	    jit_watch(&process->jit, process->pid, store))
		jit_locate(process->jit, walk->stack->round, walk->time, address, &place);
	place.offset += is_return;
	place.flags = is_return ? DB_FRAME_RETURN : 0;
	return place;
}

static const struct cfi_rule *rule_at(const struct mapping *mapping, uint64_t address)
{
	return binary_rule(mapping->binary, mapping_offset(mapping, address));
}

/* These three return whether they reached the end. @has_first: the first frame is there already. */
static bool walk_registers(struct walk *walk, bool has_first)
{
	enum unwind_step step = UNWIND_CALLER;
	struct unwind unwind;

	unwind_begin(&unwind, walk->sample);
	for (; step == UNWIND_CALLER; has_first = false) {
		uint64_t address = unwind_address(&unwind);
		const struct mapping *mapping = space_find(&walk->process->space, address);
		const struct cfi_rule *rule = mapping ? rule_at(mapping, address) : NULL;
		bool is_return = unwind.is_return;

		if (!rule)
			return false;
		/* No call leads to a signal's trampoline: the kernel returns to its first byte. */
		if (rule->kind == CFI_SIGNAL && is_return) {
			address++;
			is_return = false;
		}
		if (!has_first && !push(walk, user_place(walk, mapping, address, is_return)))
			return false;
		step = unwind_step(&unwind, rule);
	}
	return step == UNWIND_WHOLE;
}

/* A frame-pointer chain ends in the same way at the entry point and in code that keeps none. */
static bool walk_user_chain(struct walk *walk, bool has_first)
{
	for (size_t i = 0; i < walk->sample->user_depth; i++) {
		uint64_t address = walk->sample->user_chain[i] - !!i;
		const struct mapping *mapping = space_find(&walk->process->space, address);

		if (!mapping ||
		    ((i || !has_first) && !push(walk, user_place(walk, mapping, address, i))))
			return false;
		if (rule_at(mapping, address)->kind == CFI_OUTERMOST)
			return true;
	}
	return false;
}

static bool walk_kernel_chain(struct walk *walk)
{
	const struct record_sample *sample = walk->sample;

	for (size_t i = 1; i < sample->kernel_depth; i++)
		if (!push(walk,
			  kernel_locate(walk->stack->store->kernel, sample->kernel_chain[i], true)))
			return false;
	return sample->kernel_depth && !(sample->flags & RECORD_KERNEL_CHAIN_CUT);
}

static bool walk_callers(struct walk *walk)
{
	const struct record_sample *sample = walk->sample;
	const struct process *process = walk->process;
	bool in_user = sample->mode == RECORD_USER;

	if (!in_user && (sample->mode != RECORD_KERNEL || !walk_kernel_chain(walk)))
		return false;
	/* In exec(), the registers are still those of the program that has gone. */
	if (!process->known || process->loading)
		return false;
	if (!process->program)
		return !in_user && process->pid != DB_ANY;
	return sample->registers ? walk_registers(walk, in_user) : walk_user_chain(walk, in_user);
}

void stack_build(struct stack *stack, struct process *process, const struct record *record)
{
	const struct record_sample *sample = &record->sample;
	unsigned int depth = stack->store->config->stack_depth;
	struct walk walk = { stack, process, sample, record->time, MIN(depth, COLLECT_MAX_DEPTH) };
	struct place *leaf = stack->places;

	*leaf = (struct place){ 0 };
	stack->count = 1;
	if (sample->mode == RECORD_USER)
		*leaf = user_place(&walk, space_find(&process->space, sample->ip), sample->ip,
				   false);
	else if (sample->mode == RECORD_KERNEL)
		*leaf = kernel_locate(stack->store->kernel, sample->ip, false);
	if (depth && !walk_callers(&walk))
		stack->places[stack->count - 1].flags |= DB_FRAME_CUT;
}
