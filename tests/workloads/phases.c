/* phases: spins in one function until the file "turn" exists, and then in another until "end" does. */
#include <limits.h>
#include <unistd.h>
#include "burn.h"

static KEEP void early(void)
{
	SPIN(3000000); /* early */
}
static KEEP void late(void)
{
	SPIN(3000000); /* late */
}

/* A test's folder may be deleted before the file is seen. */
static int awaits(const char *file)
{
	char folder[PATH_MAX];

	return access(file, F_OK) && getcwd(folder, sizeof(folder));
}

int main(void)
{
	puts("spinning");
	fflush(stdout);
	while (awaits("turn"))
		early();
	while (awaits("end"))
		late();
	return 7;
}
