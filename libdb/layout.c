/* Checksums, and the table of record types. */
#include "libdb/layout.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define REF(kind, field, wanted)                                              \
	{                                                                     \
		.offset = offsetof(struct db_##kind, field), .type = (wanted) \
	}
#define RECORD(kind, ...)                                                                  \
	{                                                                                  \
		.units = sizeof(struct db_##kind) / DB_UNIT, .references = { __VA_ARGS__ } \
	}
#define COUNTER(...)                                                          \
	{                                                                     \
		.units = 1, .is_counter = true, .references = { __VA_ARGS__ } \
	}
#define COUNTER_OF_FRAME COUNTER(REF(counter, subject, DB_CONTEXT), REF(counter, item, DB_FRAME))

const struct db_layout db_layouts[DB_TYPE_END] = {
	[DB_STRING] = { .units = 1 },
	[DB_META] = RECORD(meta, REF(meta, key, DB_STRING), REF(meta, value, DB_STRING)),
	[DB_EVENT] = RECORD(event, REF(event, name, DB_STRING), REF(event, description, DB_STRING),
			    REF(event, mask_description, DB_STRING)),
	[DB_IMAGE] = RECORD(image, REF(image, path, DB_STRING)),
	[DB_SYMBOL] = RECORD(symbol, REF(symbol, image, DB_IMAGE), REF(symbol, name, DB_STRING)),
	[DB_LABEL] = RECORD(label, REF(label, next, DB_LABEL), REF(label, key, DB_STRING),
			    REF(label, value, DB_REFERS_TO_ANY)),
	[DB_THREAD] =
		RECORD(thread, REF(thread, name, DB_STRING), REF(thread, process_name, DB_STRING),
		       REF(thread, application, DB_IMAGE), REF(thread, labels, DB_LABEL)),
	[DB_CONTEXT] = RECORD(
		context, REF(context, event, DB_EVENT), REF(context, thread, DB_THREAD),
		REF(context, labels, DB_REFERS_TO_ANY), REF(context, detail, DB_REFERS_TO_ANY)),
	[DB_FRAME] = RECORD(frame, REF(frame, caller, DB_FRAME), REF(frame, image, DB_IMAGE),
			    REF(frame, line, DB_LINE)),
	[DB_LINE] = RECORD(line, REF(line, file, DB_STRING), REF(line, image, DB_IMAGE)),
	[DB_DATA] = RECORD(data, REF(data, image, DB_IMAGE)),
	[DB_WAIT] = RECORD(wait, REF(wait, lock, DB_DATA), REF(wait, file, DB_STRING)),
	[DB_SAMPLE] = COUNTER_OF_FRAME,
	[DB_ARC] = COUNTER_OF_FRAME,
	[DB_WAIT_PEAK] = COUNTER_OF_FRAME,
	[DB_WAIT_CARRY] = COUNTER_OF_FRAME,
	[DB_BLOCKS] = COUNTER_OF_FRAME,
	[DB_WAKER] = COUNTER_OF_FRAME,
	[DB_TICK] = COUNTER(REF(counter, subject, DB_CONTEXT)),
	[DB_UNSAMPLED] = COUNTER(REF(counter, subject, DB_STRING)),
	[DB_LOSS] = COUNTER(REF(counter, subject, DB_EVENT)),
	[DB_TOTAL] = COUNTER(REF(counter, subject, DB_EVENT)),
};

static uint32_t checksum(const void *data, size_t size, uint64_t seed)
{
	return (uint32_t)XXH3_64bits_withSeed(data, size, seed) ?: 1;
}

/* Seeded with the id, so that a record is valid only in its own place. */
uint32_t db_record_check(const struct db_head *head, db_id id)
{
	return checksum(&head->type, (size_t)head->units * DB_UNIT - sizeof(head->check), id);
}

uint32_t db_header_check(const struct db_header *header)
{
	return checksum(&header->version, sizeof(*header) - offsetof(struct db_header, version), 0);
}

void db_header_finish(struct db_header *header)
{
	memcpy(header->magic, DB_MAGIC, sizeof(header->magic));
	header->version = DB_VERSION;
	header->check = db_header_check(header);
}
