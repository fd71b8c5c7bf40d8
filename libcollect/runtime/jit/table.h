/* The pieces of generated code that one process holds now. A zeroed table is empty. */
#ifndef LIBCOLLECT_RUNTIME_JIT_TABLE_H
#define LIBCOLLECT_RUNTIME_JIT_TABLE_H

#include <sys/types.h>

#include "libutil/util.h"

/* For each process. Past it, code goes unnamed. */
#define JIT_MAX_NAME_BYTES (256 << 20)

/* Where a jitdump file says more of a piece of code. A position is that of a record, or 0. */
struct jit_details {
	uint64_t loaded_at; /* the code's address at the time */
	off_t frames;
	off_t lines;
};

struct jit_code {
	uint64_t start;
	uint64_t size;
	uint64_t certain_from; /* before this time, other code may have been there */
	uint64_t replaced_at; /* 0 while it is in its table */
	struct jit_details details;
	unsigned int references;
	/* jit.c's notes. */
	uint32_t stored_in;
	uint64_t offset; /* in [jit]; 0 until it is sampled */
	char name[];
};

/* What a table held at one time. Forks share it until the table changes. */
struct jit_heritage;

struct jit_table {
	void *tree; /* of struct jit_code, none overlapping */
	size_t bytes;
	struct jit_heritage *heritage; /* or NULL */
};

/* With one reference. NULL without memory. */
struct jit_code *jit_code_new(uint64_t start, uint64_t size, const char *name);
size_t jit_code_bytes(const struct jit_code *code);
/* Accepts NULL. */
void jit_code_put(struct jit_code *code);

/* NULL if no code is at @address. */
struct jit_code *jit_table_find(const struct jit_table *table, uint64_t address);
/* Takes @code, which replaces what it overlaps. @time is when, or 0 if that is unknown. With
 * @moved_from, it has the name of the code that was there.
 */
void jit_table_add(struct jit_table *table, struct jit_code *code, uint64_t moved_from,
		   uint64_t time);
void jit_table_free(struct jit_table *table);

/* A reference to what @table holds now. NULL without memory. */
struct jit_heritage *jit_table_bequeath(struct jit_table *table);
/* Adds to @table the code of @heritage that was surely there at @forked. */
void jit_table_inherit(struct jit_table *table, const struct jit_heritage *heritage,
		       uint64_t forked);
/* Both accept NULL. */
struct jit_heritage *jit_heritage_get(struct jit_heritage *heritage);
void jit_heritage_put(struct jit_heritage *heritage);

#endif
