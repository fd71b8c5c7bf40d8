/* Puts Python's frames into a stack. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_SPLICE_H
#define LIBCOLLECT_RUNTIME_PYTHON_SPLICE_H

#include "libcollect/runtime/python/loops.h"
#include "libcollect/runtime/python/native.h"

/* Each loop's frames come to stand as its callers, with @unconfirmed for those that are not known.
 * The native frames that they stand for are flagged.
 */
void python_splice(struct walk *walk, const struct python_loops *loops,
		   struct python_native *native, struct runtime_function *unconfirmed);

#endif
