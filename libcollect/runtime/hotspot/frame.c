/* A compiled frame has a fixed size, an interpreted one a frame pointer, and a stub either or none. */
#include "libcollect/runtime/hotspot/frame.h"

#include "libcollect/runtime/hotspot/caller.h"
#include "libcollect/runtime/hotspot/interpreter.h"
#include "libcollect/runtime/hotspot/method.h"

/* For the jumps at a compiled method's end, through which it calls some others. */
#define LINK_STUBS "nmethod stubs"

/* These return whether the frame has a caller. It begins with its blob's name. */
typedef bool (*leave_fn)(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			 const struct hotspot_frame *frame, struct hotspot_step *step);

/* For a frame whose record is known to be at @record. */
static bool leave_by_record(const struct hotspot_frame *frame, uint64_t record,
			    struct hotspot_step *step)
{
	uint64_t ignored;

	if (record < frame->at.sp)
		return false;
	step->caller = hotspot_caller_at(frame, record);
	if (unwind_read(frame->stack, record + HOTSPOT_WORD, &ignored))
		return true;
	step->cause = DB_CUT_TOO_DEEP;
	return false;
}

static bool leave_by_size(const struct hotspot_blob *blob, const struct hotspot_frame *frame,
			  struct hotspot_step *step)
{
	return leave_by_record(
		frame, frame->at.sp + blob->header.frame_bytes - HOTSPOT_RECORD_BYTES, step);
}

static bool leave_link_stub(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			    const struct hotspot_frame *frame, struct hotspot_step *step)
{
	struct runtime_function *function = hotspot_jvm_function(jvm, LINK_STUBS, NULL);
	uint64_t target;

	if (!function || !hotspot_caller_of_frameless(jvm, frame, &step->caller))
		return false;
	/* The handlers of exceptions are there too, and run in the method's own frame. */
	if (!hotspot_range_has(blob->header.code, step->caller.pc) ||
	    !jvm->port->follows_call(jvm, step->caller.pc, &target))
		return false;
	step->locations[0] = runtime_function_at(function, 0);
	return true;
}

static bool leave_interrupted(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			      const struct hotspot_frame *frame, struct hotspot_step *step)
{
	uint64_t pc = frame->at.pc;

	/* The intrinsics of method handles only jump. */
	if (!blob->header.frame_bytes)
		return hotspot_caller_of_frameless(jvm, frame, &step->caller);
	if (pc >= blob->header.stubs && leave_link_stub(jvm, blob, frame, step))
		return true;
	if (jvm->port->leave_unbuilt(jvm, blob, frame, &step->caller))
		return hotspot_caller_is_sound(jvm, frame, step->caller);
	step->count =
		hotspot_site_expand(jvm, blob, hotspot_site_find(blob, pc + 1), step->locations);
	return leave_by_size(blob, frame, step) &&
	       hotspot_caller_of_compiled(jvm, blob, frame, &step->caller);
}

static bool leave_compiled(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			   const struct hotspot_frame *frame, struct hotspot_step *step)
{
	uint64_t pc = hotspot_original_pc(blob, frame, frame->at), target;
	bool is_site = hotspot_site_is_at(blob, pc);

	if (!frame->is_return)
		return leave_interrupted(jvm, blob, frame, step);
	/* Only calls that cannot reach a safepoint have no site. Anything else is not this code's. */
	if (!is_site && pc == frame->at.pc && !jvm->port->follows_call(jvm, pc, &target)) {
		step->count = 0;
		return false;
	}
	step->count = hotspot_site_expand(jvm, blob, hotspot_site_find(blob, pc), step->locations);
	if (!leave_by_size(blob, frame, step))
		return false;
	return is_site || hotspot_caller_of_compiled(jvm, blob, frame, &step->caller);
}

static bool leave_unbuilt(struct hotspot_jvm *jvm, enum hotspot_stage stage,
			  const struct hotspot_frame *frame, struct hotspot_step *step)
{
	uint64_t address = frame->registers[jvm->port->method_register];
	const struct hotspot_method *method = NULL;

	if (!step->caller.pc)
		return hotspot_caller_of_frameless(jvm, frame, &step->caller);
	if (stage == HOTSPOT_ENTERING)
		method = hotspot_method_find(jvm, address);
	if (method)
		step->locations[0] =
			runtime_function_at(method->function, hotspot_method_line(method, 0));
	return hotspot_caller_is_sound(jvm, frame, step->caller);
}

