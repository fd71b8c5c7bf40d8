/* Decodes the instructions of little-endian POWER that handle the stack. */
#include "libarch/internal.h"

#define LR 32
#define PC 33
#define LINKS 1 /* the bit that makes a branch a call */
#define ALWAYS (0x14 << 21) /* the bits that make one unconditional */

static uint8_t target(uint32_t word)
{
	return word >> 21 & 31;
}

static uint8_t base(uint32_t word)
{
	return word >> 16 & 31;
}

static void nop(uint32_t word, struct arch_step *step)
{
	step->traits = ARCH_TRAIT_NOP;
}

static void trap(uint32_t word, struct arch_step *step)
{
	step->control = ARCH_CONTROL_STOP;
}

/* scv returns through the link register. */
static void system_call(uint32_t word, struct arch_step *step)
{
	step->traits = ARCH_TRAIT_SYSTEM_CALL;
	if (word & LINKS)
		arch_step_forget(step, LR);
}

static void jump_or_call(uint32_t word, struct arch_step *step)
{
	step->control = word & LINKS ? ARCH_CONTROL_CALL : ARCH_CONTROL_JUMP;
	step->distance = (int32_t)((word & ~3U) << 6) >> 6;
}

static void branch(uint32_t word, struct arch_step *step)
{
	step->control = word & LINKS ? ARCH_CONTROL_CALL : ARCH_CONTROL_BRANCH;
	step->distance = (int16_t)(word & ~3U);
}

/* A conditional return may as well be taken. */
static void ret(uint32_t word, struct arch_step *step)
{
	step->control = ARCH_CONTROL_STOP;
	step->returns = true;
	arch_step_move(step, ARCH_MOVE_ADD, PC, LR, 0);
}

static void indirect(uint32_t word, struct arch_step *step)
{
	if (!(word & LINKS) && (word & ALWAYS) != ALWAYS)
		return;
	step->control = word & LINKS ? ARCH_CONTROL_CALL : ARCH_CONTROL_JUMP;
	step->traits = ARCH_TRAIT_INDIRECT;
}

/* As a base, r0 stands for 0. */
static void addi(uint32_t word, struct arch_step *step)
{
	arch_step_move(step, base(word) ? ARCH_MOVE_ADD : ARCH_MOVE_SET, target(word), base(word),
		       (int16_t)word);
}

static void ld(uint32_t word, struct arch_step *step)
{
	arch_step_move(step, ARCH_MOVE_LOAD, target(word), base(word), (int16_t)word);
}

static void std_or_stdu(uint32_t word, struct arch_step *step)
{
	int16_t offset = (int16_t)(word & ~3U);

	arch_step_move(step, ARCH_MOVE_STORE, target(word), base(word), offset);
	if (word & 1)
		arch_step_move(step, ARCH_MOVE_ADD, base(word), base(word), offset);
}

static void stdux(uint32_t word, struct arch_step *step)
{
	arch_step_forget(step, base(word));
}

/* With both sources the same, it is mr. */
static void or_registers(uint32_t word, struct arch_step *step)
{
	if (target(word) == (word >> 11 & 31))
		arch_step_move(step, ARCH_MOVE_ADD, base(word), target(word), 0);
	else
		arch_step_forget(step, base(word));
}

static void mflr(uint32_t word, struct arch_step *step)
{
	arch_step_move(step, ARCH_MOVE_ADD, target(word), LR, 0);
}

static void mtlr(uint32_t word, struct arch_step *step)
{
	arch_step_move(step, ARCH_MOVE_ADD, LR, target(word), 0);
}

/* The suffix of a prefixed instruction could pass for another. */
static void prefixed(uint32_t word, struct arch_step *step)
{
	step->size = 8;
}

static const struct arch_encoding encodings[] = {
	{ .mask = 0xffffffff, .value = 0x60000000, .describe = nop },
	{ .mask = 0xffffffff, .value = 0x00000000, .describe = trap },
	{ .mask = 0xffffffff, .value = 0x7fe00008, .describe = trap },
	{ .mask = 0xfc000000, .value = 0x04000000, .describe = prefixed },
	{ .mask = 0xfc000000, .value = 0x44000000, .describe = system_call },
	{ .mask = 0xfc000002, .value = 0x48000000, .describe = jump_or_call },
	{ .mask = 0xfc000002, .value = 0x40000000, .describe = branch },
	{ .mask = 0xfc0007ff, .value = 0x4c000020, .describe = ret },
	{ .mask = 0xfc0003fe, .value = 0x4c000020, .describe = indirect }, /* blrl, bctr, bctrl */
	{ .mask = 0xfc000000, .value = 0x38000000, .describe = addi },
	{ .mask = 0xfc000003, .value = 0xe8000000, .describe = ld },
	{ .mask = 0xfc000002, .value = 0xf8000000, .describe = std_or_stdu },
	{ .mask = 0xfc0007fe, .value = 0x7c00016a, .describe = stdux },
	{ .mask = 0xfc0007fe, .value = 0x7c000378, .describe = or_registers },
	{ .mask = 0xfc1fffff, .value = 0x7c0802a6, .describe = mflr },
	{ .mask = 0xfc1fffff, .value = 0x7c0803a6, .describe = mtlr },
};

bool arch_decode_power(const uint8_t *code, size_t size, struct arch_step *step)
{
	return arch_decode_word(encodings, ARRAY_SIZE(encodings), code, size, step);
}
