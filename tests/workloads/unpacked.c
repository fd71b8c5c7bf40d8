/* unpacked FILE [START OFFSET]...: calls a function of each library that lies at START in FILE, as
 * Android's loader would. Each is at OFFSET in the library, and needs no relocation.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include "burn.h"

int main(int argc, char **argv)
{
	long page = getpagesize();
	int fd = open(argv[1], O_RDONLY);

	for (int i = 2; i + 1 < argc; i += 2) {
		long at = strtol(argv[i], NULL, 0) + strtol(argv[i + 1], NULL, 0);
		char *code = mmap(NULL, 2 * page, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
				  at / page * page);

		MUST(code != MAP_FAILED);
		FOR_CPU_US(100000)((void (*)(void))(code + at % page))();
	}
	return 0;
}
