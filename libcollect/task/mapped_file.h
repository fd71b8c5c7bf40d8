/* Opens the very file that a process mapped, or none. Its paths and contents are untrusted. */
#ifndef LIBCOLLECT_TASK_MAPPED_FILE_H
#define LIBCOLLECT_TASK_MAPPED_FILE_H

#include "libcollect/record.h"

/* What the kernel puts after the path of a file that no longer has it. */
#define MAPPED_DELETED " (deleted)"

/* Reads a line of /proc/PID/maps. The path points into @line. */
bool mapped_line_parse(char *line, struct record_map *map);

/* An O_PATH descriptor of @path as process @pid sees it, or -1. No link leads out of its root. */
int mapped_path_open(uint32_t pid, const char *path);

/* For a RECORD_MAP, whose file is called @path: a descriptor for reading, or -ENOENT. */
int mapped_file_open_raw(const struct record *record, const char *path);
/* 0, -ENOENT, or -ENOEXEC if the file is there but is not ELF. Unless @live, only a build ID
 * proves a file.
 */
int mapped_file_open(struct image **out, const struct record *record, const char *path, bool live);
/* For a live mapping that is known by its path and build ID alone: whether @image, which an earlier
 * one held, still had that path then. @ask_process also looks through the process's own root.
 */
bool mapped_file_is_at_path(const struct image *image, const struct record *record,
			    bool ask_process);
/* For a live mapping with the device, inode and path that @image had: whether it is another file
 * all the same. btrfs numbers the inodes of each subvolume apart, and gives mappings one device.
 */
bool mapped_file_has_twin(const struct image *image, const struct record *record);
/* The image is a copy in memory. */
int mapped_vdso_open(struct image **out, const struct record *record, bool live);

#endif
