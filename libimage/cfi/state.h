/* What a stretch of code does to the registers and the stack, in terms of their values before it. */
#ifndef LIBIMAGE_CFI_STATE_H
#define LIBIMAGE_CFI_STATE_H

#include "libimage/cfi.h"

#define CFI_STATE_SLOTS 32

struct cfi_slot {
	struct cfi_value address;
	struct cfi_value value;
};

struct cfi_state {
	struct cfi_value registers[ARCH_REGISTERS];
	/* The words of the stack that have been written. */
	size_t slot_count;
	struct cfi_slot slots[CFI_STATE_SLOTS];
};

void cfi_state_begin(struct cfi_state *state);
void cfi_state_apply(struct cfi_state *state, const struct arch_step *step);
/* Forgets the registers that a callee may change. */
void cfi_state_call(struct cfi_state *state, const struct arch_frames *frames);

/* Whether @value is what @reg held before, plus some offset. */
static inline bool cfi_value_is_from(struct cfi_value value, uint8_t reg)
{
	return value.base == reg && !value.load;
}

static inline bool cfi_value_is(struct cfi_value value, uint8_t reg, int32_t offset)
{
	return cfi_value_is_from(value, reg) && value.offset == offset;
}

#endif
