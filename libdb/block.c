/* Nearly all records are frames and samples. Each of those two groups is transposed (byte 0 of each
 * unit, then byte 1 of each...), which puts like bytes together. What can be foreseen in them is
 * stored as the difference from that: a reference is mostly to the record before, and a weight is
 * the count times a period. docs/format.md has the layouts.
 */
#include "libdb/block.h"

#include <string.h>

union unit {
	uint8_t bytes[DB_UNIT];
	struct db_head head;
	struct db_frame frame;
	struct db_counter counter;
};

/* Where each group's next unit is in a block's bytes, and how far apart its bytes lie. */
struct cursors {
	size_t at[DB_GROUPS];
	size_t stride[DB_GROUPS];
};

static enum db_group group_of(const struct db_head *head)
{
	if (head->units == 1 && head->type == DB_FRAME)
		return DB_GROUP_FRAME;
	if (head->units == 1 && head->type == DB_SAMPLE)
		return DB_GROUP_SAMPLE;
	return DB_GROUP_OTHER;
}

/* The block's first @count bytes give the units' groups. */
static struct cursors place_groups(const struct db_block *block, uint32_t count)
{
	struct cursors cursors = { 0 };
	size_t at = count;

	for (uint32_t i = 0; i < count; i++)
		cursors.stride[block->bytes[i]]++;
	for (enum db_group group = 0; group < DB_GROUPS; group++) {
		cursors.at[group] = at;
		at += cursors.stride[group] * DB_UNIT;
	}
	cursors.stride[DB_GROUP_OTHER] = 1;
	return cursors;
}

/* An offset's two low bytes are nearly random, and its third is not. */
static struct db_block_ends find_ends(const struct cursors *cursors, uint32_t count)
{
	size_t start = offsetof(struct db_block, bytes), column = cursors->stride[DB_GROUP_FRAME];
	size_t frames = start + cursors->at[DB_GROUP_FRAME];
	size_t images = frames + column * offsetof(struct db_frame, image);
	size_t offsets = frames + column * offsetof(struct db_frame, offset);
	size_t samples = start + cursors->at[DB_GROUP_SAMPLE];
	size_t end = start + (size_t)count * (DB_UNIT + 1);

	return (struct db_block_ends){ .items = { start + count, frames, images, offsets,
						  offsets + 2 * column, samples, end } };
}

static size_t take_place(struct cursors *cursors, enum db_group group)
{
	size_t at = cursors->at[group];

	cursors->at[group] += group == DB_GROUP_OTHER ? DB_UNIT : 1;
	return at;
}

/* Its own inverse. */
static void flip_reference(union unit *unit, enum db_group group, db_id id)
{
	db_id *reference = group == DB_GROUP_FRAME ? &unit->frame.caller : &unit->counter.item;

	if (group != DB_GROUP_OTHER && *reference)
		*reference = id - *reference;
}

static uint64_t period_after(const struct db_counter *sample, uint64_t period)
{
	if (!sample->count || sample->weight == sample->count * period)
		return period;
	return sample->weight / sample->count;
}

uint32_t db_block_pack(struct db_block *block, const void *units, db_id first, uint32_t count,
		       struct db_block_ends *ends)
{
	const union unit *rows = (const union unit *)units + first;
	uint32_t taken = 0, next_record = 0;
	struct cursors cursors;
	uint64_t period = 0;

	block->first = first | DB_BLOCK_GROUPED;
	while (taken < DB_SEAL_UNITS && first + taken < count) {
		memset(block->bytes + taken, group_of(&rows[taken].head), rows[taken].head.units);
		taken += rows[taken].head.units;
	}
	cursors = place_groups(block, taken);
	*ends = find_ends(&cursors, taken);
	for (uint32_t i = 0; i < taken; i++) {
		enum db_group group = block->bytes[i];
		size_t at = take_place(&cursors, group);
		union unit unit = rows[i];

		/* zstd's checksum stands in for those of the records, which would not compress. */
		if (i == next_record) {
			next_record += unit.head.units;
			unit.head.check = 0;
		}
		flip_reference(&unit, group, first + i);
		if (group == DB_GROUP_SAMPLE) {
			unit.counter.weight -= unit.counter.count * period;
			period = period_after(&rows[i].counter, period);
		}
		for (size_t byte = 0; byte < DB_UNIT; byte++)
			block->bytes[at + byte * cursors.stride[group]] = unit.bytes[byte];
	}
	return taken;
}

uint32_t db_block_count(const struct db_block *block, size_t size)
{
	bool is_grouped = block->first & DB_BLOCK_GROUPED;
	size_t unit_size = is_grouped ? DB_UNIT + 1 : DB_UNIT;
	size_t count = size / unit_size;

	if (size % unit_size != sizeof(block->first) || count > DB_SEAL_MAX_UNITS ||
	    db_block_first(block) < DB_FIRST_ID)
		return 0;
	for (size_t i = 0; is_grouped && i < count; i++)
		if (block->bytes[i] >= DB_GROUPS)
			return 0;
	return count;
}

static void unpack_groups(const struct db_block *block, uint32_t count, union unit *rows)
{
	struct cursors cursors = place_groups(block, count);
	uint64_t period = 0;

	for (uint32_t i = 0; i < count; i++) {
		enum db_group group = block->bytes[i];
		const uint8_t *from = block->bytes + take_place(&cursors, group);
		size_t stride = cursors.stride[group];
		union unit *unit = &rows[i];

		for (size_t byte = 0; byte < DB_UNIT; byte++)
			unit->bytes[byte] = from[byte * stride];
		flip_reference(unit, group, db_block_first(block) + i);
		if (group == DB_GROUP_SAMPLE) {
			unit->counter.weight += unit->counter.count * period;
			period = period_after(&unit->counter, period);
		}
	}
}

void db_block_unpack(const struct db_block *block, uint32_t count, void *units)
{
	union unit *rows = units;

	if (block->first & DB_BLOCK_GROUPED) {
		unpack_groups(block, count, rows);
		return;
	}
	for (size_t i = 0; i < count; i++)
		for (size_t byte = 0; byte < DB_UNIT; byte++)
			rows[i].bytes[byte] = block->bytes[byte * count + i];
}
