/* A 32-bit x86 program, built without optimisation or a C library, that spins under two callers. */
static volatile unsigned int sink;

static void narrow_leaf(void)
{
	for (unsigned int i = 0; i < 40000000; i++)
		sink += i;
}

static void narrow_middle(void)
{
	narrow_leaf();
}

void narrow_start(void) __asm__("_start");

void narrow_start(void)
{
	narrow_middle();
	__asm__ volatile("int $0x80" : : "a"(1), "b"(0)); /* exit(0) */
}
