/* paths ROUNDS [FILE]: goes round four call chains, a few milliseconds in each, so that one sample's
 * address often does not fit the next one's stack. Each round also writes "3" to FILE.
 */
#include <fcntl.h>
#include <unistd.h>
#include "burn.h"

#define LEAF(name, frame_bytes)                             \
	static KEEP void name(void)                         \
	{                                                   \
		char pad[frame_bytes];                      \
		__asm__ volatile("" ::"r"(pad) : "memory"); \
		BURN(3000);                                 \
	}
#define CALLER(name, callee)        \
	static KEEP void name(void) \
	{                           \
		callee();           \
		NO_TAIL_CALL();     \
	}

/* Three have frames of one size: each can be unwound from another's stack, to a false caller. */
LEAF(first_leaf, 16)
LEAF(second_leaf, 16)
LEAF(pointed_leaf, 16)
LEAF(wide_leaf, 800)
static void (*volatile pointer)(void) = pointed_leaf;
CALLER(first, first_leaf)
CALLER(second, second_leaf)
CALLER(pointed, pointer)
CALLER(wide, wide_leaf)

static KEEP void enter_kernel(int fd)
{
	MUST(write(fd, "3", 1) == 1);
}

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[2], O_WRONLY) : -1;

	MUST(argc == 2 || fd >= 0);
	for (int round = atoi(argv[1]); round > 0; round--) {
		first();
		second();
		pointed();
		wide();
		if (fd >= 0)
			enter_kernel(fd);
	}
	return 0;
}
