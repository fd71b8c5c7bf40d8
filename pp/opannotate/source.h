/* What the whole and the brief listing of source share. */
#ifndef PP_OPANNOTATE_SOURCE_H
#define PP_OPANNOTATE_SOURCE_H

#include "pp/opannotate/annotate.h"

/* The samples of one address, or the total of a function that begins on the line. */
struct mark {
	uint32_t line;
	bool is_total;
	const struct pp_row *row;
};

struct file {
	struct pp_source *source;
	VEC(struct mark) marks;
	struct pp_count *total; /* for each column */
};

struct listing {
	struct pp_annotation *annotation;
	size_t columns;
	struct pp_words include, exclude;
	VEC(struct file) files; /* by the source's index, until they are sorted */
	uint64_t *without_line; /* by image */
	struct pp_count *sum; /* scratch, for each column */
};

/* source.c */
bool source_is_wanted(const struct listing *listing, const struct file *file);
/* Prints one line, and returns the index of the first mark after it. */
size_t source_put_line(FILE *out, const struct listing *listing, const struct file *file,
		       size_t number, size_t first);

/* hot_lines.c. Each file's marks must be sorted. */
void source_choose_hot_lines(const struct listing *listing);
void source_put_hot_lines(FILE *out, const struct listing *listing, const struct file *file);

#endif
