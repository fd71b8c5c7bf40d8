/* The few sequences with which HotSpot builds and removes frames on arm64. */
#include "libcollect/runtime/hotspot/port.h"

#define METHOD 12
#define EXPRESSION_SP 20 /* on the way out of the interpreter, the caller's stack pointer */
#define BYTECODE 22
#define LINK 30
/* That stack pointer on the way in. */
#define OLD_SENDER_SP 13
#define SENDER_SP 19
#define VERSION_WITH_SENDER_SP 20

#define INSTRUCTION_BYTES 4ULL
#define STACK_ALIGNMENT 16ULL
/* In instructions. */
#define PROLOGUE_LENGTH 48
#define ENTRY_LENGTH 160
#define EXIT_LENGTH 12
#define MOST_MOVES 4

struct form {
	uint32_t mask;
	uint32_t bits;
};

#define FORM(of, is) ((struct form){ .mask = (of), .bits = (is) })

#define BL FORM(0xfc000000, 0x94000000)
#define BLR FORM(0xfffffc1f, 0xd63f0000)
#define B FORM(0xfc000000, 0x14000000)
#define BR FORM(0xfffffc1f, 0xd61f0000)
#define RET FORM(0xfffffc1f, 0xd65f0000)
#define MOVZ FORM(0xff800000, 0xd2800000)
#define MOVK FORM(0xff800000, 0xf2800000)
#define ADRP FORM(0x9f000000, 0x90000000)
#define ADD FORM(0xffc00000, 0x91000000)
#define SUB_SP FORM(0xff8003ff, 0xd10003ff) /* sub sp, sp, #i */
#define ADD_SP FORM(0xff8003ff, 0x910003ff)
#define SUB_SP_REGISTER FORM(0xffe0ffff, 0xcb2063ff)
#define PUSH_RECORD FORM(0xffffffff, 0xa9bf7bfd) /* stp x29, x30, [sp, #-16]! */
#define POP_RECORD FORM(0xffffffff, 0xa8c17bfd) /* ldp x29, x30, [sp], #16 */
#define STORE_RECORD FORM(0xffc07fff, 0xa9007bfd) /* stp x29, x30, [sp, #i] */
#define SET_FP FORM(0xffc003ff, 0x910003fd) /* add x29, sp, #i */
#define STORE_SENDER_SP FORM(0xffff83ff, 0xa90403ff) /* stp xzr, xN, [sp, #64] */

static bool is(uint32_t instruction, struct form form)
{
	return (instruction & form.mask) == form.bits;
}

static uint64_t field(uint32_t instruction, unsigned int lowest, unsigned int width)
{
	return instruction >> lowest & ((1U << width) - 1);
}

static uint64_t extend_sign(uint64_t value, unsigned int width)
{
	uint64_t sign = 1ULL << (width - 1);

	return (value ^ sign) - sign;
}

/* Of an addition or a subtraction. */
static uint64_t immediate(uint32_t instruction)
{
	return field(instruction, 10, 12) << (field(instruction, 22, 1) ? 12 : 0);
}

/* The one @index instructions from @pc. */
static uint32_t fetch(struct hotspot_jvm *jvm, uint64_t pc, int index)
{
	uint32_t instruction;

	hotspot_read_code(&jvm->pages, pc + index * INSTRUCTION_BYTES, &instruction,
			  sizeof(instruction));
	return instruction;
}

/* What the instructions just before @call load into its register, or 0. */
static uint64_t loaded_target(struct hotspot_jvm *jvm, uint64_t call)
{
	uint64_t target = 0, reg = field(fetch(jvm, call, 0), 5, 5);

	for (int back = 1; back <= MOST_MOVES; back++) {
		uint32_t move = fetch(jvm, call, -back);

		if (field(move, 0, 5) != reg)
			break;
		if (is(move, ADRP)) {
			uint64_t page = (call - back * INSTRUCTION_BYTES) >> 12;

			page += extend_sign(field(move, 5, 19) << 2 | field(move, 29, 2), 21);
			return (page << 12) + target;
		}
		if (is(move, ADD))
			target += immediate(move);
		else if (is(move, MOVZ) || is(move, MOVK))
			target += field(move, 5, 16) << (16 * field(move, 21, 2));
		else
			break;
		if (is(move, MOVZ))
			return target;
	}
	return 0;
}

static bool follows_call(struct hotspot_jvm *jvm, uint64_t pc, uint64_t *target)
{
	uint64_t call = pc - INSTRUCTION_BYTES;
	uint32_t instruction = fetch(jvm, call, 0);

	*target = 0;
	if (is(instruction, BL))
		*target = call + extend_sign(field(instruction, 0, 26), 26) * INSTRUCTION_BYTES;
	else if (is(instruction, BLR))
		*target = loaded_target(jvm, call);
	return *target || is(instruction, BLR);
}

/* While the link register and the frame pointer are the caller's. */
static struct hotspot_place caller_with(const struct hotspot_frame *frame, uint64_t sp)
{
	return (struct hotspot_place){ .pc = frame->registers[LINK], .sp = sp, .fp = frame->at.fp };
}

/* After any checks and probes of the stack, a prologue is one of
 *	sub sp, sp, #size; stp x29, x30, [sp, #size-16]
 *	stp x29, x30, [sp, #-16]!; [mov x29, sp;] sub sp, sp, #size-16
 */
