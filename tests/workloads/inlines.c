/* Spends its time on known lines: 3/4 on the one marked MIX, inlined twice over into churn(), and
 * 1/4 on the one marked STIR. Usage: inlines [ROUNDS]
 */
#include <stdlib.h>

#ifndef CHURN
#define CHURN churn
#endif

#define INLINE static inline __attribute__((always_inline))
#define SPIN(rounds)                          \
	for (long i = 0; i < (rounds); i++) { \
		state = state * 33 ^ i;       \
		__asm__("" : "+r"(state));    \
	}

long results[64];
long seed = 1;

INLINE long mix(long state, long rounds)
{
	SPIN(rounds) /* MIX */
	return state;
}

INLINE long blend(long state, long rounds)
{
	return mix(state, rounds) + 1; /* CALLS_MIX */
}

__attribute__((noinline)) long CHURN(long state, long rounds)
{
	return blend(state, 3 * rounds) * 7; /* CALLS_BLEND */
}

__attribute__((noinline)) static long stir(long state, long rounds)
{
	SPIN(rounds) /* STIR */
	return state;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 400;

	for (long i = 0; i < rounds; i++)
		results[i % 64] = CHURN(seed + i, 100000 + argc) + stir(seed + i, 100000 + argc);
	return 0;
}
