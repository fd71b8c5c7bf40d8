/* Loads a sample file into private memory and verifies it.
 *
 * It reads and does not map, so that a file which shrinks or changes can do no harm afterwards.
 */
#include "libdb/part.h"

#include <stdio.h>
#include <string.h>

#include "libdb/layout.h"
#include "libutil/file.h"
#include "libutil/vec.h"

/* A live writer changes a header or a counter for nanoseconds at a time. */
#define REREADS 16
/* 16 MB. A smaller file is loaded as it is. */
#define LEAST_COMPACTED_UNITS 500000

/* The bytes that it could read, or -1. */
static ssize_t read_at(int fd, void *buffer, size_t size, off_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)buffer + done, size - done, offset + done));

		if (got <= 0)
			return got < 0 ? -1 : (ssize_t)done;
		done += got;
	}
	return done;
}

static bool has_magic(const struct db_header *header)
{
	return !memcmp(header->magic, DB_MAGIC, sizeof(header->magic));
}

static bool header_is_whole(const struct db_header *header)
{
	return has_magic(header) && header->check == db_header_check(header);
}

static int damaged(const char *path, const char *how, struct error *err)
{
	error_format(err, 0, "the sample file %s is damaged: %s", path, how);
	error_remedy(err, "Add --salvage to read what is intact, or restore the file from a copy.");
	return -EBADMSG;
}

static int check_version(const struct db_header *header, const char *path, struct error *err)
{
	if (!header->version || header->version > DB_VERSION || header->form < DB_FORM_PLAIN ||
	    header->form > DB_FORM_GROUPED) {
		error_format(err, 0, "%s has format version %u.%u, which this release cannot read",
			     path, header->version, header->form);
		error_remedy(err,
			     "Read it with the release of opscope that wrote it, or a later one.");
		return -EPROTO;
	}
	if (header->committed < DB_FIRST_ID || header->committed > DB_MAX_UNITS)
		return damaged(path, "its length is impossible", err);
	return 0;
}

int db_header_read(int fd, const char *path, struct db_header *header, struct error *err)
{
	static const struct db_header blank[DB_FIRST_ID];
	struct db_header copies[DB_FIRST_ID];

	for (int attempt = 0; attempt < REREADS; attempt++) {
		memset(copies, 0, sizeof(copies));
		if (read_at(fd, copies, sizeof(copies), 0) < 0)
			return error_sys(err, "cannot read %s", path);
		/* The first copy is written first, so it is never the older. */
		*header = header_is_whole(&copies[0]) ? copies[0] : copies[1];
		if (header_is_whole(header))
			return check_version(header, path, err);
	}
	if (has_magic(&copies[0]) || has_magic(&copies[1]))
		return damaged(path, "both copies of its header are spoilt", err);
	if (!memcmp(copies, blank, sizeof(blank)))
		return -ENODATA;
	error_format(err, 0, "%s is not an opscope sample file", path);
	error_remedy(err, "Move it out of the session's folder.");
	return -EPROTO;
}

static void note_damage(struct db_part *part, db_id id, uint64_t units)
{
	part->damage += units * DB_UNIT;
	if (!part->first_damaged || id < part->first_damaged)
		part->first_damaged = id;
}

static bool has_shape(const struct db_head *head, uint32_t room)
{
	size_t size = (size_t)head->units * DB_UNIT;

	if (!head->type || head->type > UINT8_MAX || !head->units || head->units > room ||
	    size > DB_STRING_MAX + 2 * DB_UNIT)
		return false;
	if (head->type == DB_STRING)
		return !((const char *)head)[size - 1];
	return head->type >= DB_TYPE_END || head->units >= db_layouts[head->type].units;
}

static bool is_counter(const struct db_head *head)
{
	return head->type < DB_TYPE_END && db_layouts[head->type].is_counter && head->units == 1;
}

/* A counter may have been caught in the middle of a change, so it gets a second look. */
static bool passes_check(struct db_part *part, db_id id, int fd, bool is_live)
{
	struct db_head *head = db_head_at(part->units, id);

	for (int attempt = 0; head->check != db_record_check(head, id); attempt++) {
		if (!is_live || !is_counter(head) || attempt == REREADS)
			return false;
		if (head->check == DB_CHECK_BUSY)
			return true;
		if (read_at(fd, head, DB_UNIT, (off_t)id * DB_UNIT) != DB_UNIT || !is_counter(head))
			return false;
	}
	return true;
}

