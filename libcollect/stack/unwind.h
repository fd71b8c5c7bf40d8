/* Walks a user stack, from a copy of it and of the registers. It reads nothing else. */
#ifndef LIBCOLLECT_STACK_UNWIND_H
#define LIBCOLLECT_STACK_UNWIND_H

#include "libcollect/record.h"

struct unwind {
	const struct arch_frames *frames;
	uint64_t registers[ARCH_REGISTERS];
	uint64_t lost; /* a bit for each register whose value is unknown */
	uint8_t vector_granules; /* 0 if unknown */
	bool is_return; /* the program counter is a return address */
	bool has_stalled; /* the last step left the stack pointer where it was */
	bool sp_is_bound; /* the stack pointer is no more than a lower bound */
	uint64_t missed; /* the last address that a step needed, and the copy lacks; or 0 */
	uint64_t stack_start;
	size_t stack_size;
	const char *stack;
};

enum unwind_step {
	UNWIND_CALLER, /* the registers are now the caller's */
	UNWIND_WHOLE,
	UNWIND_CUT,
};

/* Whether the sample has registers of a kind that can be unwound. */
bool unwind_can_begin(const struct record_sample *sample);
void unwind_begin(struct unwind *unwind, const struct record_sample *sample);
/* The word at @address. False if the copy does not hold it. */
bool unwind_read(const struct unwind *unwind, uint64_t address, uint64_t *value);
/* Whether @rule needs the frame pointer, and that is unknown. */
bool unwind_lacks_fp(const struct unwind *unwind, const struct cfi_rule *rule);
/* Whether the frame is just past a system call whose result is 0. */
bool unwind_call_gave_zero(const struct unwind *unwind);
/* For a caller that was found without a rule. Of the other registers, none is known. */
void unwind_return(struct unwind *unwind, uint64_t pc, uint64_t sp, uint64_t fp);
/* Leaves the frame by @rule or, if that is CFI_NONE, by the frame pointer. */
enum unwind_step unwind_step(struct unwind *unwind, const struct cfi_rule *rule);

#endif
