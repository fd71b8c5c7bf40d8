/* Recognises moved code. A neighbouring mapping of a binary tells where its code segments lie. Memory
 * there is believed to be that code if it reads like the file or, where it may not be read, if the
 * file is the program.
 */
#include "libcollect/task/moved_text.h"

#include <string.h>

#include "libcollect/task/mapped_file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

/* A loader may move whole huge pages, and so more than the code. */
#define HUGE_PAGE_SIZE (2 << 20)
#define PROBE_SIZE 256
#define PROBE_COUNT 8

/* hugetlbfs and memfd copies are files that are deleted at once. */
static bool may_be_copy(const struct record_map *map)
{
	if (map->flags & (RECORD_MAP_DATA | RECORD_MAP_PROGRAM))
		return false;
	return !*map->path || text_starts_with(map->path, "[anon:") ||
	       text_ends_with(map->path, MAPPED_DELETED);
}

/* Breakpoints and probes patch some code, so most of it must agree and not all. */
static bool reads_like_file(uint32_t pid, const struct image *image,
			    const struct image_segment *code, uint64_t bias,
			    const struct record_map *copy, bool if_unreadable)
{
	uint64_t start = MAX(copy->start, bias + code->address);
	uint64_t end = MIN(copy->end, bias + code->address + code->size);
	char in_memory[PROBE_SIZE], in_file[PROBE_SIZE];
	int equal = 0;

	for (int i = 0; i < PROBE_COUNT; i++) {
		uint64_t at = start + (end - start) / PROBE_COUNT * i;
		ssize_t size = MIN(end - at, PROBE_SIZE);

		if (!proc_read_memory(pid, at, in_memory, size))
			return if_unreadable;
		if (pread(image_fd(image), in_file, size,
			  code->offset + (at - bias - code->address)) == size &&
		    !memcmp(in_memory, in_file, size))
			equal++;
	}
	return equal > PROBE_COUNT / 2;
}

static bool holds_copy(const struct image_segment *code, uint64_t bias,
		       const struct record_map *copy)
{
	uint64_t start = bias + code->address, end = start + code->size;

	return code->is_code && copy->start < end && copy->end > start &&
	       copy->start >= start / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE &&
	       copy->end <= roundup(end, HUGE_PAGE_SIZE);
}

/* Supposes that @bias was added to the addresses of @image, the file of @neighbour. */
static bool restore_with_bias(uint32_t pid, const struct image *image, uint64_t bias,
			      const struct record_map *neighbour, struct record_map *copy)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (const struct image_segment *code = segments; code < segments + count; code++) {
		uint64_t end = copy->end, start;

		if (!holds_copy(code, bias, copy) ||
		    !reads_like_file(pid, image, code, bias, copy,
				     neighbour->flags & RECORD_MAP_PROGRAM))
			continue;
		start = MAX(copy->start, bias + code->address);
		*copy = *neighbour;
		copy->start = start;
		copy->end = end;
		copy->offset = code->offset + (start - bias - code->address);
		copy->flags &= ~RECORD_MAP_DATA;
		return true;
	}
	return false;
}

/* Two segments may share a page of the file, so @neighbour could be of either. */
static bool restore_from_image(uint32_t pid, const struct image *image,
			       const struct record_map *neighbour, struct record_map *copy)
{
	uint64_t page = getpagesize();
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (const struct image_segment *own = segments; own < segments + count; own++) {
		uint64_t bias = neighbour->start - neighbour->offset + own->offset - own->address;

		if (neighbour->offset >= own->offset / page * page &&
		    neighbour->offset < own->offset + own->size &&
		    restore_with_bias(pid, image, bias, neighbour, copy))
			return true;
	}
	return false;
}

static bool restore_from(const struct record *process, const struct record_map *neighbour,
			 struct record_map *copy)
{
	struct record record = *process;
	struct image *image;
	bool is_restored;

	if (*neighbour->path != '/' || neighbour->inode == copy->inode)
		return false;
	record.map = *neighbour;
	if (mapped_file_open(&image, &record, neighbour->path, true))
		return false;
	is_restored = restore_from_image(record.pid, image, neighbour, copy);
	image_close(image);
	return is_restored;
}

void moved_text_restore(const struct record *record, struct record_map *maps, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!may_be_copy(&maps[i]))
			continue;
		if (i > 0 && restore_from(record, &maps[i - 1], &maps[i]))
			continue;
		if (i + 1 < count)
			restore_from(record, &maps[i + 1], &maps[i]);
	}
}
