/* One sample's stack as it is built. Shared by the parts of stack/, and by the runtimes. */
#ifndef LIBCOLLECT_STACK_WALK_H
#define LIBCOLLECT_STACK_WALK_H

#include "libcollect/stack/precise.h"
#include "libcollect/stack/stack.h"
#include "libcollect/stack/unwind.h"

struct walk {
	struct stack *stack;
	const struct thread *thread;
	struct process *process;
	const struct record *record;
	const struct record_sample *sample; /* the record's */
	size_t limit; /* of the stack's count */
	bool is_past_leaf; /* the sampled function's frame has been met: callers follow */
	bool is_unproven; /* that frame was only near the sample's address */
	bool is_cut;
	enum db_cut cause; /* of the cut */
};

/* A frame, before it is located. */
struct frame {
	uint64_t pc;
	bool is_return;
	bool in_kernel;
};

static inline struct frame frame_of(const struct unwind *unwind)
{
	return (struct frame){ .pc = unwind->registers[ARCH_PC], .is_return = unwind->is_return };
}

/* Within the frame's current instruction. */
static inline uint64_t frame_address(struct frame frame)
{
	return frame.is_return ? frame.pc - 1 : frame.pc;
}

/* Marks the stack as not whole. The first cause stands. */
enum unwind_step walk_cut(struct walk *walk, enum db_cut cause);

/* These two add @frame, outside those so far. The leaf is in the stack from the start, and is not
 * added twice. They return false, and cut the stack, if it is full.
 */
bool walk_add(struct walk *walk, const struct mapping *mapping, struct frame frame);
/* For a frame that its runtime has named: @locations run from the innermost inlined function. */
bool walk_add_named(struct walk *walk, struct frame frame, const struct location *locations,
		    size_t count);

/* Where the frame that comes next will stand among the stack's locations. */
static inline size_t walk_next_index(const struct walk *walk)
{
	return walk->is_past_leaf ? walk->stack->count : 0;
}

/* The rest is for stack/ alone. */
struct location walk_locate_user(struct walk *walk, const struct mapping *mapping,
				 struct frame frame);
/* False if the entry at @index of a chain is no frame. @frame says whose chain it is. */
bool walk_read_chain(struct walk *walk, const uint64_t *chain, size_t index, struct frame *frame);
/* Adds the frames of user space. */
void walk_user(struct walk *walk);

#endif