/* Clears each reference that leads nowhere. Returns whether there was none. */
static bool mend_references(const struct db_part *part, struct db_head *head, db_id id)
{
	const struct db_layout *layout = &db_layouts[head->type];
	bool sound = true;

	for (size_t i = 0; layout->references[i].offset; i++) {
		db_id *reference = (db_id *)((char *)head + layout->references[i].offset);
		uint8_t wanted = layout->references[i].type;
		uint8_t found = *reference < id ? part->types[*reference] : 0;

		if (!*reference || (found && (wanted == DB_REFERS_TO_ANY || found == wanted)))
			continue;
		*reference = 0;
		sound = false;
		if (wanted == DB_FRAME && head->type == DB_FRAME)
			((struct db_frame *)head)->flags |= DB_FRAME_CUT;
	}
	return sound;
}

static void mend_image(struct db_image *image)
{
	if (image->kind > DB_IMAGE_SOURCE)
		image->kind = DB_IMAGE_UNKNOWN;
	image->id_size = MIN(image->id_size, DB_ID_MAX_SIZE);
}

static void index_record(struct db_part *part, struct db_head *head, db_id id)
{
	if (head->type == DB_IMAGE)
		mend_image((struct db_image *)head);
	part->types[id] = head->type;
	part->ends[head->type] = id + 1;
}

bool db_part_index_sound(struct db_part *part, struct db_head *head, db_id id, uint32_t room)
{
	if (!has_shape(head, room) ||
	    (head->type < DB_TYPE_END && !mend_references(part, head, id)))
		return false;
	index_record(part, head, id);
	return true;
}

/* @fd is -1 if the records need no check of their own. */
static void index_from(struct db_part *part, db_id id, int fd, bool is_live)
{
	while (id < part->count) {
		struct db_head *head = db_head_at(part->units, id);

		if (!has_shape(head, part->count - id) ||
		    (fd >= 0 && !passes_check(part, id, fd, is_live))) {
			note_damage(part, id++, 1);
			continue;
		}
		/* What refers to a lost record is not itself lost. */
		if (head->type < DB_TYPE_END && !mend_references(part, head, id))
			note_damage(part, id, part->damage ? 0 : 1);
		index_record(part, head, id);
		id += head->units;
	}
}

static int index_records(struct db_part *part, int fd, bool is_live, struct error *err)
{
	part->types = calloc(part->count, 1);
	if (!part->types)
		return error_nomem(err);
	index_from(part, DB_FIRST_ID, fd, is_live);
	return 0;
}

int db_part_extend(struct db_part *part, int fd, struct error *err)
{
	struct db_header header;
	db_id first = part->count;
	size_t size;
	void *grown;
	int ret = db_header_read(fd, part->name, &header, err);

	if (ret == -ENODATA)
		return 0;
	if (ret || header.form != DB_FORM_PLAIN || header.committed <= first)
		return ret;
	if (header.committed > part->capacity &&
	    vec_grow(&part->units, &part->capacity, header.committed, DB_UNIT))
		return error_nomem(err);
	grown = realloc(part->types, header.committed);
	if (!grown)
		return error_nomem(err);
	part->types = grown;
	size = (size_t)(header.committed - first) * DB_UNIT;
	if (read_at(fd, db_head_at(part->units, first), size, (off_t)first * DB_UNIT) !=
	    (ssize_t)size)
		return damaged(part->name, "it is shorter than its header says", err);
	memset(part->types + first, 0, header.committed - first);
	part->count = header.committed;
	index_from(part, first, fd, true);
	return 0;
}

static int read_sealed(struct db_part *part, int fd, size_t file_size, struct error *err)
{
	AUTO_FREE char *data = malloc(file_size);
	ssize_t size = data ? read_at(fd, data, file_size, 0) : -1;

	if (size < 0)
		return error_sys(err, "cannot read %s", part->name);
	return db_seal_read(data, size, part->units, part->count, err);
}

static bool read_compact(struct db_part *part, int fd, size_t file_size)
{
	AUTO_FREE char *data = malloc(file_size);
	ssize_t size = data ? read_at(fd, data, file_size, 0) : -1;
	const ssize_t headers = (ssize_t)DB_FIRST_ID * DB_UNIT;

	return size > headers && db_part_read_compact(part, data + headers, size - headers);
}

static int read_records(struct db_part *part, int fd, const struct db_header *header,
			unsigned int flags, struct error *err)
{
	bool sealed = header->form != DB_FORM_PLAIN;
	struct stat status;
	uint64_t present;
	int ret = 0;

	if (fstat(fd, &status))
		return error_sys(err, "cannot read %s", part->name);
	present = sealed ? db_seal_unit_limit(status.st_size) : (uint64_t)status.st_size / DB_UNIT;
	part->count = MAX(DB_FIRST_ID, MIN(header->committed, present));
	if (part->count < header->committed)
		note_damage(part, part->count, header->committed - part->count);
	if (sealed && (flags & DB_COMPACT) && part->count >= LEAST_COMPACTED_UNITS &&
	    read_compact(part, fd, status.st_size))
		return 0;
	part->units = calloc(part->count, DB_UNIT);
	if (!part->units)
		return error_nomem(err);
	if (sealed)
		ret = read_sealed(part, fd, status.st_size, err);
	else if (read_at(fd, part->units, (size_t)part->count * DB_UNIT, 0) < 0)
		ret = error_sys(err, "cannot read %s", part->name);
	if (ret)
		return ret;
	return index_records(part, sealed ? -1 : fd, header->table, err);
}

