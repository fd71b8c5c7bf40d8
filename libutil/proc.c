/* Reads the small files and the lists of /proc. */
#include "libutil/proc.h"

#include <ctype.h>
#include <sys/uio.h>

#include "libutil/file.h"

#define MAX_FILE_SIZE (4 << 20)
#define PF_EXITING 0x4

int proc_open(uint32_t pid, const char *name, int flags)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return open(path, flags | O_CLOEXEC);
}

char *proc_read(uint32_t pid, const char *name, size_t *size)
{
	/* The kernel's own files need none of file_read()'s care, which doubles the cost. */
	AUTO_CLOSE int fd = proc_open(pid, name, O_RDONLY);
	struct error ignored;
	char *text;

	if (fd < 0 || file_read_rest(fd, name, MAX_FILE_SIZE, &text, size, &ignored))
		return NULL;
	return text;
}

char *proc_read_name(uint32_t pid)
{
	size_t size;
	char *name = proc_read(pid, "comm", &size);

	if (name && size)
		name[size - 1] = '\0';
	return name;
}

uint64_t proc_stat_field(const char *text, enum proc_stat_field field)
{
	const char *at = strrchr(text, ')');

	/* The name, which may hold spaces and brackets, is the second field. */
	for (unsigned int number = 2; at && number < field; number++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

uint64_t proc_stat(uint32_t pid, enum proc_stat_field field)
{
	AUTO_FREE char *text = proc_read(pid, "stat", NULL);

	return text ? proc_stat_field(text, field) : 0;
}

static bool list_has(char *list, const char *word)
{
	while (list)
		if (!strcmp(strsep(&list, ","), word))
			return true;
	return false;
}

/* Each line is NUMBER:CONTROLLER,...:PATH. */
char *proc_cgroup_in(const char *text, const char *controller)
{
	AUTO_FREE char *copy = strdup(text);

	for (char *rest = copy; rest;) {
		char *line = strsep(&rest, "\n"), *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (line && list_has(controllers, controller))
			return strdup(line);
	}
	return NULL;
}

bool proc_is_exiting(uint32_t pid)
{
	AUTO_FREE char *text = proc_read(pid, "stat", NULL);

	return !text || (proc_stat_field(text, PROC_STAT_FLAGS) & PF_EXITING);
}

bool proc_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = { .iov_base = bytes, .iov_len = size };
	struct iovec remote = { .iov_base = (void *)address, .iov_len = size };

	return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool proc_is_alive(uint32_t pid)
{
	AUTO_FREE char *status = proc_read(pid, "status", NULL);

	return status && (!strstr(status, "\nState:\tZ") || !strstr(status, "\nThreads:\t1\n"));
}

uint32_t proc_of_thread(uint32_t tid)
{
	AUTO_FREE char *status = proc_read(tid, "status", NULL);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;

	return line ? strtoul(line + strlen("\nTgid:"), NULL, 10) : 0;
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

struct relative {
	uint32_t pid;
	uint32_t depth; /* 0 until it is known */
	bool is_member;
	struct relative *parent;
};

/* Without recursion: each turn settles the farthest ancestor that is not yet settled. */
static void trace_descent(struct relative *process, const struct id_list *pids, size_t most_depth)
{
	while (!process->depth) {
		struct relative *next = process;

		/* Numbers that were used again during the listing could make a loop. */
		for (size_t i = 0; i < most_depth && next->parent && !next->parent->depth; i++)
			next = next->parent;
		next->depth = next->parent ? next->parent->depth + 1 : 1;
		next->is_member =
			id_list_has(pids, next->pid) || (next->parent && next->parent->is_member &&
							 next->pid != (uint32_t)getpid());
	}
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(((const struct relative *)a)->pid, ((const struct relative *)b)->pid);
}

static int compare_depths(const void *a, const void *b)
{
	return COMPARE(((const struct relative *)a)->depth, ((const struct relative *)b)->depth);
}

static int find_members(const struct id_list *all, const struct id_list *pids,
			struct id_list *family)
{
	AUTO_FREE struct relative *tree = calloc(all->count + 1, sizeof(*tree));

	if (!tree || vec_reserve(family, all->count))
		return -ENOMEM;
	for (size_t i = 0; i < all->count; i++)
		tree[i].pid = all->items[i];
	for (size_t i = 0; i < all->count; i++) {
		const struct relative parent = { .pid = proc_stat(tree[i].pid, PROC_STAT_PARENT) };

		tree[i].parent = bsearch(&parent, tree, all->count, sizeof(*tree), compare_pids);
	}
	for (size_t i = 0; i < all->count; i++)
		trace_descent(&tree[i], pids, all->count);
	qsort(tree, all->count, sizeof(*tree), compare_depths);
	for (size_t i = 0; i < all->count; i++)
		if (tree[i].is_member)
			family->items[family->count++] = tree[i].pid;
	return 0;
}

int proc_list_families(const struct id_list *pids, struct id_list *family, struct error *err)
{
	struct id_list all = { 0 };
	int ret = proc_list_processes(&all, err);

	id_list_tidy(&all);
	if (!ret && find_members(&all, pids, family))
		ret = error_nomem(err);
	vec_free(&all);
	return ret;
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
