/* Finds out which binary each recorded mapping held.
 *
 * perf writes no build IDs into a pipe or a compressed file. Such a mapping is identified only if
 * it was recorded on this host and its very inode is still here, unchanged. A build ID that it did
 * write is not believed of a file that was made on this host after the mapping.
 */
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include "libcollect/task/kernel.h"
#include "libcollect/task/mapped_file.h"
#include "libcollect/perfdata/format.h"
#include "libutil/file.h"
#include "libutil/text.h"

struct local_key {
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
	uint64_t path; /* these two are hashes */
	uint64_t id;
};

bool perf_file_map_prepare(struct record *record, const struct perf_event_header *raw)
{
	int mode = raw->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct record_map *map = &record->map;

	if (mode == PERF_RECORD_MISC_KERNEL)
		map->flags |= text_starts_with(map->path, PERF_FILE_KERNEL) ? RECORD_MAP_KERNEL :
									      RECORD_MAP_MODULE;
	return mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
}

/* Leaves an ID that came with the mapping itself. */
static void look_up(const struct perf_file_header *header, const char *path, struct image_id *id)
{
	uint32_t index;

	if (!id->size && intern_find(&header->id_paths, path, strlen(path), &index) &&
	    header->ids.items[index].size)
		*id = header->ids.items[index];
}

static bool is_this_host(const struct perf_file_header *header, bool with_this_kernel)
{
	struct utsname system;

	return header->host && header->release && !uname(&system) &&
	       !strcmp(header->host, system.nodename) &&
	       (!with_this_kernel || !strcmp(header->release, system.release));
}

/* A file that is built again often gets the same inode number, but a new generation. */
static bool has_inode(const struct image *image, const struct record_map *map)
{
	long generation = 0;

	if (image_status(image)->st_ino != map->inode)
		return false;
	return !map->generation || ioctl(image_fd(image), FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)map->generation;
}

/* Compares the file that is at the mapping's path now. */
static struct perf_file_local examine(const struct record_map *map)
{
	struct perf_file_local local = { 0 };
	const struct stat *status;
	struct error ignored;
	struct image *image;

	if (image_open(&image, map->path, &ignored))
		return local;
	status = image_status(image);
	if (map->id.size) {
		/* On another device it may be a container's file, of which this is a twin. */
		bool is_other =
			map->inode && status->st_dev == map->device && !has_inode(image, map);

		if (image_has_id(image, &map->id))
			local.changed_at = is_other ? UINT64_MAX : timespec_ns(status->st_mtim);
	} else if (has_inode(image, map)) {
		local.changed_at = timespec_ns(status->st_ctim);
		if (image_identify(image, &local.id, &ignored))
			local.id.size = 0;
	}
	image_close(image);
	return local;
}

/* The latest that a record's @time can be, in ns since 1970. For 0 it is the recording's end. */
static uint64_t latest_time_of(const struct perf_file_header *header, uint64_t time)
{
	uint64_t latest = MIN(header->written, UINT64_MAX - 1);

	if (time && header->has_wall_clock)
		return MIN(latest, time + header->wall_clock_offset);
	if (time && time < header->last_sample)
		return latest - MIN(latest, header->last_sample - time);
	return latest;
}

/* `perf inject --jit` writes them after the recording, with an ID of their own. */
static bool is_injected(const struct record_map *map)
{
	return map->id.size && text_matches(TEXT_GLOBS("jitted-*-*.so"), basename(map->path));
}

/* While a pipe is read, the program may write over a binary and run it again. */
static bool is_outdated(const struct perf_file_local *local, const struct record_map *map)
{
	struct stat now;

	return local->id.size && !stat(map->path, &now) && now.st_ino == map->inode &&
	       timespec_ns(now.st_ctim) != local->changed_at;
}

/* perf.data's own time is really that of the last record, which may come long after the last sample.
 * This finds how late that record may be, on the records' clock, if the binary was written before @time.
 */
static void lower_safe_until(struct perf_file_maps *maps, const struct record_map *map,
			     uint64_t time, uint64_t changed_at)
{
	const struct perf_file_header *header = maps->header;
	uint64_t safe_until;

	if (!time || !changed_at || header->has_wall_clock || header->written == UINT64_MAX)
		return;
	safe_until = time + (header->written - changed_at);
	if (maps->safe_until && maps->safe_until <= safe_until)
		return;
	maps->safe_until = safe_until;
	snprintf(maps->least_safe, sizeof(maps->least_safe), "%s", map->path);
}

