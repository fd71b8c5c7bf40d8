/* A child cgroup with no controllers shares its parent's limits and its parent's share of the CPU,
 * so the scheduler and the memory manager see no change.
 */
#include "libcollect/scope/enclosure.h"

#include <linux/magic.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include "libcollect/scope/family.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

#define PREFIX "opscope-"
#define MOST_BYTES (4 << 20)
/* Its processes may fork as they are moved out, and one that is exiting cannot be moved. */
#define REMOVAL_ATTEMPTS 200
#define REMOVAL_PAUSE_US 5000
#define GUARD_PAUSE_S 1
#define GATHERING_ATTEMPTS 4

int enclosure_open(const char *name)
{
	static const char *const mounts[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };
	struct statfs system;

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		AUTO_FREE char *path = text_format("%s%s", mounts[i], name);

		if (path && !statfs(mounts[i], &system) && system.f_type == CGROUP2_SUPER_MAGIC)
			return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return -1;
}

/* NULL if it has gone, or if counters follow its cgroup of version 1 instead. */
static char *cgroup_of(uint32_t pid)
{
	AUTO_FREE char *list = proc_read(pid, "cgroup", NULL);
	AUTO_FREE char *of_counters = NULL;

	if (!list)
		return NULL;
	of_counters = proc_cgroup_in(list, "perf_event");
	if (of_counters)
		return NULL;
	return proc_cgroup_in(list, "");
}

static char *read_control(int dir, const char *name)
{
	struct error ignored;
	char *text;

	return file_read(dir, name, MOST_BYTES, &text, NULL, &ignored) ? NULL : text;
}

/* The caller frees @pids whatever the result. */
static bool list_members(int dir, struct id_list *pids)
{
	AUTO_FREE char *text = read_control(dir, "cgroup.procs");
	struct error ignored;

	if (text && !*text)
		return true;
	return text && !parse_id_list(text, MAX_PID, "cgroup.procs", pids, &ignored);
}

static int add_members_beneath(int dir, const char *name, void *pids, struct error *err)
{
	AUTO_CLOSE int child = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* A threaded one lists no processes: its parent has them. */
	if (child >= 0 && list_members(child, pids))
		file_for_each(child, ".", add_members_beneath, pids, err);
	return 0;
}

bool enclosure_list_processes(int dir, struct id_list *pids)
{
	struct error ignored;

	return list_members(dir, pids) &&
	       !file_for_each(dir, ".", add_members_beneath, pids, &ignored);
}

/* Runtimes size their heaps and thread pools by these files of their own cgroup, which a child
 * without controllers lacks. A child with controllers would get a share of the CPU of its own.
 */
static bool would_disturb(int parent)
{
	static const char *const settings[] = { "cgroup.subtree_control", "cpu.max", "cpuset.cpus",
						"memory.max", "memory.high" };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		AUTO_FREE char *text = read_control(parent, settings[i]);

		if (text && *text_trim(text) && !text_starts_with(text, "max"))
			return true;
	}
	return false;
}

/* A container's mount may show another part of the tree than /proc/PID/cgroup speaks of. */
static bool holds(int dir, uint32_t pid)
{
	struct id_list pids = { 0 };
	bool is_member = list_members(dir, &pids) && id_list_has(&pids, pid);

	vec_free(&pids);
	return is_member;
}

/* The recorder that made the cgroup of this last part of a name; 0 if none did. */
static pid_t maker_of(const char *name)
{
	char *end;
	long maker;

	if (!text_starts_with(name, PREFIX))
		return 0;
	maker = strtol(name + strlen(PREFIX), &end, 10);
	return *end || maker < 0 || maker > MAX_PID ? 0 : (pid_t)maker;
}

static bool is_abandoned(const char *name)
{
	pid_t maker = maker_of(name);

	return maker && (maker == getpid() || !proc_is_alive(maker));
}

static bool has_cgroups_beneath(int dir)
{
	struct stat status;

	return !fstat(dir, &status) && status.st_nlink > 2;
}

static int remove_tree(int parent, const char *name, void *ctx, struct error *err)
{
	if (unlinkat(parent, name, AT_REMOVEDIR) && errno == EBUSY) {
		file_for_each(parent, name, remove_tree, NULL, err);
		unlinkat(parent, name, AT_REMOVEDIR);
	}
	return 0;
}

