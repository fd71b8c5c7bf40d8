/* Mends the next copies of a stack that has a page which is not in memory. */
#ifndef LIBCOLLECT_STACK_HOLES_H
#define LIBCOLLECT_STACK_HOLES_H

#include "libcollect/stack/walk.h"

/* @unwind has missed an address beyond such a page. This sample stays cut. */
void holes_fill(struct walk *walk, const struct unwind *unwind);

#endif
