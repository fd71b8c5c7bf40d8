/* The line of each instruction of a code object. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_LINES_H
#define LIBCOLLECT_RUNTIME_PYTHON_LINES_H

#include "libutil/vec.h"

enum python_line_format {
	PYTHON_LINES_STEPS, /* co_lnotab */
	PYTHON_LINES_RANGES, /* co_linetable of 3.10 */
	PYTHON_LINES_LOCATIONS, /* co_linetable since */
};

struct python_line {
	uint32_t start; /* in bytes of bytecode */
	uint32_t number; /* 0 for code of no line */
};

/* In order. A zeroed one is empty. */
struct python_lines {
	VEC(struct python_line) runs;
};

/* Any @table will do. Returns 0 or -ENOMEM. */
int python_lines_decode(struct python_lines *lines, enum python_line_format format,
			uint32_t first_line, const uint8_t *table, size_t size);
/* 0 if there is none. */
uint32_t python_lines_find(const struct python_lines *lines, uint32_t offset);

#endif
