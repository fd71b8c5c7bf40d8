/* Within the pipeline: the places of one sample, from its address out to its program's entry. */
#ifndef LIBCOLLECT_STACK_STACK_H
#define LIBCOLLECT_STACK_STACK_H

#include "libcollect/store/store.h"

struct stack {
	struct store *store;
	uint32_t round; /* changes when the JITs' files are worth reading again */
	size_t count;
	struct place places[COLLECT_MAX_DEPTH];
};

/* Gives at least one place, and no more in a flat profile. */
void stack_build(struct stack *stack, struct process *process, const struct record *record);

#endif
