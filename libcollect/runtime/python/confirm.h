/* Finds the Python frames of a sample that has no links, and so was over before any could be read. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_CONFIRM_H
#define LIBCOLLECT_RUNTIME_PYTHON_CONFIRM_H

#include "libcollect/runtime/python/loops.h"

struct python_confirmer;

/* @runtime is the address of _PyRuntime. It points to code objects, so free it when those are cleared.
 * NULL without memory.
 */
struct python_confirmer *python_confirmer_new(uint64_t runtime);
/* Gives the @loops of @record their frames. */
void python_confirm(struct python_confirmer *confirmer, struct python_loops *loops,
		    struct python_codes *codes, const struct record *record);
/* Accepts NULL. */
void python_confirmer_free(struct python_confirmer *confirmer);

#endif
