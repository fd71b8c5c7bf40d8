/* Every load is checked against the copy, and every step must move up the stack. */
#include "libcollect/stack/unwind.h"

#include <string.h>

#define BIT(reg) (1ULL << (reg))
#define ALL_BUT_SP_AND_PC ((BIT(ARCH_REGISTERS) - 1) & ~(BIT(ARCH_SP) | BIT(ARCH_PC)))

/* NULL if it cannot be unwound. */
static const struct arch *arch_of(const struct record_sample *sample)
{
	return sample->flags & RECORD_NARROW ? arch_native()->narrow : arch_native();
}

bool unwind_can_begin(const struct record_sample *sample)
{
	return sample->registers && arch_of(sample);
}

void unwind_begin(struct unwind *unwind, const struct record_sample *sample)
{
	*unwind = (struct unwind){ .frames = &arch_of(sample)->frames,
				   .vector_granules = sample->vector_granules,
				   .stack_start = sample->registers->values[ARCH_SP],
				   .stack_size = sample->stack_size,
				   .stack = sample->stack };
	memcpy(unwind->registers, sample->registers->values, sizeof(unwind->registers));
	if (sample->flags & RECORD_ONLY_SP_AND_PC)
		unwind->lost = ALL_BUT_SP_AND_PC;
}

bool unwind_read(const struct unwind *unwind, uint64_t address, uint64_t *value)
{
	uint64_t at = address - unwind->stack_start;
	uint32_t narrow;

	if (at >= unwind->stack_size || unwind->stack_size - at < unwind->frames->word_size)
		return false;
	if (unwind->frames->word_size == sizeof(*value)) {
		memcpy(value, unwind->stack + at, sizeof(*value));
		return true;
	}
	memcpy(&narrow, unwind->stack + at, sizeof(narrow));
	*value = narrow;
	return true;
}

static bool load(struct unwind *unwind, uint64_t *address_then_value)
{
	if (unwind_read(unwind, *address_then_value, address_then_value))
		return true;
	unwind->missed = *address_then_value;
	return false;
}

bool unwind_lacks_fp(const struct unwind *unwind, const struct cfi_rule *rule)
{
	return rule->kind == CFI_CALL && rule->cfa.base == ARCH_FP && unwind->lost & BIT(ARCH_FP) &&
	       unwind->frames->record != ARCH_BACK_CHAIN;
}

bool unwind_call_gave_zero(const struct unwind *unwind)
{
	uint8_t result = unwind->frames->call_result;

	return !(unwind->lost & BIT(result)) && !unwind->registers[result];
}

void unwind_return(struct unwind *unwind, uint64_t pc, uint64_t sp, uint64_t fp)
{
	unwind->registers[ARCH_PC] = pc & ~unwind->frames->signature_bits;
	unwind->registers[ARCH_SP] = sp;
	unwind->registers[ARCH_FP] = fp;
	unwind->lost = ALL_BUT_SP_AND_PC & ~BIT(ARCH_FP);
	unwind->is_return = true;
	unwind->sp_is_bound = false;
}

/* On failure *@result is the address that could not be read, or UINT64_MAX. */
static bool evaluate(struct unwind *unwind, const struct cfi_value *value, uint64_t cfa,
		     uint64_t *result)
{
	*result = UINT64_MAX;
	if (value->base == CFI_UNKNOWN || (unwind->lost & BIT(value->base)))
		return false;
	if (value->scale && !unwind->vector_granules)
		return false;
	*result = value->base == CFI_CFA ? cfa : unwind->registers[value->base];
	*result += value->offset + (int64_t)value->scale * unwind->vector_granules;
	if (value->load && !load(unwind, result))
		return false;
	*result += value->then_offset;
	return !value->then_load || load(unwind, result);
}

static bool find_cfa(struct unwind *unwind, const struct cfi_rule *rule, uint64_t *cfa)
{
	/* Its callee may have saved its frame pointer below the stack pointer, outside the copy. */
	if (unwind->frames->record == ARCH_BACK_CHAIN && unwind->is_return &&
	    rule->cfa.base == ARCH_FP) {
		*cfa = unwind->registers[ARCH_SP];
		return load(unwind, cfa);
	}
	if (!unwind->sp_is_bound || rule->cfa.base != ARCH_SP)
		return rule->cfa.base != CFI_CFA && evaluate(unwind, &rule->cfa, 0, cfa);
	/* The frame pointer points at the slot in which the rule says that it was saved. */
	for (const struct cfi_value *value = rule->values; value < rule->values + rule->count;
	     value++) {
		if (value->target == ARCH_FP && value->base == CFI_CFA && !value->load &&
		    !value->scale) {
			*cfa = unwind->registers[ARCH_FP] - value->offset;
			return true;
		}
	}
	return false;
}

