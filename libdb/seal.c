/* The sealed forms: the records of a finished file as a row of zstd frames, a block in each.
 *
 * Each frame stands alone and has its own checksum, so damage costs only the frames that it hits.
 */
#include <string.h>
#include <zstd.h>

#include "libdb/block.h"
#include "libutil/file.h"

#define SMALLEST_FRAME 16

static void free_compressor(ZSTD_CCtx **zstd)
{
	ZSTD_freeCCtx(*zstd);
}

/* Each stretch is flushed, and so gets codes of its own. @frame has room for the worst. */
static int compress(ZSTD_CCtx *zstd, const struct db_block *block, const struct db_block_ends *ends,
		    ZSTD_outBuffer *frame)
{
	const size_t last = ARRAY_SIZE(ends->items) - 1;
	ZSTD_inBuffer in = { .src = block };

	ZSTD_CCtx_setPledgedSrcSize(zstd, ends->items[last]);
	for (size_t i = 0; i <= last; i++) {
		in.size = ends->items[i];
		if (ZSTD_compressStream2(zstd, frame, &in, i == last ? ZSTD_e_end : ZSTD_e_flush))
			return -ENOMEM;
	}
	return 0;
}

int db_seal_write(int fd, void *units, uint32_t count)
{
	__attribute__((cleanup(free_compressor))) ZSTD_CCtx *zstd = ZSTD_createCCtx();
	const size_t room = ZSTD_compressBound(sizeof(struct db_block));
	AUTO_FREE struct db_block *block = malloc(sizeof(*block));
	AUTO_FREE void *bytes = malloc(room);
	int ret = 0;

	if (!zstd || !block || !bytes)
		return -ENOMEM;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
	for (db_id first = DB_FIRST_ID; !ret && first < count;) {
		ZSTD_outBuffer frame = { .dst = bytes, .size = room };
		struct db_block_ends ends;

		first += db_block_pack(block, units, first, count, &ends);
		ret = compress(zstd, block, &ends, &frame);
		if (!ret)
			ret = file_write_all(fd, bytes, frame.pos);
	}
	return ret;
}

/* Returns the length of the frame at @data, which has *@taken units, or 0 if it is not an intact one. */
static size_t expand(const char *data, size_t size, struct db_block *block, uint32_t *taken)
{
	size_t longest = ZSTD_compressBound(sizeof(*block));
	size_t length = ZSTD_findFrameCompressedSize(data, MIN(size, longest)), got;

	if (ZSTD_isError(length))
		return 0;
	got = ZSTD_decompress(block, sizeof(*block), data, length);
	if (ZSTD_isError(got))
		return 0;
	*taken = db_block_count(block, got);
	return *taken ? length : 0;
}

/* Returns the length of the frame at @data, or 0 if it is of no use. */
static size_t read_frame(const char *data, size_t size, struct db_block *block, void *units,
			 uint32_t count)
{
	uint32_t taken;
	size_t length = expand(data, size, block, &taken);

	if (!length || db_block_first(block) + taken > count)
		return 0;
	db_block_unpack(block, taken, db_head_at(units, db_block_first(block)));
	return length;
}

int db_seal_read(const char *data, size_t size, void *units, uint32_t count, struct error *err)
{
	static const uint32_t magic = ZSTD_MAGICNUMBER;
	AUTO_FREE struct db_block *block = calloc(1, sizeof(*block));
	const char *end = data + size;

	if (!block)
		return error_nomem(err);
	for (;;) {
		size_t length;

		data = memmem(data, end - data, &magic, sizeof(magic));
		if (!data)
			return 0;
		length = read_frame(data, end - data, block, units, count);
		data += MAX(length, 1);
	}
}

bool db_seal_for_each_block(const char *data, size_t size, db_block_fn take, void *ctx)
{
	AUTO_FREE struct db_block *block = calloc(1, sizeof(*block));
	AUTO_FREE void *rows = calloc(DB_SEAL_MAX_UNITS, DB_UNIT);

	if (!block || !rows)
		return false;
	for (size_t done = 0; done < size;) {
		uint32_t taken;
		size_t length = expand(data + done, size - done, block, &taken);

		if (!length)
			return false;
		db_block_unpack(block, taken, rows);
		if (!take(rows, db_block_first(block), taken, ctx))
			return false;
		done += length;
	}
	return true;
}

uint64_t db_seal_unit_limit(uint64_t size)
{
	return DB_FIRST_ID + size / SMALLEST_FRAME * DB_SEAL_MAX_UNITS;
}
