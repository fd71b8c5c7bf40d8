/* closefrom(), before glibc 2.34. */
#include_next <unistd.h>

#ifndef COMPAT_UNISTD_H
#define COMPAT_UNISTD_H

#include "opscope_features.h"

#ifndef HAVE_CLOSEFROM
/* close_range() came with Linux 5.9, and has this number on every architecture that we run on. */
static inline void closefrom(int first)
{
	if (!syscall(436, first, ~0U, 0))
		return;
	for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd >= first; fd--)
		close(fd);
}
#endif

#endif
