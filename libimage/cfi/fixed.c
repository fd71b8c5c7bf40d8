/* Tells whether a function's frame has the same size on every way to an address. It has not after
 * alloca(), an array of variable length or a realignment.
 */
#include "libimage/cfi/internal.h"

#define LONGEST_FUNCTION (256 << 10)

static bool is_constant(const struct arch_move *move)
{
	return move->kind == ARCH_MOVE_ADD && (move->base == ARCH_SP || move->base == ARCH_FP);
}

/* NULL if @step leaves the stack pointer alone. */
static const struct arch_move *move_of_sp(const struct arch_step *step)
{
	for (size_t i = 0; i < step->move_count; i++)
		if (step->moves[i].reg == ARCH_SP && step->moves[i].kind != ARCH_MOVE_STORE)
			return &step->moves[i];
	return NULL;
}

bool cfi_find_fixed_frame(struct cfi_table *table, uint64_t address, struct range *function)
{
	struct image_start start = cfi_code_function(table, address);
	uint64_t at = start.address, last_growth = 0;
	struct arch_step step;

	while (start.size ? at < start.address + start.size :
			    cfi_code_function(table, at).address == start.address) {
		const struct arch_move *move;

		if (at - start.address > LONGEST_FUNCTION)
			return false;
		/* The last function of a segment ends where the code does. */
		if (!cfi_code_step(table, at, &step))
			break;
		move = move_of_sp(&step);
		if (move && !is_constant(move))
			return false;
		if (move && move->offset < 0)
			last_growth = at;
		/* -fstack-clash-protection makes a large frame in a loop, a page at a time. */
		if (step.control == ARCH_CONTROL_BRANCH && at + step.distance == last_growth)
			return false;
		at += step.size;
	}
	*function = (struct range){ .start = start.address, .end = at };
	return start.address && address < at && at >= start.address + start.size;
}
