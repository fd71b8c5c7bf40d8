/* One frame of Go's, and the step to its caller on the same stack.
 *
 *   x86-64                                arm64
 *   sp + size      return address         sp + size   the caller's sp
 *   sp + size - 8  the caller's fp <- fp  sp          return address
 *                                         sp - 8      the caller's fp <- fp
 */
#include "libcollect/runtime/go/go.h"

bool go_frame_find(const struct walk *walk, struct frame frame, struct go_frame *found)
{
	const struct mapping *mapping = space_find(&walk->process->space, frame_address(frame));

	vec_for_each(each, &walk->process->runtimes.attached) {
		struct go *go = (struct go *)*each;

		if (!mapping || (*each)->ops != &runtime_go || (*each)->binary != mapping->binary)
			continue;
		*found = (struct go_frame){ .go = go, .frame = frame };
		return go_code_site(go->code, frame.pc - go->bias, frame.is_return, &found->site);
	}
	return false;
}

enum go_fit go_frame_fit(const struct go_frame *caller, const struct go_frame *callee)
{
	if (caller->go != callee->go)
		return caller->site.callee ? GO_FITS_NOT : GO_MAY_FIT;
	return go_calls_fit(caller->go->code, &caller->site, callee->site.function);
}

static int64_t pointer_offset(const struct go_frame *frame)
{
	return (frame->go->machine->link ? 0 : (int64_t)frame->site.frame_size) - (int64_t)GO_WORD;
}

bool go_frame_has_pointer(const struct go_frame *frame, const struct unwind *unwind)
{
	return frame->site.frame_size > 0 && go_knows(unwind, ARCH_FP) &&
	       unwind->registers[ARCH_FP] == unwind->registers[ARCH_SP] + pointer_offset(frame);
}

uint64_t go_frame_sp(const struct go_frame *frame, uint64_t fp)
{
	return fp - pointer_offset(frame);
}

static bool find_return(const struct go_frame *frame, const struct unwind *unwind, uint64_t *pc,
			uint64_t *caller_sp)
{
	uint8_t link = frame->go->machine->link;
	uint64_t sp = unwind->registers[ARCH_SP];

	*caller_sp = sp + frame->site.frame_size;
	if (frame->site.frame_size < 0)
		return false;
	if (!link) {
		*caller_sp += GO_WORD;
		return unwind_read(unwind, *caller_sp - GO_WORD, pc);
	}
	if (frame->site.frame_size)
		return unwind_read(unwind, sp, pc);
	*pc = unwind->registers[link];
	return go_knows(unwind, link);
}

static bool leave(const struct go_frame *frame, struct unwind *unwind)
{
	uint64_t pc, sp, fp = unwind->registers[ARCH_FP];
	bool knows_fp = go_knows(unwind, ARCH_FP);

	if (!find_return(frame, unwind, &pc, &sp))
		return false;
	/* In a prologue or an epilogue the frame has its size, but may not hold the pointer. */
	if (go_frame_has_pointer(frame, unwind) || (unwind->is_return && frame->site.frame_size))
		knows_fp = unwind_read(unwind, unwind->registers[ARCH_SP] + pointer_offset(frame),
				       &fp);
	unwind_return(unwind, pc, sp, fp);
	if (!knows_fp)
		unwind->lost |= 1ULL << ARCH_FP;
	return true;
}

static void resume_interrupted(const struct go_machine *machine, struct unwind *unwind)
{
	unwind->is_return = false;
	if (machine->link &&
	    unwind_read(unwind, unwind->registers[ARCH_SP], &unwind->registers[machine->link]))
		unwind->lost &= ~(1ULL << machine->link);
	unwind->registers[ARCH_SP] += machine->injected_size;
}

/* Whether @unwind has returned into a function of @role, which no call precedes there. */
static bool has_landed(const struct walk *walk, const struct unwind *unwind, enum go_role role,
		       struct go_frame *found)
{
	struct frame frame = { .pc = unwind->registers[ARCH_PC] };

	return go_frame_find(walk, frame, found) && found->site.role == role;
}

bool go_frame_leave(const struct walk *walk, const struct go_frame *frame, struct unwind *unwind)
{
	enum go_role role = frame->site.role;
	struct unwind next = *unwind;
	struct go_frame caller;

	if (!leave(frame, &next))
		return false;
	if (role == GO_INJECTED)
		resume_interrupted(frame->go->machine, &next);
	if (role == GO_HANDLER && has_landed(walk, &next, GO_TRAMPOLINE, &caller))
		next.is_return = false;
	if (role == GO_CALLBACK && has_landed(walk, &next, GO_PLACEHOLDER, &caller) &&
	    !leave(&caller, &next))
		return false;
	*unwind = next;
	return true;
}

bool go_frame_leave_checked(const struct walk *walk, const struct go_frame *frame,
			    struct unwind *unwind)
{
	struct unwind next = *unwind;
	struct go_frame caller;

	if (!go_frame_leave(walk, frame, &next) || !go_frame_find(walk, frame_of(&next), &caller) ||
	    go_frame_fit(&caller, frame) != GO_FITS)
		return false;
	*unwind = next;
	return true;
}
