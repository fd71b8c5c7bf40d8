/* /dev/oprofile was the old driver's file system. Eclipse still takes its cpu_type for the sign
 * that profiling is possible, and counts the numbered folders to learn how many events fit.
 */
#include "control/opctl/opctl.h"

#include <sys/utsname.h>

#include "libutil/file.h"

#define DEVFS "/dev/oprofile"

int devfs_create(struct error *err)
{
	AUTO_CLOSE int dir = -1;
	AUTO_CLOSE int fd = -1;
	struct utsname system;
	char name[16];

	mkdir(DEVFS, 0755);
	dir = open(DEVFS, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0)
		return error_sys(err, "cannot create " DEVFS);
	for (int counter = 0; counter < EVENT_MAX_SAMPLED; counter++) {
		snprintf(name, sizeof(name), "%d", counter);
		if (mkdirat(dir, name, 0755) && errno != EEXIST)
			return error_sys(err, "cannot create " DEVFS "/%s", name);
	}
	fd = openat(dir, "cpu_type", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 && errno == EEXIST)
		return 0;
	/* Never "timer", which makes Eclipse expect XML with no events in it. */
	uname(&system);
	if (fd < 0 || dprintf(fd, "%s/opscope\n", system.machine) < 0)
		return error_sys(err, "cannot write " DEVFS "/cpu_type");
	return 0;
}

int devfs_remove(struct error *err)
{
	return access(DEVFS, F_OK) ? 0 : file_remove_tree(AT_FDCWD, DEVFS, err);
}
