/* Programs whose true profiles are known. The linker exports the names that begin with
 * WORKLOAD_PREFIX, so that reports have them even when opctl is stripped.
 */
#include <sys/mman.h>

#include "control/selftest/selftest.h"

/* Short enough that a stack which is taken a moment late is sometimes another function's. */
#define TURNS_BETWEEN_CALLS 10000
#define LEAST_FAULTS 20000
#define LARGEST_PAGE (64 << 10)
#define COLD_BYTES (1 << 20)
#define CACHE_LINE 64

/* Aligned, as an emulator runs a loop that spans two pages many times slower than the others. */
#define KNOWN_FUNCTION(name)                                               \
	__attribute__((noinline, aligned(256))) void name(uint64_t turns); \
	void name(uint64_t turns)

/* Keeps the compiler from merging equal functions, and from making a call a jump. */
#define KEEP_APART() __asm__ volatile("" : : "r"(__LINE__) : "memory")

char selftest_hot_data[3 * COLD_BYTES] __attribute__((aligned(LARGEST_PAGE)));
char selftest_cold_data[COLD_BYTES] __attribute__((aligned(LARGEST_PAGE)));

/* The two multiplications wait for each other, so the loop's speed does not hang on how it lies in
 * the instruction cache.
 */
static inline __attribute__((always_inline)) bool spin(uint64_t turns)
{
	uint64_t product = 3;

#if defined(__x86_64__)
	__asm__ volatile("1: imul %1, %1; imul %1, %1; sub $1, %0; jnz 1b"
			 : "+r"(turns), "+r"(product)
			 :
			 : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: mul %1, %1, %1; mul %1, %1, %1; subs %0, %0, #1; b.ne 1b"
			 : "+r"(turns), "+r"(product)
			 :
			 : "cc");
#elif defined(__powerpc64__)
	__asm__ volatile("1: mulld %1, %1, %1; mulld %1, %1, %1; addic. %0, %0, -1; bne 1b"
			 : "+r"(turns), "+r"(product)
			 :
			 : "cr0", "xer");
#else
	for (; turns; turns--) {
		product *= product;
		__asm__ volatile("" : "+r"(product));
	}
	return false;
#endif
	return true;
}

bool workload_loop(uint64_t turns)
{
	return spin(turns);
}

/* From half of @usual to one and a half, so that no round keeps step with a sampling period. */
static uint64_t varied(uint64_t usual)
{
	return usual / 2 + (uint64_t)lrand48() % usual;
}

static bool has_run(uint64_t start, uint64_t ns)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start >= ns;
}

KNOWN_FUNCTION(selftest_sixty)
{
	spin(6 * turns);
	KEEP_APART();
}

KNOWN_FUNCTION(selftest_thirty)
{
	spin(3 * turns);
	KEEP_APART();
}

KNOWN_FUNCTION(selftest_ten)
{
	spin(turns);
	KEEP_APART();
}

uint64_t workload_split(uint64_t run_ns)
{
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	while (!has_run(start, run_ns)) {
		uint64_t turns = varied(100000);

		selftest_sixty(turns);
		selftest_thirty(turns);
		selftest_ten(turns);
	}
	return 0;
}

/* The frames differ in size, so one function's rule gives nonsense on another's stack. */
KNOWN_FUNCTION(selftest_leaf)
{
	spin(turns);
	KEEP_APART();
}

KNOWN_FUNCTION(selftest_left)
{
	char frame[200];

	__asm__ volatile("" : : "r"(frame) : "memory");
	spin(turns);
	selftest_leaf(turns);
	KEEP_APART();
}

KNOWN_FUNCTION(selftest_middle)
{
	spin(turns);
	selftest_leaf(turns);
	KEEP_APART();
}

KNOWN_FUNCTION(selftest_right)
{
	char frame[3000];

	__asm__ volatile("" : : "r"(frame) : "memory");
	spin(turns);
	selftest_middle(turns);
	KEEP_APART();
}

KNOWN_FUNCTION(selftest_root)
{
	for (int i = 0; i < 20; i++) {
		selftest_left(turns);
		selftest_right(turns);
	}
	KEEP_APART();
}

uint64_t workload_stacks(uint64_t run_ns)
{
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	while (!has_run(start, run_ns))
		selftest_root(varied(TURNS_BETWEEN_CALLS));
	return 0;
}

/* Each page faults once, and each line is then loaded. Returns the faults. */
static uint64_t load_afresh(char *data, size_t size)
{
	madvise(data, size, MADV_NOHUGEPAGE);
	madvise(data, size, MADV_DONTNEED);
	for (int pass = 0; pass < 32; pass++)
		for (size_t at = 0; at < size; at += CACHE_LINE)
			(void)((volatile char *)data)[at];
	return size / getpagesize();
}

uint64_t workload_data(uint64_t run_ns)
{
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID), faults = 0;

	while (faults < LEAST_FAULTS || !has_run(start, run_ns / 2)) {
		faults += load_afresh(selftest_hot_data, sizeof(selftest_hot_data));
		faults += load_afresh(selftest_cold_data, sizeof(selftest_cold_data));
	}
	return faults;
}
