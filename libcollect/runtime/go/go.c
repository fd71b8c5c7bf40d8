/* Go as a runtime: chooses how each of its frames is left. Reports name them from the binary. */
#include "libcollect/runtime/go/go.h"

#include <gelf.h>

static bool recognises(const struct binary *binary, bool is_program)
{
	Elf *elf = image_elf(binary->image);
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_machine == ARCH_MACHINE &&
	       go_machine_find(ARCH_MACHINE) && gotable_is_likely(elf);
}

static struct runtime *attach(struct walk *walk, struct binary *binary, uint64_t bias)
{
	struct go *go = calloc(1, sizeof(*go));

	if (!go)
		return NULL;
	go->machine = go_machine_find(ARCH_MACHINE);
	go->code = go_code_get(binary, go->machine);
	if (!go->code) {
		free(go);
		return NULL;
	}
	go->bias = bias;
	go->memory = memory_of_process(walk->process->pid);
	return &go->runtime;
}

static enum unwind_step add_callers(struct walk *walk, const struct go_callers *callers,
				    bool is_whole, enum db_cut cause)
{
	for (size_t i = 0; i < callers->count; i++) {
		struct frame frame = callers->frames[i];

		if (!walk_add(walk, space_find(&walk->process->space, frame_address(frame)), frame))
			return UNWIND_CUT;
	}
	return is_whole ? UNWIND_WHOLE : walk_cut(walk, cause);
}

static enum unwind_step leave_plain(struct walk *walk, const struct go_frame *frame,
				    struct unwind *unwind)
{
	enum db_cut cause = frame->site.frame_size < 0 ? DB_CUT_RUNTIME : DB_CUT_TOO_DEEP;
	struct go_callers callers;
	bool is_whole;

	if (go_frame_leave(walk, frame, unwind))
		return UNWIND_CALLER;
	is_whole =
		go_chain_follow(walk, frame, unwind, go_frame_has_pointer(frame, unwind), &callers);
	return add_callers(walk, &callers, is_whole, cause);
}

static bool leave_from(const struct walk *walk, const struct go_frame *frame, struct unwind *unwind,
		       uint64_t sp)
{
	struct unwind moved = *unwind;

	moved.registers[ARCH_SP] = sp;
	if (!go_frame_leave_checked(walk, frame, &moved))
		return false;
	*unwind = moved;
	return true;
}

/* For a switch that has not left the stack: it has only aligned it, or has yet to move. */
static bool leave_within_copy(const struct walk *walk, const struct go_frame *frame,
			      struct unwind *unwind)
{
	uint64_t sp = unwind->registers[ARCH_SP], former;

	if (frame->site.frame_size > 0 && go_knows(unwind, ARCH_FP) &&
	    leave_from(walk, frame, unwind, go_frame_sp(frame, unwind->registers[ARCH_FP])))
		return true;
	for (size_t i = 0; frame->site.role == GO_CGO && i < GO_CGO_LAYOUTS; i++)
		if (unwind_read(unwind, sp + frame->go->machine->cgo[i].depth_at, &former) &&
		    former > sp && leave_from(walk, frame, unwind, former))
			return true;
	return leave_from(walk, frame, unwind, sp);
}

static enum unwind_step leave_switch(struct walk *walk, const struct go_frame *frame,
				     struct unwind *unwind)
{
	struct go_callers callers;
	bool is_whole;

	if (go_frame_has_pointer(frame, unwind))
		return leave_plain(walk, frame, unwind);
	if (leave_within_copy(walk, frame, unwind))
		return UNWIND_CALLER;
	is_whole = go_chain_follow(walk, frame, unwind, frame->site.frame_size > 0, &callers);
	if (!is_whole && callers.count)
		is_whole = go_late_complete(walk, frame, unwind, &callers);
	else if (!is_whole && frame->site.role == GO_CGO)
		is_whole = go_late_cgo(walk, frame, unwind, &callers);
	return add_callers(walk, &callers, is_whole, DB_CUT_OTHER_STACK);
}

