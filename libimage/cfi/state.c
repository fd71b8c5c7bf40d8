/* Runs instructions on cfi_values, in place of numbers. */
#include "libimage/cfi/state.h"

static const struct cfi_value unknown = { .base = CFI_UNKNOWN };

void cfi_state_begin(struct cfi_state *state)
{
	for (int reg = 0; reg < ARCH_REGISTERS; reg++)
		state->registers[reg] = (struct cfi_value){ .base = reg };
	state->slot_count = 0;
}

static struct cfi_value plus(struct cfi_value value, int32_t offset)
{
	int32_t *last = value.load ? &value.then_offset : &value.offset;

	if (value.base == CFI_UNKNOWN || (value.then_load && offset) ||
	    __builtin_add_overflow(*last, offset, last))
		return unknown;
	return value;
}

static struct cfi_slot *find_slot(struct cfi_state *state, struct cfi_value address)
{
	for (size_t i = 0; i < state->slot_count; i++)
		if (cfi_value_is(address, state->slots[i].address.base,
				 state->slots[i].address.offset))
			return &state->slots[i];
	return NULL;
}

static struct cfi_value load(struct cfi_state *state, struct cfi_value address)
{
	const struct cfi_slot *slot = find_slot(state, address);

	if (slot)
		return slot->value;
	if (address.base == CFI_UNKNOWN || address.then_load)
		return unknown;
	address.then_load = address.load;
	address.load = true;
	return address;
}

/* Registers are saved before any other slot is used, so those that find no room matter least. */
static void store(struct cfi_state *state, struct cfi_value address, struct cfi_value value)
{
	struct cfi_slot *slot = find_slot(state, address);

	if (!cfi_value_is_from(address, ARCH_SP) && !cfi_value_is_from(address, ARCH_FP))
		return;
	if (!slot && state->slot_count < CFI_STATE_SLOTS)
		slot = &state->slots[state->slot_count++];
	if (slot)
		*slot = (struct cfi_slot){ .address = address, .value = value };
}

void cfi_state_apply(struct cfi_state *state, const struct arch_step *step)
{
	for (const struct arch_move *move = step->moves; move < step->moves + step->move_count;
	     move++) {
		struct cfi_value sum = plus(state->registers[move->base], move->offset);
		struct cfi_value *reg = &state->registers[move->reg];

		if (move->kind == ARCH_MOVE_ADD)
			*reg = sum;
		else if (move->kind == ARCH_MOVE_LOAD)
			*reg = load(state, sum);
		else if (move->kind == ARCH_MOVE_STORE)
			store(state, sum, *reg);
		else
			*reg = unknown;
	}
}

void cfi_state_call(struct cfi_state *state, const struct arch_frames *frames)
{
	for (int reg = 0; reg < ARCH_REGISTERS; reg++)
		if (!(frames->preserved >> reg & 1))
			state->registers[reg] = unknown;
}
