/* libraries FILE COUNT: makes that many different copies of a library, and calls run() in each.
 * libraries - COUNT: maps a page of its own code that many times.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include "burn.h"

static void run_copy(int library, int number)
{
	char path[32];
	void *handle;
	off_t at = 0;
	int copy;

	snprintf(path, sizeof(path), "./copy-%d.so", number);
	copy = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	MUST(sendfile(copy, library, &at, 1 << 30) > 0 && dprintf(copy, "%d", number) > 0);
	close(copy);
	MUST(handle = dlopen(path, RTLD_NOW));
	((void (*)(void))dlsym(handle, "run"))();
	dlclose(handle);
}

static void map_page(int program, int number)
{
	MUST(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, program, 0) != MAP_FAILED);
	/* Lets the collector keep up, so that no record is lost. */
	if (number % 500 == 0)
		usleep(10000);
}

int main(int argc, char **argv)
{
	int maps = argc > 2 && !strcmp(argv[1], "-");
	int file = open(argv[maps ? 0 : 1], O_RDONLY);

	MUST(argc > 2 && file >= 0);
	for (int i = 0; i < atoi(argv[2]); i++)
		(maps ? map_page : run_copy)(file, i);
	return 0;
}