static bool leave_prologue(struct hotspot_jvm *jvm, const struct hotspot_header *header,
			   const struct hotspot_frame *frame, struct hotspot_place *caller)
{
	uint64_t entry = header->entry ?: header->code.start;
	uint64_t pc = frame->at.pc, depth = 0;
	bool is_saved = false;

	if (pc < entry && header->is_osr)
		return false;
	if (pc > entry && pc - entry > PROLOGUE_LENGTH * INSTRUCTION_BYTES)
		return false;
	for (uint64_t at = entry; at < pc; at += INSTRUCTION_BYTES) {
		uint32_t instruction = fetch(jvm, at, 0);

		if (is(instruction, SUB_SP))
			depth += immediate(instruction);
		else if (is(instruction, SUB_SP_REGISTER))
			depth = header->frame_bytes;
		else if (is(instruction, PUSH_RECORD))
			depth += HOTSPOT_RECORD_BYTES;
		if (is(instruction, PUSH_RECORD) || is(instruction, STORE_RECORD))
			is_saved = true;
		/* Code that can no longer be read says nothing. */
		if (!instruction || (is_saved && depth >= header->frame_bytes))
			return false;
	}
	if (is_saved)
		*caller = hotspot_caller_at(frame, frame->at.sp + depth - HOTSPOT_RECORD_BYTES);
	else
		*caller = caller_with(frame, frame->at.sp + depth);
	return true;
}

/* Whether the straight code that leads to @pc has removed a frame of @size bytes. */
static bool has_removed_frame(struct hotspot_jvm *jvm, uint64_t pc, uint64_t size)
{
	for (int back = 1; back <= EXIT_LENGTH; back++) {
		uint32_t instruction = fetch(jvm, pc, -back);

		if (is(instruction, RET) || is(instruction, B) || is(instruction, BR))
			break;
		if (is(instruction, POP_RECORD) ||
		    (is(instruction, ADD_SP) && size && immediate(instruction) == size))
			return true;
	}
	return false;
}

/* Barriers and checks also push and pop a record, in the middle of a method. */
static bool is_about_to_leave(struct hotspot_jvm *jvm, uint64_t pc, bool may_jump)
{
	for (int ahead = 0; ahead < EXIT_LENGTH; ahead++) {
		uint32_t instruction = fetch(jvm, pc, ahead);

		if (is(instruction, RET))
			return true;
		if (is(instruction, B) || is(instruction, BR))
			return may_jump;
		if (is(instruction, BL) || is(instruction, BLR) || is(instruction, POP_RECORD))
			break;
	}
	return false;
}

static bool leave_unbuilt(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			  const struct hotspot_frame *frame, struct hotspot_place *caller)
{
	uint64_t pc = frame->at.pc, size = blob->header.frame_bytes;
	uint32_t instruction = fetch(jvm, pc, 0);

	if (is(instruction, POP_RECORD))
		*caller = hotspot_caller_at(frame, frame->at.sp);
	else if (is(instruction, RET) ||
		 (has_removed_frame(jvm, pc, size) && is_about_to_leave(jvm, pc, true)))
		*caller = caller_with(frame, frame->at.sp);
	else
		return size && leave_prologue(jvm, &blob->header, frame, caller);
	return true;
}

static uint64_t sender_sp(const struct hotspot_jvm *jvm, const struct hotspot_frame *frame)
{
	return frame->registers[jvm->version < VERSION_WITH_SENDER_SP ? OLD_SENDER_SP : SENDER_SP];
}

static size_t leave_frameless(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			      struct hotspot_place callers[HOTSPOT_MOST_FRAMELESS])
{
	callers[0] = caller_with(frame, frame->at.sp);
	callers[1] = caller_with(frame, sender_sp(jvm, frame));
	return 2;
}

/* The method is stored before the frame pointer is set, and the caller's stack pointer after. */
static enum hotspot_stage leave_entry(struct hotspot_jvm *jvm, struct hotspot_range entry,
				      const struct hotspot_frame *frame,
				      struct hotspot_place *caller)
{
	uint64_t end = MIN(entry.end, entry.start + ENTRY_LENGTH * INSTRUCTION_BYTES);
	uint64_t sets_fp = 0;

	*caller = (struct hotspot_place){ 0 };
	for (uint64_t at = entry.start; at < end; at += INSTRUCTION_BYTES) {
		uint32_t instruction = fetch(jvm, at, 0);

		if (is(instruction, SET_FP))
			sets_fp = at;
		if (!sets_fp || !is(instruction, STORE_SENDER_SP))
			continue;
		if (frame->at.pc > at)
			return HOTSPOT_BUILT;
		if (frame->at.pc > sets_fp)
			*caller = hotspot_caller_at(frame, frame->at.fp);
		else
			*caller = caller_with(frame, 0);
		caller->sp = sender_sp(jvm, frame);
		break;
	}
	return HOTSPOT_ENTERING;
}

static enum hotspot_stage interpreter_stage(struct hotspot_jvm *jvm, struct hotspot_range entry,
					    const struct hotspot_frame *frame,
					    struct hotspot_place *caller)
{
	enum hotspot_stage stage = HOTSPOT_BUILT;
	uint64_t pc = frame->at.pc;

	if (entry.start)
		stage = leave_entry(jvm, entry, frame, caller);
	if (stage != HOTSPOT_BUILT || !has_removed_frame(jvm, pc, 0) ||
	    !is_about_to_leave(jvm, pc, false))
		return stage;
	*caller = caller_with(frame, frame->registers[EXPRESSION_SP] & ~(STACK_ALIGNMENT - 1));
	return HOTSPOT_LEAVING;
}

const struct hotspot_port hotspot_arm64 = {
	.method_register = METHOD,
	.bytecode_register = BYTECODE,
	.bytecode_slot = 9,
	.follows_call = follows_call,
	.leave_unbuilt = leave_unbuilt,
	.leave_frameless = leave_frameless,
	.interpreter_stage = interpreter_stage,
};
