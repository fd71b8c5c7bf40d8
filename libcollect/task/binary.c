/* Tells what a mapping is of, and shares one open file among the processes that map it. */
#include "libcollect/task/binary.h"

#include <xxhash.h>

#include "libcollect/task/mapped_file.h"
#include "libutil/text.h"
#include "libutil/vec.h"

#define DELETED " (deleted)"
/* A compiler that is run again and again keeps its decoded unwind rules meanwhile. */
#define LINGER_NS (5 * NS_PER_SEC)

static const struct {
	const char *prefix;
	const char *name;
	enum db_image_kind kind;
} fileless[] = {
	{ "//anon", "anon", DB_IMAGE_ANON },	{ "/anon_hugepage", "anon", DB_IMAGE_ANON },
	{ "/dev/zero", "anon", DB_IMAGE_ANON }, { "/SYSV", "anon", DB_IMAGE_ANON },
	{ "[heap]", "[heap]", DB_IMAGE_HEAP },	{ "[stack", "[stack]", DB_IMAGE_STACK },
};

struct binary *binary_new(enum db_image_kind kind, const char *path)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	if (!binary || !(binary->path = strdup(path))) {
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
	if (binary && !--binary->references && !binary->in_set)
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
	uint64_t numbers[] = { map->device, map->inode, is_vdso && map->start <= UINT32_MAX,
			       XXH3_64bits(map->id.bytes, map->id.size) };

	return XXH3_64bits_withSeed(map->path, strlen(map->path),
				    XXH3_64bits(numbers, sizeof(numbers)));
}

/* Whether @binary, found under a mapping's key, is still what such a mapping holds. */
static bool is_current(const struct binary_set *set, const struct binary *binary)
{
	struct stat now;

	if (!binary->image)
		return !set->live;
	/* The open descriptor pins the inode's number, but the file may have been overwritten. */
	return !fstat(image_fd(binary->image), &now) && now.st_size == binary->status.st_size &&
	       !memcmp(&now.st_mtim, &binary->status.st_mtim, sizeof(now.st_mtim));
}

static void leave_set(struct binary *binary)
{
	binary->in_set = false;
	if (!binary->references)
		destroy(binary);
}

static struct binary *new_file(const struct binary_set *set, const struct record *record,
			       bool is_vdso)
{
	struct binary *binary =
		binary_new(is_vdso ? DB_IMAGE_VDSO : DB_IMAGE_FILE, record->map.path);
	int ret;

	if (!binary)
		return NULL;
	if (text_ends_with(binary->path, DELETED))
		binary->path[strlen(binary->path) - strlen(DELETED)] = '\0';
	binary->id = record->map.id;
	ret = is_vdso ? mapped_vdso_open(&binary->image, record, set->live) :
			mapped_file_open(&binary->image, record, binary->path, set->live);
	if (!ret) {
		fstat(image_fd(binary->image), &binary->status);
	} else if (ret == -ENOEXEC) {
		/* Some JITs write their code to a file or a memfd. */
		struct binary *range = new_range(DB_IMAGE_ANON, binary->path, record);

		destroy(binary);
		return range;
	}
	return binary;
}

struct binary *binary_for_map(struct binary_set *set, const struct record *record)
{
	const char *path = record->map.path;
	bool is_vdso = !strcmp(path, "[vdso]");
	struct binary *known, *binary;
	uint64_t key;

	for (size_t i = 0; i < ARRAY_SIZE(fileless); i++)
		if (text_starts_with(path, fileless[i].prefix))
			return new_range(fileless[i].kind, fileless[i].name, record);
	if (*path != '/' && !is_vdso)
		return new_range(DB_IMAGE_ANON, path, record);

	key = key_of(&record->map, is_vdso);
	known = map_get(&set->by_key, key);
	if (known && is_current(set, known))
		return binary_get(known);
	binary = new_file(set, record, is_vdso);
	if (binary && binary->kind != DB_IMAGE_ANON && !map_put(&set->by_key, key, binary)) {
		binary->in_set = true;
		if (known)
			leave_set(known);
	}
	return binary;
}

const struct cfi_rule *binary_rule(struct binary *binary, uint64_t offset)
{
	static const struct cfi_rule none = { .kind = CFI_NONE };
	struct error ignored;

	if (!binary->cfi &&
	    (!binary->image || cfi_table_load(&binary->cfi, binary->image, &ignored)))
		return &none;
	return cfi_table_find(binary->cfi, offset);
}

void binary_set_sweep(struct binary_set *set, uint64_t now)
{
	VEC(uint64_t) expired = { 0 };

	map_for_each(slot, &set->by_key) {
		struct binary *binary = slot->value;

		if (binary->references)
			continue;
		binary->unused_since = binary->unused_since ?: now;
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