static bool leave_interpreted(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			      const struct hotspot_frame *frame, struct hotspot_step *step)
{
	uint64_t bytecode = frame->registers[jvm->port->bytecode_register];
	uint64_t fp = frame->at.fp;

	if (!frame->is_return) {
		struct hotspot_range entry = hotspot_interpreter_entry(jvm, frame->at.pc);
		enum hotspot_stage stage =
			jvm->port->interpreter_stage(jvm, entry, frame, &step->caller);

		if (!jvm->method_entries.count)
			return false;
		if (stage != HOTSPOT_BUILT)
			return leave_unbuilt(jvm, stage, frame, step);
	}
	if (!leave_by_record(frame, fp, step) ||
	    !hotspot_interpreter_locate(jvm, frame, fp, bytecode, &step->locations[0]))
		return false;
	/* The arguments and local variables lie between. On arm64 they may be in an interpreted
	 * caller's own frame, whose stack pointer is then the lower, and is not needed.
	 */
	step->caller.sp =
		MAX(step->caller.sp, hotspot_frame_slot(frame, fp, HOTSPOT_SENDER_SP_SLOT));
	return true;
}

static bool leave_stub(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
		       const struct hotspot_frame *frame, struct hotspot_step *step)
{
	if (frame->is_return && frame->at.pc == jvm->call_stub_return)
		return leave_by_record(frame, frame->at.fp, step);
	return hotspot_caller_of_stub(jvm, blob, frame, &step->caller);
}

static bool leave_dispatch(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			   const struct hotspot_frame *frame, struct hotspot_step *step)
{
	if (!frame->is_return)
		return hotspot_caller_of_frameless(jvm, frame, &step->caller);
	return hotspot_caller_of_adapter(jvm, frame, &step->caller);
}

/* The interpreted frames that it has made room for hold whatever was on the stack before. */
static bool leave_deoptimiser(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			      const struct hotspot_frame *frame, struct hotspot_step *step)
{
	const struct hotspot_blob *caller;

	if (!hotspot_caller_of_stub(jvm, blob, frame, &step->caller))
		return false;
	caller = hotspot_blob_find(jvm, step->caller.pc - 1);
	return caller && caller->kind == HOTSPOT_COMPILED;
}

/* Until it has filled the room above it, that holds the frames of the carrier's last virtual thread. */
static bool leave_continuation(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			       const struct hotspot_frame *frame, struct hotspot_step *step)
{
	step->cause = DB_CUT_OTHER_STACK;
	return false;
}

bool hotspot_frame_step(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			struct hotspot_step *step)
{
	static const leave_fn leave[] = {
		[HOTSPOT_STUB] = leave_stub,
		[HOTSPOT_COMPILED] = leave_compiled,
		[HOTSPOT_INTERPRETER] = leave_interpreted,
		[HOTSPOT_DISPATCH] = leave_dispatch,
		[HOTSPOT_DEOPTIMISER] = leave_deoptimiser,
		[HOTSPOT_CONTINUATION] = leave_continuation,
	};
	uint64_t pc = frame->at.pc;
	struct hotspot_blob *blob = hotspot_blob_find(jvm, frame->is_return ? pc - 1 : pc);

	step->count = 0;
	step->cause = DB_CUT_RUNTIME;
	if (!blob)
		return false;
	step->locations[step->count++] = runtime_function_at(blob->function, 0);
	if (!leave[blob->kind](jvm, blob, frame, step))
		return false;
	step->caller.pc &= ~frame->stack->frames->signature_bits;
	step->caller.sp = MAX(step->caller.sp, frame->at.sp);
	if (hotspot_is_return_barrier(jvm, step->caller.pc)) {
		step->cause = DB_CUT_OTHER_STACK;
		return false;
	}
	/* Only a stub returns to native code. */
	return hotspot_is_generated(jvm, step->caller.pc) ||
	       (blob->kind != HOTSPOT_COMPILED && blob->kind != HOTSPOT_INTERPRETER);
}

bool hotspot_locate(struct hotspot_jvm *jvm, uint64_t address, struct location *location)
{
	struct hotspot_blob *blob = hotspot_blob_find(jvm, address);
	struct location locations[HOTSPOT_MOST_INLINED];
	size_t count;

	if (!blob)
		return false;
	count = hotspot_site_expand(jvm, blob, hotspot_site_find(blob, address + 1), locations);
	*location = locations[count - 1];
	return true;
}
