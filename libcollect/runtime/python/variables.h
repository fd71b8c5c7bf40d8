/* Learns where this build's eval loop keeps its variables. Most words of its frame that look like one
 * are left over from earlier functions, so it matters where a value is found.
 */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_VARIABLES_H
#define LIBCOLLECT_RUNTIME_PYTHON_VARIABLES_H

#include "libcollect/runtime/python/calls.h"
#include "libcollect/runtime/python/spill.h"

/* How often each of a loop's words has lately held some variable. */
struct python_votes {
	uint16_t of[PYTHON_LOOP_WORDS];
	uint16_t most;
};

/* A zeroed one knows nothing. */
struct python_variables {
	/* Of the instruction pointer: at how many sites of the loop each register has held it. */
	struct map sites; /* a bit for each such register, and one that is always set */
	uint32_t sites_of[ARCH_REGISTERS];
	uint32_t most_sites;
	struct python_votes frame;
	struct python_votes code;
	struct python_spills spills;
};

/* What @loop was running, by its own variables. Without code if it has none at hand. */
struct python_place python_variables_place(struct python_variables *variables,
					   struct python_codes *codes,
					   const struct python_loop *loop, uint64_t *pointer);
/* Whether most sites have that pointer in one register. A build that was not optimised has not. */
bool python_variables_have_pointer(const struct python_variables *variables);
/* The address of the frame in which @loop was running @code, or 0. Only the innermost loop of each
 * sample @teaches, since the others are much the same from one to the next.
 */
uint64_t python_variables_frame(struct python_variables *variables,
				const struct python_calls *calls, const struct python_loop *loop,
				const struct python_code *code, bool teaches);
void python_variables_free(struct python_variables *variables);

#endif
