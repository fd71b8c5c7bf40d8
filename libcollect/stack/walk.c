/* Locates frames, and adds them to the stack. */
#include "libcollect/stack/walk.h"

#include "libcollect/runtime/jit/jit.h"

enum unwind_step walk_cut(struct walk *walk, enum db_cut cause)
{
	if (!walk->is_cut)
		walk->cause = cause;
	walk->is_cut = true;
	return UNWIND_CUT;
}

static void locate_generated(struct walk *walk, uint64_t address, struct location *location)
{
	struct process *process = walk->process;
	struct store *store = walk->stack->store;

	if (!store->config->live || runtimes_locate(walk, address, location))
		return;
	if (jit_watch(&process->jit, process->pid, store))
		jit_locate(process->jit, walk->stack->round, walk->record->time, address, location);
}

struct location walk_locate_user(struct walk *walk, const struct mapping *mapping,
				 struct frame frame)
{
	uint64_t address = frame_address(frame);
	struct location location = { 0 };

	if (!mapping)
		return location;
	location.binary = mapping->binary;
	location.offset = mapping_offset(mapping, address);
	if (binary_is_plain_memory(location.binary))
		locate_generated(walk, address, &location);
	if (frame.is_return) {
		location.offset++;
		location.flags = DB_FRAME_RETURN;
	}
	return location;
}

static enum precise_match match(struct walk *walk, uint64_t ip, struct frame frame)
{
	if (frame.in_kernel)
		return precise_match_kernel(walk->stack->store->kernel, ip, frame_address(frame));
	return precise_match_user(&walk->process->space, ip, frame_address(frame));
}

/* The leaf's frame is the first, unless the sample's address is from an earlier moment: then frames
 * that were entered since are passed over.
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

static bool append(struct walk *walk, struct location location)
{
	struct stack *stack = walk->stack;

	if (stack->count == walk->limit) {
		walk_cut(walk, DB_CUT_FRAME_LIMIT);
		return false;
	}
	stack->locations[stack->count++] = location;
	return true;
}

bool walk_add(struct walk *walk, const struct mapping *mapping, struct frame frame)
{
	struct kernel *kernel = walk->stack->store->kernel;

	if (!walk->is_past_leaf) {
		look_for_leaf(walk, frame);
		return true;
	}
	if (frame.in_kernel)
		return append(walk, kernel_locate(kernel, frame.pc, frame.is_return));
	return append(walk, walk_locate_user(walk, mapping, frame));
}

bool walk_add_named(struct walk *walk, struct frame frame, const struct location *locations,
		    size_t count)
{
	if (!walk->is_past_leaf) {
		look_for_leaf(walk, frame);
		/* What was inlined at the interrupt says nothing of an earlier address. */
		if (!walk->is_past_leaf || frame.pc != walk->sample->ip || !count)
			return true;
		walk->stack->count = 0;
	}
	for (size_t i = 0; i < count; i++)
		if (!append(walk, locations[i]))
			return false;
	return true;
}

static bool is_interruption(uint64_t entry)
{
	return entry >= RECORD_CHAIN_MARK;
}

/* On POWER, perf_callchain_kernel() follows a program counter with the link register, which after
 * any call points into the same function. It has 0 for what it knows to be no caller.
 */
bool walk_read_chain(struct walk *walk, const uint64_t *chain, size_t index, struct frame *frame)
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
