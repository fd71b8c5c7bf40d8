/* A function for each of opadvise's rules about instructions. Built with -DMENDED, each has its
 * rule's remedy. It needs no library, so that it builds for any architecture; with -DHOSTED it is a
 * program that runs the function that its argument names.
 *
 * A line that ends in "cold" is seldom or never run.
 */
#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#define WITH(...)
#else
#define KEEP __attribute__((noipa, used))
#define WITH(...) __attribute__((optimize(__VA_ARGS__)))
#endif
#define COUNT 1024
#ifdef MENDED
#define IS_MENDED 1
#else
#define IS_MENDED 0
#endif

static double reals[COUNT], results[COUNT];
static long numbers[COUNT];
static volatile long sink;

static KEEP long slowly(long x)
{
	return sink = x;
}

/* It keeps many values across calls. */
#define REFILL(a, b, c, d)                                                         \
	({                                                                         \
		long sum_ = 0;                                                     \
		for (long i_ = (a); i_ < (b); i_++)                                \
			sum_ += slowly(i_ * (c)) * (d) + slowly(sum_ + (a)) * (c); \
		sum_;                                                              \
	})

static KEEP long refill(long a, long b, long c, long d)
{
	return REFILL(a, b, c, d) + b;
}

static KEEP WITH("no-shrink-wrap", "no-shrink-wrap-separate") long long_prologue(long a, long b,
										 long c, long d)
{
	if (__builtin_expect(a >= 0, 1))
		return a + 1;
	return IS_MENDED ? refill(a, b, c, d) : REFILL(a, b, c, d) + b; /* cold */
}

/* It keeps its code in the order in which it is written. */
#define IN_ORDER WITH("O1", "no-reorder-blocks", "no-tree-ch", "no-guess-branch-probability")
#define WORK(value)                  \
	do {                         \
		sink = (value) ^ i;  \
		sink = (value) + 3;  \
		sink = (value) >> 2; \
		sink = (value)*5;    \
	} while (0)

static KEEP IN_ORDER void branch_layout(const long *values)
{
	for (int i = 0; i < COUNT; i++) {
#ifdef MENDED
		if (values[i] >= 0)
			WORK(values[i]);
		else
			slowly(i); /* cold */
#else
		if (values[i] < 0)
			slowly(i); /* cold */
		else
			WORK(values[i]);
#endif
		sink = i;
	}
}

#ifdef MENDED
#define IF_BODY(body) "js 2f; " body "; 2: dec %1; jnz 1b"
#else
#define IF_BODY(body) "jns 3f; 2: dec %1; jnz 1b; jmp 4f; 3: " body "; jmp 2b; 4:"
#endif

/* As a compiler lays out `if (unlikely(value >= 0))`. */
static KEEP void branch_without_else(long value)
{
#ifdef __x86_64__
	long turns = COUNT;

	__asm__ volatile("1: test %0, %0; " IF_BODY(".rept 12; imul %0, %0; .endr")
			 : "+r"(value), "+r"(turns));
#endif
}

static KEEP WITH("no-tree-vectorize") double dependency_chain(const double *x)
{
	double a = 0, b = 0, c = 0, d = 0;

	for (int i = 0; i < COUNT; i += 4) {
		if (IS_MENDED) {
			a += x[i];
			b += x[i + 1];
			c += x[i + 2];
			d += x[i + 3];
		} else {
			a = (a * x[i] + 1) * x[i + 1]; /* the chain */
		}
	}
	return a + b + c + d;
}

static KEEP void load_hit_store(double *sum, double *out, const double *x)
{
	double own = 0;

	for (int i = 0; i < COUNT; i++) {
		if (IS_MENDED)
			own += x[i];
		else
			*sum += x[i]; /* the reload */
		out[i] = 1;
	}
	*sum += own;
}

static KEEP long wide_reload(const long *values)
{
	volatile union {
		int halves[2];
		long whole;
	} pair;
	long sum = 0;

	for (int i = 0; i < COUNT; i++) {
		if (IS_MENDED) {
			pair.whole = values[i];
		} else {
			pair.halves[0] = values[i];
			pair.halves[1] = i;
		}
		sum += pair.whole;
	}
	return sum;
}

#ifdef MENDED
WITH("O3")
#else
WITH("no-tree-vectorize")
#endif
static KEEP void scalar_loop(double *restrict out, const double *restrict in)
{
	for (int i = 0; i < COUNT; i++)
		out[i] = in[i] * 1.5 + out[i];
}

static KEEP unsigned long hot_division(const long *values, unsigned long by)
{
	unsigned long sum = 0;

	for (int i = 0; i < COUNT; i++)
		sum += (values[i] + sum + 12345) / (IS_MENDED ? 1024 : by);
	return sum;
}

static KEEP void hot_atomic(long *total)
{
	for (int i = 0; i < COUNT; i++) {
		if (IS_MENDED)
			sink = i;
		else
			__atomic_fetch_add(total, 1, __ATOMIC_SEQ_CST);
	}
}

static KEEP long small(long x)
{
	return x * 5 + 1;
}

static KEEP long worth_inlining(void)
{
	long x = 0;

	for (int i = 0; i < COUNT; i++)
		x = IS_MENDED ? x * 5 + 1 : small(x);
	return x;
}

#ifdef HOSTED
#include <string.h>
#include <time.h>

static void run(const char *name)
{
	if (!strcmp(name, "long_prologue"))
		for (int i = 0; i < COUNT; i++)
			long_prologue(i, 1, 2, 3);
	else if (!strcmp(name, "branch_layout"))
		branch_layout(numbers);
	else if (!strcmp(name, "branch_without_else"))
		branch_without_else(1);
	else if (!strcmp(name, "dependency_chain"))
		dependency_chain(reals);
	else if (!strcmp(name, "load_hit_store"))
		load_hit_store(&reals[0], results, reals);
	else
		wide_reload(numbers);
}

int main(int argc, char **argv)
{
	while (argc == 2 && clock() < CLOCKS_PER_SEC / 4)
		for (int i = 0; i < 200; i++)
			run(argv[1]);
	return 0;
}
#endif
