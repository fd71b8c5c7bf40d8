/* three A B C: three functions get A, B and C percent of 1.2 CPU seconds.
 * With -DSELF_DELETE the program removes its own file a tenth of the way through. */
#include <unistd.h>
#include "burn.h"

static KEEP void hot_first(long us)
{
	BURN(us);
}
static KEEP void hot_second(long us)
{
	BURN(us);
}
static KEEP void hot_third(long us)
{
	BURN(us);
}

int main(int argc, char **argv)
{
	MUST(argc == 4);
	for (int round = 0; round < 10; round++) {
		if (atol(argv[1]))
			hot_first(1200 * atol(argv[1]));
		if (atol(argv[2]))
			hot_second(1200 * atol(argv[2]));
		if (atol(argv[3]))
			hot_third(1200 * atol(argv[3]));
#ifdef SELF_DELETE
		if (round == 0)
			MUST(unlink(argv[0]) == 0);
#endif
	}
	return 0;
}
