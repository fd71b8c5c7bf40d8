/* Code that sets up no frame record leaves the frame pointer at its caller's, or at one further out.
 * A step by that pointer then leads to a true return address, but passes over a function.
 */
#ifndef LIBCOLLECT_STACK_SKIPPED_H
#define LIBCOLLECT_STACK_SKIPPED_H

#include "libcollect/stack/unwind.h"
#include "libcollect/task/space.h"

/* Whether the step by frame pointer from @callee to @caller may have done so. */
bool skipped_a_caller(const struct space *space, const struct unwind *callee,
		      const struct unwind *caller);

#endif
