/* Copies some of a part's samples. References lead only to earlier records, so one pass backwards
 * finds what is needed, and one forwards copies it.
 */
#include "libdb/pack/narrow.h"

#include <string.h>

#include "libdb/layout.h"

#define NEEDED UINT32_MAX

union record {
	struct db_image largest;
	struct db_counter counter;
	db_id fields[sizeof(struct db_image) / sizeof(db_id)];
};

/* Where a record of @type keeps its reference @number, among the fields; 0 after the last. */
static size_t reference_at(enum db_type type, size_t number)
{
	const struct db_layout *layout = &db_layouts[type];

	return number < ARRAY_SIZE(layout->references) ?
		       layout->references[number].offset / sizeof(db_id) :
		       0;
}

static bool is_wanted(const struct db_part *part, db_id id, db_keep_fn keep, void *ctx)
{
	switch (db_part_type(part, id)) {
	case DB_SAMPLE:
	case DB_ARC:
	case DB_TICK:
	case DB_WAIT_PEAK:
	case DB_WAIT_CARRY:
	case DB_WAKER:
		return keep(part, db_part_get(part, counter, id), ctx);
	case DB_META:
	case DB_EVENT:
	case DB_LOSS:
	case DB_TOTAL:
	case DB_UNSAMPLED:
		return true;
	default:
		return false;
	}
}

/* Returns the record's id in the copy; for a counter, anything but 0. */
static db_id copy_record(const struct db_part *part, db_id id, const db_id *copies,
			 struct db_writer *writer)
{
	enum db_type type = db_part_type(part, id);
	union record record;
	size_t at;

	if (type == DB_STRING)
		return db_writer_string(writer, db_part_string(part, id));
	memcpy(&record, db_part_record(part, id), (size_t)db_layouts[type].units * DB_UNIT);
	for (size_t i = 0; (at = reference_at(type, i)); i++)
		record.fields[at] = copies[record.fields[at]];
	if (!db_layouts[type].is_counter)
		return db_writer_add(writer, type, &record);
	return db_writer_count(writer, type, record.counter.subject, record.counter.item,
			       record.counter.count, record.counter.weight);
}

static void mark_references(const struct db_part *part, db_id id, db_id *copies)
{
	const db_id *fields = db_part_record(part, id);
	size_t at;

	/* A reference to a type that only a later release knows becomes 0. */
	for (size_t i = 0; (at = reference_at(db_part_type(part, id), i)); i++)
		if (fields[at] && db_part_type(part, fields[at]) < DB_TYPE_END)
			copies[fields[at]] = NEEDED;
}

int db_part_narrow(const struct db_part *part, db_keep_fn keep, void *ctx, struct db_writer *writer,
		   struct error *err)
{
	db_id limit = db_part_id_limit(part);
	AUTO_FREE db_id *copies = calloc(limit, sizeof(*copies));

	if (!copies)
		return error_nomem(err);
	for (enum db_type type = DB_STRING; type < DB_TYPE_END; type++)
		db_part_for_each(id, part, type)
			if (is_wanted(part, id, keep, ctx))
				copies[id] = NEEDED;
	for (db_id id = limit; id--;)
		if (copies[id])
			mark_references(part, id, copies);
	db_part_for_each(id, part, DB_SYMBOL) {
		if (copies[db_part_get(part, symbol, id)->image]) {
			copies[id] = NEEDED;
			mark_references(part, id, copies);
		}
	}
	for (db_id id = 0; id < limit; id++) {
		if (!copies[id])
			continue;
		copies[id] = copy_record(part, id, copies, writer);
		if (!copies[id])
			return db_writer_error(writer, err) ?: error_nomem(err);
	}
	return 0;
}
