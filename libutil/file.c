/* Reading, creating and removing files and folders. */
#include "libutil/file.h"

#include <dirent.h>
#include <elf.h>
#include <sys/resource.h>
#include <stdio.h>

#include "libutil/text.h"
#include "libutil/vec.h"

const char *file_fd_path(char path[32], int fd)
{
	snprintf(path, 32, "/proc/self/fd/%d", fd);
	return path;
}

uint64_t file_lift_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (setrlimit(RLIMIT_NOFILE,
		      &(struct rlimit){ .rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max }))
		return limit.rlim_cur;
	return limit.rlim_max;
}

int file_reopen_regular(int path_fd, const char *path, struct error *err)
{
	struct stat status;
	int fd;

	if (fstat(path_fd, &status))
		return error_sys(err, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, EINVAL, "cannot open %s: it is not a regular file", path);
	fd = open(FILE_FD_PATH(path_fd), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? error_sys(err, "cannot open %s", path) : fd;
}

int file_open_regular(int dir, const char *path, int flags, struct error *err)
{
	AUTO_CLOSE int path_fd = openat(dir, path, O_PATH | O_CLOEXEC | flags);

	if (path_fd < 0)
		return error_sys(err, "cannot open %s", path);
	return file_reopen_regular(path_fd, path, err);
}

int file_read_rest(int fd, const char *path, size_t limit, char **text, size_t *size,
		   struct error *err)
{
	VEC(char) data = { 0 };
	ssize_t got;
	int ret = 0;

	do {
		if (vec_reserve(&data, data.count + 4096)) {
			ret = error_nomem(err);
			break;
		}
		got = TEMP_FAILURE_RETRY(
			read(fd, data.items + data.count, data.capacity - data.count - 1));
		if (got < 0) {
			ret = error_sys(err, "cannot read %s", path);
			break;
		}
		data.count += got;
		if (data.count > limit)
			ret = error_set(err, EFBIG, "cannot read %s: it is over %zu bytes long",
					path, limit);
	} while (!ret && got);
	if (ret) {
		vec_free(&data);
		return ret;
	}
	data.items[data.count] = '\0';
	*text = data.items;
	if (size)
		*size = data.count;
	return 0;
}

int file_read(int dir, const char *path, size_t limit, char **text, size_t *size, struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(dir, path, 0, err);

	return fd < 0 ? fd : file_read_rest(fd, path, limit, text, size, err);
}

long file_read_long(const char *path, long otherwise)
{
	AUTO_FREE char *text = NULL;
	struct error ignored;
	char *end;
	long value;

	if (file_read(AT_FDCWD, path, 4096, &text, NULL, &ignored))
		return otherwise;
	value = strtol(text, &end, 10);
	return end == text ? otherwise : value;
}

int file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

int file_close_written(FILE *out, const char *path, struct error *err)
{
	bool has_failed = ferror(out);

	if (fclose(out) || has_failed)
		return error_sys(err, "cannot write %s", path);
	return 0;
}

int file_check_replaceable(const char *path, struct error *err)
{
	static const struct {
		const char *magic;
		const char *kind;
	} precious[] = {
		{ .magic = ELFMAG, .kind = "a program or a library" },
		{ .magic = FILE_SAMPLES_MAGIC, .kind = "a sample file" },
		{ .magic = "PERFILE2", .kind = "a recording of perf's" },
	};
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0, err);
	char start[16] = "";

	if (fd < 0 || read(fd, start, sizeof(start) - 1) < 0)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(precious); i++) {
		if (!text_starts_with(start, precious[i].magic))
			continue;
		error_format(err, 0, "cannot write %s: it is %s", path, precious[i].kind);
		error_remedy(err, "Name another file for the output.");
		return -EEXIST;
	}
	return 0;
}

int file_make_dirs(const char *path, mode_t mode, struct error *err)
{
	AUTO_FREE char *prefix = strdup(path);
	size_t end = 0;

	if (!prefix)
		return error_nomem(err);
	do {
		end += strspn(path + end, "/");
		end += strcspn(path + end, "/");
		prefix[end] = '\0';
		if (mkdir(prefix, mode) && errno != EEXIST)
			return error_sys(err, "cannot create the folder %s", prefix);
		prefix[end] = path[end];
	} while (path[end]);
	return 0;
}

