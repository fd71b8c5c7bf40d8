/* Tells what a mapping is of, and shares one open file among the processes that map it. */
#include "libcollect/task/binary.h"

#include <xxhash.h>

#include "libcollect/task/mapped_file.h"
#include "libimage/cache.h"
#include "libimage/embedded.h"
#include "libutil/text.h"
#include "libutil/vec.h"

/* A compiler that is run again and again keeps its decoded unwind rules meanwhile. */
#define LINGER_NS (5 * NS_PER_SEC)

static const struct {
	const char *prefix;
	const char *name;
	enum db_image_kind kind;
} fileless[] = {
	{ .prefix = "//anon", .name = "anon", .kind = DB_IMAGE_ANON },
	{ .prefix = "/anon_hugepage", .name = "anon", .kind = DB_IMAGE_ANON },
	{ .prefix = "/dev/zero", .name = "anon", .kind = DB_IMAGE_ANON },
	{ .prefix = "/SYSV", .name = "anon", .kind = DB_IMAGE_ANON },
	{ .prefix = "[heap]", .name = "[heap]", .kind = DB_IMAGE_HEAP },
	{ .prefix = "[stack", .name = "[stack]", .kind = DB_IMAGE_STACK },
};

struct binary *binary_new(enum db_image_kind kind, const char *path)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	if (!binary)
		return NULL;
	binary->path = strdup(path);
	if (!binary->path) {
		free(binary);
		return NULL;
	}
	binary->kind = kind;
	binary->references = 1;
	return binary;
}

static void destroy(struct binary *binary)
{
	cfi_table_free(binary->cfi);
	free(binary->operators);
	image_close(binary->image);
	free(binary->path);
	free(binary);
}

struct binary *binary_get(struct binary *binary)
{
	if (binary) {
		binary->references++;
		binary->unused_since = 0;
	}
	return binary;
}

void binary_put(struct binary *binary)
{
	if (!binary)
		return;
	binary->references--;
	if (!binary->references && !binary->in_set)
		destroy(binary);
}

static struct binary *new_range(enum db_image_kind kind, const char *name,
				const struct record *record)
{
	struct binary *binary = binary_new(kind, *name ? name : "anon");

	if (binary) {
		binary->start = record->map.start;
		binary->end = record->map.end;
		binary->pid = record->pid;
	}
	return binary;
}

static uint64_t key_of(const struct record_map *map, bool is_vdso)
{
	/* A 32-bit process has another vDSO. */
	bool is_narrow_vdso = is_vdso && map->start <= UINT32_MAX;
	uint64_t numbers[] = { map->device, map->inode, map->flags & RECORD_MAP_REPLACED,
			       is_narrow_vdso, XXH3_64bits(map->id.bytes, map->id.size) };

	return XXH3_64bits_withSeed(map->path, strlen(map->path),
				    XXH3_64bits(numbers, sizeof(numbers)));
}

/* Whether @binary, found under the key of the mapping in @record, is what that mapping holds. */
static bool is_current(const struct binary_set *set, struct binary *binary,
		       const struct record *record)
{
	bool is_new_process = binary->checked_for != record->pid, is_same;

	if (!binary->image)
		return !set->live;
	if (image_was_written(binary->image))
		return false;
	if (!set->live || binary->kind == DB_IMAGE_VDSO)
		return true;
	/* The open descriptor pins the inode's number. */
	if (record->map.inode)
		is_same = !is_new_process || !mapped_file_has_twin(binary->image, record);
	else
		is_same = mapped_file_is_at_path(binary->image, record, is_new_process);
	if (is_same)
		binary->checked_for = record->pid;
	return is_same;
}

static void leave_set(struct binary *binary)
{
	binary->in_set = false;
	if (!binary->references)
		destroy(binary);
}

/* Without memory, @binary is only not shared. */
static void enter_set(struct binary_set *set, uint64_t key, struct binary *binary)
{
	struct binary *former = map_get(&set->by_key, key);

	if (map_put(&set->by_key, key, binary))
		return;
	binary->in_set = true;
	if (former)
		leave_set(former);
}

static struct binary *new_embedded(int outer, const char *path, uint64_t start)
{
	struct binary *binary;
	struct error ignored;
	struct image *image;

	if (image_embedded_open(&image, outer, path, start, &ignored))
		return NULL;
	binary = binary_new(DB_IMAGE_FILE, image_path(image));
	if (!binary) {
		image_close(image);
		return NULL;
	}
	binary->image = image;
	binary->embedded_at = start;
	return binary;
}

static uint64_t key_of_contents(int fd, const char *path)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return XXH3_64bits_withSeed(path, strlen(path), image_cache_stamp(&status));
}

/* The ELF file inside @outer whose code @map holds, or NULL. */
static struct binary *find_embedded(struct binary_set *set, int outer, const char *path,
				    const struct record_map *map)
{
	uint64_t key = key_of_contents(outer, path), start;
	uint64_t lowest = set->barren_key == key ? set->barren_until : 0;
	struct binary *binary;

	if (!image_embedded_find(outer, lowest, map->offset, &start)) {
		if (map->offset - lowest <= IMAGE_EMBEDDED_REACH) {
			set->barren_key = key;
			set->barren_until = map->offset;
		}
		return NULL;
	}
	binary = binary_get(map_get(&set->by_key, key + start));
	if (!binary) {
		binary = new_embedded(outer, path, start);
		if (!binary)
			return NULL;
		enter_set(set, key + start, binary);
	}
	if (map->offset - start < image_loaded_size(binary->image))
		return binary;
	binary_put(binary);
	return NULL;
}

