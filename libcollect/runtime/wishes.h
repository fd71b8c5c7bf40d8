/* What runtimes ask of the sources of samples. */
#ifndef LIBCOLLECT_RUNTIME_WISHES_H
#define LIBCOLLECT_RUNTIME_WISHES_H

#include "libcollect/record.h"
#include "libutil/vec.h"

#define CHAIN_MOST_HOPS 2

/* How to find a thread's frames where an interpreter keeps them on its heap. A member that ends in
 * _at is the offset of a 64-bit word in a structure. The plan lasts until the process ends or
 * calls exec(), and a later one replaces it.
 */
struct chain_plan {
	uint32_t pid;
	/* Of a sample of the program that the plan is for. By now the process may run another. */
	uint64_t exec_id;
	/* A list has a structure for each thread. This is the address of the pointer to the first. */
	uint64_t threads;
	uint16_t next_thread_at;
	uint16_t pthread_at; /* the thread's pthread_self() */
	/* From that structure, these pointers lead to the innermost link. */
	uint16_t hop_count;
	uint16_t hop_at[CHAIN_MOST_HOPS];
	uint16_t next_link_at; /* NULL in the outermost */
	uint16_t word_at[RECORD_LINK_WORDS]; /* what to copy of each link */
};

/* How soon the next samples are wanted, because they are explained by memory that changes. */
enum runtime_haste {
	HASTE_NONE,
	HASTE_MILD, /* within a few milliseconds */
	HASTE_FULL, /* within one */
};

/* A zeroed one asks for nothing. */
struct runtime_wishes {
	VEC(struct chain_plan) chains;
	enum runtime_haste haste;
};

static inline void wish_for_haste(struct runtime_wishes *wishes, enum runtime_haste haste)
{
	wishes->haste = MAX(wishes->haste, haste);
}

#endif
