/* titles MS TITLE...: a child for each title writes it over its arguments, as a server's workers
 * do, and then works for MS.
 */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static KEEP void serve(long ms)
{
	BURN(1000 * ms);
}

int main(int argc, char **argv)
{
	size_t room = strchr(argv[argc - 1], '\0') - argv[0];
	long ms;

	MUST(argc > 2);
	ms = atol(argv[1]);
	for (int i = 2; i < argc; i++) {
		if (!fork()) {
			strncpy(argv[0], strdup(argv[i]), room);
			serve(ms);
			return 0;
		}
	}
	while (wait(NULL) > 0)
		;
	return 0;
}
