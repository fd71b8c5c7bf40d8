/* Joins the kernel's chain to the user's frames. A stack is whole only if it is shown to be. */
#include "libcollect/stack/stack.h"

#include "libcollect/runtime/jit/jit.h"
#include "libcollect/stack/precise.h"
#include "libcollect/stack/unwind.h"
#include "libutil/text.h"

struct walk {
	struct stack *stack;
	struct process *process;
	const struct record_sample *sample;
	uint64_t time;
	size_t limit;
	bool has_exited; /* the thread */
	bool is_past_leaf; /* the sampled function's frame has been met: callers follow */
	bool is_unproven; /* that frame was only near the sample's address */
};

/* A frame, before it is located. */
struct frame {
	uint64_t pc;
	bool is_return;
	bool in_kernel;
};

static struct frame frame_of(const struct unwind *unwind)
{
	return (struct frame){ .pc = unwind->registers[ARCH_PC], .is_return = unwind->is_return };
}

/* Within the frame's current instruction. */
static uint64_t address_of(struct frame frame)
{
	return frame.is_return ? frame.pc - 1 : frame.pc;
}

static struct location user_location(struct walk *walk, const struct mapping *mapping,
				     struct frame frame)
{
	uint64_t address = address_of(frame);
	struct process *process = walk->process;
	struct store *store = walk->stack->store;
	struct location location = { 0 };

	if (!mapping)
		return location;
	location.binary = mapping->binary;
	location.offset = mapping_offset(mapping, address);
	if (location.binary->kind == DB_IMAGE_ANON && store->config->live &&
	    jit_watch(&process->jit, process->pid, store))
		jit_locate(process->jit, walk->stack->round, walk->time, address, &location);
	if (frame.is_return) {
		location.offset++;
		location.flags = DB_FRAME_RETURN;
	}
	return location;
}

static const struct cfi_rule *rule_at(const struct mapping *mapping, uint64_t address)
{
	return binary_rule(mapping->binary, mapping_offset(mapping, address));
}

static enum precise_match match(struct walk *walk, uint64_t ip, struct frame frame)
{
	if (frame.in_kernel)
		return precise_match_kernel(walk->stack->store->kernel, ip, address_of(frame));
	return precise_match_user(&walk->process->space, ip, address_of(frame));
}

/* The leaf is in the stack from the start. Its frame is the first, unless the sample's address is
 * from an earlier moment: then frames that were entered since are passed over.
 */
static void look_for_leaf(struct walk *walk, struct frame frame)
{
	enum precise_match found = PRECISE_SAME_FUNCTION;

	if (walk->sample->flags & RECORD_EARLIER_IP)
		found = match(walk, walk->sample->ip, frame);
	walk->is_past_leaf = found != PRECISE_OTHER_FUNCTION;
	if (found == PRECISE_NEAR)
		walk->is_unproven = true;
}

