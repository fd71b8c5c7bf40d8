/* usage: guided MILLISECONDS
 * What a profile should teach a compiler: a branch within one line, inlined calls two deep, a call
 * through a pointer, and a function that never runs.
 */
#include "../burn.h"

#define OPAQUE(x) __asm__ volatile("" : "+r"(x))
#define STIR(x) ((x) = (x)*0x2545f4914f6cdd1dUL + ((x) >> 29), (x) = (x) * (x) + ((x) >> 31))

KEEP unsigned long never(unsigned long x)
{
	return printf("%lu\n", x);
}

INLINE unsigned long inner(unsigned long x)
{
	return STIR(x); /* inner's work */
}

INLINE unsigned long outer(unsigned long x)
{
	OPAQUE(x);
	return x != 1 ? inner(x) | 2 : never(x); /* the branch */
}

static unsigned long usual(unsigned long x)
{
	return STIR(x) | 2;
}

unsigned long (*volatile chosen)(unsigned long) = usual;

KEEP unsigned long light(unsigned long x)
{
	for (int i = 0; i < 10000; i++)
		x = chosen(x); /* the pointer */
	return x;
}

KEEP unsigned long heavy(unsigned long x)
{
	for (int i = 0; i < 60000; i++)
		x = outer(x); /* outer's call */
	return x;
}

int main(int argc, char **argv)
{
	unsigned long x = 2;

	FOR_CPU_US(1000 * atol(argv[1]))
	x = heavy(light(x));
	return x == 1;
}
