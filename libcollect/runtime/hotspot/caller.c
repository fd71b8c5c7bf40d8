/* HotSpot itself walks a stack only at calls and safepoints. Anywhere else, and in most stubs, a
 * caller is a candidate until there is evidence for it: a call that leads to this very code, or a
 * return address of Java's with a sound frame behind it.
 */
#include "libcollect/runtime/hotspot/caller.h"

#include "libcollect/runtime/hotspot/interpreter.h"
#include "libcollect/runtime/hotspot/scope.h"

/* What compiled code pushes for a moment, and the most that saving all registers takes. */
#define FEW_PUSHED_BYTES (4 * HOTSPOT_WORD)
#define MOST_PUSHED_BYTES (384 * HOTSPOT_WORD)
/* The call stub's code lies within this of its return address. */
#define CALL_STUB_REACH 256

static uint64_t unsigned_pc(const struct hotspot_frame *frame, uint64_t pc)
{
	return pc & ~frame->stack->frames->signature_bits;
}

static bool is_copied(const struct hotspot_frame *frame, uint64_t address)
{
	uint64_t ignored;

	return unwind_read(frame->stack, address, &ignored);
}

/* A return address may lie just past its blob. */
static struct hotspot_blob *blob_returned_to(struct hotspot_jvm *jvm, uint64_t pc)
{
	return hotspot_blob_find(jvm, pc - 1);
}

static bool is_deopt_handler(const struct hotspot_blob *blob, uint64_t pc)
{
	return pc == blob->header.deopt_handlers[0] || pc == blob->header.deopt_handlers[1];
}

uint64_t hotspot_original_pc(const struct hotspot_blob *blob, const struct hotspot_frame *frame,
			     struct hotspot_place at)
{
	if (!is_deopt_handler(blob, at.pc))
		return at.pc;
	return unsigned_pc(frame,
			   hotspot_stack_word(frame, at.sp + blob->header.original_pc_offset));
}

bool hotspot_is_return_barrier(struct hotspot_jvm *jvm, uint64_t pc)
{
	const struct hotspot_blob *blob = hotspot_blob_find(jvm, pc);
	uint64_t target;

	return blob && blob->kind == HOTSPOT_CONTINUATION &&
	       !jvm->port->follows_call(jvm, pc, &target);
}

/* Whether a Java method can return to @pc. The interpreter's return addresses follow no call. */
static bool is_java_return(struct hotspot_jvm *jvm, uint64_t pc)
{
	const struct hotspot_blob *blob = blob_returned_to(jvm, pc);
	uint64_t target;

	if (pc == jvm->call_stub_return)
		return true;
	if (!blob)
		return false;
	if (blob->kind == HOTSPOT_INTERPRETER || blob->kind == HOTSPOT_CONTINUATION)
		return true;
	if (blob->site_count)
		return hotspot_site_is_at(blob, pc) || is_deopt_handler(blob, pc);
	/* The wrapper that enters a virtual thread, or a stub for calls from foreign functions. */
	return jvm->port->follows_call(jvm, pc, &target);
}

/* Also true of code that can no longer be read. */
static bool may_be_java_return(struct hotspot_jvm *jvm, uint64_t pc)
{
	return hotspot_is_generated(jvm, pc) &&
	       (!blob_returned_to(jvm, pc) || is_java_return(jvm, pc));
}

bool hotspot_caller_is_sound(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			     struct hotspot_place caller)
{
	uint64_t pc = unsigned_pc(frame, caller.pc), slot;
	const struct hotspot_blob *blob = blob_returned_to(jvm, pc);
	struct location ignored;

	if (!blob || !is_java_return(jvm, pc))
		return false;
	if (blob->kind == HOTSPOT_CONTINUATION)
		return true;
	if (blob->kind != HOTSPOT_COMPILED && caller.fp < frame->at.sp)
		return false;
	if (blob->kind == HOTSPOT_INTERPRETER)
		return !is_copied(frame, caller.fp) ||
		       hotspot_interpreter_locate(jvm, frame, caller.fp, 0, &ignored);
	if (blob->kind != HOTSPOT_COMPILED)
		return true;
	if (caller.sp < frame->at.sp || caller.sp - frame->at.sp > frame->stack->stack_size)
		return false;
	slot = caller.sp + blob->header.frame_bytes - HOTSPOT_WORD;
	return !is_copied(frame, slot) ||
	       may_be_java_return(jvm, unsigned_pc(frame, hotspot_stack_word(frame, slot)));
}

