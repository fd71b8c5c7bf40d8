/* Built twice, non-PIE, with -DWORK=name: two programs with different names at one address. */
#include "burn.h"

static KEEP void WORK(long us)
{
	BURN(us);
}

int main(int argc, char **argv)
{
	MUST(argc == 2);
	WORK(atol(argv[1]));
	return 0;
}
