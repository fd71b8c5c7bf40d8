/* Finds the function of a loop that has put its instruction pointer aside for a call. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_SPILL_H
#define LIBCOLLECT_RUNTIME_PYTHON_SPILL_H

#include "libcollect/runtime/python/loops.h"

/* A zeroed one knows nothing. */
struct python_spills {
	/* How often each of a loop's words has lately not been the start of the running bytecode. */
	uint16_t misses[PYTHON_LOOP_WORDS];
	uint16_t lessons;
	uint16_t changes; /* of the bytecode, from one lesson to the next */
	uint64_t last_start;
	struct map sites; /* by return address; each value is from malloc() */
};

/* Takes in a @loop that is known to run the bytecode at @start. */
void python_spills_learn(struct python_spills *spills, const struct python_loop *loop,
			 uint64_t start);
/* The start of the bytecode that @loop runs, or 0. */
uint64_t python_spills_start(const struct python_spills *spills, const struct python_loop *loop);
/* How far into that bytecode, which is @code's, its pointer is; 0 if that is not known. */
uint32_t python_spills_offset(struct python_spills *spills, const struct python_loop *loop,
			      const struct python_code *code);
void python_spills_free(struct python_spills *spills);

#endif
