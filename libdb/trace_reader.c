/* Checks one block at a time, and decodes those that reach into the range. */
#include "libdb/trace.h"

#include <libgen.h>
#include <zstd.h>

#include "libdb/part.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "libutil/vec.h"

#define MOST_COMPRESSED (2 * DB_TRACE_MOST_BLOCK_BYTES)

/* All are opened at once, as a flight recorder may delete the oldest at any moment. */
struct trace_file {
	uint64_t number;
	int fd;
};

struct db_trace {
	const struct db_part *part;
	VEC(struct trace_file) files; /* in order */
};

struct reading {
	const struct db_part *part;
	uint64_t since;
	uint64_t until;
	db_trace_fn visit;
	void *ctx;
	struct db_trace_block *block; /* with room for what follows it */
	uint8_t *columns;
};

static int open_if_ours(int dir, const char *name, void *ctx, struct error *err)
{
	struct db_trace *trace = ctx;
	const char *path = db_part_name(trace->part), *slash = strrchr(path, '/');
	const char *part = slash ? slash + 1 : path;
	struct trace_file file;

	if (!text_starts_with(name, part) || !text_ends_with(name, DB_TRACE_SUFFIX))
		return 0;
	file.number = strtoull(name + strlen(part) + 1, NULL, 10);
	file.fd = file_open_regular(dir, name, 0, err);
	if (file.fd >= 0 && vec_push(&trace->files, file))
		close(file.fd);
	return 0;
}

static int compare_files(const void *a, const void *b)
{
	return COMPARE(((const struct trace_file *)a)->number,
		       ((const struct trace_file *)b)->number);
}

struct db_trace *db_trace_open(const struct db_part *part)
{
	AUTO_FREE char *path =
		db_part_meta(part, DB_META_TRACE) ? strdup(db_part_name(part)) : NULL;
	struct db_trace *trace = path ? calloc(1, sizeof(*trace)) : NULL;
	struct error ignored;

	if (!trace)
		return NULL;
	trace->part = part;
	file_for_each(AT_FDCWD, dirname(path), open_if_ours, trace, &ignored);
	vec_sort(&trace->files, compare_files);
	if (trace->files.count)
		return trace;
	db_trace_close(trace);
	return NULL;
}

/* Where the trace had got to at the part's last flush. */
struct trace_end {
	uint64_t number;
	off_t size;
};

static struct trace_end end_of(const struct db_part *part)
{
	char *rest;
	uint64_t number = strtoull(db_part_meta(part, DB_META_TRACE_END) ?: "", &rest, 10);

	return (struct trace_end){ .number = number, .size = strtoll(rest, NULL, 10) };
}

bool db_trace_is_short(const struct db_trace *trace)
{
	const struct trace_file *last = &trace->files.items[trace->files.count - 1];
	struct trace_end end = end_of(trace->part);

	if (last->number != end.number)
		return last->number < end.number;
	return lseek(last->fd, 0, SEEK_END) < end.size;
}

uint64_t db_trace_whole_from(const struct db_trace *trace)
{
	const struct trace_file *first = &trace->files.items[trace->files.count - 1];
	struct db_trace_block block;

	while (first > trace->files.items && first[-1].number + 1 == first->number)
		first--;
	if (!first->number)
		return 0;
	return pread(first->fd, &block, sizeof(block), 0) == sizeof(block) ? block.opened :
									     UINT64_MAX;
}

