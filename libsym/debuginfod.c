/* Fetches files from debuginfod servers. The client library brings in curl and TLS, which take
 * longer to load than a small report takes to run, so it is loaded only when a server is named.
 */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "libsym/internal.h"

#define LOOK_UP(library, function) ((__typeof__(function) *)dlsym(library, #function))

void sym_hunt_debuginfod(struct sym_hunt *hunt, const char *function)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	__typeof__(debuginfod_find_debuginfo) *find;
	debuginfod_client *client;
	struct error err;
	void *library;
	char *path;
	int fd;

	if (hunt->found || !hunt->id.size || !hunt->id.is_build_id || !servers || !*servers)
		return;
	/* It stays loaded, since curl cannot safely be unloaded. */
	library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
	if (!library) {
		error_format(&err, 0, "cannot use %s: %s", DEBUGINFOD_URLS_ENV_VAR, dlerror());
		error_remedy(&err, "Install libdebuginfod, or unset the variable.");
		sym_warn(hunt->image, &err);
		return;
	}
	client = LOOK_UP(library, debuginfod_begin)();
	if (!client)
		return;
	find = dlsym(library, function);
	fd = find(client, hunt->id.bytes, hunt->id.size, &path);
	if (fd >= 0) {
		sym_hunt_try(hunt, "%s", path);
		free(path);
		close(fd);
	} else if (fd != -ENOENT) {
		error_format(&err, -fd, "cannot ask %s about %s", servers,
			     hunt->image->recorded.path);
		error_remedy(&err, "Check the server, or unset %s.", DEBUGINFOD_URLS_ENV_VAR);
		sym_warn(hunt->image, &err);
	}
	LOOK_UP(library, debuginfod_end)(client);
}
