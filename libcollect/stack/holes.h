/* Mends the next copies of a stack that has a page which is not in memory. */
#ifndef LIBCOLLECT_STACK_HOLES_H
#define LIBCOLLECT_STACK_HOLES_H

#include <stdint.h>

#define HOLES_REMEMBERED 127

struct unwind;
struct walk;

/* A zeroed one is ready. */
struct holes {
	uint64_t tried[HOLES_REMEMBERED]; /* each an address plus a thread's number */
	uint64_t rests_until;
};

/* @unwind has missed an address in or beyond such a page. This sample stays cut. */
void holes_fill(struct walk *walk, const struct unwind *unwind);

#endif
