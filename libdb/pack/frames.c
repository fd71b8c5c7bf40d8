/* Writes and checks zstd frames with checksums. */
#include "libdb/pack/frames.h"

#include "libutil/file.h"

#define CHUNK 65536

ZSTD_CCtx *db_frames_begin(void)
{
	ZSTD_CCtx *stream = ZSTD_createCCtx();

	if (stream)
		ZSTD_CCtx_setParameter(stream, ZSTD_c_checksumFlag, 1);
	return stream;
}

int db_frames_write(ZSTD_CCtx *stream, int fd, const void *data, size_t size, bool is_last)
{
	ZSTD_inBuffer in = { .src = data, .size = size };
	char packed[CHUNK];
	size_t pending;

	do {
		ZSTD_outBuffer out = { .dst = packed, .size = sizeof(packed) };
		int ret;

		pending = ZSTD_compressStream2(stream, &out, &in,
					       is_last ? ZSTD_e_end : ZSTD_e_continue);
		if (ZSTD_isError(pending))
			return -ENOMEM;
		ret = file_write_all(fd, packed, out.pos);
		if (ret)
			return ret;
	} while (in.pos < in.size || (is_last && pending));
	return 0;
}

static bool begins_frame(int fd, off_t at)
{
	uint32_t magic;

	return pread(fd, &magic, sizeof(magic), at) == sizeof(magic) && magic == ZSTD_MAGICNUMBER;
}

/* Moves *@at past the frame that begins there, and takes its size from *@room. */
static int check_frame(ZSTD_DCtx *stream, int fd, off_t *at, uint64_t *room, struct error *err)
{
	char packed[CHUNK], plain[CHUNK];
	ZSTD_inBuffer in = { .src = packed };
	size_t pending;

	do {
		ZSTD_outBuffer out = { .dst = plain, .size = sizeof(plain) };

		if (in.pos == in.size) {
			ssize_t got = pread(fd, packed, sizeof(packed), *at);

			if (got <= 0)
				return error_set(err, EBADMSG, "it is cut short");
			in = (ZSTD_inBuffer){ .src = packed, .size = got };
			*at += got;
		}
		pending = ZSTD_decompressStream(stream, &out, &in);
		if (ZSTD_isError(pending))
			return error_set(err, EBADMSG, "it is damaged (%s)",
					 ZSTD_getErrorName(pending));
		if (out.pos > *room)
			return error_set(err, EBADMSG, "it goes on after its last member");
		*room -= out.pos;
	} while (pending);
	*at -= in.size - in.pos;
	return 0;
}

int db_frames_check(int fd, uint64_t max_bytes, struct error *err)
{
	ZSTD_DCtx *stream = ZSTD_createDCtx();
	off_t at = 0;
	int ret = 0;

	if (!stream)
		return error_nomem(err);
	while (!ret && begins_frame(fd, at))
		ret = check_frame(stream, fd, &at, &max_bytes, err);
	ZSTD_freeDCtx(stream);
	return ret;
}
