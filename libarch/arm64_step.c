/* Decodes the instructions of arm64 that handle the stack. */
#include "libarch/internal.h"

#define IP0 16 /* with IP1, what linkers' stubs jump through */
#define IP1 17
#define LR 30
#define SP 31 /* or, as data, the zero register */
#define PC 32

static uint32_t field(uint32_t word, unsigned int lowest, unsigned int width)
{
	return word >> lowest & ((1U << width) - 1);
}

static int32_t signed_field(uint32_t word, unsigned int lowest, unsigned int width)
{
	return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

static uint8_t target(uint32_t word)
{
	return field(word, 0, 5);
}

static uint8_t base(uint32_t word)
{
	return field(word, 5, 5);
}

static void forget_target(uint32_t word, struct arch_step *step)
{
	if (target(word) != SP)
		arch_step_forget(step, target(word));
}

static void forget_target_or_sp(uint32_t word, struct arch_step *step)
{
	arch_step_forget(step, target(word));
}

static void nop(uint32_t word, struct arch_step *step)
{
	step->traits = ARCH_TRAIT_NOP;
}

static void trap(uint32_t word, struct arch_step *step)
{
	step->control = ARCH_CONTROL_STOP;
}

static void system_call(uint32_t word, struct arch_step *step)
{
	step->traits = ARCH_TRAIT_SYSTEM_CALL;
	arch_step_forget(step, 0);
}

static void jump_or_call(uint32_t word, struct arch_step *step)
{
	step->control = field(word, 31, 1) ? ARCH_CONTROL_CALL : ARCH_CONTROL_JUMP;
	step->distance = 4LL * signed_field(word, 0, 26);
}

static void branch(uint32_t word, struct arch_step *step)
{
	step->control = ARCH_CONTROL_BRANCH;
	step->distance = 4LL * signed_field(word, 5, 19);
}

static void branch_on_bit(uint32_t word, struct arch_step *step)
{
	step->control = ARCH_CONTROL_BRANCH;
	step->distance = 4LL * signed_field(word, 5, 14);
}

static void return_to(uint8_t reg, struct arch_step *step)
{
	step->control = ARCH_CONTROL_STOP;
	step->returns = true;
	arch_step_move(step, ARCH_MOVE_ADD, PC, reg, 0);
}

/* retaa and retab have all ones in place of a register. */
static void ret(uint32_t word, struct arch_step *step)
{
	return_to(base(word) == SP ? LR : base(word), step);
}

static void indirect(uint32_t word, struct arch_step *step)
{
	bool is_call = field(word, 21, 1);

	if (!is_call && (base(word) == IP0 || base(word) == IP1)) {
		return_to(LR, step);
		return;
	}
	step->control = is_call ? ARCH_CONTROL_CALL : ARCH_CONTROL_JUMP;
	step->traits = ARCH_TRAIT_INDIRECT;
}

static void add_immediate(uint32_t word, struct arch_step *step)
{
	int32_t amount = field(word, 10, 12) << (field(word, 22, 1) ? 12 : 0);

	arch_step_move(step, ARCH_MOVE_ADD, target(word), base(word),
		       field(word, 30, 1) ? -amount : amount);
}

static void mov_register(uint32_t word, struct arch_step *step)
{
	uint8_t from = field(word, 16, 5);

	if (from == SP || target(word) == SP)
		forget_target(word, step);
	else
		arch_step_move(step, ARCH_MOVE_ADD, target(word), from, 0);
}

static void mov_immediate(uint32_t word, struct arch_step *step)
{
	if (target(word) != SP)
		arch_step_move(step, ARCH_MOVE_SET, target(word), 0, field(word, 5, 16));
}

/* Loads or stores @reg, which is a whole general register only if @is_word. */
static void transfer(uint32_t word, struct arch_step *step, uint8_t reg, int32_t offset,
		     bool is_word)
{
	bool is_load = field(word, 22, 1), is_vector = field(word, 26, 1);

	if (is_vector || reg == SP)
		return;
	if (is_word)
		arch_step_move(step, is_load ? ARCH_MOVE_LOAD : ARCH_MOVE_STORE, reg, base(word),
			       offset);
	else if (is_load)
		arch_step_forget(step, reg);
}

static bool is_word_transfer(uint32_t word)
{
	return field(word, 30, 2) == 3 && !field(word, 23, 1);
}

static void transfer_pair(uint32_t word, struct arch_step *step)
{
	unsigned int size_code = field(word, 30, 2), mode = field(word, 23, 2);
	int32_t size = 4 << (field(word, 26, 1) ? size_code : size_code / 2);
	int32_t offset = size * signed_field(word, 15, 7), at = mode == 1 ? 0 : offset;

	/* Moves take effect in order, so one that may overwrite the base comes last. */
	if (target(word) != base(word))
		transfer(word, step, target(word), at, size_code == 2);
	transfer(word, step, field(word, 10, 5), at + size, size_code == 2);
	if (target(word) == base(word))
		transfer(word, step, target(word), at, size_code == 2);
	if (mode == 1 || mode == 3)
		arch_step_move(step, ARCH_MOVE_ADD, base(word), base(word), offset);
}

static void transfer_unscaled(uint32_t word, struct arch_step *step)
{
	int32_t offset = signed_field(word, 12, 9);
	unsigned int mode = field(word, 10, 2);

	transfer(word, step, target(word), mode == 1 ? 0 : offset, is_word_transfer(word));
	if (mode == 1 || mode == 3)
		arch_step_move(step, ARCH_MOVE_ADD, base(word), base(word), offset);
}

static void transfer_scaled(uint32_t word, struct arch_step *step)
{
	transfer(word, step, target(word), 8 * field(word, 10, 12), is_word_transfer(word));
}

/* ld1, st1 and their like, where they step their base. */
static void transfer_vectors(uint32_t word, struct arch_step *step)
{
	arch_step_forget(step, base(word));
}

static const struct arch_encoding encodings[] = {
	{ .mask = 0xffffffff, .value = 0xd503201f, .describe = nop },
	{ .mask = 0xffff0000, .value = 0x00000000, .describe = trap }, /* udf */
	{ .mask = 0xffe0001f, .value = 0xd4200000, .describe = trap }, /* brk */
	{ .mask = 0xffe0001f, .value = 0xd4000001, .describe = system_call },
	{ .mask = 0x7c000000, .value = 0x14000000, .describe = jump_or_call },
	{ .mask = 0xff000000, .value = 0x54000000, .describe = branch },
	{ .mask = 0x7e000000, .value = 0x34000000, .describe = branch }, /* cbz, cbnz */
	{ .mask = 0x7e000000, .value = 0x36000000, .describe = branch_on_bit },
	{ .mask = 0xfffff000, .value = 0xd65f0000, .describe = ret },
	{ .mask = 0xfedff000, .value = 0xd61f0000, .describe = indirect },
	{ .mask = 0xbf800000, .value = 0x91000000, .describe = add_immediate },
	{ .mask = 0xffe0ffe0, .value = 0xaa0003e0, .describe = mov_register },
	{ .mask = 0x7fe00000, .value = 0x52800000, .describe = mov_immediate },
	{ .mask = 0x3a000000, .value = 0x28000000, .describe = transfer_pair },
	{ .mask = 0x3b200000, .value = 0x38000000, .describe = transfer_unscaled },
	{ .mask = 0x3b000000, .value = 0x39000000, .describe = transfer_scaled },
	{ .mask = 0xbe800000, .value = 0x0c800000, .describe = transfer_vectors },
	/* add and sub of an extended register; and with an immediate; addvl and addpl. */
	{ .mask = 0xbfe00000, .value = 0x8b200000, .describe = forget_target_or_sp },
	{ .mask = 0xff800000, .value = 0x92000000, .describe = forget_target_or_sp },
	{ .mask = 0xff80f000, .value = 0x04005000, .describe = forget_target_or_sp },
	/* All other work on general registers. */
	{ .mask = 0x1c000000, .value = 0x10000000, .describe = forget_target },
	{ .mask = 0x0e000000, .value = 0x0a000000, .describe = forget_target },
};

bool arch_decode_arm64(const uint8_t *code, size_t size, struct arch_step *step)
{
	return arch_decode_word(encodings, ARRAY_SIZE(encodings), code, size, step);
}
