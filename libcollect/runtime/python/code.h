/* The code objects of one process. They are read after the sample that points to them, and one may
 * have been freed since and its address given to another. So each is known for a span of time.
 */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_CODE_H
#define LIBCOLLECT_RUNTIME_PYTHON_CODE_H

#include "libcollect/runtime/function.h"
#include "libcollect/runtime/python/object.h"

/* What a code object never changes. */
struct python_identity {
	uint64_t name;
	uint64_t file;
	uint64_t lines;
	uint64_t bytecode; /* the address of the first instruction */
	uint64_t units; /* ob_size, where the bytecode is inside */
	uint64_t first_line;
};

struct python_code {
	uint64_t address;
	struct python_identity identity;
	uint32_t size; /* of the bytecode, in bytes */
	struct runtime_function *function; /* NULL for the interpreter's own glue */
	struct python_lines lines;

	/* The rest is code.c's. */
	uint64_t read_at;
	uint64_t checked_at;
	uint64_t compared_at; /* its names and lines */
	uint64_t table_hash; /* of so many bytes of its table of lines: */
	uint32_t table_compared;
	bool follows_another; /* at its address, so that it says nothing of earlier times */
	bool is_gone;
};

/* Bytecode, at its code object or in a thread's copy. */
struct python_range {
	uint64_t start;
	struct python_code *code;
};

/* One with only its heap set is empty. */
struct python_codes {
	struct python_heap heap;
	/* The caller sets these two for each sample: its time, and the present on the same clock. */
	uint64_t sampled;
	uint64_t now;
	uint64_t last_new_at; /* when an object was last read in full */

	struct map by_address;
	VEC(struct python_range) ranges; /* in order, with no overlap */
	VEC(struct python_code *) all; /* also those that were replaced */
	size_t bytes;
};

/* A place in a function. Without @code, it stands for frames that are not known. */
struct python_place {
	const struct python_code *code;
	uint32_t line; /* 0 if it is not known */
};

/* The object that was at @address at the sample's time; NULL if there was none, or none can be sure.
 * What these functions return lasts until python_codes_clear().
 */
const struct python_code *python_code_at(struct python_codes *codes, uint64_t address);
/* Likewise, among those read so far, the one whose bytecode @pointer is in or at the end of. */
const struct python_code *python_code_around(struct python_codes *codes, uint64_t pointer,
					     uint32_t *offset);
/* Whether an object that has been read at @address has the very bytecode of @code. */
bool python_code_shares_bytecode(const struct python_codes *codes, uint64_t address,
				 const struct python_code *code);
/* Reads the object whose own bytecode @pointer may be in, for python_code_around() to find. */
void python_code_seek(struct python_codes *codes, uint64_t pointer);
/* Where the frame of @link is. */
struct python_place python_place_of(struct python_codes *codes, const struct record_link *link);

/* If so, no more are read until the next call clears them. */
bool python_codes_are_full(const struct python_codes *codes);
void python_codes_clear(struct python_codes *codes);

#endif
