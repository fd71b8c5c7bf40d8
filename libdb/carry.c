/* Follows references by the table of layouts. Each leads to a lower id, so this ends. */
#include "libdb/carry.h"

#include <string.h>

#include "libdb/layout.h"

static db_id *reference_in(struct db_head *head, size_t index)
{
	uint8_t offset = db_layouts[head->type].references[index].offset;

	return offset ? (db_id *)((char *)head + offset) : NULL;
}

static db_id known_copy(const struct db_carrier *carrier, db_id id)
{
	return (uintptr_t)map_get(&carrier->copies, id);
}

static db_id copy_with_references(struct db_carrier *carrier, const struct db_head *original)
{
	size_t size = (size_t)original->units * DB_UNIT;
	AUTO_FREE struct db_head *copy = malloc(size);

	if (!copy)
		return 0;
	memcpy(copy, original, size);
	for (size_t i = 0; i < ARRAY_SIZE(db_layouts->references); i++) {
		db_id *reference = reference_in(copy, i);

		if (!reference || !*reference)
			continue;
		*reference = db_carry(carrier, *reference);
		if (!*reference)
			return 0;
	}
	return db_writer_add(carrier->to, copy->type, copy);
}

static bool note_place(struct db_carrier *carrier, const struct db_frame *frame)
{
	uint64_t offset = frame->flags & DB_FRAME_RETURN ? frame->offset - 1 : frame->offset;

	return !vec_push(&carrier->places,
			 (struct db_carried_place){ .image = frame->image, .offset = offset });
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack, which is bounded */
db_id db_carry(struct db_carrier *carrier, db_id id)
{
	const struct db_head *original;
	db_id copy = known_copy(carrier, id);

	if (!id || copy)
		return copy;
	original = db_writer_record(carrier->from, id);
	if (original->type == DB_FRAME && !note_place(carrier, (const struct db_frame *)original))
		return 0;
	if (original->type == DB_STRING)
		copy = db_writer_string(carrier->to, ((const struct db_string *)original)->text);
	else
		copy = copy_with_references(carrier, original);
	/* Without memory it is merely copied again. */
	if (copy)
		map_put(&carrier->copies, id, (void *)(uintptr_t)copy);
	return copy;
}

static int compare_places(const void *left, const void *right)
{
	const struct db_carried_place *a = left, *b = right;

	return COMPARE(a->image, b->image) ?: COMPARE(a->offset, b->offset);
}

static int compare_symbol_to_place(const void *key, const void *item)
{
	const struct db_symbol *symbol = key;
	const struct db_carried_place *place = item;

	if (symbol->image != place->image)
		return COMPARE(symbol->image, place->image);
	if (place->offset < symbol->offset)
		return 1;
	return place->offset - symbol->offset < symbol->size ? 0 : -1;
}

void db_carrier_finish(struct db_carrier *carrier)
{
	db_id end = carrier->places.count ? db_writer_id_limit(carrier->from) : 0;

	vec_sort(&carrier->places, compare_places);
	for (db_id id = DB_FIRST_ID; id < end; id += db_writer_record(carrier->from, id)->units) {
		const struct db_head *head = db_writer_record(carrier->from, id);

		if (head->type == DB_SYMBOL &&
		    bsearch(head, carrier->places.items, carrier->places.count,
			    sizeof(*carrier->places.items), compare_symbol_to_place))
			db_carry(carrier, id);
	}
	map_free(&carrier->copies);
	vec_free(&carrier->places);
}
