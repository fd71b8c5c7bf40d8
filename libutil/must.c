/* Stops a program that has run out of memory. */
#include "libutil/must.h"

#include <err.h>

void must_stop(void)
{
	errx(EXIT_FAILURE,
	     "out of memory\n  Choose fewer samples, or raise the limit (ulimit -v).");
}
