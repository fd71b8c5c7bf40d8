/* Which binaries --image chooses. A zeroed filter has no patterns, and chooses all. */
#ifndef LIBCOLLECT_TASK_IMAGE_FILTER_H
#define LIBCOLLECT_TASK_IMAGE_FILTER_H

#include "libcollect/task/binary.h"
#include "libutil/vec.h"

struct image_filter {
	VEC(char *) patterns;
};

/* Adds a comma list of paths and globs. 0 or -ENOMEM. */
int image_filter_add(struct image_filter *filter, const char *list);
/* Whether to keep a sample of @program in the code of @image. Either may be NULL. */
bool image_filter_keeps(const struct image_filter *filter, struct binary *program,
			struct binary *image);
void image_filter_free(struct image_filter *filter);

#endif
