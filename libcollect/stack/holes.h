/* Mends the next copies of a stack that has a page which is not in memory. */
#ifndef LIBCOLLECT_STACK_HOLES_H
#define LIBCOLLECT_STACK_HOLES_H

#include "libutil/rest.h"
#include "libutil/vec.h"

#define HOLES_REMEMBERED 127

struct unwind;
struct walk;

struct hole_range {
	uint64_t start;
	uint64_t end;
};

/* A zeroed one is ready. */
struct holes {
	uint64_t tried[HOLES_REMEMBERED]; /* each an address plus a thread's number */
	struct rest rest;
	/* The private memory of that process, as it was read in that round. */
	uint32_t pid;
	uint32_t round;
	VEC(struct hole_range) memory;
};

/* @unwind has missed an address in or beyond such a page. This sample stays cut. */
void holes_fill(struct walk *walk, const struct unwind *unwind);
void holes_free(struct holes *holes);

#endif
