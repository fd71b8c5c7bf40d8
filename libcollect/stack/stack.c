/* Joins the kernel's chain to the user's frames. A stack is whole only if it is shown to be. */
#include "libcollect/stack/walk.h"
#include "libutil/text.h"

/* The most frames that the kernel has before it has saved the user's registers. */
#define DEEPEST_ENTRY 3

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

/* The user's registers may then be those of an earlier entry, and lead to false callers. */
static bool is_entering_kernel(const struct walk *walk)
{
	const char *const *entries = arch_native()->frames.kernel_entries;
	const struct record_sample *sample = walk->sample;
	struct kernel *kernel = walk->stack->store->kernel;
	struct kernel_symbol symbol;
	struct location location;

	if (!entries || !(sample->flags & RECORD_EARLIER_IP) || !sample->kernel_depth ||
	    sample->kernel_depth > DEEPEST_ENTRY)
		return false;
	location = kernel_locate(kernel, sample->kernel_chain[0], false);
	return location.binary && kernel_name(kernel, &location, &symbol) &&
	       text_matches(entries, symbol.name);
}

static void walk_kernel_chain(struct walk *walk)
{
	const struct record_sample *sample = walk->sample;
	struct frame last = { 0 };

	if (sample->flags & RECORD_NO_KERNEL_CHAIN) {
		walk->is_past_leaf = true;
		return;
	}
	for (size_t i = 0; i < sample->kernel_depth; i++) {
		struct frame frame = { .in_kernel = true };

		if (!walk_read_chain(walk, sample->kernel_chain, i, &frame))
			continue;
		if (!walk_add(walk, NULL, frame))
			return;
		last = frame;
	}
	if (!walk->is_past_leaf && last.pc)
		walk_cut(walk, DB_CUT_PRECISE);
	else if (!walk->is_past_leaf || sample->flags & RECORD_KERNEL_CHAIN_CUT ||
		 !is_kernel_root(walk->stack, last) || is_entering_kernel(walk))
		walk_cut(walk, DB_CUT_KERNEL);
}

static bool has_kernel_frame(const struct stack *stack, const char *function)
{
	struct kernel_symbol symbol;

	for (size_t i = stack->count; i-- > 0;)
		if (stack->locations[i].binary == kernel_image(stack->store->kernel) &&
		    kernel_name(stack->store->kernel, &stack->locations[i], &symbol) &&
		    !strcmp(symbol.name, function))
			return true;
	return false;
}

/* A task that ends gives up its memory early, and has only its kernel stack from then on. */
static bool has_lost_user_side(const struct walk *walk)
{
	if (walk->sample->stack_size || walk->sample->user_depth > 1)
		return false;
	return has_kernel_frame(walk->stack, "do_exit");
}

/* exec() gives up the old memory before it is reported, and sets the new registers only after it
 * has mapped the program. Until then they are those of the program that has gone.
 */
static bool is_between_programs(const struct walk *walk)
{
	if (walk->process->loading)
		return true;
	if (!walk->process->is_unstarted && !(walk->sample->flags & RECORD_STACK_ABSENT))
		return false;
	return has_kernel_frame(walk->stack, "load_elf_binary");
}

static bool has_no_user_stack(const struct walk *walk)
{
	const struct record_sample *sample = walk->sample;
	const struct process *process = walk->process;

	/* The kernel is freeing the thread. */
	if (walk->thread->has_exited && !sample->stack_size && sample->user_depth <= 1)
		return true;
	if (!process->known || process->loading)
		return false;
	if (!process->program)
		return process->pid != DB_ANY;
	return process->ended && has_lost_user_side(walk);
}

static void walk_callers(struct walk *walk)
{
	struct process *process = walk->process;

	if (walk->sample->mode == RECORD_ELSEWHERE)
		walk_cut(walk, DB_CUT_GUEST);
	if (walk->sample->mode == RECORD_KERNEL)
		walk_kernel_chain(walk);
	if (walk->is_cut || (walk->sample->mode == RECORD_KERNEL && has_no_user_stack(walk)))
		return;
	if (is_between_programs(walk)) {
		walk_cut(walk, DB_CUT_EXEC);
		return;
	}
	process->is_unstarted = false;
	if (!process->known || !process->program)
		walk_cut(walk, DB_CUT_UNMAPPED);
	else
		walk_user(walk);
	/* Without address randomisation, the new program's stack is where the old one's was. */
	if (walk->is_cut && has_kernel_frame(walk->stack, "begin_new_exec"))
		walk->cause = DB_CUT_EXEC;
}

void stack_build(struct stack *stack, const struct thread *thread, const struct record *record)
{
	struct process *process = thread->process;
	const struct record_sample *sample = &record->sample;
	unsigned int depth = stack->store->config->stack_depth;
	struct walk walk = { .stack = stack,
			     .thread = thread,
			     .process = process,
			     .record = record,
			     .sample = sample,
			     .limit = MIN(depth, COLLECT_MAX_DEPTH) };
	struct location *leaf = stack->locations;

	runtimes_attach(&walk);
	*leaf = (struct location){ 0 };
	stack->count = 1;
	if (sample->mode == RECORD_USER)
		*leaf = walk_locate_user(&walk, space_find(&process->space, sample->ip),
					 (struct frame){ .pc = sample->ip });
	else if (sample->mode == RECORD_KERNEL)
		*leaf = kernel_locate(stack->store->kernel, sample->ip, false);
	if (!depth)
		return;
	walk_callers(&walk);
	if (!walk.is_past_leaf || walk.is_unproven)
		walk_cut(&walk, DB_CUT_PRECISE);
	runtimes_finish(&walk);
	if (walk.is_cut)
		stack->locations[stack->count - 1].flags |= db_frame_cut_flags(walk.cause);
}
