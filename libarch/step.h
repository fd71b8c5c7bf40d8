/* What one instruction does to the stack and to the flow of control, told from its bytes. That is
 * all that is needed to leave a function without unwind rules. Registers are numbered as in frames.h.
 */
#ifndef LIBARCH_STEP_H
#define LIBARCH_STEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libarch/instruction.h"

#define ARCH_LONGEST_INSTRUCTION 15
#define ARCH_MOST_MOVES 4

enum arch_move_kind {
	ARCH_MOVE_ADD, /* reg = base + offset */
	ARCH_MOVE_LOAD, /* reg = the word at base + offset */
	ARCH_MOVE_STORE, /* the reverse */
	ARCH_MOVE_SET, /* reg = offset */
	ARCH_MOVE_FORGET, /* reg gets some other value */
};

struct arch_move {
	uint8_t kind;
	uint8_t reg;
	uint8_t base;
	int32_t offset;
};

/* A write to a register may go unreported if no code would keep an address of the stack that way. */
struct arch_step {
	uint8_t size;
	uint8_t control; /* enum arch_control */
	uint16_t traits; /* only ARCH_TRAIT_NOP, ARCH_TRAIT_INDIRECT and ARCH_TRAIT_SYSTEM_CALL */
	/* It stops by returning, or by a jump to another file's function, which will. Its moves then
	 * set the program counter.
	 */
	bool returns;
	int64_t distance; /* from its first byte to a direct target */
	uint8_t move_count;
	struct arch_move moves[ARCH_MOST_MOVES]; /* in order */
};

/* @step is zeroed. False if @code holds no whole instruction that it knows the length of. */
typedef bool (*arch_decode_fn)(const uint8_t *code, size_t size, struct arch_step *step);

static inline void arch_step_move(struct arch_step *step, enum arch_move_kind kind, uint8_t reg,
				  uint8_t base, int32_t offset)
{
	step->moves[step->move_count++] =
		(struct arch_move){ .kind = kind, .reg = reg, .base = base, .offset = offset };
}

static inline void arch_step_forget(struct arch_step *step, uint8_t reg)
{
	arch_step_move(step, ARCH_MOVE_FORGET, reg, 0, 0);
}

#endif
