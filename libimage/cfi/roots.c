/* Knows the code at which programs and threads begin, where it has no rules to say so. */
#include "libimage/cfi/internal.h"

#define ENTRY_CODE_SIZE 128
#define STEPS_TO_EXIT 6
#define STEPS_TO_THREAD 12

/* It runs straight from the entry point, through calls, into no other function. */
bool cfi_is_entry_code(struct cfi_table *table, uint64_t address)
{
	uint64_t at = table->entry;
	struct arch_step step;

	if (!at || address - at >= ENTRY_CODE_SIZE ||
	    cfi_code_function(table, address).address > at)
		return false;
	for (; cfi_code_step(table, at, &step); at += step.size) {
		if (address - at < step.size)
			return true;
		if (step.control != ARCH_CONTROL_NEXT && step.control != ARCH_CONTROL_CALL &&
		    step.distance != step.size)
			break;
	}
	return false;
}

static bool exits_at_once(struct cfi_table *table, uint64_t address)
{
	const struct arch_frames *frames = table->frames;
	bool has_chosen_exit = false;
	struct arch_step step;

	for (int i = 0; i < STEPS_TO_EXIT && cfi_code_step(table, address, &step); i++) {
		const struct arch_move *move = step.moves;

		if (step.traits & ARCH_TRAIT_SYSTEM_CALL)
			return has_chosen_exit;
		if (step.control != ARCH_CONTROL_NEXT)
			break;
		if (step.move_count && move->reg == frames->call_number)
			has_chosen_exit =
				move->kind == ARCH_MOVE_SET && move->offset == frames->exit_number;
		address += step.size;
	}
	return false;
}

/* As every clone() does: call a function through a pointer, and end the thread. */
bool cfi_is_thread_exit(struct cfi_table *table, uint64_t return_address)
{
	uint64_t callee;

	return exits_at_once(table, return_address) &&
	       cfi_code_call_before(table, return_address, &callee) == CFI_CALL_ELSEWHERE;
}

static bool reaches_thread(struct cfi_table *table, uint64_t address, int steps)
{
	struct arch_step step;

	for (; steps > 0 && cfi_code_step(table, address, &step); steps--) {
		if (step.control == ARCH_CONTROL_CALL)
			return cfi_is_thread_exit(table, address + step.size);
		if (step.control == ARCH_CONTROL_BRANCH &&
		    reaches_thread(table, address + step.distance, steps - 1))
			return true;
		if (step.control == ARCH_CONTROL_STOP || step.control == ARCH_CONTROL_JUMP ||
		    step.traits & ARCH_TRAIT_SYSTEM_CALL)
			break;
		address += step.size;
	}
	return false;
}

bool cfi_leads_to_thread(struct cfi_table *table, uint64_t address)
{
	return reaches_thread(table, address, STEPS_TO_THREAD);
}