/* False if the bytes end first. */
static bool take_number(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
	*number = 0;
	for (unsigned int shift = 0; *at < end && shift < 64; shift += 7) {
		uint8_t byte = *(*at)++;

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

static bool is_id_of(const struct db_part *part, uint64_t id, enum db_type type)
{
	return id < db_part_id_limit(part) && db_part_type(part, id) == type;
}

static void visit_entries(const struct reading *reading, const uint8_t *columns[DB_TRACE_COLUMNS],
			  const uint8_t *end)
{
	uint64_t last_times[DB_TRACE_KIND_END] = { 0 }, numbers[DB_TRACE_COLUMNS];

	for (uint32_t left = reading->block->count; left; left--) {
		uint64_t kind, step, frame;

		for (size_t i = 0; i < DB_TRACE_COLUMNS; i++)
			take_number(&columns[i], end, &numbers[i]);
		kind = numbers[DB_TRACE_KINDS];
		step = numbers[DB_TRACE_TIMES];
		frame = numbers[DB_TRACE_FRAMES];
		if (kind >= DB_TRACE_KIND_END)
			continue;
		last_times[kind] += step & 1 ? -(step >> 1) : step >> 1;
		/* A part that is still being written may have grown since it was opened. */
		if (!is_id_of(reading->part, numbers[DB_TRACE_CONTEXTS], DB_CONTEXT) ||
		    (frame && !is_id_of(reading->part, frame, DB_FRAME)))
			continue;
		reading->visit(&(struct db_trace_entry){ .kind = kind,
							 .context = numbers[DB_TRACE_CONTEXTS],
							 .frame = frame,
							 .time = last_times[kind] *
								 db_trace_time_unit(kind),
							 .amount = numbers[DB_TRACE_AMOUNTS],
							 .detail = numbers[DB_TRACE_DETAILS] },
			       reading->ctx);
	}
}

/* Its head has been read from @at. False if it is damaged. */
static bool read_block(const struct reading *reading, int fd, off_t at)
{
	struct db_trace_block *block = reading->block;
	const uint8_t *columns[DB_TRACE_COLUMNS], *next = reading->columns;
	uint64_t ignored;
	size_t size;

	if (pread(fd, block + 1, block->size, at + sizeof(*block)) != block->size ||
	    block->check != db_trace_check(block))
		return false;
	if (block->latest < reading->since || block->earliest >= reading->until)
		return true;
	size = ZSTD_decompress(reading->columns, DB_TRACE_MOST_BLOCK_BYTES, block + 1, block->size);
	if (ZSTD_isError(size))
		return false;
	for (size_t i = 0; i < DB_TRACE_COLUMNS; i++) {
		columns[i] = next;
		for (uint32_t left = block->count; left; left--)
			if (!take_number(&next, reading->columns + size, &ignored))
				return false;
	}
	visit_entries(reading, columns, next);
	return true;
}

/* Returns how many bytes were damaged. No block that begins before @finished is being written. */
static uint64_t read_file(const struct reading *reading, int fd, off_t finished)
{
	struct db_trace_block *block = reading->block;
	off_t size = lseek(fd, 0, SEEK_END), at = 0;
	uint64_t damage = 0;

	while (pread(fd, block, sizeof(*block), at) == sizeof(*block)) {
		off_t next = at + (off_t)sizeof(*block) + block->size;

		if (block->magic != DB_TRACE_MAGIC || block->size > MOST_COMPRESSED)
			return damage + MAX(size - at, 1);
		if (next > size)
			break;
		if (!read_block(reading, fd, at))
			damage += next - at;
		at = next;
	}
	return at < finished ? damage + size - at : damage;
}

/* A last file that was cut short is for db_trace_is_short() to tell of. */
static off_t finished_size(const struct db_trace *trace, const struct trace_file *file)
{
	struct trace_end end = end_of(trace->part);

	if (file < &trace->files.items[trace->files.count - 1])
		return lseek(file->fd, 0, SEEK_END);
	return file->number == end.number && !db_trace_is_short(trace) ? end.size : 0;
}

uint64_t db_trace_read(const struct db_trace *trace, uint64_t since, uint64_t until,
		       db_trace_fn visit, void *ctx)
{
	AUTO_FREE struct db_trace_block *block = malloc(sizeof(*block) + MOST_COMPRESSED);
	AUTO_FREE uint8_t *columns = malloc(DB_TRACE_MOST_BLOCK_BYTES);
	const struct reading reading = { .part = trace->part,
					 .since = since,
					 .until = until,
					 .visit = visit,
					 .ctx = ctx,
					 .block = block,
					 .columns = columns };
	uint64_t damage = 0;

	vec_for_each(file, &trace->files)
		damage += block && columns ?
				  read_file(&reading, file->fd, finished_size(trace, file)) :
				  (uint64_t)lseek(file->fd, 0, SEEK_END);
	return damage;
}

void db_trace_close(struct db_trace *trace)
{
	if (!trace)
		return;
	vec_for_each(file, &trace->files)
		close(file->fd);
	vec_free(&trace->files);
	free(trace);
}
