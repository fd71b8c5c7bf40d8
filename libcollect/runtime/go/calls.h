/* Reads from Go's machine code who calls whom. Addresses are link-time ones. */
#ifndef LIBCOLLECT_RUNTIME_GO_CALLS_H
#define LIBCOLLECT_RUNTIME_GO_CALLS_H

#include "libcollect/runtime/go/code.h"

enum go_fit {
	GO_FITS_NOT,
	GO_MAY_FIT, /* the way is through a pointer */
	GO_FITS,
};

/* Whether the call that returns to @site leads to @function, at once or through jumps. */
enum go_fit go_calls_fit(struct go_code *code, const struct go_site *site, uint64_t function);

/* A chain of frame pointers lacks the caller of a function that keeps no frame. */
struct go_gap {
	uint64_t function; /* that keeps none */
	uint64_t closure; /* what it was given to run, or 0 */
	uint64_t entered; /* the callee of the next return address, or 0 */
};

struct go_caller {
	uint64_t pc; /* 0 if it is unknown */
	bool is_return; /* otherwise @pc is its start, as it has several such calls */
};

/* This reads whole functions, so the answer is worth keeping. */
struct go_caller go_calls_fill(struct go_code *code, const struct go_gap *gap);

#endif
