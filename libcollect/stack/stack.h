/* Within the pipeline: the locations of one sample, from its address out to its program's entry. */
#ifndef LIBCOLLECT_STACK_STACK_H
#define LIBCOLLECT_STACK_STACK_H

#include "libcollect/stack/holes.h"
#include "libcollect/store/store.h"

#define STACK_KNOWN_ROOTS 31

struct stack {
	struct store *store;
	uint32_t round; /* changes when the JITs' files are worth reading again */
	uint64_t known_roots[STACK_KNOWN_ROOTS]; /* addresses at which kernel chains ended well */
	struct runtime_wishes wishes;
	bool has_met_runtime;
	struct holes holes;
	size_t count;
	struct location locations[COLLECT_MAX_DEPTH];
};

/* Gives at least one location, and no more in a flat profile. */
void stack_build(struct stack *stack, const struct thread *thread, const struct record *record);

#endif
