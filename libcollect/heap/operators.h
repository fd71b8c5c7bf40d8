/* Knows C++'s operator new where the heap library does not stand in front of it: in a program that
 * has its own, and in a library that a C program loads.
 */
#ifndef LIBCOLLECT_HEAP_OPERATORS_H
#define LIBCOLLECT_HEAP_OPERATORS_H

#include "libcollect/task/binary.h"

bool heap_is_in_operator_new(const struct location *location);

#endif
