/* Checksums, and the table of record types. */
#include "libdb/layout.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define REF(kind, field, type)                          \
	{                                               \
		offsetof(struct db_##kind, field), type \
	}

const struct db_layout db_layouts[DB_TYPE_END] = {
	[DB_STRING] = { .units = 1 },
	[DB_META] = { 1, false, { REF(meta, key, DB_STRING), REF(meta, value, DB_STRING) } },
	[DB_EVENT] = { 2,
		       false,
		       { REF(event, name, DB_STRING), REF(event, description, DB_STRING),
			 REF(event, mask_description, DB_STRING) } },
	[DB_IMAGE] = { 3, false, { REF(image, path, DB_STRING) } },
	[DB_SYMBOL] = { 1, false, { REF(symbol, image, DB_IMAGE), REF(symbol, name, DB_STRING) } },
	[DB_THREAD] = { 1,
			false,
			{ REF(thread, name, DB_STRING), REF(thread, process_name, DB_STRING),
			  REF(thread, application, DB_IMAGE) } },
	[DB_CONTEXT] = { 1,
			 false,
			 { REF(context, event, DB_EVENT), REF(context, thread, DB_THREAD),
			   REF(context, region, DB_STRING),
			   REF(context, detail, DB_REFERS_TO_ANY) } },
	[DB_FRAME] = { 1, false, { REF(frame, caller, DB_FRAME), REF(frame, image, DB_IMAGE) } },
	[DB_DATA] = { 1, false, { REF(data, image, DB_IMAGE) } },
	[DB_SAMPLE] = { 1,
			true,
			{ REF(counter, subject, DB_CONTEXT), REF(counter, item, DB_FRAME) } },
	[DB_ARC] = { 1, true, { REF(counter, subject, DB_CONTEXT), REF(counter, item, DB_FRAME) } },
	[DB_TICK] = { 1, true, { REF(counter, subject, DB_CONTEXT) } },
	[DB_LOSS] = { 1, true, { REF(counter, subject, DB_EVENT) } },
	[DB_TOTAL] = { 1, true, { REF(counter, subject, DB_EVENT) } },
	[DB_WAIT] = { 1, false, { REF(wait, lock, DB_DATA), REF(wait, file, DB_STRING) } },
	[DB_WAIT_PEAK] = { 1, true, { REF(counter, subject, DB_CONTEXT) } },
	[DB_WAKER] = { 1,
		       true,
		       { REF(counter, subject, DB_CONTEXT), REF(counter, item, DB_FRAME) } },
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
