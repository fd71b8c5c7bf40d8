// lookalikes CASE: hot code that is not what its name, or its place in a header, suggests.
#include <algorithm>
#include <cstring>
#include <ctime>
#include <numeric>
#include <string>
#include <vector>

#define KEEP __attribute__((noipa))
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
#define SPINNER(name)                                         \
	extern "C" KEEP void name()                           \
	{                                                     \
		for (long i = 0; i < 1000000; i++)            \
			asm volatile("" : "+r"(i)::"memory"); \
	}

SPINNER(malloc_report)
SPINNER(tc_step)
SPINNER(je_walk)
SPINNER(memcpy_rows)
SPINNER(memset_plan)

struct Shape {
	virtual long area(long x) const = 0;
};

struct Square : Shape {
	KEEP long area(long x) const override
	{
		return x * x * x + 1;
	}
};

static volatile long sink = 7;

static KEEP void measure(const Shape &shape)
{
	long x = 1;

	for (int i = 0; i < 100000; i++)
		x = shape.area(x);
}

static KEEP void grow()
{
	for (int i = 0; i < 10000; i++) {
		std::vector<char> bytes;

		bytes.reserve(2000 + i % 64); // the allocation
		sink = reinterpret_cast<long>(bytes.data());
	}
}

static KEEP void divide(const std::vector<long> &all)
{
	sink = std::accumulate(all.begin(), all.end(), 1L << 60, std::divides<>()); // the division
}

int main(int argc, char **argv)
{
	std::string name = argc == 2 ? argv[1] : "";
	std::vector<long> ones(100000, 1);

	FOR_A_WHILE
	{
		if (name == "virtual") {
			measure(Square());
		} else if (name == "vector") {
			grow();
		} else if (name == "divide") {
			divide(ones);
		} else {
			malloc_report();
			tc_step();
			je_walk();
			memcpy_rows();
			memset_plan();
		}
	}
}
