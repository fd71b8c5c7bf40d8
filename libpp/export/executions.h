/* How often each instruction of a function ran, estimated from plain samples.
 *
 * A sample tells where time went, and most instructions get none however often they run. But those
 * of a basic block all run equally often, so each is given the block's mean. Where there are
 * stacks, a block also ran at least as often as it was seen to enter another function.
 */
#ifndef LIBPP_EXPORT_EXECUTIONS_H
#define LIBPP_EXPORT_EXECUTIONS_H

#include "libpp/export/hot_code.h"

struct pp_execution {
	uint64_t address;
	uint64_t target; /* of a direct call, branch or jump; or 0 */
	double rate; /* samples for each instruction of its block */
	const struct pp_hot_call *calls; /* what stacks show it to have called */
	uint32_t call_count;
	uint8_t size;
	bool is_call;
	bool is_nop;
	bool starts_block;
};

struct pp_executions {
	struct pp_execution *items;
	size_t count;
	size_t capacity;
};

/* Sets the rate of each call. It comes before any estimate. */
void pp_executions_rate_calls(struct pp_hot_code *code);
/* Replaces the contents of @executions, by address. Where the code cannot be decoded, each sampled
 * address is a block of its own.
 */
void pp_executions_estimate(struct pp_executions *executions, struct sym_image *binary,
			    const struct pp_hot_function *function);

#endif