static void identify_here(struct perf_file_maps *maps, struct record_map *map, uint64_t time)
{
	const struct local_key key = { .device = map->device,
				       .inode = map->inode,
				       .generation = map->generation,
				       .path = XXH3_64bits(map->path, strlen(map->path)),
				       .id = XXH3_64bits(map->id.bytes, map->id.size) };
	struct perf_file_local *local;
	uint32_t index;
	bool is_later;
	int added;

	if ((!map->id.size && !map->inode) || *map->path != '/' || is_injected(map) ||
	    vec_reserve(&maps->locals, maps->locals.count + 1))
		return;
	added = intern_add(&maps->local_files, &key, sizeof(key), &index);
	if (added < 0)
		return;
	if (added) {
		struct perf_file_local found = { 0 };

		if (is_this_host(maps->header, false))
			found = examine(map);
		maps->locals.items[maps->locals.count++] = found;
	}
	local = &maps->locals.items[index];
	if (!added && is_outdated(local, map))
		*local = examine(map);
	is_later = local->changed_at > latest_time_of(maps->header, time);
	if (!is_later)
		lower_safe_until(maps, map, time, local->changed_at);
	if (!map->id.size && !is_later)
		map->id = local->id;
	else if (map->id.size && is_later && !maps->trust_paths)
		map->flags |= RECORD_MAP_REPLACED;
}

static void complete_vdso(struct perf_file_maps *maps, struct record *record)
{
	struct record_map *map = &record->map;
	bool is_wide = map->start > UINT32_MAX;
	const char *arch = maps->header->arch;
	struct image *own;

	/* A 64-bit kernel has a second vDSO for 32-bit programs. */
	look_up(maps->header, !is_wide && arch && strstr(arch, "64") ? "[vdso32]" : "[vdso]",
		&map->id);
	if (map->id.size || !is_wide || !maps->is_this_boot)
		return;
	if (!maps->own_vdso.size && !mapped_vdso_open(&own, record, true)) {
		image_build_id(own, &maps->own_vdso);
		image_close(own);
	}
	map->id = maps->own_vdso;
}

/* The path ends with a symbol's name, and the offset is that symbol's address. */
static void complete_kernel(struct perf_file_maps *maps, struct record_map *map)
{
	bool is_from_text = !strcmp(map->path, PERF_FILE_KERNEL "_text") && map->offset;

	if (map->offset && map->offset < map->end)
		map->start = map->offset;
	maps->is_this_boot =
		is_from_text && is_this_host(maps->header, true) && map->offset == kallsyms_text();
	look_up(maps->header, PERF_FILE_KERNEL, &map->id);
	if (!map->id.size && maps->is_this_boot)
		image_kernel_build_id(NULL, &map->id);
	/* Before Linux 3.15 perf gave _stext, whose distance from _text is unknown: no names fit. */
	if (!is_from_text)
		map->id = (struct image_id){ 0 };
	map->path = "vmlinux";
	map->offset = 0;
}

/* The path is that of a .ko file, perhaps compressed, or [NAME]. */
static bool complete_module(struct perf_file_maps *maps, struct record_map *map)
{
	const char *name = *map->path == '[' ? map->path + 1 : basename(map->path);
	struct image_id loaded = { 0 };

	if (name == map->path)
		return false;
	look_up(maps->header, map->path, &map->id);
	snprintf(maps->module, sizeof(maps->module), "%.*s", (int)strcspn(name, ".]"), name);
	for (char *dash = strchr(maps->module, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	map->path = maps->module;
	map->offset = 0;
	if (maps->is_this_boot)
		image_kernel_build_id(maps->module, &loaded);
	if (loaded.size && (!map->id.size || !memcmp(&loaded, &map->id, sizeof(loaded)))) {
		map->id = loaded;
		map->flags |= RECORD_MAP_THIS_BOOT;
	}
	return true;
}

bool perf_file_map_complete(struct perf_file_maps *maps, struct record *record)
{
	struct record_map *map = &record->map;

	if (map->flags & RECORD_MAP_MODULE) {
		if (!complete_module(maps, map))
			return false;
	} else if (map->flags & RECORD_MAP_KERNEL) {
		complete_kernel(maps, map);
	} else if (!strcmp(map->path, "[vdso]")) {
		complete_vdso(maps, record);
	} else {
		/* An ID that the kernel read is that of the moment. perf reads the others at its end. */
		uint64_t time = map->id.size ? 0 : record->time;

		look_up(maps->header, map->path, &map->id);
		identify_here(maps, map, time);
	}
	if (!map->id.size && !maps->trust_paths)
		map->id = IMAGE_ID_OF_NO_FILE;
	return true;
}

void perf_file_maps_free(struct perf_file_maps *maps)
{
	intern_free(&maps->local_files);
	vec_free(&maps->locals);
}
