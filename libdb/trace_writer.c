/* Gathers entries in columns, and appends them as a block about once a second. */
#include "libdb/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>
#include <zstd.h>

#include "libdb/writer.h"
#include "libutil/file.h"
#include "libutil/vec.h"

/* With the time between two rounds, a crash so loses at most a second. */
#define BLOCK_NS (750 * NS_PER_MS)
#define LONGEST_NUMBER 10
#define MOST_ENTRIES (DB_TRACE_MOST_BLOCK_BYTES / DB_TRACE_COLUMNS / LONGEST_NUMBER)
/* A limited trace keeps all but one of so many files. */
#define FILES_IN_LIMIT 8
#define COMPRESSION 3
#define WINDOW_BITS 17
#define SUFFIX_SIZE 32

struct db_trace_writer {
	struct db_writer *part;
	uint64_t limit;
	ZSTD_CCtx *compressor;
	int failure;

	int fd; /* of the newest file; or -1 */
	VEC(uint64_t) file_sizes; /* of those that are kept, from the oldest */
	uint32_t oldest_file;

	struct db_trace_block block;
	uint64_t last_times[DB_TRACE_KIND_END];
	VEC(uint8_t) columns[DB_TRACE_COLUMNS];
};

uint32_t db_trace_check(const struct db_trace_block *bytes)
{
	size_t skipped = offsetof(struct db_trace_block, size);

	return XXH3_64bits((const char *)bytes + skipped, sizeof(*bytes) - skipped + bytes->size);
}

static const char *suffix_of(uint32_t file, char suffix[SUFFIX_SIZE])
{
	snprintf(suffix, SUFFIX_SIZE, ".%08u" DB_TRACE_SUFFIX, file);
	return suffix;
}

static void make_room(struct db_trace_writer *trace, size_t size)
{
	char suffix[SUFFIX_SIZE];
	uint64_t total = size;

	vec_for_each(each, &trace->file_sizes)
		total += *each;
	while (trace->limit && total > trace->limit && trace->file_sizes.count > 1) {
		total -= trace->file_sizes.items[0];
		db_writer_remove_beside(trace->part, suffix_of(trace->oldest_file++, suffix));
		memmove(trace->file_sizes.items, trace->file_sizes.items + 1,
			--trace->file_sizes.count * sizeof(uint64_t));
	}
}

static int begin_file(struct db_trace_writer *trace)
{
	uint32_t number = trace->oldest_file + trace->file_sizes.count;
	char suffix[SUFFIX_SIZE];

	if (trace->fd >= 0)
		close(trace->fd);
	trace->fd = -1;
	if (vec_reserve(&trace->file_sizes, trace->file_sizes.count + 1))
		return -ENOMEM;
	trace->fd = db_writer_create_beside(trace->part, suffix_of(number, suffix));
	if (trace->fd < 0)
		return trace->fd;
	return vec_push(&trace->file_sizes, 0);
}

static bool needs_new_file(const struct db_trace_writer *trace)
{
	const uint64_t *sizes = trace->file_sizes.items;
	struct stat status;

	if (trace->fd < 0 || fstat(trace->fd, &status) || !status.st_nlink)
		return true;
	return trace->limit && sizes[trace->file_sizes.count - 1] >= trace->limit / FILES_IN_LIMIT;
}

static int append(struct db_trace_writer *trace, const void *bytes, size_t size)
{
	int ret = needs_new_file(trace) ? begin_file(trace) : 0;
	uint64_t *file_size;

	if (ret)
		return ret;
	make_room(trace, size);
	file_size = &trace->file_sizes.items[trace->file_sizes.count - 1];
	ret = file_write_all(trace->fd, bytes, size);
	if (!ret)
		*file_size += size;
	else if (ftruncate(trace->fd, *file_size))
		ret = -errno;
	return ret;
}

static int write_block(struct db_trace_writer *trace)
{
	AUTO_FREE struct db_trace_block *block = NULL;
	ZSTD_outBuffer out = { 0 };

	for (size_t i = 0; i < DB_TRACE_COLUMNS; i++)
		out.size += ZSTD_compressBound(trace->columns[i].count);
	block = malloc(sizeof(*block) + out.size);
	if (!block)
		return -ENOMEM;
	out.dst = block + 1;
	ZSTD_CCtx_reset(trace->compressor, ZSTD_reset_session_only);
	/* Each column is flushed, and so gets codes of its own. */
	for (size_t i = 0; i < DB_TRACE_COLUMNS; i++) {
		ZSTD_inBuffer in = { .src = trace->columns[i].items,
				     .size = trace->columns[i].count };

		if (ZSTD_compressStream2(trace->compressor, &out, &in,
					 i + 1 < DB_TRACE_COLUMNS ? ZSTD_e_flush : ZSTD_e_end))
			return -ENOMEM;
	}
	*block = trace->block;
	block->magic = DB_TRACE_MAGIC;
	block->size = out.pos;
	block->check = db_trace_check(block);
	return append(trace, block, sizeof(*block) + out.pos);
}

