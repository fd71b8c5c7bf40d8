/* The sealed form: the records of a finished file as a row of zstd frames.
 *
 * Each frame stands alone and has its own checksum, so damage costs only the frames that it hits.
 * Within one, the units are transposed (byte 0 of each, then byte 1 of each...), which puts
 * like bytes together and makes the file about a third smaller.
 */
#include <string.h>
#include <zstd.h>

#include "libdb/layout.h"
#include "libutil/file.h"

/* Not a power of two, or the 32 columns would compete for the same few sets of the cache. */
#define BLOCK_UNITS 2112
/* A block ends with a whole record, and the longest is a string. */
#define BLOCK_MAX_UNITS (BLOCK_UNITS + DB_STRING_MAX / DB_UNIT + 2)
#define SMALLEST_FRAME 16

struct block {
	db_id first;
	uint8_t columns[BLOCK_MAX_UNITS * DB_UNIT];
};

/* Fills @block with the records from block->first on. Returns how many units it took. */
static uint32_t transpose(struct block *block, void *units, uint32_t count)
{
	const uint8_t *rows = (const uint8_t *)db_head_at(units, block->first);
	uint32_t taken = 0;

	while (taken < BLOCK_UNITS && block->first + taken < count)
		taken += db_head_at(units, block->first + taken)->units;
	for (size_t byte = 0; byte < DB_UNIT; byte++)
		for (size_t unit = 0; unit < taken; unit++)
			block->columns[byte * taken + unit] = rows[unit * DB_UNIT + byte];

	/* The frame's checksum stands in for those of the records, which would not compress. */
	for (uint32_t unit = 0; unit < taken; unit += db_head_at(units, block->first + unit)->units)
		for (size_t byte = 0; byte < sizeof(uint32_t); byte++)
			block->columns[byte * taken + unit] = 0;
	return taken;
}

static void free_compressor(ZSTD_CCtx **zstd)
{
	ZSTD_freeCCtx(*zstd);
}

int db_seal_write(int fd, void *units, uint32_t count)
{
	__attribute__((cleanup(free_compressor))) ZSTD_CCtx *zstd = ZSTD_createCCtx();
	const size_t room = ZSTD_compressBound(sizeof(struct block));
	AUTO_FREE struct block *block = malloc(sizeof(*block));
	AUTO_FREE void *frame = malloc(room);
	int ret = 0;

	if (!zstd || !block || !frame)
		return -ENOMEM;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
	for (block->first = DB_FIRST_ID; !ret && block->first < count;) {
		size_t taken = transpose(block, units, count);
		size_t size = ZSTD_compress2(zstd, frame, room, block,
					     sizeof(block->first) + taken * DB_UNIT);

		ret = ZSTD_isError(size) ? -ENOMEM : file_write_all(fd, frame, size);
		block->first += taken;
	}
	return ret;
}

static void restore(const struct block *block, size_t taken, uint8_t *rows)
{
	for (size_t unit = 0; unit < taken; unit++)
		for (size_t byte = 0; byte < DB_UNIT; byte++)
			rows[unit * DB_UNIT + byte] = block->columns[byte * taken + unit];
}

/* Returns the length of the frame at @data, which has *@taken units, or 0 if it is not an intact one. */
static size_t expand(const char *data, size_t size, struct block *block, size_t *taken)
{
	size_t longest = ZSTD_compressBound(sizeof(*block));
	size_t length = ZSTD_findFrameCompressedSize(data, MIN(size, longest)), got;

	if (ZSTD_isError(length))
		return 0;
	got = ZSTD_decompress(block, sizeof(*block), data, length);
	if (ZSTD_isError(got) || got % DB_UNIT != sizeof(block->first) ||
	    block->first < DB_FIRST_ID)
		return 0;
	*taken = got / DB_UNIT;
	return length;
}

/* Returns the length of the frame at @data, or 0 if it is of no use. */
static size_t read_frame(const char *data, size_t size, struct block *block, void *units,
			 uint32_t count)
{
	size_t taken, length = expand(data, size, block, &taken);

	if (!length || block->first + taken > count)
		return 0;
	restore(block, taken, (uint8_t *)db_head_at(units, block->first));
	return length;
}

int db_seal_read(const char *data, size_t size, void *units, uint32_t count, struct error *err)
{
	static const uint32_t magic = ZSTD_MAGICNUMBER;
	AUTO_FREE struct block *block = calloc(1, sizeof(*block));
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
	AUTO_FREE struct block *block = calloc(1, sizeof(*block));
	AUTO_FREE uint8_t *rows = malloc(sizeof(block->columns));

	if (!block || !rows)
		return false;
	for (size_t done = 0; done < size;) {
		size_t taken, length = expand(data + done, size - done, block, &taken);

		if (!length)
			return false;
		restore(block, taken, rows);
		if (!take(rows, block->first, taken, ctx))
			return false;
		done += length;
	}
	return true;
}

uint64_t db_seal_unit_limit(uint64_t size)
{
	return DB_FIRST_ID + size / SMALLEST_FRAME * BLOCK_MAX_UNITS;
}
