/* Appends records to a mapped file, and finds them again through the hash table at its end.
 *
 *   | header | header | records ...  | free units | hash table: two slots for each unit | stamps |
 *
 * A reader sees only the records below the header's committed length, and these never move. So the
 * writer can die at any instruction. Only counters change in place: their check is DB_CHECK_BUSY
 * meanwhile. Growing doubles the room and builds a new table from the records; readers never use
 * the table.
 */
#include "libdb/writer.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libdb/layout.h"
#include "libdb/session.h"
#include "libutil/file.h"

#define FIRST_CAPACITY 1024
/* A smaller file stays plain: it would gain little, and salvage finer that way. */
#define SEAL_FROM_UNITS 1024
/* After a failure to grow, this many attempts fail at once. */
#define RETRY_AFTER 4096
#define EXPECTED_SLOTS 4
#define LONGEST_RECORD roundup(sizeof(struct db_string) + DB_STRING_MAX + 1, DB_UNIT)

struct db_writer {
	char *base;
	uint32_t *table;
	uint32_t *stamps;
	uint32_t capacity; /* units before the table; a power of two */
	uint32_t used;
	uint32_t committed;
	uint32_t durable;
	uint32_t meta_serial;
	int dir; /* with fd: -1 for a part in memory */
	int fd;
	char name[64];
	mode_t mode; /* before the umask */
	int failure; /* the latest, as a negative errno; or 0 */
	unsigned int refusals_left;
	uint32_t expected[EXPECTED_SLOTS]; /* hashes whose slots are on their way to the cache */
	size_t expected_count;
	uint64_t scratch[LONGEST_RECORD / sizeof(uint64_t)];
};

static size_t file_size(uint32_t capacity)
{
	return db_stamps_offset(capacity) + capacity / DB_BLOCK_UNITS * sizeof(uint32_t);
}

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

/* The slot that holds @head's twin, or the free one where it belongs. */
static uint32_t *probe(const struct db_writer *writer, const struct db_head *head)
{
	size_t size = key_size(head);

	for (size_t at = hash_of(head);; at++) {
		uint32_t *slot = slot_at(writer, at);
		const struct db_head *known = db_head_at(writer->base, *slot);

		if (!*slot ||
		    (known->units == head->units && !memcmp(&known->type, &head->type, size)))
			return slot;
	}
}

/* For a record that is known to have no twin, which spares a cache miss for each slot passed. */
static uint32_t *free_slot(const struct db_writer *writer, const struct db_head *head)
{
	size_t at = hash_of(head);

	while (*slot_at(writer, at))
		at++;
	return slot_at(writer, at);
}

static void publish(struct db_writer *writer, uint32_t table)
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

/* 0 or a negative errno. */
static int resize(struct db_writer *writer, uint32_t capacity)
{
	size_t size = file_size(capacity);
	char *base;
	int ret;

	if (capacity > DB_MAX_UNITS)
		return -EFBIG;
	/* Reserved before it is mapped, so that a full disk is an error and not a SIGBUS. */
	ret = writer->fd < 0 ? 0 : -posix_fallocate(writer->fd, 0, size);
	if (ret)
		return ret;
	if (writer->base)
		base = mremap(writer->base, file_size(writer->capacity), size, MREMAP_MAYMOVE);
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
		*free_slot(writer, db_head_at(base, id)) = id;
	publish(writer, capacity);
	return 0;
}

static bool grow(struct db_writer *writer)
{
	int ret;

	if (writer->refusals_left) {
		writer->refusals_left--;
		return false;
	}
	ret = resize(writer, writer->capacity * 2);
	if (ret) {
		writer->failure = ret;
		writer->refusals_left = RETRY_AFTER;
	}
	return !ret;
}

/* @head must be new. */
static db_id append(struct db_writer *writer, const struct db_head *head)
{
	db_id id = writer->used;
	struct db_head *copy;

	while (id + head->units > writer->capacity)
		if (!grow(writer))
			return 0;
	*free_slot(writer, head) = id;
	copy = memcpy(db_head_at(writer->base, id), head, (size_t)head->units * DB_UNIT);
	copy->check = db_record_check(copy, id);
	writer->used += head->units;
	return id;
}