int file_create(const char *path, int flags, mode_t mode, struct error *err)
{
	AUTO_FREE char *folder = strndup(path, basename(path) - path);
	int ret;

	if (!folder)
		return error_nomem(err);
	ret = *folder ? file_make_dirs(folder, 0777, err) : 0;
	if (ret)
		return ret;
	ret = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, mode);
	return ret < 0 ? error_sys(err, "cannot create %s", path) : ret;
}

const char *file_temporary_dir(const char *otherwise)
{
	const char *dir = getenv("TMPDIR");

	return dir && *dir ? dir : otherwise;
}

bool file_is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool file_has_same_bytes(int a, int b)
{
	char first[65536], second[sizeof(first)];

	for (off_t at = 0;; at += sizeof(first)) {
		ssize_t got = pread(a, first, sizeof(first), at);

		if (got < 0 || pread(b, second, sizeof(first), at) != got ||
		    memcmp(first, second, got))
			return false;
		if ((size_t)got < sizeof(first))
			return true;
	}
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static bool is_part(const char *part, size_t length, const char *name)
{
	return length == strlen(name) && !strncmp(part, name, length);
}

char *file_path_tidy(const char *path)
{
	char *tidy = strdup(path), *start = tidy, *end;
	bool is_absolute = *path == '/';
	size_t folders = 0; /* that a ".." can undo */

	if (!tidy)
		return NULL;
	if (is_absolute)
		start += strlen("/");
	else if (!strncmp(path, "./", 2))
		start += strlen("./");
	end = start;
	for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
		size_t length = strcspn(path, "/");
		bool goes_up = is_part(path, length, "..");

		if (goes_up && folders) {
			end = memrchr(start, '/', end - start) ?: start;
			folders--;
		} else if (!is_part(path, length, ".") && !(goes_up && is_absolute)) {
			if (end != start)
				*end++ = '/';
			end = mempcpy(end, path, length);
			if (!goes_up)
				folders++;
		}
		path += length;
	}
	*end = '\0';
	return tidy;
}

bool file_path_is_plain(const char *path)
{
	for (;; path++) {
		size_t length = strcspn(path, "/");

		if (length <= 2 && strspn(path, ".") == length)
			return false;
		path += length;
		if (!*path)
			return true;
	}
}

static int is_real_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

static int for_each_in(int fd, const char *path, file_entry_fn visit, void *ctx, struct error *err)
{
	struct dirent **entries;
	int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, is_real_entry, versionsort);
	int ret = 0;

	if (count < 0)
		return error_sys(err, "cannot read the folder %s", path);
	for (int i = 0; i < count; i++) {
		if (!ret)
			ret = visit(fd, entries[i]->d_name, ctx, err);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

int file_for_each(int dir, const char *path, file_entry_fn visit, void *ctx, struct error *err)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return for_each_in(fd, path, visit, ctx, err);
}

static int move_entry(int dir, const char *name, void *ctx, struct error *err)
{
	const int *to = ctx;

	if (renameat(dir, name, *to, name))
		return error_sys(err, "cannot move %s", name);
	return 0;
}

int file_move_entries(int from, int to, struct error *err)
{
	return file_for_each(from, ".", move_entry, &to, err);
}

static int remove_entry(int dir, const char *name, void *ctx, struct error *err)
{
	return file_remove_tree(dir, name, err);
}

int file_remove_tree(int dir, const char *name, struct error *err)
{
	AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	int ret = fd < 0 ? 0 : for_each_in(fd, name, remove_entry, NULL, err);

	if (ret)
		return ret;
	if (unlinkat(dir, name, fd < 0 ? 0 : AT_REMOVEDIR) && errno != ENOENT)
		return error_sys(err, "cannot remove %s", name);
	return 0;
}

char *file_find_program(const char *name)
{
	AUTO_FREE char *folders = strdup(getenv("PATH") ?: "/bin:/usr/bin");
	char *rest = folders;

	if (strchr(name, '/'))
		return access(name, F_OK) ? NULL : strdup(name);
	while (rest) {
		const char *folder = strsep(&rest, ":");
		char *path = text_format("%s/%s", *folder ? folder : ".", name);

		if (path && !access(path, X_OK) && !file_is_folder(path))
			return path;
		free(path);
	}
	return NULL;
}
