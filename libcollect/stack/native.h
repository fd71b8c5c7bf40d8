/* Leaves a frame that no runtime knows: by its rule or, where that can be trusted, its frame pointer. */
#ifndef LIBCOLLECT_STACK_NATIVE_H
#define LIBCOLLECT_STACK_NATIVE_H

#include "libcollect/stack/walk.h"

/* Adds the frame at which @unwind stands, in @mapping, and takes @unwind to its caller. */
enum unwind_step native_step(struct walk *walk, const struct mapping *mapping,
			     struct unwind *unwind);

#endif
