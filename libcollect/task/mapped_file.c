/* Opens the file of a mapping. By the time the mapping's record is read, its process may be gone
 * and its path may name another file.
 *
 * So each way to the file is tried in turn, and what it leads to must prove itself: by the
 * build ID that the kernel read, or else by its inode, and by not having changed since.
 */
#include "libcollect/task/mapped_file.h"

#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "libcollect/machine.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

#define VDSO_MAX_SIZE (1 << 20)

enum route {
	BY_ROOT,
	BY_MAPPING,
	BY_PROGRAM,
	BY_OWN_ROOT,
	ROUTES
};

bool mapped_line_parse(char *line, struct record_map *map)
{
	unsigned int major, minor;
	int path_at = 0;
	char rights[5];

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &map->start, &map->end, rights, &map->offset, &major, &minor, &map->inode,
		   &path_at) != 7)
		return false;
	map->device = makedev(major, minor);
	map->path = line + path_at;
	map->flags = rights[2] == 'x' ? 0 : RECORD_MAP_DATA;
	return true;
}

int mapped_path_open(uint32_t pid, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_CLOSE int root = proc_open(pid, "root", O_PATH);

	return root < 0 ? -1 : syscall(SYS_openat2, root, path, &how, sizeof(how));
}

static int follow(enum route route, uint32_t task, const struct record_map *map, const char *path)
{
	char name[64];

	switch (route) {
	case BY_MAPPING:
		snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, map->start,
			 map->end);
		return proc_open(task, name, O_PATH);
	case BY_ROOT:
		return mapped_path_open(task, path);
	case BY_PROGRAM:
		return proc_open(task, "exe", O_PATH);
	default:
		return open(path, O_PATH | O_CLOEXEC);
	}
}

static int open_by(enum route route, const struct record *record, const char *path)
{
	AUTO_CLOSE int path_fd = follow(route, record->pid, &record->map, path);
	struct error ignored;

	/* A leader that has exited shows nothing, though its threads run on. */
	if (path_fd < 0 && record->tid != record->pid)
		path_fd = follow(route, record->tid, &record->map, path);
	return path_fd < 0 ? -ENOENT : file_reopen_regular(path_fd, path, &ignored);
}

/* The device that the kernel names in a mapping of @fd, or 0. */
static uint64_t device_when_mapped(int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	AUTO_FCLOSE FILE *maps = NULL;
	AUTO_FREE char *line = NULL;
	uint64_t device = 0;
	size_t room;

	if (page == MAP_FAILED)
		return 0;
	maps = fopen("/proc/self/maps", "re");
	while (maps && !device && getline(&line, &room, maps) > 0) {
		struct record_map map;

		if (mapped_line_parse(line, &map) && map.start == (uintptr_t)page)
			device = map.device;
	}
	munmap(page, 1);
	return device;
}

/* btrfs and overlayfs give stat() another device than a mapping has. The process's own view of the
 * file is believed without one.
 */
static bool has_inode(int fd, enum route route, const struct record_map *map, struct stat *status)
{
	if (fstat(fd, status) || status->st_ino != map->inode)
		return false;
	return route != BY_OWN_ROOT || status->st_dev == map->device ||
	       device_when_mapped(fd) == map->device;
}

/* @mapped is on the records' clock. A time in the future comes from another machine's clock. */
static bool is_after(struct timespec time, uint64_t mapped)
{
	uint64_t age = machine_clock() - mapped, now = clock_ns(CLOCK_REALTIME);

	return timespec_ns(time) > now - age && timespec_ns(time) <= now;
}

/* A file that was rewritten since, or a new one that got the same path or inode number. */
static bool changed_since(const struct stat *status, uint64_t mapped)
{
	return status->st_nlink && is_after(status->st_ctim, mapped);
}

static bool is_by_path(enum route route)
{
	return route == BY_ROOT || route == BY_OWN_ROOT;
}

/* A build ID does not tell a file from the next build of it, so its times must. */
static bool is_as_mapped(const struct image *image, enum route route, const struct record *record)
{
	const struct stat *status = image_status(image);

	if (!is_by_path(route))
		return !is_after(status->st_mtim, record->time);
	return !text_ends_with(record->map.path, MAPPED_DELETED) &&
	       !changed_since(status, record->time);
}