/* False if the stack is full. @mapping is that of a user frame. */
static bool add_frame(struct walk *walk, const struct mapping *mapping, struct frame frame)
{
	struct stack *stack = walk->stack;

	if (!walk->is_past_leaf) {
		look_for_leaf(walk, frame);
		return true;
	}
	if (stack->count == walk->limit)
		return false;
	if (frame.in_kernel)
		stack->locations[stack->count] =
			kernel_locate(stack->store->kernel, frame.pc, frame.is_return);
	else
		stack->locations[stack->count] = user_location(walk, mapping, frame);
	stack->count++;
	return true;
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
		uint64_t address = address_of(frame_of(&unwind));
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

/* Each walk returns whether it reached the end. */
static bool walk_registers(struct walk *walk)
{
	enum unwind_step step = UNWIND_CALLER;
	struct unwind unwind;

	if (!registers_fit_stack(walk))
		return false;
	unwind_begin(&unwind, walk->sample);
	for (size_t steps = 0; step == UNWIND_CALLER && steps <= COLLECT_MAX_DEPTH; steps++) {
		struct frame frame = frame_of(&unwind);
		uint64_t address = address_of(frame);
		const struct mapping *mapping = space_find(&walk->process->space, address);
		const struct cfi_rule *rule;

		if (!mapping)
			return false;
		rule = rule_at(mapping, address);
		/* No call leads to a signal's trampoline: the kernel returns to its first byte. */
		if (rule->kind == CFI_SIGNAL)
			frame.is_return = false;
		if (!add_frame(walk, mapping, frame))
			return false;
		if (rule->is_scaled && !unwind.vector_granules)
			unwind.vector_granules = deduce_granules(&walk->process->space, unwind);
		step = unwind_step(&unwind, rule);
	}
	return step == UNWIND_WHOLE;
}

static bool is_interruption(uint64_t entry)
{
	return entry >= RECORD_CHAIN_MARK;
}

/* False if the entry at @index is no frame. On POWER, perf_callchain_kernel() follows a program
 * counter with the link register, which after any call points into the same function. It has 0
 * for what it knows to be no caller.
 */
static bool read_chain(struct walk *walk, const uint64_t *chain, size_t index, struct frame *frame)
{
	frame->pc = chain[index];
	frame->is_return = index && !is_interruption(chain[index - 1]);
	if (!frame->pc || is_interruption(frame->pc))
		return false;
	if (!arch_native()->frames.chains_have_link || !frame->is_return)
		return true;
	if (index == 1 || is_interruption(chain[index - 2]))
		return match(walk, chain[index - 1], *frame) == PRECISE_OTHER_FUNCTION;
	if (index == 2 || is_interruption(chain[index - 3]))
		return frame->pc != chain[index - 1];
	return true;
}

/* A frame-pointer chain ends in the same way at the entry point and in code that keeps none. */
static bool walk_user_chain(struct walk *walk)
{
	for (size_t i = 0; i < walk->sample->user_depth; i++) {
		struct frame frame = { .in_kernel = false };
		const struct mapping *mapping;

		if (!read_chain(walk, walk->sample->user_chain, i, &frame))
			continue;
		mapping = space_find(&walk->process->space, address_of(frame));
		if (!mapping || !add_frame(walk, mapping, frame))
			return false;
		if (rule_at(mapping, address_of(frame))->kind == CFI_OUTERMOST)
			return true;
	}
	return false;
}

/* perf_callchain_kernel() does not say why it stopped. Without names there is no telling. */
static bool is_kernel_root(struct stack *stack, struct frame frame)
{
	const char *const *roots = arch_native()->frames.kernel_roots;
	uint64_t *known = &stack->known_roots[frame.pc % STACK_KNOWN_ROOTS];
	struct kernel *kernel = stack->store->kernel;
	struct kernel_symbol symbol;
	struct location location;

	if (*known == frame.pc)
		return true;
	location = kernel_locate(kernel, frame.pc, frame.is_return);
	if (!roots || !location.binary)
		return true;
	if (location.binary != kernel_image(kernel))
		return false;
	if (kernel_name(kernel, &location, &symbol) && !text_matches(roots, symbol.name))
		return false;
	*known = frame.pc;
	return true;
}

static bool walk_kernel_chain(struct walk *walk)
{
	const struct record_sample *sample = walk->sample;
	struct frame last = { 0 };

	for (size_t i = 0; i < sample->kernel_depth; i++) {
		struct frame frame = { .in_kernel = true };

		if (!read_chain(walk, sample->kernel_chain, i, &frame))
			continue;
		if (!add_frame(walk, NULL, frame))
			return false;
		last = frame;
	}
	return walk->is_past_leaf && !(sample->flags & RECORD_KERNEL_CHAIN_CUT) &&
	       is_kernel_root(walk->stack, last);
}

/* A task that ends gives up its memory early, and has only its kernel stack from then on. */
static bool has_lost_user_side(const struct walk *walk)
{
	const struct stack *stack = walk->stack;
	struct kernel_symbol symbol;

	if (walk->sample->stack_size || walk->sample->user_depth)
		return false;
	for (size_t i = stack->count; i-- > 0;)
		if (stack->locations[i].binary == kernel_image(stack->store->kernel) &&
		    kernel_name(stack->store->kernel, &stack->locations[i], &symbol) &&
		    !strcmp(symbol.name, "do_exit"))
			return true;
	return false;
}

static bool walk_callers(struct walk *walk)
{
	const struct record_sample *sample = walk->sample;
	const struct process *process = walk->process;
	bool in_user = sample->mode == RECORD_USER;

	if (!in_user && (sample->mode != RECORD_KERNEL || !walk_kernel_chain(walk)))
		return false;
	/* The kernel is freeing the thread, which has no user stack any more. */
	if (walk->has_exited && !in_user && !sample->stack_size && sample->user_depth <= 1)
		return true;
	/* In exec(), the registers are still those of the program that has gone. */
	if (!process->known || process->loading)
		return false;
	if (!process->program)
		return !in_user && process->pid != DB_ANY;
	if (!in_user && process->ended && has_lost_user_side(walk))
		return true;
	if (sample->registers)
		return walk_registers(walk);
	return walk_user_chain(walk);
}

void stack_build(struct stack *stack, const struct thread *thread, const struct record *record)
{
	struct process *process = thread->process;
	const struct record_sample *sample = &record->sample;
	unsigned int depth = stack->store->config->stack_depth;
	struct walk walk = { .stack = stack,
			     .process = process,
			     .sample = sample,
			     .time = record->time,
			     .has_exited = thread->has_exited,
			     .limit = MIN(depth, COLLECT_MAX_DEPTH) };
	struct location *leaf = stack->locations;

	*leaf = (struct location){ 0 };
	stack->count = 1;
	if (sample->mode == RECORD_USER)
		*leaf = user_location(&walk, space_find(&process->space, sample->ip),
				      (struct frame){ .pc = sample->ip });
	else if (sample->mode == RECORD_KERNEL)
		*leaf = kernel_locate(stack->store->kernel, sample->ip, false);
	if (depth && (!walk_callers(&walk) || !walk.is_past_leaf || walk.is_unproven))
		stack->locations[stack->count - 1].flags |= DB_FRAME_CUT;
}
