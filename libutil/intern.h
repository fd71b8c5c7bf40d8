/* Numbers distinct byte strings 0, 1, 2... in order of first sight. Keep what belongs to each key
 * in a VEC at the same index. A zeroed struct intern is empty. Clear the padding of a struct
 * before using it as a key.
 */
#ifndef LIBUTIL_INTERN_H
#define LIBUTIL_INTERN_H

#include "libutil/vec.h"

struct intern_key {
	void *bytes;
	uint32_t size;
	uint32_t hash;
};

struct intern {
	VEC(struct intern_key) keys;
	uint32_t *slots; /* index + 1, or 0 */
	size_t slot_count;
	VEC(char *) blocks;
	size_t block_used;
};

/* 1 if the key is new, 0 if it was known, or -ENOMEM. */
int intern_add(struct intern *table, const void *key, size_t size, uint32_t *index);
bool intern_find(const struct intern *table, const void *key, size_t size, uint32_t *index);
/* The table's one copy of @text, so equal strings give equal pointers. NULL without memory. */
const char *intern_string(struct intern *table, const char *text);
void intern_free(struct intern *table);

/* The copy is 8-byte aligned and stays in place until intern_free(). */
static inline const void *intern_key(const struct intern *table, uint32_t index)
{
	return table->keys.items[index].bytes;
}

static inline uint32_t intern_count(const struct intern *table)
{
	return table->keys.count;
}

#endif
