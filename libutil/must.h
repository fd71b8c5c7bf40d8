/* For short-lived programs, which have nothing to save when memory runs out: they say so and stop.
 * The collector and the libraries that it links return -ENOMEM instead.
 */
#ifndef LIBUTIL_MUST_H
#define LIBUTIL_MUST_H

#include <assert.h>

#include "libutil/vec.h"

_Noreturn void must_stop(void);

static inline int must_succeed(int ret)
{
	if (ret < 0)
		must_stop();
	return ret;
}

static inline void *must_exist(const void *pointer)
{
	if (!pointer)
		must_stop();
	return (void *)pointer;
}

/* The result of a call that fails only for lack of memory, with NULL or a negative errno. */
#define must(result) _Generic((result), int : must_succeed, default : must_exist)(result)

/* Zeroed memory, which the caller frees. */
#define must_allocate(type, count) ((type *)must(calloc(MAX(count, 1), sizeof(type))))
#define must_push(vec, ...) must_succeed(vec_push(vec, __VA_ARGS__))

#endif
