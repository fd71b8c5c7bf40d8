/* Mappings in order of address. They are kept in short sorted blocks, so that a search is two
 * binary ones, and a change moves no more than one block's worth.
 */
#include "libcollect/task/space.h"

#define BLOCK_MAX 128

struct cursor {
	size_t block; /* the number of blocks if there is no such mapping */
	size_t index;
};

static uint64_t block_end(const struct space_block *block)
{
	return block->items[block->count - 1].end;
}

/* The first mapping that ends past @address. */
static struct cursor search(const struct space *space, uint64_t address)
{
	struct cursor cursor = { 0 };
	const struct space_block *block;

	for (size_t high = space->blocks.count; cursor.block < high;) {
		size_t middle = cursor.block + (high - cursor.block) / 2;

		if (block_end(&space->blocks.items[middle]) <= address)
			cursor.block = middle + 1;
		else
			high = middle;
	}
	if (cursor.block == space->blocks.count)
		return cursor;
	block = &space->blocks.items[cursor.block];
	for (size_t high = block->count; cursor.index < high;) {
		size_t middle = cursor.index + (high - cursor.index) / 2;

		if (block->items[middle].end <= address)
			cursor.index = middle + 1;
		else
			high = middle;
	}
	return cursor;
}

static struct mapping *mapping_at(const struct space *space, struct cursor cursor)
{
	if (cursor.block == space->blocks.count)
		return NULL;
	return &space->blocks.items[cursor.block].items[cursor.index];
}

const struct mapping *space_find_next(const struct space *space, uint64_t address)
{
	return mapping_at(space, search(space, address));
}

const struct mapping *space_find_previous(const struct space *space, uint64_t address)
{
	struct cursor cursor = search(space, address);

	if (!cursor.index) {
		if (!cursor.block)
			return NULL;
		cursor.block--;
		cursor.index = space->blocks.items[cursor.block].count;
	}
	cursor.index--;
	return mapping_at(space, cursor);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find_next(space, address);

	if (!mapping || mapping->start > address || mapping->is_data)
		return NULL;
	return mapping;
}

/* A new block at @position, with a copy of @count mappings, which is not 0. 0 or -ENOMEM. */
static int insert_block(struct space *space, size_t position, const struct mapping *mappings,
			size_t count)
{
	struct space_block block = { .count = count, .capacity = count }, *slot;

	if (vec_reserve(&space->blocks, space->blocks.count + 1))
		return -ENOMEM;
	block.items = malloc(count * sizeof(*mappings));
	if (!block.items)
		return -ENOMEM;
	memcpy(block.items, mappings, count * sizeof(*mappings));
	slot = &space->blocks.items[position];
	memmove(slot + 1, slot, (space->blocks.count - position) * sizeof(*slot));
	*slot = block;
	space->blocks.count++;
	return 0;
}

static int split_block(struct space *space, size_t position)
{
	const struct space_block *block = &space->blocks.items[position];
	size_t half = block->count / 2;

	if (insert_block(space, position + 1, block->items + half, block->count - half))
		return -ENOMEM;
	space->blocks.items[position].count = half;
	return 0;
}

/* Nothing is mapped where @mapping goes. Takes its reference, also on failure. */
static int insert(struct space *space, struct mapping mapping)
{
	struct cursor cursor = search(space, mapping.start);
	struct space_block *block;
	struct mapping *slot;

	if (!space->blocks.count) {
		if (insert_block(space, 0, &mapping, 1))
			goto put_binary;
		return 0;
	}
	if (cursor.block == space->blocks.count) {
		cursor.block--;
		cursor.index = space->blocks.items[cursor.block].count;
	}
	block = &space->blocks.items[cursor.block];
	if (vec_reserve(block, block->count + 1))
		goto put_binary;
	slot = &block->items[cursor.index];
	memmove(slot + 1, slot, (block->count - cursor.index) * sizeof(*slot));
	*slot = mapping;
	block->count++;
	return block->count < BLOCK_MAX ? 0 : split_block(space, cursor.block);

put_binary:
	binary_put(mapping.binary);
	return -ENOMEM;
}

static void remove_at(struct space *space, struct cursor cursor)
{
	struct space_block *block = &space->blocks.items[cursor.block];
	struct mapping *slot = &block->items[cursor.index];

	binary_put(slot->binary);
	block->count--;
	memmove(slot, slot + 1, (block->count - cursor.index) * sizeof(*slot));
	if (block->count)
		return;
	vec_free(block);
	space->blocks.count--;
	memmove(block, block + 1, (space->blocks.count - cursor.block) * sizeof(*block));
}

static struct mapping tail_of(const struct mapping *whole, uint64_t start)
{
	struct mapping tail = *whole;

	tail.start = start;
	tail.offset = mapping_offset(whole, start);
	return tail;
}

static int unmap(struct space *space, uint64_t start, uint64_t end)
{
	for (;;) {
		struct cursor cursor = search(space, start);
		struct mapping *old = mapping_at(space, cursor);

		if (!old || old->start >= end)
			return 0;
		if (old->start < start && old->end > end) {
			struct mapping tail = tail_of(old, end);

			old->end = start;
			binary_get(tail.binary);
			return insert(space, tail);
		}
		if (old->start < start)
			old->end = start;
		else if (old->end > end)
			*old = tail_of(old, end);
		else
			remove_at(space, cursor);
	}
}

void space_add(struct space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end) {
		binary_put(mapping.binary);
	} else if (unmap(space, mapping.start, mapping.end)) {
		binary_put(mapping.binary);
		space_clear(space);
	} else if (insert(space, mapping)) {
		space_clear(space);
	}
}

void space_copy(struct space *to, const struct space *from)
{
	vec_for_each(block, &from->blocks) {
		if (insert_block(to, to->blocks.count, block->items, block->count)) {
			space_clear(to);
			return;
		}
		vec_for_each(mapping, block)
			binary_get(mapping->binary);
	}
}

void space_clear(struct space *space)
{
	vec_for_each(block, &space->blocks) {
		vec_for_each(mapping, block)
			binary_put(mapping->binary);
		vec_free(block);
	}
	vec_free(&space->blocks);
}

uint64_t space_function_start(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);
	struct cfi_table *table = mapping ? binary_rules(mapping->binary) : NULL;
	uint64_t into;

	if (!table || !cfi_table_offset_in_function(table, mapping_offset(mapping, address), &into))
		return 0;
	return address - into;
}

uint64_t space_callee_before(const struct space *space, uint64_t return_address)
{
	const struct mapping *mapping = space_find(space, return_address - 1);
	struct cfi_table *table = mapping ? binary_rules(mapping->binary) : NULL;
	int64_t distance;

	if (!table || cfi_table_call_before(table, mapping_offset(mapping, return_address),
					    &distance) != CFI_CALL_WITHIN)
		return 0;
	return return_address + distance;
}
