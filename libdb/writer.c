/* Appends records to a mapped file, and finds them again through the hash table at its end.
 *
 *   | header | header | records ...  | free units | hash table: two slots for each unit | stamps |
 *
 * A reader sees only the records below the header's committed length, and these never move. So the
 * writer can die at any instruction. Only counters change in place: their check is DB_CHECK_BUSY
 * meanwhile. Growing doubles the room and builds a new table from the records; readers never use
 * the table.
 */
#include "libdb/writer_internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libdb/session.h"
#include "libutil/file.h"

/* After a failure to grow, this many attempts fail at once, or fewer if a commit comes first. */
#define RETRY_AFTER 4096

/* The bytes from head->type on that make a record the one it is. */
static size_t key_size(const struct db_head *head)
{
	size_t end = db_layouts[head->type].is_counter ? offsetof(struct db_counter, count) :
							 (size_t)head->units * DB_UNIT;

	return end - offsetof(struct db_head, type);
}

static size_t hash_of(const struct db_head *head)
{
	return XXH3_64bits(&head->type, key_size(head));
}

static uint32_t *slot_at(const struct db_writer *writer, size_t hash)
{
	return &writer->table[hash & ((size_t)writer->capacity * DB_SLOTS_PER_UNIT - 1)];
}

/* The id of @head's twin, or 0. */
static db_id find(const struct db_writer *writer, const struct db_head *head, size_t hash)
{
	size_t size = key_size(head);

	for (size_t at = hash;; at++) {
		db_id id = *slot_at(writer, at);
		const struct db_head *known = db_head_at(writer->base, id);

		if (!id ||
		    (known->units == head->units && !memcmp(&known->type, &head->type, size)))
			return id;
	}
}

/* For a record that is known to have no twin, which spares a cache miss for each slot passed. */
static uint32_t *free_slot(const struct db_writer *writer, size_t hash)
{
	size_t at = hash;

	while (*slot_at(writer, at))
		at++;
	return slot_at(writer, at);
}

void db_writer_publish(struct db_writer *writer, uint32_t table)
{
	struct db_header header = { .form = DB_FORM_PLAIN,
				    .committed = writer->committed,
				    .durable = writer->durable,
				    .table = table };

	db_header_finish(&header);
	for (db_id copy = 0; copy < DB_FIRST_ID; copy++) {
		/* The records, and the other copy, are whole before this one changes. Pairs with
		 * the order of the reader's system calls: header first, then records.
		 */
		__atomic_thread_fence(__ATOMIC_RELEASE);
		memcpy(db_head_at(writer->base, copy), &header, sizeof(header));
	}
}

int db_writer_resize(struct db_writer *writer, uint32_t capacity)
{
	size_t size = db_writer_file_size(capacity);
	char *base;
	int ret;

	if (capacity > DB_MAX_UNITS)
		return -EFBIG;
	/* Reserved before it is mapped, so that a full disk is an error and not a SIGBUS. */
	ret = writer->fd < 0 ? 0 : -posix_fallocate(writer->fd, 0, size);
	if (ret)
		return ret;
	if (writer->base)
		base = mremap(writer->base, db_writer_file_size(writer->capacity), size,
			      MREMAP_MAYMOVE);
	else
		base = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    writer->fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, writer->fd,
			    0);
	if (base == MAP_FAILED)
		return -errno;

	/* The new table lies wholly past the old end of the file, so it starts as zeros. */
	writer->base = base;
	writer->capacity = capacity;
	writer->table = (uint32_t *)db_head_at(base, capacity);
	writer->stamps = (uint32_t *)(base + db_stamps_offset(capacity));
	for (db_id id = DB_FIRST_ID; id < writer->used; id += db_head_at(base, id)->units)
		*free_slot(writer, hash_of(db_head_at(base, id))) = id;
	db_writer_publish(writer, capacity);
	return 0;
}

static bool grow(struct db_writer *writer)
{
	int ret;

	if (writer->refusals_left) {
		writer->refusals_left--;
		return false;
	}
	ret = db_writer_resize(writer, writer->capacity * 2);
	if (ret) {
		writer->failure = ret;
		writer->refusals_left = RETRY_AFTER;
	}
	return !ret;
}

/* @head must be new. */
static db_id append(struct db_writer *writer, const struct db_head *head, size_t hash)
{
	db_id id = writer->used;
	struct db_head *copy;

	while (id + head->units > writer->capacity)
		if (!grow(writer))
			return 0;
	*free_slot(writer, hash) = id;
	copy = memcpy(db_head_at(writer->base, id), head, (size_t)head->units * DB_UNIT);
	copy->check = db_record_check(copy, id);
	writer->used += head->units;
	return id;
}

static db_id intern(struct db_writer *writer, const struct db_head *head)
{
	size_t hash = hash_of(head);
	db_id known = find(writer, head, hash);

	return known ? known : append(writer, head, hash);
}

db_id db_writer_add(struct db_writer *writer, enum db_type type, const void *record)
{
	struct db_head *head =
		memcpy(writer->scratch, record, (size_t)db_layouts[type].units * DB_UNIT);

	*head = (struct db_head){ .type = type, .units = db_layouts[type].units };
	return intern(writer, head);
}