/* With the cgroups that a program made beneath it, once no process is left that might use them. */
static void remove_if_empty(int parent, const char *name)
{
	AUTO_FREE char *path = text_format("%s/cgroup.events", name);
	AUTO_FREE char *events = path ? read_control(parent, path) : NULL;
	struct error ignored;

	if (events && strstr(events, "populated 0"))
		remove_tree(parent, name, NULL, &ignored);
}

/* What is left if a recorder and its guard were both killed. */
static int remove_if_abandoned(int parent, const char *name, void *ctx, struct error *err)
{
	if (is_abandoned(name))
		remove_if_empty(parent, name);
	return 0;
}

static void move_members_up(int dir)
{
	AUTO_CLOSE int out = openat(dir, "../cgroup.procs", O_WRONLY | O_CLOEXEC);
	struct id_list pids = { 0 };

	if (list_members(dir, &pids)) {
		vec_for_each(pid, &pids)
			dprintf(out, "%u", *pid);
	}
	vec_free(&pids);
}

/* Returns whether it has gone. It stays, with its processes, while they have cgroups beneath it. */
static bool remove_cgroup(const char *name)
{
	AUTO_CLOSE int dir = enclosure_open(name);
	AUTO_CLOSE int parent = openat(dir, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (parent < 0)
		return true;
	for (int attempt = 0; attempt < REMOVAL_ATTEMPTS; attempt++) {
		remove_if_empty(parent, basename(name));
		if (!unlinkat(parent, basename(name), AT_REMOVEDIR) || errno != EBUSY)
			return true;
		if (has_cgroups_beneath(dir))
			return false;
		move_members_up(dir);
		if (attempt)
			usleep(REMOVAL_PAUSE_US);
	}
	return false;
}

static _Noreturn void run_guard(int pipe_end, const char *name)
{
	char byte;

	prctl(PR_SET_NAME, "opscope-guard");
	dup2(pipe_end, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	if (!chdir("/") && !TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1))) {
		while (!remove_cgroup(name))
			sleep(GUARD_PAUSE_S);
	}
	_exit(EXIT_SUCCESS);
}

/* The guard is in a session of its own and is not our child, so that what kills our process group
 * or our tree spares it. Returns the descriptor whose closing it waits for, or -1.
 */
static int start_guard(const char *name)
{
	int ends[2];
	pid_t middle;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	middle = fork();
	if (!middle) {
		setsid();
		if (!fork())
			run_guard(ends[0], name);
		_exit(EXIT_SUCCESS);
	}
	close(ends[0]);
	if (middle < 0) {
		close(ends[1]);
		return -1;
	}
	TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
	return ends[1];
}

/* A user to whom the cgroup above is delegated may do in this one what they could do there. */
static void copy_owners(int parent, int dir)
{
	static const char *const delegated[] = { ".", "cgroup.procs", "cgroup.threads",
						 "cgroup.subtree_control" };
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(delegated); i++)
		if (!fstatat(parent, delegated[i], &status, 0) &&
		    !fchownat(dir, delegated[i], status.st_uid, status.st_gid, 0))
			fchmodat(dir, delegated[i], status.st_mode & ACCESSPERMS, 0);
}

/* For root alone: a descriptor of the cgroup of @pid, or -1. The caller frees *@name. */
static int open_cgroup_of(uint32_t pid, char **name)
{
	if (geteuid())
		return -1;
	*name = cgroup_of(pid);
	if (!*name)
		return -1;
	return enclosure_open(*name);
}

static void make_beside(struct enclosure *enclosure, uint32_t pid)
{
	AUTO_FREE char *own = NULL;
	AUTO_CLOSE int parent = open_cgroup_of(pid, &own);
	struct error ignored;

	*enclosure = ENCLOSURE_NONE;
	if (parent < 0 || faccessat(parent, ".", W_OK, 0) || would_disturb(parent) ||
	    !holds(parent, pid))
		return;
	file_for_each(parent, ".", remove_if_abandoned, NULL, &ignored);
	enclosure->name = text_format("%s/" PREFIX "%d", strcmp(own, "/") ? own : "", getpid());
	if (!enclosure->name)
		return;
	enclosure->guard = start_guard(enclosure->name);
	if (enclosure->guard >= 0 && !mkdirat(parent, basename(enclosure->name), 0755)) {
		enclosure->dir = enclosure_open(enclosure->name);
		copy_owners(parent, enclosure->dir);
		return;
	}
	/* The name may be in use by a recorder of another PID namespace. A byte ends the guard. */
	if (enclosure->guard >= 0)
		file_write_all(enclosure->guard, "", 1);
	free(enclosure->name);
	enclosure->name = NULL;
	enclosure_remove(enclosure);
}

