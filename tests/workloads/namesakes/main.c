/* main() and copy() have next to no samples of their own. Half way through, the thread renames itself. */
#include <string.h>
#include <sys/prctl.h>
#include "mix.h"

static char from[1 << 20], to[1 << 20];
static volatile size_t size = sizeof(to);

static KEEP char copy(void)
{
	from[1]++;
	memcpy(to, from, size); /* the copying */
	return to[1];
}

int main(void)
{
	for (int half = 0; half < 2; half++) {
		FOR_CPU_US(600000)
		{
			parse();
			render(); /* the call of render */
			copy();
		}
		prctl(PR_SET_NAME, "renamed");
	}
	return 0;
}
