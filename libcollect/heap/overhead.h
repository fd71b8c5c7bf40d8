/* Keeps the cost of recording an allocation off the code that allocates. */
#ifndef LIBCOLLECT_HEAP_OVERHEAD_H
#define LIBCOLLECT_HEAP_OVERHEAD_H

#include "libcollect/stack/stack.h"

/* If @stack is of the heap library's own work, leaves only the frame that shows so, and returns true. */
bool heap_overhead_isolate(struct stack *stack);

#endif