static db_id intern(struct db_writer *writer, const struct db_head *head)
{
	db_id known = *probe(writer, head);

	return known ? known : append(writer, head);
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
	uint32_t *hash = &writer->expected[writer->expected_count++ % EXPECTED_SLOTS];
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
		return append(writer, &key->head);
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

int db_writer_create_beside(const struct db_writer *writer, const char *suffix)
{
	char name[NAME_MAX + 1];
	struct stat status;
	int fd;

	snprintf(name, sizeof(name), "%s%s", writer->name, suffix);
	if (fstat(writer->fd, &status))
		return -errno;
	fd = openat(writer->dir, name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC,
		    status.st_mode & 0666);
	return fd < 0 ? -errno : fd;
}

void db_writer_remove_beside(const struct db_writer *writer, const char *suffix)
{
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), "%s%s", writer->name, suffix);
	unlinkat(writer->dir, name, 0);
}

uint64_t db_writer_size(const struct db_writer *writer)
{
	return file_size(writer->capacity);
}

void db_writer_commit(struct db_writer *writer)
{
	if (writer->committed == writer->used)
		return;
	writer->committed = writer->used;
	publish(writer, writer->capacity);
}

int db_writer_sync(struct db_writer *writer, struct error *err)
{
	db_writer_commit(writer);
	if (fdatasync(writer->fd) || (!writer->durable && fsync(writer->dir) && errno != EINVAL))
		return error_sys(err, "cannot write the sample file %s to disk", writer->name);
	/* This may reach the disk later: the copy there already has the committed length. */
	writer->durable = writer->committed;
	publish(writer, writer->capacity);
	return 0;
}

static void close_file(const struct db_writer *writer)
{
	if (writer->base)
		munmap(writer->base, file_size(writer->capacity));
	cleanup_close(&writer->fd);
	cleanup_close(&writer->dir);
}

static void release(struct db_writer *writer)
{
	close_file(writer);
	free(writer);
}

static struct db_writer *allocate(void)
{
	struct db_writer *writer = calloc(1, sizeof(*writer));

	if (writer) {
		writer->dir = writer->fd = -1;
		writer->used = writer->committed = DB_FIRST_ID;
	}
	return writer;
}

int db_writer_create_in_memory(struct db_writer **out, struct error *err)
{
	*out = allocate();
	if (*out && !resize(*out, FIRST_CAPACITY))
		return 0;
	free(*out);
	*out = NULL;
	return error_nomem(err);
}

/* In order of time; the random end keeps apart writers that share the folder, with no lock. */
static void choose_name(char *name, size_t size)
{
	uint64_t now = clock_ns(CLOCK_REALTIME);
	time_t seconds = now / NS_PER_SEC;
	struct tm utc;
	size_t length = strftime(name, size, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));

	snprintf(name + length, size - length, ".%03u-%08x" DB_PART_SUFFIX,
		 (unsigned int)(now % NS_PER_SEC / NS_PER_MS), arc4random());
}

pid_t db_writer_find(int dir, const char *name)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = DB_LOCK_OFFSET };
	struct error ignored;
	AUTO_CLOSE int fd = file_open_regular(dir, name, O_NOFOLLOW, &ignored);

	if (fd < 0 || fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK)
		return 0;
	return MAX(lock.l_start - DB_LOCK_OFFSET, 0);
}

/* Opens writer->dir and, under the name @hidden, writer->fd. */
static int create_file(struct db_writer *writer, int dir, const char *hidden, struct error *err)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = DB_LOCK_OFFSET + getpid(), .l_len = 1 };
	int ret;

	writer->dir = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (writer->dir >= 0)
		writer->fd =
			openat(dir, hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, writer->mode);
	if (writer->fd < 0) {
		ret = error_sys(err, "cannot create the sample file %s", writer->name);
		db_advise_on_folder(ret, err);
		return ret;
	}
	/* A file system with no locks must not prevent recording. */
	fcntl(writer->fd, F_OFD_SETLK, &lock);
	return 0;
}

/* Gives @writer, which has only its name, a file. That starts as a copy of @original unless that
 * is NULL. Frees @writer on failure.
 */
static int open_part(struct db_writer *writer, int dir, const struct db_writer *original,
		     struct error *err)
{
	char hidden[sizeof(writer->name) + 8];
	int ret;

	/* Readers must not find it before it has a header. */
	snprintf(hidden, sizeof(hidden), "%s.new", writer->name);
	ret = create_file(writer, dir, hidden, err);
	if (ret)
		goto release_writer;
	writer->failure = resize(writer, original ? original->capacity : FIRST_CAPACITY);
	if (!writer->failure && original) {
		memcpy(writer->base, original->base, file_size(original->capacity));
		writer->used = original->used;
		writer->committed = original->committed;
		writer->meta_serial = original->meta_serial;
		publish(writer, writer->capacity);
	}
	if (!writer->failure && renameat(dir, hidden, dir, writer->name))
		writer->failure = -errno;
	ret = db_writer_error(writer, err);
	if (!ret)
		return 0;