/* A look-up misses the cache twice. So each call fetches a slot, and the record of an earlier one. */
void db_writer_expect(struct db_writer *writer, const struct db_frame *frame)
{
	uint32_t *hash = &writer->expected[writer->expected_count++ % DB_EXPECTED_SLOTS];
	const struct db_head *known = db_head_at(writer->base, *slot_at(writer, *hash));
	struct db_frame key = *frame;

	__builtin_prefetch(known);
	/* Its counter, as a rule. */
	__builtin_prefetch((const char *)known + DB_UNIT);
	key.head = (struct db_head){ .type = DB_FRAME, .units = 1 };
	*hash = hash_of(&key.head);
	__builtin_prefetch(slot_at(writer, *hash));
}

db_id db_writer_string(struct db_writer *writer, const char *text)
{
	size_t length = strnlen(text, DB_STRING_MAX);
	size_t size = roundup(sizeof(struct db_string) + length + 1, DB_UNIT);
	struct db_string *string = memset(writer->scratch, 0, size);

	string->head = (struct db_head){ .type = DB_STRING, .units = size / DB_UNIT };
	memcpy(string->text, text, length);
	return intern(writer, &string->head);
}

bool db_writer_meta(struct db_writer *writer, const char *key, const char *format, ...)
{
	struct db_meta meta = { .serial = writer->meta_serial++ };
	va_list args;
	char *value;
	int length;

	va_start(args, format);
	length = vasprintf(&value, format, args);
	va_end(args);
	if (length < 0) {
		writer->failure = -ENOMEM;
		return false;
	}
	meta.key = db_writer_string(writer, key);
	meta.value = db_writer_string(writer, value);
	free(value);
	return meta.key && meta.value && db_writer_add(writer, DB_META, &meta);
}

void db_writer_facts(struct db_writer *writer, const struct db_fact *facts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (facts[i].value)
			db_writer_meta(writer, facts[i].key, "%s", facts[i].value);
}

/* A frame's first counter is written straight after it, and is mostly its only one. The frame has
 * just been looked up, so this spares the cache misses of a search.
 */
static db_id intern_counter(struct db_writer *writer, const struct db_counter *key)
{
	db_id id = key->item + db_layouts[DB_FRAME].units;
	const struct db_counter *next;

	if (key->head.type != DB_SAMPLE || !key->item || id > writer->used)
		return intern(writer, &key->head);
	if (id == writer->used)
		return append(writer, &key->head, hash_of(&key->head));
	next = (const struct db_counter *)db_head_at(writer->base, id);
	if (next->head.type == DB_SAMPLE && next->subject == key->subject &&
	    next->item == key->item)
		return id;
	return intern(writer, &key->head);
}

bool db_writer_count(struct db_writer *writer, enum db_type type, db_id subject, uint32_t item,
		     uint64_t count, uint64_t weight)
{
	struct db_counter key = { .head = { .type = type, .units = 1 },
				  .subject = subject,
				  .item = item };
	db_id id = intern_counter(writer, &key);
	struct db_counter *counter;
	uint32_t *stamp;

	if (!id)
		return false;
	counter = (struct db_counter *)db_head_at(writer->base, id);
	stamp = &writer->stamps[id / DB_BLOCK_UNITS];
	weight = type == DB_WAIT_PEAK ? MAX(counter->weight, weight) : counter->weight + weight;
	/* The releases keep these four stores in order for a reader, whose partner is the second
	 * look that part.c takes at a counter with a bad check.
	 */
	__atomic_store_n(&counter->head.check, DB_CHECK_BUSY, __ATOMIC_RELAXED);
	__atomic_store_n(&counter->count, counter->count + count, __ATOMIC_RELEASE);
	__atomic_store_n(&counter->weight, weight, __ATOMIC_RELEASE);
	__atomic_store_n(&counter->head.check, db_record_check(&counter->head, id),
			 __ATOMIC_RELEASE);
	/* Pairs with the order of watch.c's system calls: the stamps first, then the counters. */
	__atomic_store_n(stamp, *stamp + 1, __ATOMIC_RELEASE);
	return true;
}

const struct db_head *db_writer_record(const struct db_writer *writer, db_id id)
{
	return db_head_at(writer->base, id);
}

db_id db_writer_id_limit(const struct db_writer *writer)
{
	return writer->used;
}

int db_writer_error(const struct db_writer *writer, struct error *err)
{
	if (!writer->failure)
		return 0;
	error_format(err, -writer->failure, "cannot make room in the sample file %s", writer->name);
	db_advise_on_folder(writer->failure, err);
	return writer->failure;
}

uint64_t db_writer_size(const struct db_writer *writer)
{
	return db_writer_file_size(writer->capacity);
}

void db_writer_commit(struct db_writer *writer)
{
	writer->refusals_left = 0;
	if (writer->committed == writer->used)
		return;
	writer->committed = writer->used;
	db_writer_publish(writer, writer->capacity);
}
