/* phases: spins in one function until the file "turn" exists, and then in another until "end" does. */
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

int main(void)
{
	puts("spinning");
	fflush(stdout);
	while (access("turn", F_OK))
		early();
	while (access("end", F_OK))
		late();
	return 7;
}
