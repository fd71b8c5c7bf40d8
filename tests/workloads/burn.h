/* Work measured in thread CPU time, so that shares hold on a busy machine.
 * The loops are macros: their samples belong to the function and line that use them. */
#ifndef BURN_H
#define BURN_H
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Never inlined, cloned or merged with a look-alike. */
#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa, used))
#endif
#define INLINE static inline __attribute__((always_inline))
/* Placed after a call, keeps the caller's frame on the stack. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define MUST(ok)                                                                         \
	do {                                                                             \
		if (!(ok)) {                                                             \
			fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #ok); \
			exit(1);                                                         \
		}                                                                        \
	} while (0)

static KEEP long clock_us(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec * 1000000L + t.tv_nsec / 1000;
}
#define CPU_US() clock_us(CLOCK_THREAD_CPUTIME_ID)

#define SPIN(n)                                                    \
	do {                                                       \
		unsigned long x_ = 1;                              \
		for (long i_ = (n); i_ > 0; i_--) {                \
			x_ = x_ * 0x2545f4914f6cdd1dUL + __LINE__; \
			__asm__ volatile("" : "+r"(x_));           \
		}                                                  \
	} while (0)

/* Repeat a statement until this thread has used another `us` microseconds. */
#define FOR_CPU_US(us) for (long end_ = CPU_US() + (us); CPU_US() < end_;)
#define BURN(us) FOR_CPU_US(us) SPIN(60000)
#endif