static bool may_hold_embedded(const struct binary_set *set, const struct record_map *map)
{
	return set->live && map->offset && !(map->flags & RECORD_MAP_DATA);
}

/* For a file that is not ELF: an archive, or one to which a JIT writes its code. */
static struct binary *new_other_file(struct binary_set *set, const struct record *record,
				     const char *path)
{
	struct binary *binary = NULL;

	if (may_hold_embedded(set, &record->map)) {
		AUTO_CLOSE int outer = mapped_file_open_raw(record, path);

		if (outer >= 0)
			binary = find_embedded(set, outer, path, &record->map);
	}
	if (binary)
		return binary;
	return new_range(DB_IMAGE_ANON, path, record);
}

static struct binary *new_file(struct binary_set *set, const struct record *record, bool is_vdso)
{
	const struct record_map *map = &record->map;
	struct binary *binary = binary_new(is_vdso ? DB_IMAGE_VDSO : DB_IMAGE_FILE, map->path);
	int ret;

	if (!binary)
		return NULL;
	if (text_ends_with(binary->path, MAPPED_DELETED))
		binary->path[strlen(binary->path) - strlen(MAPPED_DELETED)] = '\0';
	binary->id = map->id;
	binary->checked_for = record->pid;
	if (is_vdso)
		ret = mapped_vdso_open(&binary->image, record, set->live);
	else if (map->flags & RECORD_MAP_REPLACED)
		ret = -ENOENT;
	else
		ret = mapped_file_open(&binary->image, record, binary->path, set->live);
	if (ret == -ENOEXEC) {
		struct binary *other = new_other_file(set, record, binary->path);

		destroy(binary);
		return other;
	}
	binary->is_unseen = ret && !is_vdso && (set->live || map->flags & RECORD_MAP_REPLACED);
	enter_set(set, key_of(map, is_vdso), binary);
	return binary;
}

/* A launcher may carry a library after its own end. Takes the reference to @outer. */
static struct binary *look_past_end(struct binary_set *set, struct binary *outer,
				    const struct record_map *map)
{
	struct binary *inner;

	if (!outer || !outer->image || outer->embedded_at || !may_hold_embedded(set, map) ||
	    map->offset < image_loaded_size(outer->image))
		return outer;
	inner = find_embedded(set, image_fd(outer->image), outer->path, map);
	if (!inner)
		return outer;
	binary_put(outer);
	return inner;
}

struct binary *binary_for_map(struct binary_set *set, const struct record *record)
{
	const char *path = record->map.path;
	bool is_vdso = !strcmp(path, "[vdso]");
	struct binary *binary;

	for (size_t i = 0; i < ARRAY_SIZE(fileless); i++)
		if (text_starts_with(path, fileless[i].prefix))
			return new_range(fileless[i].kind, fileless[i].name, record);
	if (*path != '/' && !is_vdso)
		return new_range(DB_IMAGE_ANON, path, record);

	binary = map_get(&set->by_key, key_of(&record->map, is_vdso));
	if (binary && is_current(set, binary, record))
		binary_get(binary);
	else
		binary = new_file(set, record, is_vdso);
	return look_past_end(set, binary, &record->map);
}

static void identify(struct binary *binary, const char *cache_dir)
{
	struct image_identity identity;
	struct error ignored;

	if (!binary->image || binary->is_proven || binary->is_unseen)
		return;
	if (image_cache_read(cache_dir, binary->image, &identity, &ignored)) {
		binary->is_unseen = true;
		return;
	}
	binary->id = identity.id;
	binary->digest = identity.digest;
	binary->is_proven = true;
}

void binary_describe(struct binary *binary, const char *cache_dir, struct db_image *record)
{
	identify(binary, cache_dir);
	record->kind = binary->kind;
	if (binary->id.size)
		record->identity =
			binary->id.is_build_id ? DB_IDENTITY_BUILD_ID : DB_IDENTITY_CONTENT;
	record->id_size = binary->id.size;
	memcpy(record->id, binary->id.bytes, binary->id.size);
	record->body_hash = binary->digest.body;
	record->code_hash = binary->digest.code;
	record->symbols_hash = binary->digest.symbols;
	record->dwarf_hash = binary->digest.dwarf;
	if (binary->is_unseen)
		record->flags = DB_IMAGE_UNSEEN;
	if (binary->kind == DB_IMAGE_FILE && binary->is_proven)
		record->mtime = image_status(binary->image)->st_mtime;
	/* A module's range would show where the kernel was loaded. */
	if (binary->kind != DB_IMAGE_MODULE) {
		record->start = binary->start;
		record->end = binary->end;
		record->pid = binary->pid;
	}
}

struct cfi_table *binary_rules(struct binary *binary)
{
	struct error ignored;

	if (!binary->cfi && binary->image)
		cfi_table_load(&binary->cfi, binary->image, &ignored);
	return binary->cfi;
}

void binary_set_sweep(struct binary_set *set, uint64_t now)
{
	VEC(uint64_t) expired = { 0 };

	map_for_each(slot, &set->by_key) {
		struct binary *binary = slot->value;

		if (binary->references)
			continue;
		if (!binary->unused_since)
			binary->unused_since = now;
		if (now - binary->unused_since > LINGER_NS && vec_push(&expired, slot->key))
			break;
	}
	vec_for_each(key, &expired)
		leave_set(map_remove(&set->by_key, *key));
	vec_free(&expired);
}

void binary_set_free(struct binary_set *set)
{
	map_for_each(slot, &set->by_key)
		destroy(slot->value);
	map_free(&set->by_key);
}
