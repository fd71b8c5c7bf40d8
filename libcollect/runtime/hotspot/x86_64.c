/* The few sequences with which HotSpot builds and removes frames on x86-64. */
#include "libcollect/runtime/hotspot/port.h"

#define RAX 0
#define RBX 3
#define RDI 5
#define R11 11
#define R13 13 /* the caller's stack pointer on the way into the interpreter, then the bytecode */

/* How far from an entry the frame has been built, and how much is read round an instruction. */
#define PROLOGUE_BYTES 192
#define ENTRY_BYTES 384
#define NEAR_BYTES 48
#define INTERPRETER_FIXED_WORDS 9

struct code {
	const char *bytes;
	size_t size;
	size_t operand_size; /* of what follows them in the instruction */
};

#define CODE(text, operand) \
	((struct code){ .bytes = (text), .size = sizeof(text) - 1, .operand_size = (operand) })

#define CALL CODE("\xe8", 4)
#define JUMP CODE("\xe9", 4)
#define RET CODE("\xc3", 0)
#define LEAVE CODE("\xc9", 0)
#define PUSH_RBP CODE("\x55", 0)
#define POP_RBP CODE("\x5d", 0)
#define MOV_RBP_RSP CODE("\x48\x8b\xec", 0)
#define SUB_RSP_8 CODE("\x48\x83\xec", 1)
#define SUB_RSP_32 CODE("\x48\x81\xec", 4)
#define ADD_RSP_8 CODE("\x48\x83\xc4", 1)
#define ADD_RSP_32 CODE("\x48\x81\xc4", 4)
#define MOV_R10 CODE("\x49\xba", 8)
#define CALL_R10 CODE("\x41\xff\xd2", 0)
/* The interpreter takes the return address off the stack while it makes room for local variables:
 * pop %rax; lea -8(%rsp,%rcx,8),%r14 ... push %rax; push %rbp; mov %rsp,%rbp.
 */
#define TAKE_RETURN CODE("\x58\x4c\x8d\x74\xcc\xf8", 0)
#define BUILD_FRAME CODE("\x50\x55\x48\x8b\xec", 0)

/* The instructions round one. */
struct near {
	uint8_t bytes[2 * NEAR_BYTES];
};

static const uint8_t *read_near(struct hotspot_jvm *jvm, uint64_t pc, struct near *near)
{
	hotspot_read_code(&jvm->pages, pc - NEAR_BYTES, near->bytes, sizeof(near->bytes));
	return near->bytes + NEAR_BYTES;
}

static size_t length_of(struct code code)
{
	return code.size + code.operand_size;
}

static bool starts(const uint8_t *at, struct code code)
{
	return !memcmp(at, code.bytes, code.size);
}

static bool ends(const uint8_t *at, struct code code)
{
	return starts(at - length_of(code), code);
}

static const uint8_t *find(const uint8_t *from, const uint8_t *to, struct code code)
{
	return memmem(from, to - from, code.bytes, code.size);
}

static uint64_t operand_of(const uint8_t *at, struct code code)
{
	uint64_t operand = 0;

	memcpy(&operand, at + code.size, code.operand_size);
	return operand;
}

