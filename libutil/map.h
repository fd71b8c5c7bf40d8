/* A hash map from 64-bit keys to non-NULL pointers. A zeroed struct map is empty. */
#ifndef LIBUTIL_MAP_H
#define LIBUTIL_MAP_H

#include "libutil/util.h"

struct map_slot {
	uint64_t key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t capacity; /* 0 or a power of two */
	size_t count;
};

/* NULL if absent. */
void *map_get(const struct map *map, uint64_t key);
/* Adds or replaces: 0 or -ENOMEM. */
int map_put(struct map *map, uint64_t key, void *value);
/* Returns the value that was removed, or NULL. */
void *map_remove(struct map *map, uint64_t key);
/* Empties it, and keeps its room. */
void map_clear(struct map *map);
/* Leaves an empty map. The values are the caller's. */
void map_free(struct map *map);

/* The first used slot after @slot (NULL: from the start), or NULL. */
struct map_slot *map_next(const struct map *map, struct map_slot *slot);

/* In no particular order. The body must not add or remove keys. */
#define map_for_each(slot, map) \
	for (struct map_slot * (slot) = map_next(map, NULL); (slot); (slot) = map_next(map, slot))

#endif
