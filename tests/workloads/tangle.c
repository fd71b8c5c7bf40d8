/* tangle SECONDS: spends that much CPU time beneath 25 calls, each to one of 256 functions at
 * random. So hardly two samples have the same stack, or share more than its first few calls.
 */
#include <stdint.h>
#include "burn.h"

#define DEPTH 25
#define FUNCTIONS 256

#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define SIXTY_FOUR(each, n) \
	SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define ALL(each) SIXTY_FOUR(each, 0) SIXTY_FOUR(each, 1) SIXTY_FOUR(each, 2) SIXTY_FOUR(each, 3)

static void (*const steps[FUNCTIONS])(int depth);
static uint64_t state;

static inline unsigned int choose(void)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % FUNCTIONS;
}

#define DEFINE(n)                                   \
	static KEEP void step_##n(int depth)        \
	{                                           \
		if (depth < DEPTH)                  \
			steps[choose()](depth + 1); \
		else                                \
			SPIN(10000);                \
		NO_TAIL_CALL();                     \
	}
#define LIST(n) step_##n,

ALL(DEFINE)

static void (*const steps[FUNCTIONS])(int depth) = { ALL(LIST) };

int main(int argc, char **argv)
{
	MUST(argc == 2);
	FOR_CPU_US(atof(argv[1]) * 1e6) steps[choose()](1);
	return 0;
}
