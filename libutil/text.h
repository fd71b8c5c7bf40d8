/* Users' text (paths, symbols, thread names) made safe to show. */
#ifndef LIBUTIL_TEXT_H
#define LIBUTIL_TEXT_H

#include <stdio.h>

#include "libutil/util.h"

#define TEXT_LAST_POINT 0x10ffff
#define TEXT_LONGEST_CHARACTER 4

/* Writes @text as valid UTF-8 on one line: each byte of a control character (a tab or line end
 * included) or of an invalid sequence becomes \xNN. Returns the characters written.
 */
size_t text_put(FILE *out, const char *text);
/* The same for the @size bytes at @text, which a NUL follows somewhere. */
size_t text_put_part(FILE *out, const char *text, size_t size);
/* How many bytes of @text fit in @room columns of a terminal, once escaped, and in how many. */
size_t text_fit(const char *text, size_t room, size_t *columns);
/* A C++ or Rust @name with nothing between its angle brackets, which the caller frees. NULL for
 * other text, and where a bracket may be an operator.
 */
char *text_fold_templates(const char *name);
/* As text_put_part(), but tabs stay. */
void text_put_with_tabs(FILE *out, const char *text, size_t size);
/* As text_put(), into a string that the caller frees. NULL without memory. */
char *text_printable(const char *text);
/* Like asprintf(): the caller frees it. NULL without memory. */
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
/* @words ends with NULL, or is NULL. The caller frees the result. NULL without memory. */
char *text_join(const char *const *words, const char *separator);
/* @out holds 2 * @size + 1 bytes. Returns @out. */
char *text_hex(char *out, const uint8_t *bytes, size_t size);
/* Writes the code point @point, which is at most TEXT_LAST_POINT, as UTF-8. Returns its bytes. */
size_t text_encode(char *out, uint32_t point);
/* Cuts the white space off the end of @text, and returns what follows that at its start. */
char *text_trim(char *text);
/* Cuts the next item off the comma list *@rest, which is NULL after the last. Only the blanks
 * beside a comma are dropped, as a name may end in one.
 */
char *text_take_item(char **rest);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* A list for text_matches(). */
#define TEXT_GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

bool text_matches(const char *const *globs, const char *text);

#endif
