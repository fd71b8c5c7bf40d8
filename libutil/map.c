/* A hash map by open addressing with linear probing. Removal shifts entries back, so there are no
 * tombstones.
 */
#include "libutil/map.h"

#include <errno.h>
#include <string.h>

static size_t home(const struct map *map, uint64_t key)
{
	key *= 0x9e3779b97f4a7c15ULL;
	return (key ^ key >> 32) & (map->capacity - 1);
}

/* The slot that holds @key, or the free one where it belongs. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
	size_t at = home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? probe(map, key)->value : NULL;
}

static int grow(struct map *map)
{
	struct map grown = { .capacity = MAX(8, map->capacity * 2), .count = map->count };

	grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
	if (!grown.slots)
		return -ENOMEM;
	map_for_each(slot, map)
		*probe(&grown, slot->key) = *slot;
	free(map->slots);
	*map = grown;
	return 0;
}

int map_put(struct map *map, uint64_t key, void *value)
{
	struct map_slot *slot;

	if (map->count * 3 >= map->capacity * 2 && grow(map))
		return -ENOMEM;
	slot = probe(map, key);
	if (!slot->value)
		map->count++;
	*slot = (struct map_slot){ .key = key, .value = value };
	return 0;
}

void *map_remove(struct map *map, uint64_t key)
{
	void *value = map_get(map, key);
	size_t mask = map->capacity - 1, hole;

	if (!value)
		return NULL;
	hole = probe(map, key) - map->slots;
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void map_clear(struct map *map)
{
	if (map->count)
		memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	map->count = 0;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

struct map_slot *map_next(const struct map *map, struct map_slot *slot)
{
	for (size_t at = slot ? slot - map->slots + 1 : 0; at < map->capacity; at++)
		if (map->slots[at].value)
			return &map->slots[at];
	return NULL;
}