	unlinkat(dir, hidden, 0);
release_writer:
	release(writer);
	return ret;
}

static int create(struct db_writer **out, int dir, mode_t mode, struct error *err)
{
	struct db_writer *writer = allocate();
	int ret;

	if (!writer)
		return error_nomem(err);
	choose_name(writer->name, sizeof(writer->name));
	writer->mode = mode;
	ret = open_part(writer, dir, NULL, err);
	if (!ret)
		*out = writer;
	return ret;
}

int db_writer_create(struct db_writer **out, int dir, struct error *err)
{
	return create(out, dir, 0666, err);
}

int db_writer_create_private(struct db_writer **out, int dir, struct error *err)
{
	return create(out, dir, 0600, err);
}

bool db_writer_is_watched(const struct db_writer *writer)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = DB_WATCH_OFFSET, .l_len = 1 };

	return !fcntl(writer->fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool db_writer_is_lost(const struct db_writer *writer)
{
	struct stat own, named;

	if (fstat(writer->fd, &own))
		return false;
	/* NFS gives an open file another name in place of deleting it. */
	if (fstatat(writer->dir, writer->name, &named, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT;
	return own.st_ino != named.st_ino;
}

int db_writer_restore(struct db_writer *writer, int dir, struct error *err)
{
	struct db_writer *copy = allocate();
	int ret;

	if (!copy)
		return error_nomem(err);
	memcpy(copy->name, writer->name, sizeof(copy->name));
	copy->mode = writer->mode;
	ret = open_part(copy, dir, writer, err);
	if (ret)
		return ret;
	close_file(writer);
	*writer = *copy;
	free(copy);
	return 0;
}

static bool write_sealed(const struct db_writer *writer, int fd)
{
	struct db_header header[DB_FIRST_ID] = {
		{ .form = DB_FORM_GROUPED, .committed = writer->used, .durable = writer->used }
	};

	db_header_finish(&header[0]);
	header[1] = header[0];
	/* What a sync made safe must be as safe in the file that replaces it. */
	return !file_write_all(fd, header, sizeof(header)) &&
	       !db_seal_write(fd, writer->base, writer->used) &&
	       !(writer->durable && fdatasync(fd));
}

static bool seal(const struct db_writer *writer)
{
	char hidden[sizeof(writer->name) + 8];
	AUTO_CLOSE int fd = -1;
	struct stat status;

	snprintf(hidden, sizeof(hidden), "%s.new", writer->name);
	/* The part may be private, so nobody else can open this before it has the same mode. */
	fd = openat(writer->dir, hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	/* A part that was deleted meanwhile stays deleted. */
	if (write_sealed(writer, fd) && !fstat(writer->fd, &status) && status.st_nlink &&
	    !fchmod(fd, status.st_mode & 0777) &&
	    !renameat(writer->dir, hidden, writer->dir, writer->name))
		return true;
	unlinkat(writer->dir, hidden, 0);
	return false;
}

static void drop_table(struct db_writer *writer)
{
	writer->durable = writer->used;
	publish(writer, 0);
	/* Should this fail, the file is merely longer than it need be. */
	(void)!ftruncate(writer->fd, (off_t)writer->used * DB_UNIT);
}

void db_writer_close(struct db_writer *writer)
{
	struct error ignored;

	if (!writer)
		return;
	db_writer_commit(writer);
	if (writer->fd >= 0 && (writer->used < SEAL_FROM_UNITS || !seal(writer))) {
		if (writer->durable)
			db_writer_sync(writer, &ignored);
		drop_table(writer);
	}
	release(writer);
}

void db_writer_discard(struct db_writer *writer)
{
	if (!writer)
		return;
	if (writer->fd >= 0)
		unlinkat(writer->dir, writer->name, 0);
	release(writer);
}

int db_writer_to_part(struct db_writer *writer, const char *name, struct db_part **out,
		      struct error *err)
{
	uint32_t count = writer->used;
	void *units = writer->failure ? NULL : malloc((size_t)count * DB_UNIT);

	if (units)
		memcpy(units, writer->base, (size_t)count * DB_UNIT);
	release(writer);
	return units ? db_part_adopt(out, units, count, name, err) : error_nomem(err);
}
