/* Each binary is matched once, and remembers the answer. */
#include "libcollect/task/image_filter.h"

#include <fnmatch.h>

#include "libutil/text.h"

/* The kernel gives a mapping's path with its links resolved. */
static char *make_pattern(const char *item)
{
	char *real = *item == '/' ? realpath(item, NULL) : NULL;

	return real ? real : strdup(item);
}

int image_filter_add(struct image_filter *filter, const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;

	if (!copy)
		return -ENOMEM;
	while (rest) {
		const char *item = text_take_item(&rest);
		char *pattern;

		if (!*item)
			continue;
		pattern = make_pattern(item);
		if (!pattern || vec_push(&filter->patterns, pattern)) {
			free(pattern);
			return -ENOMEM;
		}
	}
	return 0;
}

static bool matches(const struct image_filter *filter, const char *path)
{
	vec_for_each(pattern, &filter->patterns)
		if (!strcmp(*pattern, path) || !fnmatch(*pattern, path, 0) ||
		    !fnmatch(*pattern, basename(path), 0))
			return true;
	return false;
}

/* A process in a chroot knows the file by another path. */
static bool names_its_file(const struct image_filter *filter, const struct image *image)
{
	const struct stat *mapped = image_status(image);
	struct stat named;

	vec_for_each(pattern, &filter->patterns)
		if (**pattern == '/' && !stat(*pattern, &named) && named.st_dev == mapped->st_dev &&
		    named.st_ino == mapped->st_ino)
			return true;
	return false;
}

static bool passes(const struct image_filter *filter, struct binary *binary)
{
	if (!binary)
		return false;
	if (!binary->filter_known) {
		binary->passes_filter = matches(filter, binary->path) ||
					(binary->image && names_its_file(filter, binary->image));
		binary->filter_known = true;
	}
	return binary->passes_filter;
}

bool image_filter_keeps(const struct image_filter *filter, struct binary *program,
			struct binary *image)
{
	return !filter->patterns.count || passes(filter, program) || passes(filter, image);
}

void image_filter_free(struct image_filter *filter)
{
	vec_for_each(pattern, &filter->patterns)
		free(*pattern);
	vec_free(&filter->patterns);
}
