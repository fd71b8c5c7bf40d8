/* Pairs each free with its allocation. A tick of heap-live holds the most that was live in it. */
#include "libcollect/heap/owner.h"

#include <search.h>

#include "libdb/writer.h"

static void raise_tick(struct heap_owner *owner)
{
	if (owner->live.bytes <= owner->highest.bytes)
		return;
	if (db_writer_count(owner->store->writer, DB_TICK, owner->tick_context, owner->tick,
			    owner->live.samples - owner->highest.samples,
			    owner->live.bytes - owner->highest.bytes))
		owner->highest = owner->live;
}

void heap_owner_advance(struct heap_owner *owner, uint64_t time)
{
	uint32_t tick = store_tick_at(owner->store, time);

	while (owner->tick < tick) {
		owner->tick++;
		owner->highest = (struct heap_amount){ 0 };
		raise_tick(owner);
	}
}

static void change_live(struct heap_owner *owner, struct heap_site *site, struct heap_amount amount)
{
	heap_sites_change_live(owner->sites, site, amount);
	heap_amount_add(&owner->live, amount);
	raise_tick(owner);
}

static void count_birth(struct heap_owner *owner, const struct heap_block *block)
{
	heap_owner_advance(owner, block->born);
	heap_sites_count_allocation(owner->sites, block->site, block->amount);
	change_live(owner, block->site, block->amount);
}

static void count_death(struct heap_owner *owner, const struct heap_block *block, uint64_t time)
{
	heap_owner_advance(owner, time);
	change_live(owner, block->site, heap_amount_negated(block->amount));
	if (block->born && time < block->born + DB_LIFETIME_SHORT_MS * NS_PER_MS)
		heap_sites_count_short_life(owner->sites, block->site, block->amount);
}

bool heap_owner_add_block(struct heap_owner *owner, const struct heap_block *block)
{
	struct heap_block *copy;

	if (map_get(&owner->blocks, block->serial))
		return false;
	copy = malloc(sizeof(*copy));
	if (!copy || map_put(&owner->blocks, block->serial, copy)) {
		free(copy);
		return false;
	}
	*copy = *block;
	count_birth(owner, block);
	return true;
}

void heap_owner_free_block(struct heap_owner *owner, uint64_t serial, uint64_t time)
{
	AUTO_FREE struct heap_block *block = map_remove(&owner->blocks, serial);

	if (block)
		count_death(owner, block, time);
}

static uint64_t end_of(const struct heap_block *mapping)
{
	return mapping->address + mapping->amount.bytes;
}

/* Mappings that overlap are equal. */
static int compare_mappings(const void *a, const void *b)
{
	const struct heap_block *x = a, *y = b;

	if (x->address >= end_of(y))
		return 1;
	return y->address >= end_of(x) ? -1 : 0;
}

/* Any one of those that overlap the range, or NULL. */
static struct heap_block *find_mapping(const struct heap_owner *owner, uint64_t start, uint64_t end)
{
	const struct heap_block range = { .address = start, .amount.bytes = end - start };
	struct heap_block **found =
		start < end ? tfind(&range, &owner->mappings, compare_mappings) : NULL;

	return found ? *found : NULL;
}

static struct heap_block *find_first_mapping(const struct heap_owner *owner, uint64_t start,
					     uint64_t end)
{
	struct heap_block *first = NULL;

	for (struct heap_block *found = find_mapping(owner, start, end); found;
	     found = find_mapping(owner, start, found->address))
		first = found;
	return first;
}

bool heap_owner_has_mapping(const struct heap_owner *owner, uint64_t address)
{
	return find_mapping(owner, address, address + 1);
}

/* Nothing may be mapped there. The program gave the size, which may be none or too large. */
static bool insert_mapping(struct heap_owner *owner, const struct heap_block *mapping)
{
	struct heap_block *copy;

	if (end_of(mapping) <= mapping->address)
		return false;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return false;
	*copy = *mapping;
	if (tsearch(copy, &owner->mappings, compare_mappings))
		return true;
	free(copy);
	return false;
}

bool heap_owner_add_mapping(struct heap_owner *owner, const struct heap_block *mapping)
{
	if (!insert_mapping(owner, mapping))
		return false;
	count_birth(owner, mapping);
	return true;
}

static void keep_piece(struct heap_owner *owner, struct heap_block piece, uint64_t start,
		       uint64_t end)
{
	piece.address = start;
	piece.amount.bytes = end - start;
	if (start < end && insert_mapping(owner, &piece))
		change_live(owner, piece.site, piece.amount);
}

static void remove_mapping(struct heap_owner *owner, struct heap_block *mapping)
{
	tdelete(mapping, &owner->mappings, compare_mappings);
	free(mapping);
}

static void cut_mapping(struct heap_owner *owner, struct heap_block *mapping, uint64_t start,
			uint64_t end, uint64_t time)
{
	struct heap_block old = *mapping;

	remove_mapping(owner, mapping);
	/* One that goes in pieces has no one lifetime. */
	if (start > old.address || end < end_of(&old))
		old.born = 0;
	count_death(owner, &old, time);
	keep_piece(owner, old, old.address, start);
	keep_piece(owner, old, end, end_of(&old));
}

bool heap_owner_unmap(struct heap_owner *owner, uint64_t start, uint64_t size, uint64_t serial,
		      uint64_t time)
{
	uint64_t end = start + size;
	bool has_met = false;

	for (uint64_t from = start; from < end;) {
		struct heap_block *mapping = find_first_mapping(owner, from, end);

		if (!mapping)
			break;
		from = end_of(mapping);
		if (mapping->serial > serial)
			continue;
		cut_mapping(owner, mapping, start, end, time);
		has_met = true;
	}
	return has_met;
}

void heap_owner_end(struct heap_owner *owner)
{
	map_for_each(slot, &owner->blocks) {
		struct heap_block *block = slot->value;

		heap_sites_abandon(owner->sites, block->site, block->amount);
		free(block);
	}
	while (owner->mappings) {
		struct heap_block *mapping = find_mapping(owner, 0, UINT64_MAX);

		heap_sites_abandon(owner->sites, mapping->site, mapping->amount);
		remove_mapping(owner, mapping);
	}
	map_free(&owner->blocks);
	free(owner);
}
