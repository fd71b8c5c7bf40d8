/* The C side of calls.go. It is built without frame pointers. */
void calledBack(long n);

#if defined(__x86_64__)
#define SPOIL_FRAME_POINTER() __asm__ volatile("mov $1, %%ebp" : : : "rbp")
#else
#define SPOIL_FRAME_POINTER() ((void)0)
#endif

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

#define SPIN(name, prepare)                      \
	KEEP long name(long n)                   \
	{                                        \
		volatile unsigned long sum = 1;  \
                                                 \
		prepare;                         \
		for (long i = 0; i < n; i++)     \
			sum = sum * sum / 7 + 1; \
		return sum;                      \
	}

SPIN(keeps_pointer, (void)0)
SPIN(spin_for_even, SPOIL_FRAME_POINTER())
SPIN(spin_for_odd, SPOIL_FRAME_POINTER())

/* The stack so shows which caller it was. */
long breaks_pointer(long n)
{
	return 1 + (n % 2 ? spin_for_odd(n) : spin_for_even(n));
}

void breaks_pointer_void(long n)
{
	spin_for_even(n);
}

long calls_back(long n)
{
	calledBack(n);
	return n;
}
