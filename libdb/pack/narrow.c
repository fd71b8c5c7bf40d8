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

	if (number >= ARRAY_SIZE(layout->references))
		return 0;
	return layout->references[number].offset / sizeof(db_id);
}

static bool holds_arguments(const struct db_part *part, db_id id)
{
	if (db_part_type(part, id) == DB_LABEL)
		return !strcmp(db_part_string(part, db_part_get(part, label, id)->key),
			       DB_LABEL_COMMAND);
	if (db_part_type(part, id) == DB_META)
		return !strcmp(db_part_string(part, db_part_get(part, meta, id)->key),
			       DB_META_COMMAND);
	return false;
}

static bool is_hidden(const struct db_part *part, db_id id, const struct db_narrowing *narrowing)
{
	return narrowing->hides_arguments && holds_arguments(part, id);
}

static bool is_wanted(const struct db_part *part, db_id id, const struct db_narrowing *narrowing)
{
	switch (db_part_type(part, id)) {
	case DB_SAMPLE:
	case DB_ARC:
	case DB_TICK:
	case DB_WAIT_PEAK:
	case DB_WAIT_CARRY:
	case DB_WAKER:
	case DB_BLOCKS:
		return !narrowing->keep ||
		       narrowing->keep(part, db_part_get(part, counter, id), narrowing->ctx);
	case DB_META:
		return !is_hidden(part, id, narrowing);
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

	if (type == DB_STRING)
		return db_writer_string(writer, db_part_string(part, id));
	memcpy(&record, db_part_record(part, id), (size_t)db_layouts[type].units * DB_UNIT);
	for (size_t i = 0; reference_at(type, i); i++) {
		db_id *field = &record.fields[reference_at(type, i)];

		*field = copies[*field];
	}
	if (!db_layouts[type].is_counter)
		return db_writer_add(writer, type, &record);
	return db_writer_count(writer, type, record.counter.subject, record.counter.item,
			       record.counter.count, record.counter.weight);
}

static void mark_references(const struct db_part *part, db_id id, db_id *copies)
{
	const db_id *fields = db_part_record(part, id);
	enum db_type type = db_part_type(part, id);

	for (size_t i = 0; reference_at(type, i); i++) {
		db_id target = fields[reference_at(type, i)];

		/* A reference to a type that only a later release knows becomes 0. */
		if (target && db_part_type(part, target) < DB_TYPE_END)
			copies[target] = NEEDED;
	}
}

/* For records of @type, which describe the image that is their reference @number. */
static void mark_descriptions(const struct db_part *part, enum db_type type, size_t number,
			      db_id *copies)
{
	db_part_for_each(id, part, type) {
		const db_id *fields = db_part_record(part, id);

		if (copies[fields[reference_at(type, number)]]) {
			copies[id] = NEEDED;
			mark_references(part, id, copies);
		}
	}
}

/* A hidden label is needed only as a link to the next. */
static void mark_needed(const struct db_part *part, const struct db_narrowing *narrowing,
			db_id *copies)
{
	for (enum db_type type = DB_STRING; type < DB_TYPE_END; type++)
		db_part_for_each(id, part, type)
			if (is_wanted(part, id, narrowing))
				copies[id] = NEEDED;
	for (db_id id = db_part_id_limit(part) - 1; id; id--) {
		if (!copies[id])
			continue;
		if (!is_hidden(part, id, narrowing))
			mark_references(part, id, copies);
		else if (db_part_get(part, label, id)->next)
			copies[db_part_get(part, label, id)->next] = NEEDED;
	}
	mark_descriptions(part, DB_SYMBOL, 0, copies);
	mark_descriptions(part, DB_LINE, 1, copies);
}

static int no_room(const struct db_writer *writer, struct error *err)
{
	int ret = db_writer_error(writer, err);

	return ret ? ret : error_nomem(err);
}

int db_part_narrow(const struct db_part *part, const struct db_narrowing *narrowing,
		   struct db_writer *writer, struct error *err)
{
	const char *command = db_part_meta(part, DB_META_COMMAND);
	db_id limit = db_part_id_limit(part);
	AUTO_FREE db_id *copies = calloc(limit, sizeof(*copies));

	if (!copies)
		return error_nomem(err);
	mark_needed(part, narrowing, copies);
	for (db_id id = 0; id < limit; id++) {
		if (!copies[id])
			continue;
		if (is_hidden(part, id, narrowing)) {
			copies[id] = copies[db_part_get(part, label, id)->next];
			continue;
		}
		copies[id] = copy_record(part, id, copies, writer);
		if (!copies[id])
			return no_room(writer, err);
	}
	if (narrowing->hides_arguments && command &&
	    !db_writer_meta(writer, DB_META_COMMAND, "%.*s", (int)strcspn(command, " "), command))
		return no_room(writer, err);
	return 0;
}