/* With no header, take the file for a plain one, and trust only the checks of its records. */
static void assume_header(struct db_header *header, int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);

	*header = (struct db_header){ .form = DB_FORM_PLAIN,
				      .committed = MIN(MAX(size, 0) / DB_UNIT, DB_MAX_UNITS) };
}

static int load(struct db_part *part, unsigned int flags, struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, part->name, 0, err);
	struct db_header header = { 0 };
	char how[80];
	int ret;

	if (fd == -EACCES)
		error_remedy(err, "Read it as its owner, or ask them for `chmod a+r`: a recording "
				  "with --arguments=yes is private.");
	if (fd < 0)
		return fd;
	ret = db_header_read(fd, part->name, &header, err);
	/* A blank header is what a power cut leaves of a file that was never synced. */
	if (ret == -ENODATA || (ret == -EBADMSG && (flags & DB_SALVAGE))) {
		assume_header(&header, fd);
		note_damage(part, DB_FIRST_ID, DB_FIRST_ID);
	} else if (ret) {
		return ret;
	}
	ret = read_records(part, fd, &header, flags, err);
	if (ret || !part->damage || part->first_damaged >= header.durable || (flags & DB_SALVAGE))
		return ret;
	snprintf(how, sizeof(how), "%llu of %llu bytes of records are missing or changed",
		 (unsigned long long)part->damage, (unsigned long long)header.committed * DB_UNIT);
	return damaged(part->name, how, err);
}

static struct db_part *allocate(const char *name)
{
	struct db_part *part = calloc(1, sizeof(*part));

	if (!part)
		return NULL;
	part->name = strdup(name);
	if (!part->name) {
		free(part);
		return NULL;
	}
	return part;
}

static int hand_over(struct db_part **out, struct db_part *part, int ret)
{
	if (ret)
		db_part_free(part);
	else
		*out = part;
	return ret;
}

int db_part_open(struct db_part **out, const char *path, unsigned int flags, struct error *err)
{
	struct db_part *part = allocate(path);

	if (!part)
		return error_nomem(err);
	return hand_over(out, part, load(part, flags, err));
}

int db_part_adopt(struct db_part **out, void *units, uint32_t count, const char *name,
		  struct error *err)
{
	struct db_part *part = allocate(name);

	if (!part) {
		free(units);
		return error_nomem(err);
	}
	part->units = units;
	part->count = count;
	return hand_over(out, part, index_records(part, -1, false, err));
}

void db_part_free(struct db_part *part)
{
	if (!part)
		return;
	free(part->name);
	free(part->units);
	free(part->links);
	free(part->types);
	free(part);
}

const char *db_part_name(const struct db_part *part)
{
	return part->name;
}

uint64_t db_part_damage(const struct db_part *part)
{
	return part->damage;
}

db_id db_part_id_limit(const struct db_part *part)
{
	return part->count;
}

db_id db_part_next(const struct db_part *part, enum db_type type, db_id id)
{
	db_id first = id + 1, end = part->ends[type];
	const uint8_t *next = first < end ? memchr(part->types + first, type, end - first) : NULL;

	return next ? next - part->types : 0;
}

enum db_type db_part_type(const struct db_part *part, db_id id)
{
	return part->types[id];
}

const void *db_part_record(const struct db_part *part, db_id id)
{
	static const struct db_image largest_record;

	if (!id)
		return &largest_record;
	return db_head_at(part->units, part->links ? part->links[id] & ~DB_LINK_FOLLOWS : id);
}

db_id db_part_caller(const struct db_part *part, db_id id)
{
	if (part->links && (part->links[id] & DB_LINK_FOLLOWS))
		return id - 1;
	return db_part_get(part, frame, id)->caller;
}

const char *db_part_meta(const struct db_part *part, const char *key)
{
	const char *value = NULL;

	db_part_for_each(id, part, DB_META) {
		const struct db_meta *meta = db_part_get(part, meta, id);

		if (meta->value && !strcmp(db_part_string(part, meta->key), key))
			value = db_part_string(part, meta->value);
	}
	return value;
}

uint64_t db_part_number(const struct db_part *part, const char *key, uint64_t otherwise)
{
	const char *text = db_part_meta(part, key);

	return text && *text ? strtoull(text, NULL, 10) : otherwise;
}