/* Opcode 0xff with 2 in its ModRM byte's middle field, through a register or a displacement. */
static bool ends_indirect_call(const uint8_t *at)
{
	static const struct {
		uint8_t length;
		uint8_t modrm; /* without its last field */
	} forms[] = {
		{ .length = 2, .modrm = 0xd0 }, { .length = 2, .modrm = 0x10 },
		{ .length = 3, .modrm = 0x50 }, { .length = 6, .modrm = 0x90 },
		{ .length = 6, .modrm = 0x10 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const uint8_t *start = at - forms[i].length;

		if (start[0] == 0xff && (start[1] & 0xf8) == forms[i].modrm)
			return true;
	}
	return false;
}

static bool follows_call(struct hotspot_jvm *jvm, uint64_t pc, uint64_t *target)
{
	struct near near;
	const uint8_t *at = read_near(jvm, pc, &near);
	const uint8_t *call = at - length_of(CALL_R10);

	*target = 0;
	if (starts(call, CALL_R10) && ends(call, MOV_R10))
		*target = operand_of(call - length_of(MOV_R10), MOV_R10);
	else if (ends(at, CALL))
		*target = pc + (int32_t)operand_of(at - length_of(CALL), CALL);
	return *target || ends_indirect_call(at);
}

/* For a frame pointer that is still, or again, the caller's. */
static struct hotspot_place caller_above(const struct hotspot_frame *frame, uint64_t depth)
{
	uint64_t slot = frame->at.sp + depth;

	return (struct hotspot_place){ .pc = hotspot_stack_word(frame, slot),
				       .sp = slot + HOTSPOT_WORD,
				       .fp = frame->at.fp };
}

/* The end of the instruction at @at, if it takes @bytes from the stack pointer. Otherwise NULL. */
static const uint8_t *after_subtraction(const uint8_t *at, uint64_t bytes)
{
	if (starts(at, SUB_RSP_8) && operand_of(at, SUB_RSP_8) == bytes)
		return at + length_of(SUB_RSP_8);
	if (starts(at, SUB_RSP_32) && operand_of(at, SUB_RSP_32) == bytes)
		return at + length_of(SUB_RSP_32);
	return NULL;
}

/* After any checks and probes of the stack, a prologue is one of
 *	push %rbp; [mov %rsp,%rbp;] sub $size-16,%rsp
 *	sub $size-8,%rsp; mov %rbp,size-16(%rsp)
 */
static bool leave_prologue(struct hotspot_jvm *jvm, const struct hotspot_header *header,
			   const struct hotspot_frame *frame, struct hotspot_place *caller)
{
	uint64_t entry = header->entry ?: header->code.start;
	uint64_t size = header->frame_bytes, pc = frame->at.pc;
	uint8_t bytes[PROLOGUE_BYTES + NEAR_BYTES];
	const uint8_t *now;

	*caller = caller_above(frame, 0);
	if (pc <= entry)
		return pc == entry || !header->is_osr;
	if (pc - entry >= PROLOGUE_BYTES)
		return false;
	hotspot_read_code(&jvm->pages, entry, bytes, sizeof(bytes));
	now = bytes + (pc - entry);
	for (const uint8_t *at = bytes; at < bytes + PROLOGUE_BYTES; at++) {
		const uint8_t *end = after_subtraction(at, size - HOTSPOT_WORD);
		const uint8_t *next = at + length_of(PUSH_RBP);

		if (end) {
			if (now == end)
				*caller = caller_above(frame, size - HOTSPOT_WORD);
			return now <= end;
		}
		if (!starts(at, PUSH_RBP))
			continue;
		if (starts(next, MOV_RBP_RSP))
			next += length_of(MOV_RBP_RSP);
		end = size == HOTSPOT_RECORD_BYTES ?
			      next :
			      after_subtraction(next, size - HOTSPOT_RECORD_BYTES);
		if (!end)
			continue;
		if (now > at)
			*caller = hotspot_caller_at(frame, frame->at.sp);
		return now < end;
	}
	return false;
}

/* Whether only checks for a safepoint or an exception stand before a return. */
static bool is_about_to_return(const uint8_t *at)
{
	const struct code checks[] = {
		CODE("\x49\x3b\x67", 1), /* cmp d8(%r15),%rsp */
		CODE("\x49\x3b\xa7", 4), /* cmp d32(%r15),%rsp */
		CODE("\x49\x83\x7f", 2), /* cmpq $i8,d8(%r15) */
		CODE("\x49\x81\x7f", 5), /* cmpq $i32,d8(%r15) */
		CODE("\x0f\x87", 4), /* ja */
		CODE("\x0f\x85", 4), /* jne */
		CODE("\x4d\x8b\x97", 4), /* mov d32(%r15),%r10 */
		CODE("\x41\x85\x02", 0), /* test %eax,(%r10) */
		CODE("\x85\x05", 4), /* test %eax,d32(%rip) */
	};
	size_t ahead = 0;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (ahead + length_of(checks[i]) < NEAR_BYTES && starts(at + ahead, checks[i]))
			ahead += length_of(checks[i]);
	return starts(at + ahead, RET);
}

/* An exception leaves the frame as a return does, but then jumps. */
static bool is_about_to_throw(const uint8_t *at)
{
	const uint8_t *pop = at - length_of(POP_RBP);

	return starts(at, JUMP) && starts(pop, POP_RBP) &&
	       (ends(pop, ADD_RSP_8) || ends(pop, ADD_RSP_32));
}

static bool leave_unbuilt(struct hotspot_jvm *jvm, const struct hotspot_blob *blob,
			  const struct hotspot_frame *frame, struct hotspot_place *caller)
{
	struct near near;
	const uint8_t *at = read_near(jvm, frame->at.pc, &near);

	if (starts(at, POP_RBP))
		*caller = hotspot_caller_at(frame, frame->at.sp);
	else if (is_about_to_return(at) || is_about_to_throw(at))
		*caller = caller_above(frame, 0);
	else
		return blob->header.frame_bytes &&
		       leave_prologue(jvm, &blob->header, frame, caller);
	return true;
}

/* Adapters move the return address, through %rax, and keep the caller's stack pointer in %r13. */
static size_t leave_frameless(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
			      struct hotspot_place callers[HOTSPOT_MOST_FRAMELESS])
{
	uint64_t moved_pc = frame->registers[RAX], kept_sp = frame->registers[R13];
	uint64_t sp = frame->at.sp, fp = frame->at.fp;

	callers[0] = caller_above(frame, 0);
	callers[1] = (struct hotspot_place){ .pc = callers[0].pc, .sp = kept_sp, .fp = fp };
	callers[2] = (struct hotspot_place){ .pc = moved_pc, .sp = sp, .fp = fp };
	callers[3] = (struct hotspot_place){ .pc = moved_pc, .sp = kept_sp, .fp = fp };
	return 4;
}

/* leave; ...; pop %A; mov %B,%rsp; ...; jmp *%A */
struct interpreter_exit {
	struct code restore; /* the pop and the mov */
	struct code jump;
	uint8_t pc_register;
	uint8_t sp_register;
};

static bool leave_by_exit(const struct interpreter_exit *exit, const uint8_t *at,
			  const struct hotspot_frame *frame, struct hotspot_place *caller)
{
	/* From 25, a store for the flight recorder comes between the leave and the pop. */
	const struct code store = CODE("\x41\xc6\x87", 5);
	const uint8_t *pop;

	if (ends(at, LEAVE) && starts(at, store))
		at += length_of(store);
	pop = find(at - NEAR_BYTES + length_of(store), at + exit->restore.size, exit->restore);
	if (!pop || find(pop, at, exit->jump))
		return false;
	*caller = caller_above(frame, 0);
	if (pop != at)
		caller->pc = frame->registers[exit->pc_register];
	caller->sp = frame->registers[exit->sp_register];
	return true;
}

static enum hotspot_stage leave_entry(struct hotspot_jvm *jvm, struct hotspot_range entry,
				      const struct hotspot_frame *frame,
				      struct hotspot_place *caller)
{
	size_t size = MIN(entry.end - entry.start, ENTRY_BYTES);
	uint64_t offset = frame->at.pc - entry.start, fp = frame->at.fp;
	const uint8_t *take, *build, *now;
	uint8_t bytes[ENTRY_BYTES];

	hotspot_read_code(&jvm->pages, entry.start, bytes, size);
	take = find(bytes, bytes + size, TAKE_RETURN);
	build = find(bytes, bytes + size, BUILD_FRAME);
	*caller = (struct hotspot_place){ 0 };
	if (!take || !build)
		return HOTSPOT_ENTERING;
	if (offset >= size)
		return HOTSPOT_BUILT;
	now = bytes + offset;
	if (now >= build + length_of(BUILD_FRAME)) {
		if (fp - frame->at.sp >= INTERPRETER_FIXED_WORDS * HOTSPOT_WORD)
			return HOTSPOT_BUILT;
		*caller = hotspot_caller_at(frame, fp);
		caller->sp = fp == frame->at.sp ?
				     frame->registers[R13] :
				     hotspot_frame_slot(frame, fp, HOTSPOT_SENDER_SP_SLOT);
		return HOTSPOT_ENTERING;
	}
	/* Both pushes are of one byte. */
	*caller = caller_above(frame, now == build + 2 ? HOTSPOT_WORD : 0);
	if (now > take && now <= build)
		caller->pc = frame->registers[RAX];
	caller->sp = frame->registers[R13];
	return HOTSPOT_ENTERING;
}

static enum hotspot_stage interpreter_stage(struct hotspot_jvm *jvm, struct hotspot_range entry,
					    const struct hotspot_frame *frame,
					    struct hotspot_place *caller)
{
	const struct interpreter_exit exits[] = {
		{ .restore = CODE("\x41\x5d\x48\x8b\xe3", 0),
		  .jump = CODE("\x41\xff\xe5", 0),
		  .pc_register = R13,
		  .sp_register = RBX },
		/* Of a native method. */
		{ .restore = CODE("\x5f\x49\x8b\xe3", 0),
		  .jump = CODE("\xff\xe7", 0),
		  .pc_register = RDI,
		  .sp_register = R11 },
	};
	struct near near;
	const uint8_t *at = read_near(jvm, frame->at.pc, &near);

	for (size_t i = 0; i < ARRAY_SIZE(exits); i++)
		if (leave_by_exit(&exits[i], at, frame, caller))
			return HOTSPOT_LEAVING;
	return entry.start ? leave_entry(jvm, entry, frame, caller) : HOTSPOT_BUILT;
}

const struct hotspot_port hotspot_x86_64 = {
	.method_register = RBX,
	.bytecode_register = R13,
	.bytecode_slot = 8,
	.follows_call = follows_call,
	.leave_unbuilt = leave_unbuilt,
	.leave_frameless = leave_frameless,
	.interpreter_stage = interpreter_stage,
};