bool mapped_file_is_at_path(const struct image *image, const struct record *record,
			    bool ask_process)
{
	const struct stat *opened = image_status(image);
	AUTO_CLOSE int path_fd = -1;
	struct stat now;

	if (text_ends_with(record->map.path, MAPPED_DELETED) || fstat(image_fd(image), &now))
		return false;
	/* Renaming or deleting a file changes this time. If that came later, the path is no guide. */
	if (timespec_ns(now.st_ctim) != timespec_ns(opened->st_ctim))
		return is_after(now.st_ctim, record->time);
	/* Two containers may have two files at one path. */
	if (ask_process)
		path_fd = mapped_path_open(record->pid, record->map.path);
	if (path_fd < 0 || fstat(path_fd, &now))
		return true;
	return now.st_ino == opened->st_ino && now.st_dev == opened->st_dev;
}

bool mapped_file_has_twin(const struct image *image, const struct record *record)
{
	const struct stat *opened = image_status(image);
	AUTO_CLOSE int path_fd = -1;
	struct stat own;

	/* A file system that has a disk's own number has one set of inodes. */
	if (major(record->map.device))
		return false;
	path_fd = mapped_path_open(record->pid, record->map.path);
	if (path_fd < 0 || fstat(path_fd, &own))
		return false;
	/* A snapshot keeps the times of the files that it shares. */
	return own.st_ino == opened->st_ino && own.st_dev != opened->st_dev &&
	       timespec_ns(own.st_ctim) != timespec_ns(opened->st_ctim);
}

int mapped_file_open_raw(const struct record *record, const char *path)
{
	for (enum route route = 0; route < ROUTES; route++) {
		int fd = open_by(route, record, path);
		struct stat status;

		if (fd >= 0 && has_inode(fd, route, &record->map, &status))
			return fd;
		cleanup_close(&fd);
	}
	return -ENOENT;
}

/* Takes @fd. */
static int open_if_it_has_id(struct image **out, int fd, const char *path,
			     const struct image_id *id)
{
	struct error ignored;
	struct image *image;

	if (fd < 0 || image_open_fd(&image, fd, path, &ignored))
		return -ENOENT;
	if (id->size && !image_has_id(image, id)) {
		image_close(image);
		return -ENOENT;
	}
	*out = image;
	return 0;
}

static int open_by_build_id(struct image **out, const struct record *record, const char *path,
			    bool live)
{
	for (enum route route = live ? 0 : BY_OWN_ROOT; route < ROUTES; route++) {
		struct image *image;

		if (open_if_it_has_id(&image, open_by(route, record, path), path, &record->map.id))
			continue;
		if (!live || is_as_mapped(image, route, record)) {
			*out = image;
			return 0;
		}
		image_close(image);
	}
	return -ENOENT;
}

int mapped_file_open(struct image **out, const struct record *record, const char *path, bool live)
{
	struct error ignored;
	struct stat status;
	int fd;

	if (record->map.id.size)
		return open_by_build_id(out, record, path, live);
	fd = live ? mapped_file_open_raw(record, path) : -ENOENT;
	if (fd < 0)
		return fd;
	if (fstat(fd, &status) || changed_since(&status, record->time)) {
		close(fd);
		return -ENOENT;
	}
	return image_open_fd(out, fd, path, &ignored);
}

static int copy_of_memory(uint32_t pid, uint64_t address, uint64_t size)
{
	AUTO_CLOSE int memory = proc_open(pid, "mem", O_RDONLY);
	AUTO_FREE void *bytes = NULL;
	ssize_t got;
	int copy;

	if (memory < 0 || size > VDSO_MAX_SIZE)
		return -1;
	bytes = malloc(size);
	if (!bytes)
		return -1;
	got = pread(memory, bytes, size, address);
	if (got <= 0)
		return -1;
	copy = memfd_create("vdso", MFD_CLOEXEC);
	if (copy >= 0 && file_write_all(copy, bytes, got)) {
		close(copy);
		return -1;
	}
	return copy;
}

int mapped_vdso_open(struct image **out, const struct record *record, bool live)
{
	const struct record_map *map = &record->map;
	uint64_t size = map->end - map->start;
	int fd = -1;

	/* Every 64-bit process has the same one as this, and that needs no right to read it. */
	if (map->start > UINT32_MAX && (live || map->id.size))
		fd = copy_of_memory(getpid(), getauxval(AT_SYSINFO_EHDR), size);
	else if (live)
		fd = copy_of_memory(record->pid, map->start, size);
	return open_if_it_has_id(out, fd, map->path, &map->id);
}