/* Whether generated code calls into @blob just before the caller's address. */
static bool calls(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
		  const struct hotspot_frame *frame, struct hotspot_place caller)
{
	uint64_t pc = unsigned_pc(frame, caller.pc), target;

	return caller.sp >= frame->at.sp && hotspot_is_generated(jvm, pc) &&
	       jvm->port->follows_call(jvm, pc, &target) &&
	       hotspot_range_has(blob->header.code, target);
}

static bool is_native_caller(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			     struct hotspot_place caller)
{
	uint64_t pc = unsigned_pc(frame, caller.pc), target;

	return pc && !hotspot_is_generated(jvm, pc) && jvm->port->follows_call(jvm, pc, &target);
}

bool hotspot_caller_of_frameless(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
				 struct hotspot_place *caller)
{
	struct hotspot_place callers[HOTSPOT_MOST_FRAMELESS];
	size_t count = jvm->port->leave_frameless(jvm, frame, callers);

	for (size_t i = 0; i < count; i++) {
		*caller = callers[i];
		if (hotspot_caller_is_sound(jvm, frame, *caller))
			return true;
	}
	return false;
}

bool hotspot_caller_of_compiled(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
				const struct hotspot_frame *frame, struct hotspot_place *caller)
{
	uint64_t record = frame->at.sp + blob->header.frame_bytes - HOTSPOT_RECORD_BYTES;

	for (uint64_t pushed = 0; pushed <= MOST_PUSHED_BYTES; pushed += HOTSPOT_WORD) {
		uint64_t pc;

		*caller = hotspot_caller_at(frame, record + pushed);
		pc = unsigned_pc(frame, caller->pc);
		/* Further off, the frame may be gone already, and this the caller's caller. */
		if (hotspot_caller_is_sound(jvm, frame, *caller))
			return frame->is_return || pushed <= FEW_PUSHED_BYTES ||
			       calls(jvm, blob, frame, *caller);
		if (hotspot_is_generated(jvm, pc) && !blob_returned_to(jvm, pc))
			break;
	}
	return false;
}

bool hotspot_caller_of_adapter(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			       struct hotspot_place *caller)
{
	/* On x86-64 it keeps the stack pointer in a register that the VM's code preserves. */
	uint64_t slot = frame->registers[jvm->port->bytecode_register];

	*caller = (struct hotspot_place){ .pc = hotspot_stack_word(frame, slot),
					  .sp = slot + HOTSPOT_WORD,
					  .fp = frame->at.fp };
	if (hotspot_caller_is_sound(jvm, frame, *caller))
		return true;
	if (jvm->port != &hotspot_arm64)
		return false;
	*caller = hotspot_caller_at(frame, frame->at.fp);
	return frame->at.fp - frame->at.sp <= MOST_PUSHED_BYTES &&
	       hotspot_caller_is_sound(jvm, frame, *caller);
}

/* Ways to leave a stub. Each returns whether it has found the caller. */
struct search {
	struct hotspot_jvm *jvm;
	const struct hotspot_blob *blob;
	const struct hotspot_frame *frame;
	struct hotspot_place caller;
};

static bool is_called(const struct search *search)
{
	return calls(search->jvm, search->blob, search->frame, search->caller);
}

static bool is_sound(const struct search *search)
{
	return hotspot_caller_is_sound(search->jvm, search->frame, search->caller);
}

