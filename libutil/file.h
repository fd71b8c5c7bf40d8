/* File operations that report through struct error. @dir is a descriptor or AT_FDCWD. */
#ifndef LIBUTIL_FILE_H
#define LIBUTIL_FILE_H

#include <fcntl.h>
#include <sys/stat.h>

#include "libutil/error.h"

/* A path that leads to what @fd is open on. It lasts to the end of the enclosing block. */
#define FILE_FD_PATH(fd) file_fd_path((char[32]){ 0 }, fd)
const char *file_fd_path(char path[32], int fd);
/* Raises the limit on open files as far as it may go, and returns that. */
uint64_t file_lift_limit(void);

/* Opens a regular file for reading and returns its descriptor. It refuses a device or a FIFO
 * without opening it, so the path may come from someone else. @flags may hold O_NOFOLLOW.
 */
int file_open_regular(int dir, const char *path, int flags, struct error *err);
/* The same, for a descriptor opened with O_PATH, which stays the caller's. */
int file_reopen_regular(int path_fd, const char *path, struct error *err);
/* A whole regular file, /proc's included, with a NUL after it; -EFBIG past @limit bytes. The
 * caller frees *text. @size may be NULL.
 */
int file_read(int dir, const char *path, size_t limit, char **text, size_t *size,
	      struct error *err);
/* The same from @fd, which is open on @path. */
int file_read_rest(int fd, const char *path, size_t limit, char **text, size_t *size,
		   struct error *err);
/* The integer in a file such as a sysctl's, or @otherwise. */
long file_read_long(const char *path, long otherwise);
/* 0 or a negative errno. */
int file_write_all(int fd, const void *data, size_t size);
/* Closes a stream, and fails if anything could not be written to it. */
int file_close_written(FILE *out, const char *path, struct error *err);
#define FILE_SAMPLES_MAGIC "OPSCOPE\n"
/* Refuses an output file that is a program or a recording, as the input may be. */
int file_check_replaceable(const char *path, struct error *err);
/* Like mkdir -p. */
int file_make_dirs(const char *path, mode_t mode, struct error *err);
/* Creates a file, and the folders above it, and returns a descriptor for writing. @flags holds
 * O_EXCL or O_TRUNC. A link at @path itself is not followed.
 */
int file_create(const char *path, int flags, mode_t mode, struct error *err);
/* The file that execvp() would run, or NULL. The caller frees it. */
char *file_find_program(const char *name);
/* TMPDIR, unless that is unset or empty. */
const char *file_temporary_dir(const char *otherwise);
bool file_is_folder(const char *path);
/* Whether both paths exist and lead to one file or folder. */
bool file_is_same(const char *a, const char *b);
/* Whether two open files can be read, and hold the same. */
bool file_has_same_bytes(int a, int b);
/* Whether @path is relative and no part of it is empty, "." or "..". */
bool file_path_is_plain(const char *path);
/* @path without the parts that are empty or ".", and without each ".." and the folder before it. A
 * leading "./" stays. It goes by the text alone, whatever links there are. NULL without memory.
 */
char *file_path_tidy(const char *path);
/* Like rm -rf; it follows no link at or beneath @name. */
int file_remove_tree(int dir, const char *name, struct error *err);

/* Calls @visit for each entry of a folder but "." and "..", in name order, until one fails. */
typedef int (*file_entry_fn)(int dir, const char *name, void *ctx, struct error *err);
int file_for_each(int dir, const char *path, file_entry_fn visit, void *ctx, struct error *err);
/* Moves each entry of the folder @from into the folder @to, on the same file system. */
int file_move_entries(int from, int to, struct error *err);

#endif