static bool follow_rule(struct unwind *unwind, const struct cfi_rule *rule)
{
	uint64_t results[ARCH_REGISTERS], cfa, failed = 0;

	if (!find_cfa(unwind, rule, &cfa))
		return false;
	for (size_t i = 0; i < rule->count; i++) {
		const struct cfi_value *value = &rule->values[i];

		if (evaluate(unwind, value, cfa, &results[i]))
			continue;
		/* In an epilogue the rule still names the slot of a register that has been popped. */
		if (results[i] < unwind->registers[ARCH_SP] && value->target != ARCH_PC) {
			results[i] = unwind->registers[value->target];
			unwind->missed = 0;
		} else {
			failed |= BIT(value->target);
		}
	}
	unwind->registers[ARCH_SP] = cfa;
	for (size_t i = 0; i < rule->count; i++) {
		unwind->registers[rule->values[i].target] = results[i];
		unwind->lost &= ~BIT(rule->values[i].target);
	}
	unwind->lost |= failed;
	unwind->sp_is_bound = false;
	return !(failed & (BIT(ARCH_PC) | BIT(ARCH_SP)));
}

static bool follow_frame_pointer(struct unwind *unwind)
{
	uint64_t frame = unwind->registers[ARCH_FP], word = unwind->frames->word_size;
	uint64_t next_frame = frame, return_address = frame + word;

	if ((unwind->lost & BIT(ARCH_FP)) || frame < unwind->registers[ARCH_SP] || frame % word ||
	    !load(unwind, &next_frame) || !load(unwind, &return_address))
		return false;
	unwind->registers[ARCH_SP] = frame + 2 * word;
	unwind->registers[ARCH_FP] = next_frame;
	unwind->registers[ARCH_PC] = return_address;
	/* Such code may have saved and reused any other register. */
	unwind->lost = ALL_BUT_SP_AND_PC & ~BIT(ARCH_FP);
	unwind->sp_is_bound = unwind->frames->record == ARCH_RECORD_ANYWHERE;
	return true;
}

static bool follow_back_chain(struct unwind *unwind)
{
	uint64_t frame = unwind->registers[ARCH_SP], return_address = 0;

	if (!load(unwind, &frame))
		return false;
	if (frame) {
		return_address = frame + ARCH_BACK_CHAIN_RETURN_AT;
		if (frame <= unwind->registers[ARCH_SP] || !load(unwind, &return_address) ||
		    !return_address)
			return false;
	}
	unwind->registers[ARCH_SP] = frame;
	unwind->registers[ARCH_PC] = return_address;
	unwind->lost = ALL_BUT_SP_AND_PC;
	return true;
}

static bool leave_frame(struct unwind *unwind, const struct cfi_rule *rule)
{
	if (rule->kind != CFI_NONE)
		return follow_rule(unwind, rule);
	if (unwind->frames->record == ARCH_BACK_CHAIN)
		return follow_back_chain(unwind);
	return follow_frame_pointer(unwind);
}

/* A return address of 0 is also what a system call by scv leaves in the link register. */
static bool back_chain_ends(struct unwind *unwind)
{
	uint64_t next = unwind->registers[ARCH_SP];

	if (unwind->frames->record != ARCH_BACK_CHAIN || unwind->registers[ARCH_PC])
		return false;
	return !next || (load(unwind, &next) && !next);
}

enum unwind_step unwind_step(struct unwind *unwind, const struct cfi_rule *rule)
{
	uint64_t sp = unwind->registers[ARCH_SP];
	/* A function that has made a call has used some stack. But on POWER one that calls the vDSO
	 * needs no frame, as its caller's has room for its return address.
	 */
	bool may_stall = !unwind->is_return ||
			 (unwind->frames->record == ARCH_BACK_CHAIN && !unwind->has_stalled);

	if (rule->kind == CFI_OUTERMOST)
		return UNWIND_WHOLE;
	if (!leave_frame(unwind, rule))
		return UNWIND_CUT;
	if (back_chain_ends(unwind))
		return UNWIND_WHOLE;
	unwind->registers[ARCH_PC] &= ~unwind->frames->signature_bits;
	unwind->is_return = rule->kind != CFI_SIGNAL;
	unwind->has_stalled = unwind->registers[ARCH_SP] == sp;
	/* A handler may have run on another stack. */
	if (rule->kind == CFI_SIGNAL || unwind->registers[ARCH_SP] > sp)
		return UNWIND_CALLER;
	return unwind->has_stalled && may_stall ? UNWIND_CALLER : UNWIND_CUT;
}
