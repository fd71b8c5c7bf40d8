// A library with mangled names, and a constructor that has two of them.
#include "../burn.h"

namespace shapes
{
template <typename T> inline __attribute__((always_inline)) T square(T x)
{
	return x * x + (x >> 7);
}

struct Ring {
	unsigned long area;
	Ring(long turns);
};

KEEP int unused(int x)
{
	return x + 1;
}

__attribute__((noinline)) Ring::Ring(long turns) : area(3)
{
	for (long i = 0; i < turns; i++)
		area = square(area);
}
} // namespace shapes

extern "C" unsigned long draw(long ms)
{
	unsigned long sum = 0;

	FOR_CPU_US(1000 * ms)
	sum += shapes::Ring(100000 + ms).area;
	return sum;
}
