/* A function that no binary describes, such as one of Python or Java. Its runtime keeps it for as
 * long as a location may point to it. Those with one image and name are one function in reports.
 */
#ifndef LIBCOLLECT_RUNTIME_FUNCTION_H
#define LIBCOLLECT_RUNTIME_FUNCTION_H

#include "libcollect/task/binary.h"

struct runtime_function {
	struct binary *image;
	uint64_t offset;
	char *name;
	char *file; /* of its source, or NULL */

	/* The store's notes. */
	uint32_t stored_in;
	db_id stored_file;
};

/* Takes a reference to @image, of the kind DB_IMAGE_SOURCE or DB_IMAGE_JIT. NULL without memory. */
struct runtime_function *runtime_function_new(struct binary *image, const char *name,
					      const char *file);
/* @line is 0 if it is not known. */
struct location runtime_function_at(struct runtime_function *function, uint32_t line);
/* Accepts NULL. */
void runtime_function_free(struct runtime_function *function);

#endif
