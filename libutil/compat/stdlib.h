/* This folder comes before the system's headers. Each file includes its namesake there and adds
 * what older systems lack, so that no other source needs a condition.
 *
 * Here: arc4random(), before glibc 2.36.
 */
#include_next <stdlib.h>

#ifndef COMPAT_STDLIB_H
#define COMPAT_STDLIB_H

#include "opscope_features.h"

#ifndef HAVE_ARC4RANDOM
#include <sys/random.h>

/* So short a request is neither interrupted nor cut short. */
static inline unsigned int arc4random(void)
{
	unsigned int number;

	if (getrandom(&number, sizeof(number), 0) != sizeof(number))
		abort();
	return number;
}
#endif

#endif
