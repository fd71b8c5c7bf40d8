/* An open-addressing index over keys that are packed into large blocks. */
#include "libutil/intern.h"

#include <xxhash.h>

#define BLOCK_SIZE 16384

static uint32_t *probe(const struct intern *table, const void *key, size_t size, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
		const struct intern_key *known = *slot ? &table->keys.items[*slot - 1] : NULL;

		if (!known || (known->hash == hash && known->size == size &&
			       !memcmp(known->bytes, key, size)))
			return slot;
	}
}

static int grow_index(struct intern *table)
{
	size_t slot_count = MAX(16, table->slot_count * 2);
	uint32_t *slots = calloc(slot_count, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	for (size_t i = 0; i < table->keys.count; i++) {
		size_t at = table->keys.items[i].hash;

		while (slots[at & (slot_count - 1)])
			at++;
		slots[at & (slot_count - 1)] = i + 1;
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = slot_count;
	return 0;
}

static void *copy_key(struct intern *table, const void *key, size_t size)
{
	size_t padded = roundup(size, 8);
	char *copy;

	if (!table->blocks.count || table->block_used + padded > BLOCK_SIZE) {
		char *block = malloc(MAX(padded, BLOCK_SIZE));

		if (!block || vec_push(&table->blocks, block)) {
			free(block);
			return NULL;
		}
		table->block_used = 0;
	}
	copy = table->blocks.items[table->blocks.count - 1] + table->block_used;
	table->block_used += padded;
	return memcpy(copy, key, size);
}

int intern_add(struct intern *table, const void *key, size_t size, uint32_t *index)
{
	struct intern_key added = { .size = size, .hash = XXH3_64bits(key, size) };
	uint32_t *slot;

	if (table->keys.count * 2 >= table->slot_count && grow_index(table))
		return -ENOMEM;
	slot = probe(table, key, size, added.hash);
	if (*slot) {
		*index = *slot - 1;
		return 0;
	}
	added.bytes = copy_key(table, key, size);
	if (!added.bytes || vec_push(&table->keys, added))
		return -ENOMEM;
	*slot = table->keys.count;
	*index = *slot - 1;
	return 1;
}

bool intern_find(const struct intern *table, const void *key, size_t size, uint32_t *index)
{
	uint32_t found = table->keys.count ? *probe(table, key, size, XXH3_64bits(key, size)) : 0;

	if (found)
		*index = found - 1;
	return found;
}

const char *intern_string(struct intern *table, const char *text)
{
	uint32_t index;

	if (intern_add(table, text, strlen(text) + 1, &index) < 0)
		return NULL;
	return intern_key(table, index);
}

void intern_free(struct intern *table)
{
	vec_for_each(block, &table->blocks)
		free(*block);
	vec_free(&table->blocks);
	vec_free(&table->keys);
	free(table->slots);
	*table = (struct intern){ 0 };
}
