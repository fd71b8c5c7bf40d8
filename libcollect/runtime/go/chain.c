/* Goes on where the copy of a stack ends, by the return addresses that the kernel found along the
 * frame pointers at the sample's moment. Go keeps those linked from one stack to the next.
 */
#include <string.h>

#include "libcollect/runtime/go/go.h"

struct cursor {
	struct walk *walk;
	struct go_frame frame;
	struct frame callee;
	bool has_pointer;
	size_t index; /* of the return address that lies by the frame pointer */
};

/* On arm64 the leaf's saved frame pointer lies just below the copy. */
static bool find_by_address(const struct record_sample *sample, const struct unwind *unwind,
			    size_t *index)
{
	if (sample->registers->values[ARCH_FP] != unwind->stack_start - GO_WORD ||
	    !unwind->is_return)
		return false;
	for (*index = 2; *index < sample->user_depth; ++*index)
		if (sample->user_chain[*index - 1] == unwind->registers[ARCH_PC])
			return true;
	return false;
}

/* Retraces the kernel's steps through the copy, up to the frame pointer of @unwind. */
static bool find_index(const struct record_sample *sample, const struct unwind *unwind,
		       size_t *index)
{
	uint64_t fp = sample->registers->values[ARCH_FP];

	for (*index = 1; go_knows(unwind, ARCH_FP) && *index < sample->user_depth; ++*index) {
		if (fp == unwind->registers[ARCH_FP])
			return true;
		if (!unwind_read(unwind, fp, &fp))
			break;
	}
	return find_by_address(sample, unwind, index);
}

static bool peek(const struct cursor *cursor, bool is_return, struct go_frame *next)
{
	const struct record_sample *sample = cursor->walk->sample;
	struct frame frame = { .is_return = is_return };

	if (cursor->index >= sample->user_depth)
		return false;
	frame.pc = sample->user_chain[cursor->index];
	return go_frame_find(cursor->walk, frame, next);
}

static void move_to(struct cursor *cursor, const struct go_frame *caller, bool has_pointer)
{
	cursor->callee = cursor->frame.frame;
	cursor->frame = *caller;
	cursor->has_pointer = has_pointer;
}

static bool take_next(struct cursor *cursor)
{
	enum go_role role = cursor->frame.site.role;
	/* A switch may have loaded the frame pointer from anywhere. */
	enum go_fit needed = role == GO_PLAIN || role == GO_PREEMPTION ? GO_MAY_FIT : GO_FITS;
	struct go_frame caller;

	if (!peek(cursor, role != GO_INJECTED, &caller))
		return false;
	if (role != GO_INJECTED && go_frame_fit(&caller, &cursor->frame) < needed)
		return false;
	cursor->index++;
	move_to(cursor, &caller, caller.site.frame_size > 0);
	return true;
}

static struct go_caller look_up_gap(struct go *go, const struct go_gap *gap)
{
	typeof(*go->gaps) *known =
		&go->gaps[(gap->function + gap->closure + gap->entered) % GO_KNOWN_GAPS];

	if (memcmp(&known->gap, gap, sizeof(*gap))) {
		known->gap = *gap;
		known->caller = go_calls_fill(go->code, gap);
	}
	return known->caller;
}

/* The next address is that of the caller's caller. */
static bool fill_gap(struct cursor *cursor)
{
	struct go_gap gap = { .function = cursor->frame.site.function };
	struct go_frame outer, closure, caller;
	struct go *go = cursor->frame.go;
	struct go_caller found;

	if (!peek(cursor, true, &outer) || outer.go != go)
		return false;
	gap.entered = outer.site.callee;
	if (cursor->frame.site.role == GO_SWITCH &&
	    go_frame_find(cursor->walk, cursor->callee, &closure) && closure.go == go)
		gap.closure = closure.site.function;
	found = look_up_gap(go, &gap);
	if (!found.pc || !go_frame_find(cursor->walk,
					(struct frame){ .pc = found.pc + go->bias,
							.is_return = found.is_return },
					&caller))
		return false;
	move_to(cursor, &caller, true);
	return true;
}

/* Here the chain runs through C's frames, of which it may lack any, even the return to Go. What
 * follows them is accepted only if it is a call of C.
 */
static bool pass_callback(struct cursor *cursor)
{
	const struct record_sample *sample = cursor->walk->sample;
	struct go_frame next, callee;

	/* The first is the return to crosscall2, which C calls. */
	cursor->index++;
	while (cursor->index < sample->user_depth && !peek(cursor, true, &next))
		cursor->index++;
	if (cursor->index >= sample->user_depth)
		return false;
	if (next.site.role == GO_CGO) {
		cursor->index++;
		move_to(cursor, &next, next.site.frame_size > 0);
		return cursor->has_pointer ? take_next(cursor) : fill_gap(cursor);
	}
	if (!go_frame_find(cursor->walk, (struct frame){ .pc = next.site.callee + next.go->bias },
			   &callee) ||
	    callee.site.role != GO_CGO)
		return false;
	move_to(cursor, &callee, true);
	return take_next(cursor);
}

static bool advance(struct cursor *cursor)
{
	switch (cursor->frame.site.role) {
	case GO_CALLBACK:
		return pass_callback(cursor);
	case GO_GROWTH: /* neither it nor its caller has a frame yet */
	case GO_HANDLER:
		return false;
	default:
		return cursor->has_pointer ? take_next(cursor) : fill_gap(cursor);
	}
}

bool go_chain_follow(struct walk *walk, const struct go_frame *frame, const struct unwind *unwind,
		     bool has_pointer, struct go_callers *callers)
{
	struct cursor cursor = { .walk = walk,
				 .frame = *frame,
				 .callee = frame->go->callee,
				 .has_pointer = has_pointer };
	bool is_preempting = frame->go->has_met_preemption;

	callers->count = 0;
	if (!find_index(walk->sample, unwind, &cursor.index))
		return false;
	while (callers->count < ARRAY_SIZE(callers->frames) && advance(&cursor)) {
		enum go_role role = cursor.frame.site.role;

		callers->frames[callers->count++] = cursor.frame.frame;
		if (role == GO_PREEMPTION)
			is_preempting = true;
		if (role == GO_OUTERMOST || role == GO_SCHEDULER ||
		    (role == GO_GROWTH && is_preempting))
			return true;
	}
	return false;
}
