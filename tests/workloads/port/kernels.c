/* Kernels with special code for some architectures only. The tests find lines by their comments. */
#include "kernels.h"

#define COUNT 4096
#define KERNEL __attribute__((noinline))

static float floats[COUNT];
static uint8_t bytes[COUNT];

KERNEL float for_x86(void)
{
	return total(floats, COUNT);
}

KERNEL void for_arm(uint8_t *items, int count)
{
	int i = 0;

#ifdef __ARM_NEON
	for (; i + 16 <= count; i += 16)
		vst1q_u8(items + i, vcntq_u8(vld1q_u8(items + i))); /* count on arm */
#endif
	for (; i < count; i++)
		items[i] = items[i] * 3 + 1; /* count elsewhere */
}

KERNEL void for_both(uint8_t *items)
{
#if defined(__SSE2__)
	*(__m128i *)items = _mm_add_epi8(*(__m128i *)items, *(__m128i *)items); /* both on x86 */
#elif defined(__aarch64__)
	vst1q_u8(items, vaddq_u8(vld1q_u8(items), vld1q_u8(items))); /* both on arm */
#else
	for (int i = 0; i < 16; i++)
		items[i] *= 2; /* both elsewhere */
#endif
}

KERNEL int plain(const uint8_t *items)
{
	return items[0] * items[1]; /* plain */
}

KERNEL int slowly(const uint8_t *items)
{
	return items[2] * items[3]; /* slowly */
}

KERNEL int chooser(const uint8_t *items)
{
#ifdef __VSX__
	return items[2] << 1;
#else
	return slowly(items) + 1; /* the call */
#endif
}

int main(void)
{
	for (int round = 0; round < 100000; round++) {
		floats[0] = for_x86();
		for_arm(bytes, COUNT / 4);
		for_both(bytes);
		bytes[0] = plain(bytes) + chooser(bytes);
	}
	return 0;
}
