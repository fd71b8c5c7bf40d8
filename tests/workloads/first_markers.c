/* The markers as the first release's libopscope.a makes them, which programs still have in them. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opscope.h"

static void mark(const char *marker, const char *name)
{
	char text[256];
	int fd;

	snprintf(text, sizeof(text), "opscope:%s%s", marker, name);
	fd = memfd_create(text, MFD_CLOEXEC);
	munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 1);
	close(fd);
}

void opscope_region_begin(const char *name)
{
	mark("begin:", name);
}

void opscope_region_end(void)
{
	mark("end", "");
}
