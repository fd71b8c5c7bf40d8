/* Fits text to a terminal. On anything else it is written whole and plain. */
#ifndef LIBUTIL_TERMINAL_H
#define LIBUTIL_TERMINAL_H

#include <stdio.h>

#include "libutil/util.h"

enum pp_style {
	PP_PLAIN,
	PP_HEADING,
	PP_HOT,
	PP_WARM,
	PP_BETTER
};

struct pp_terminal {
	FILE *out;
	size_t width; /* 0 for no limit */
	bool has_colour;
	size_t column; /* characters on the current line */
};

void pp_terminal_init(struct pp_terminal *terminal, FILE *out);
enum pp_style pp_style_of_share(double percent);

/* Writes users' text, escaped, with spaces after it up to @width, or before it if that is
 * negative.
 */
void pp_terminal_put(struct pp_terminal *terminal, enum pp_style style, int width,
		     const char *text);
/* The same for text that we make, which is short. */
void pp_terminal_format(struct pp_terminal *terminal, enum pp_style style, int width,
			const char *format, ...) PRINTF_LIKE(4, 5);
/* Ends the line with @text, which loses its end if the terminal is too narrow. */
void pp_terminal_end(struct pp_terminal *terminal, enum pp_style style, const char *text);

#endif
