/* The table by which Go's runtime knows its own functions: their names, lines, inlined calls and
 * frame sizes. No linker flag removes it. Go 1.18 and later, of any class and byte order.
 *
 * Addresses are link-time ones. Nothing is held in memory: each question reads the few bytes that
 * answer it, and what is damaged is unknown.
 */
#ifndef LIBIMAGE_GOTABLE_H
#define LIBIMAGE_GOTABLE_H

#include <libelf.h>

#include "libutil/util.h"

struct gotable_source {
	/* Up to @size bytes that the file loads at @address. Returns how many. */
	size_t (*read)(void *ctx, uint64_t address, void *to, size_t size);
	void *ctx;
};

enum gotable_flags {
	GOTABLE_OUTERMOST = 1 << 0, /* Go's own tracebacks end here */
	GOTABLE_WRITES_SP = 1 << 1, /* so its frame size may not lead to its caller */
	GOTABLE_ASSEMBLY = 1 << 2,
};

struct gotable_function {
	uint64_t start;
	uint64_t end; /* where the next begins */
	uint64_t name; /* the address of a string, whose end the caller must check */
	uint64_t record; /* the reader's own */
	uint32_t index;
	uint8_t flags;
};

/* A function's body, compiled into another. */
struct gotable_inlined {
	uint32_t index; /* within the function; less than those of the bodies inside it */
	uint64_t name;
	uint64_t call; /* an instruction that has the line and the inlined callers of the call */
	uint32_t start_line; /* as gotable_start_line() */
};

struct gotable;

/* Whether Go's linker may have had a part in @elf. It reads only the names of sections. */
bool gotable_is_likely(Elf *elf);
/* -ENOENT if there is no table of a known version, or -ENOMEM. @elf is not kept. */
int gotable_open(struct gotable **out, Elf *elf, struct gotable_source source);
/* Accepts NULL. */
void gotable_close(struct gotable *table);

bool gotable_covers(const struct gotable *table, uint64_t address);
/* Indexes follow addresses. */
uint32_t gotable_count(const struct gotable *table);
bool gotable_function(const struct gotable *table, uint32_t index,
		      struct gotable_function *function);
bool gotable_function_at(const struct gotable *table, uint64_t address,
			 struct gotable_function *function);

/* How far the stack pointer at @address is below that at the start of @function. C code that Go's
 * linker has placed has no size.
 */
bool gotable_frame_size(const struct gotable *table, const struct gotable_function *function,
			uint64_t address, int32_t *size);
/* The line of its keyword "func". 0 before Go 1.20. */
uint32_t gotable_start_line(const struct gotable *table, const struct gotable_function *function);
/* The innermost line. *@file is the address of a string. */
bool gotable_line(const struct gotable *table, const struct gotable_function *function,
		  uint64_t address, uint64_t *file, uint32_t *line);
/* The innermost body. False if the code is @function's own. */
bool gotable_inlined(const struct gotable *table, const struct gotable_function *function,
		     uint64_t address, struct gotable_inlined *inlined);

#endif
