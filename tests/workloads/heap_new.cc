// C++'s operators, with known amounts. As a plug-in it has operators of its own.
#include <cstdio>
#include <cstdlib>
#include <new>

#define SITE extern "C" __attribute__((noinline))

constexpr size_t MB = 1 << 20;
struct alignas(256) Aligned {
	char bytes[2 * MB];
};
static void *volatile kept;
static volatile size_t too_much = size_t(1) << 60;

#ifdef PLUGIN
void *operator new(size_t size)
{
	puts("the plug-in's own new");
	return malloc(size);
}
#endif

SITE void by_new()
{
	kept = new char[3 * MB];
	kept = new Aligned;
	kept = new (std::nothrow) char[MB];
}

SITE void by_delete()
{
	kept = new char[3 * MB];
	delete[] static_cast<char *>(kept);
	kept = new Aligned;
	delete static_cast<Aligned *>(kept);
}

SITE void by_small_new()
{
	for (int i = 0; i < 400000; i++)
		kept = new char[100];
}

int main()
{
	try {
		kept = new char[too_much];
	} catch (const std::bad_alloc &) {
		puts("bad_alloc");
	}
	by_new();
	by_delete();
	by_small_new();
}