static void end_block(struct db_trace_writer *trace, uint64_t now)
{
	int ret;

	db_writer_commit(trace->part);
	ret = write_block(trace);
	if (ret)
		trace->failure = ret;
	trace->block = (struct db_trace_block){ .opened = MAX(now, trace->block.latest) };
	memset(trace->last_times, 0, sizeof(trace->last_times));
	for (size_t i = 0; i < DB_TRACE_COLUMNS; i++)
		trace->columns[i].count = 0;
}

static void store_end(const struct db_trace_writer *trace)
{
	size_t count = trace->file_sizes.count;

	if (count)
		db_writer_meta(trace->part, DB_META_TRACE_END, "%zu %" PRIu64,
			       trace->oldest_file + count - 1, trace->file_sizes.items[count - 1]);
}

int db_trace_flush(struct db_trace_writer *trace, uint64_t now, bool is_forced)
{
	if (trace->block.count && (is_forced || now >= trace->block.opened + BLOCK_NS))
		end_block(trace, now);
	if (is_forced)
		store_end(trace);
	return trace->failure;
}

void db_trace_add(struct db_trace_writer *trace, const struct db_trace_entry *entry)
{
	struct db_trace_block *block = &trace->block;
	uint64_t time = entry->time / db_trace_time_unit(entry->kind);
	uint64_t last = trace->last_times[entry->kind];
	const uint64_t numbers[DB_TRACE_COLUMNS] = {
		[DB_TRACE_KINDS] = entry->kind,
		[DB_TRACE_TIMES] = time >= last ? (time - last) << 1 : (last - time) << 1 | 1,
		[DB_TRACE_CONTEXTS] = entry->context,
		[DB_TRACE_FRAMES] = entry->frame,
		[DB_TRACE_AMOUNTS] = entry->amount,
		[DB_TRACE_DETAILS] = entry->detail,
	};
	uint64_t began = MIN(db_trace_began(entry), time * db_trace_time_unit(entry->kind));

	for (size_t i = 0; i < DB_TRACE_COLUMNS; i++) {
		if (vec_reserve(&trace->columns[i], trace->columns[i].count + LONGEST_NUMBER)) {
			trace->failure = -ENOMEM;
			return;
		}
	}
	for (size_t i = 0; i < DB_TRACE_COLUMNS; i++) {
		uint64_t number = numbers[i];

		for (; number >= 0x80; number >>= 7)
			trace->columns[i].items[trace->columns[i].count++] = number | 0x80;
		trace->columns[i].items[trace->columns[i].count++] = number;
	}
	trace->last_times[entry->kind] = time;
	block->earliest = block->count ? MIN(block->earliest, began) : began;
	block->latest = MAX(block->latest, entry->time);
	block->count++;
	if (block->count == MOST_ENTRIES)
		end_block(trace, block->latest);
}

struct db_trace_writer *db_trace_writer_new(struct db_writer *part, uint64_t limit)
{
	struct db_trace_writer *trace = malloc(sizeof(*trace));

	if (!trace)
		return NULL;
	*trace = (struct db_trace_writer){
		.part = part, .limit = limit, .fd = -1, .compressor = ZSTD_createCCtx()
	};
	if (!trace->compressor) {
		free(trace);
		return NULL;
	}
	ZSTD_CCtx_setParameter(trace->compressor, ZSTD_c_compressionLevel, COMPRESSION);
	ZSTD_CCtx_setParameter(trace->compressor, ZSTD_c_windowLog, WINDOW_BITS);
	return trace;
}

void db_trace_writer_free(struct db_trace_writer *trace)
{
	if (!trace)
		return;
	if (trace->fd >= 0)
		close(trace->fd);
	for (size_t i = 0; i < DB_TRACE_COLUMNS; i++)
		vec_free(&trace->columns[i]);
	vec_free(&trace->file_sizes);
	ZSTD_freeCCtx(trace->compressor);
	free(trace);
}
