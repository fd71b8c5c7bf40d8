/* A set of labels is a chain of records, so sets that differ in their newest label share the rest. */
#include "libdb/label.h"

#include <string.h>

/* Readers look no further, so that a hostile file cannot make each look-up long. */
#define MOST_LABELS 256

db_id db_label_add(struct db_writer *writer, db_id labels, const char *key, db_id value)
{
	const struct db_label label = {
		.next = labels,
		.key = db_writer_string(writer, key),
		.value = value,
	};

	if (!label.key || !label.value)
		return 0;
	return db_writer_add(writer, DB_LABEL, &label);
}

db_id db_label_add_text(struct db_writer *writer, db_id labels, const char *key, const char *text)
{
	return db_label_add(writer, labels, key, db_writer_string(writer, text));
}

static db_id find_in_set(const struct db_part *part, db_id labels, const char *key)
{
	if (db_part_type(part, labels) == DB_STRING)
		return strcmp(key, DB_LABEL_REGION) ? 0 : labels;
	for (int i = 0; i < MOST_LABELS && db_part_type(part, labels) == DB_LABEL; i++) {
		const struct db_label *label = db_part_get(part, label, labels);

		if (!strcmp(db_part_string(part, label->key), key))
			return label->value;
		labels = label->next;
	}
	return 0;
}

db_id db_label_find(const struct db_part *part, db_id context, const char *key, enum db_type type)
{
	const struct db_context *record = db_part_get(part, context, context);
	db_id value = find_in_set(part, record->labels, key);

	if (!value)
		value = find_in_set(part, db_part_get(part, thread, record->thread)->labels, key);
	return db_part_type(part, value) == type ? value : 0;
}
