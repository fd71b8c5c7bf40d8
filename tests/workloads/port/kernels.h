/* Inlined into kernels.c. */
#include <stdint.h>

#if defined(__SSE2__) || defined(_M_X64)
#define HAS_WIDE 1
#include <emmintrin.h>
#endif
#ifdef __ARM_NEON
#include <arm_neon.h>
#endif

static inline float total(const float *items, int count)
{
	float sum = 0;
#if HAS_WIDE
	__m128 sums = _mm_setzero_ps();

	for (int i = 0; i < count; i += 4)
		sums = _mm_add_ps(sums, _mm_loadu_ps(items + i)); /* total on x86 */
	sum = sums[0] + sums[1] + sums[2] + sums[3];
#else
	for (int i = 0; i < count; i++)
		sum += items[i]; /* total elsewhere */
#endif
	return sum;
}
