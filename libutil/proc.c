/* Reads the small files and the lists of /proc. */
#include "libutil/proc.h"

#include <ctype.h>

#include "libutil/file.h"

#define MAX_FILE_SIZE (4 << 20)

char *proc_read(uint32_t pid, const char *name, size_t *size)
{
	struct error ignored;
	char path[48], *text;

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return file_read(AT_FDCWD, path, MAX_FILE_SIZE, &text, size, &ignored) ? NULL : text;
}

uint64_t proc_stat(uint32_t pid, enum proc_stat_field field)
{
	AUTO_FREE char *text = proc_read(pid, "stat", NULL);
	const char *at = text ? strrchr(text, ')') : NULL;

	/* The name, which may hold spaces and brackets, is the second field. */
	for (unsigned int number = 2; at && number < field; number++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

bool proc_is_alive(uint32_t pid)
{
	AUTO_FREE char *status = proc_read(pid, "status", NULL);

	return status && (!strstr(status, "\nState:\tZ") || !strstr(status, "\nThreads:\t1\n"));
}

static int add_number(int dir, const char *name, void *ctx, struct error *err)
{
	struct id_list *ids = ctx;

	if (isdigit((unsigned char)*name) && vec_push(ids, strtoul(name, NULL, 10)))
		return error_nomem(err);
	return 0;
}

int proc_list_processes(struct id_list *pids, struct error *err)
{
	return file_for_each(AT_FDCWD, "/proc", add_number, pids, err);
}

int proc_list_threads(uint32_t pid, struct id_list *tids, struct error *err)
{
	char path[40];
	int ret;

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	ret = file_for_each(AT_FDCWD, path, add_number, tids, err);
	if (ret != -ENOENT)
		return ret;
	error_format(err, 0, "there is no process %u", pid);
	error_remedy(err, "Look up its number with pgrep or ps.");
	return -ESRCH;
}
