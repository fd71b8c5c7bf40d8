/* Spins for a moment in code that no file holds, as a JIT's would. */
#include <string.h>
#include <sys/mman.h>

static void spin(void)
{
	for (volatile long i = 0; i < 50000000; i++)
		;
}

int main(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, spin, 256);
	__builtin___clear_cache(code, code + 256);
	((void (*)(void))code)();
	return 0;
}