static bool propose_frame_pointer(struct search *search)
{
	const struct hotspot_frame *frame = search->frame;

	search->caller = hotspot_caller_at(frame, frame->at.fp);
	return frame->at.fp >= frame->at.sp;
}

static bool propose_frameless(struct search *search)
{
	struct hotspot_place callers[HOTSPOT_MOST_FRAMELESS];

	if (search->frame->is_return)
		return false;
	search->jvm->port->leave_frameless(search->jvm, search->frame, callers);
	search->caller = callers[0];
	return true;
}

static bool by_edge(struct search *search)
{
	struct hotspot_jvm *jvm = search->jvm;

	if (search->frame->is_return ||
	    !jvm->port->leave_unbuilt(jvm, search->blob, search->frame, &search->caller))
		return false;
	return is_called(search) || is_sound(search) ||
	       is_native_caller(jvm, search->frame, search->caller);
}

static bool by_called_record(struct search *search)
{
	return propose_frame_pointer(search) && is_called(search);
}

static bool by_size(struct search *search)
{
	uint64_t size = search->blob->header.frame_bytes;
	const struct hotspot_frame *frame = search->frame;

	search->caller = hotspot_caller_at(frame, frame->at.sp + size - HOTSPOT_RECORD_BYTES);
	return size && (is_called(search) || is_sound(search));
}

static bool by_called_frameless(struct search *search)
{
	return propose_frameless(search) && is_called(search);
}

/* Its own frame lies between the arguments and the frame pointer, once it has set that. */
static bool by_call_stub(struct search *search)
{
	uint64_t middle = search->jvm->call_stub_return;
	struct hotspot_range stub = { .start = middle - CALL_STUB_REACH,
				      .end = middle + CALL_STUB_REACH };

	return hotspot_range_has(stub, search->frame->at.pc) && propose_frame_pointer(search) &&
	       is_native_caller(search->jvm, search->frame, search->caller);
}

/* Past whatever it has pushed, as far as the first return address of Java's. */
static bool by_search(struct search *search)
{
	const struct hotspot_frame *frame = search->frame;

	for (uint64_t pushed = 0; pushed <= MOST_PUSHED_BYTES; pushed += HOTSPOT_WORD) {
		uint64_t slot = frame->at.sp + pushed;

		search->caller = hotspot_caller_at(frame, slot - HOTSPOT_WORD);
		/* It has saved the frame pointer just there, or else has left it alone. */
		if (frame->at.fp > slot)
			search->caller.fp = frame->at.fp;
		if (is_called(search))
			return true;
		if (is_sound(search))
			return pushed <= FEW_PUSHED_BYTES || slot == frame->at.fp + HOTSPOT_WORD;
	}
	return false;
}

static bool by_frameless(struct search *search)
{
	return propose_frameless(search) &&
	       (is_sound(search) || is_native_caller(search->jvm, search->frame, search->caller));
}

/* In a stub with no frame, the frame pointer may be that of a distant caller. */
static bool by_nearest_record(struct search *search)
{
	const struct hotspot_frame *frame = search->frame;

	if (!propose_frame_pointer(search) || frame->at.fp - frame->at.sp > MOST_PUSHED_BYTES)
		return false;
	for (uint64_t slot = frame->at.sp; slot < frame->at.fp; slot += HOTSPOT_WORD)
		if (may_be_java_return(search->jvm,
				       unsigned_pc(frame, hotspot_stack_word(frame, slot))))
			return false;
	return is_native_caller(search->jvm, frame, search->caller);
}

bool hotspot_caller_of_stub(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			    const struct hotspot_frame *frame, struct hotspot_place *caller)
{
	/* From the strongest evidence. */
	static bool (*const ways[])(struct search *) = {
		by_edge,      by_called_record, by_size,      by_called_frameless,
		by_call_stub, by_search,	by_frameless, by_nearest_record,
	};
	struct search search = { .jvm = jvm, .blob = blob, .frame = frame };

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		if (ways[i](&search)) {
			*caller = search.caller;
			return true;
		}
	}
	return false;
}