/* By the time that it calls anything, the goroutine may be running on another thread. */
static enum unwind_step leave_scheduler(struct walk *walk, const struct go_frame *frame,
					struct unwind *unwind)
{
	if (!unwind->is_return && go_frame_leave_checked(walk, frame, unwind))
		return UNWIND_CALLER;
	return UNWIND_WHOLE;
}

static enum unwind_step leave_growth(struct walk *walk, const struct go_frame *frame,
				     struct unwind *unwind)
{
	struct go_callers callers;
	bool is_whole;

	if (frame->go->has_met_preemption)
		return UNWIND_WHOLE;
	if (!unwind->is_return && go_frame_leave_checked(walk, frame, unwind))
		return UNWIND_CALLER;
	callers.count = 0;
	is_whole = go_late_growth(walk, frame, unwind, &callers);
	return add_callers(walk, &callers, is_whole, DB_CUT_OTHER_STACK);
}

static enum unwind_step leave_trampoline(struct walk *walk, const struct go_frame *frame,
					 struct unwind *unwind)
{
	const uint8_t *words = frame->go->machine->signal_words;
	uint64_t context = unwind->registers[ARCH_SP];

	if (!words)
		return walk_cut(walk, DB_CUT_OTHER_STACK);
	for (size_t i = 0; i < ARCH_REGISTERS; i++)
		if (!unwind_read(unwind, context + words[i] * GO_WORD, &unwind->registers[i]))
			return walk_cut(walk, DB_CUT_OTHER_STACK);
	unwind->lost = 0;
	unwind->is_return = false;
	return UNWIND_CALLER;
}

static enum unwind_step leave_outermost(struct walk *walk, const struct go_frame *frame,
					struct unwind *unwind)
{
	return UNWIND_WHOLE;
}

static enum unwind_step (*const ways_out[])(struct walk *walk, const struct go_frame *frame,
					    struct unwind *unwind) = {
	[GO_PLAIN] = leave_plain,
	[GO_OUTERMOST] = leave_outermost,
	[GO_SWITCH] = leave_switch,
	[GO_SCHEDULER] = leave_scheduler,
	[GO_GROWTH] = leave_growth,
	[GO_PREEMPTION] = leave_plain,
	[GO_CGO] = leave_switch,
	/* It has a frame of one size on either stack. */
	[GO_CALLBACK] = leave_plain,
	[GO_PLACEHOLDER] = leave_plain,
	[GO_INJECTED] = leave_plain,
	[GO_HANDLER] = leave_plain,
	[GO_TRAMPOLINE] = leave_trampoline,
};

static bool step(struct runtime *runtime, struct walk *walk, const struct mapping *mapping,
		 struct unwind *unwind, enum unwind_step *result)
{
	struct go *go = (struct go *)runtime;
	struct go_frame frame = { .go = go, .frame = frame_of(unwind) };
	bool is_own =
		mapping->binary == runtime->binary &&
		go_code_site(go->code, frame.frame.pc - go->bias, unwind->is_return, &frame.site);

	if (is_own) {
		if (frame.site.role == GO_HANDLER || frame.site.role == GO_TRAMPOLINE)
			go->has_met_signal = true;
		if (frame.site.role == GO_PREEMPTION)
			go->has_met_preemption = true;
		*result = UNWIND_CUT;
		if (walk_add(walk, mapping, frame.frame))
			*result = ways_out[frame.site.role](walk, &frame, unwind);
	}
	go->callee = frame.frame;
	return is_own;
}

static void finish(struct runtime *runtime, struct walk *walk)
{
	struct go *go = (struct go *)runtime;

	/* No larger copy of the signals' stack would hold what was interrupted. */
	if (go->has_met_signal && walk->is_cut && walk->cause == DB_CUT_TOO_DEEP)
		walk->cause = DB_CUT_OTHER_STACK;
	go->callee = (struct frame){ 0 };
	go->has_met_signal = false;
	go->has_met_preemption = false;
}

static void free_go(struct runtime *runtime)
{
	struct go *go = (struct go *)runtime;

	go_late_free(go);
	go_code_put(go->code);
	free(go);
}

const struct runtime_ops runtime_go = {
	.recognises = recognises,
	.attach = attach,
	.step = step,
	.finish = finish,
	.free = free_go,
};
