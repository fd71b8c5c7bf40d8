/* Writes CSV (RFC 4180, with LF line ends) that is safe to open in a spreadsheet.
 *
 * Begin with `struct csv csv = { .out = file }`. A failure to write shows in ferror().
 */
#ifndef LIBUTIL_CSV_H
#define LIBUTIL_CSV_H

#include "libutil/util.h"

struct csv {
	FILE *out;
	bool is_row_open;
};

/* A cell of anyone's text, escaped as text_put() does. What a spreadsheet would run as a formula
 * gets an apostrophe before it.
 */
void csv_text(struct csv *csv, const char *text);
/* A cell that the program formats itself. It is written as it is, so a sign stays a sign. */
void csv_number(struct csv *csv, const char *format, ...) PRINTF_LIKE(2, 3);
void csv_end_row(struct csv *csv);

#endif
