/* How a failure travels from a library to the program that prints it.
 *
 * A function that can fail returns 0 or a negative errno, and fills the caller's struct error.
 * The text names the object and the cause, in lower case with no full stop. The remedy is a
 * sentence. The error_set() family yields the negative errno, so that it can be returned.
 */
#ifndef LIBUTIL_ERROR_H
#define LIBUTIL_ERROR_H

#include <errno.h>

#include "libutil/util.h"

struct error {
	char text[1024];
	char remedy[512];
};

/* Sets the text and clears the remedy. With @cause nonzero, adds ": " and its strerror(). */
void error_format(struct error *err, int cause, const char *format, ...) PRINTF_LIKE(3, 4);
void error_remedy(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "PREFIX: " before the text, to name an object that the callee did not know. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* @code is a positive errno. */
#define error_set(err, code, ...) (error_format(err, 0, __VA_ARGS__), -(code))
#define error_nomem(err) error_set(err, ENOMEM, "out of memory")
/* For a failed call that set errno. */
#define error_sys(err, ...)                             \
	({                                              \
		int code_ = -errno;                     \
		error_format(err, -code_, __VA_ARGS__); \
		code_ < 0 ? code_ : -EIO;               \
	})

#endif
