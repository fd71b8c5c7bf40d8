/* Loads a large sealed file in a fraction of the memory.
 *
 * Nearly all its records are frames, and nearly all of those were written straight after their
 * caller. Such frames share a record for each code address. Only flawless files are loaded in this
 * way, so what is done about damage stays in part.c.
 */
#include <string.h>

#include "libdb/layout.h"
#include "libutil/vec.h"

#define RECENT_BITS 16

struct compactor {
	struct db_part *part;
	db_id next;
	uint32_t used; /* of the part's units */
	uint32_t recent[1 << RECENT_BITS]; /* units that hold frames, by their hash; or 0 */
};

/* Returns the unit at which the copy begins, or 0. */
static uint32_t append(struct compactor *compactor, const struct db_head *head)
{
	struct db_part *part = compactor->part;
	uint32_t unit = compactor->used;
	size_t wanted = (size_t)unit + head->units;

	if (wanted > part->capacity && vec_grow(&part->units, &part->capacity, wanted, DB_UNIT))
		return 0;
	memcpy(db_head_at(part->units, unit), head, (size_t)head->units * DB_UNIT);
	compactor->used = wanted;
	return unit;
}

/* As append(), for a frame that follows its caller. */
static uint32_t share(struct compactor *compactor, struct db_frame *frame)
{
	uint64_t hash = (frame->offset + frame->image + ((uint64_t)frame->line << 32) +
			 ((uint64_t)frame->flags << 48)) *
			0x9e3779b97f4a7c15;
	uint32_t *recent = &compactor->recent[hash >> (64 - RECENT_BITS)];

	frame->caller = 0;
	if (!*recent || memcmp(db_head_at(compactor->part->units, *recent), frame, sizeof(*frame)))
		*recent = append(compactor, &frame->head);
	return *recent;
}

static bool take_block(void *units, db_id first, uint32_t count, void *ctx)
{
	struct compactor *compactor = ctx;
	struct db_part *part = compactor->part;

	if (first != compactor->next || count > part->count - first)
		return false;
	for (uint32_t at = 0; at < count; at += db_head_at(units, at)->units) {
		struct db_head *head = db_head_at(units, at);
		struct db_frame *frame = (struct db_frame *)head;
		db_id id = first + at;
		bool follows;
		uint32_t unit;

		if (!db_part_index_sound(part, head, id, count - at))
			return false;
		follows = head->type == DB_FRAME && frame->caller == id - 1;
		unit = follows ? share(compactor, frame) : append(compactor, head);
		if (!unit)
			return false;
		part->links[id] = follows ? unit | DB_LINK_FOLLOWS : unit;
	}
	compactor->next += count;
	return true;
}

bool db_part_read_compact(struct db_part *part, const char *data, size_t size)
{
	AUTO_FREE struct compactor *compactor = calloc(1, sizeof(*compactor));
	const struct db_part empty = *part;

	part->types = calloc(part->count, sizeof(*part->types));
	part->links = calloc(part->count, sizeof(*part->links));
	if (compactor && part->types && part->links) {
		compactor->part = part;
		compactor->next = DB_FIRST_ID;
		compactor->used = DB_FIRST_ID;
		if (db_seal_for_each_block(data, size, take_block, compactor) &&
		    compactor->next == part->count)
			return true;
	}
	free(part->units);
	free(part->types);
	free(part->links);
	*part = empty;
	return false;
}
