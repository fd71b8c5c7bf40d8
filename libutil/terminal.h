/* Fits text to a terminal. On anything else it is written whole and plain. */
#ifndef LIBUTIL_TERMINAL_H
#define LIBUTIL_TERMINAL_H

#include <stdio.h>

#include "libutil/util.h"

/* A name keeps this many columns even if the line then wraps. */
#define TERMINAL_SHORTEST_NAME 24

enum terminal_style {
	TERMINAL_PLAIN,
	TERMINAL_HEADING,
	TERMINAL_HOT,
	TERMINAL_WARM,
	TERMINAL_BETTER
};

struct terminal {
	FILE *out;
	size_t width; /* 0 for no limit */
	bool has_colour;
	size_t column; /* characters on the current line */
};

void terminal_init(struct terminal *terminal, FILE *out);
enum terminal_style terminal_style_of_share(double percent);
/* The columns that @text takes on a terminal; elsewhere, its bytes. */
size_t terminal_measure(const struct terminal *terminal, const char *text);

/* Writes users' text, escaped, with spaces after it up to @width, or before it if that is
 * negative.
 */
void terminal_put(struct terminal *terminal, enum terminal_style style, int width,
		  const char *text);
/* The same, but on a terminal a longer text loses its end, so that columns stay in line. */
void terminal_put_cell(struct terminal *terminal, enum terminal_style style, int width,
		       const char *text);
/* As terminal_put(), for text that we make, which is short. */
void terminal_format(struct terminal *terminal, enum terminal_style style, int width,
		     const char *format, ...) PRINTF_LIKE(4, 5);
/* Ends the line with @text, which loses its templates' arguments and then its end if the terminal
 * is too narrow.
 */
void terminal_end(struct terminal *terminal, enum terminal_style style, const char *text);

#endif
