/* A 32-bit x86 program that needs no C library. */
static volatile unsigned int sink;

__attribute__((noinline)) static void leaf(void)
{
	for (unsigned int i = 0; i < 1000000; i++)
		sink = sink * 3 + i;
}

/* The process's CPU time has reached half a second. */
__attribute__((noinline)) static int is_done(void)
{
	long time[2] = { 0 }, number = 265; /* clock_gettime */

	__asm__ volatile("int $0x80" : "+a"(number) : "b"(2), "c"(time) : "memory");
	return time[0] || time[1] >= 500000000;
}

__attribute__((noinline)) static void middle(void)
{
	while (!is_done())
		leaf();
}

void begin(void);

void begin(void)
{
	middle();
	__asm__ volatile("int $0x80" ::"a"(1), "b"(0));
}