void enclosure_make(struct enclosure *enclosure)
{
	make_beside(enclosure, getpid());
}

static bool share_a_cgroup(const struct id_list *pids)
{
	AUTO_FREE char *first = cgroup_of(pids->items[0]);

	vec_for_each(pid, pids) {
		AUTO_FREE char *name = cgroup_of(*pid);

		if (!first || (name && strcmp(name, first) != 0 && !proc_is_exiting(*pid)))
			return false;
	}
	return true;
}

/* Moves those of the family that are still in the cgroup above. Returns whether there were any. */
static bool gather(const struct enclosure *enclosure, const struct collect_config *config)
{
	AUTO_CLOSE int out = openat(enclosure->dir, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	AUTO_CLOSE int above = openat(enclosure->dir, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct id_list family = { 0 }, outside = { 0 };
	struct error ignored;
	bool any = false;

	if (!family_list_processes(config, &family, NULL, &ignored) &&
	    list_members(above, &outside)) {
		vec_for_each(pid, &family)
			if (id_list_has(&outside, *pid) && dprintf(out, "%u", *pid) > 0)
				any = true;
	}
	vec_free(&family);
	vec_free(&outside);
	return any;
}

void enclosure_make_around(struct enclosure *enclosure, const struct collect_config *config)
{
	struct id_list family = { 0 };
	AUTO_FREE char *found = NULL;
	struct error ignored;

	*enclosure = ENCLOSURE_NONE;
	/* An init process manages the cgroups beneath its own. */
	if (geteuid() || id_list_has(&config->pids, 1))
		return;
	if (!family_list_processes(config, &family, NULL, &ignored) && share_a_cgroup(&family)) {
		found = enclosure_find(&family);
		if (!found)
			make_beside(enclosure, config->pids.items[0]);
	}
	vec_free(&family);
	/* A process may fork just before it is moved. */
	for (int attempt = 0; enclosure->dir >= 0 && attempt < GATHERING_ATTEMPTS; attempt++)
		if (!gather(enclosure, config))
			break;
}

void enclosure_remove(struct enclosure *enclosure)
{
	if (enclosure->name)
		remove_cgroup(enclosure->name);
	cleanup_close(&enclosure->dir);
	cleanup_close(&enclosure->guard);
	free(enclosure->name);
	*enclosure = ENCLOSURE_NONE;
}

static bool holds_only(int dir, const struct id_list *pids)
{
	struct id_list members = { 0 };
	bool only = !has_cgroups_beneath(dir) && list_members(dir, &members);

	vec_for_each(member, &members)
		only = only && id_list_has(pids, *member);
	vec_free(&members);
	return only;
}

char *enclosure_find(const struct id_list *pids)
{
	AUTO_FREE char *name = NULL;
	AUTO_CLOSE int dir = open_cgroup_of(pids->items[0], &name);

	if (dir < 0 || !holds_only(dir, pids))
		return NULL;
	vec_for_each(pid, pids)
		if (enclosure_was_left(name, *pid))
			return NULL;
	return strdup(name);
}

bool enclosure_was_left(const char *name, uint32_t pid)
{
	AUTO_FREE char *now = cgroup_of(pid);
	size_t length = strcmp(name, "/") ? strlen(name) : 0;

	if (!now || (!strncmp(now, name, length) && (!now[length] || now[length] == '/')))
		return false;
	return !proc_is_exiting(pid);
}

void enclosure_hide(char *name)
{
	char *at = strstr(name, "/" PREFIX);

	while (at) {
		char *number = at + strlen("/" PREFIX);
		char *end = number + strspn(number, "0123456789");

		if (end > number && (!*end || *end == '/'))
			memmove(at, end, strlen(end) + 1);
		else
			at = end;
		at = strstr(at, "/" PREFIX);
	}
	if (!*name)
		memcpy(name, "/", sizeof("/"));
}
