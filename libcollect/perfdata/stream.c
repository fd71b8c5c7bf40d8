/* The records of a perf.data file, one after another, with compression undone. */
#include <zstd.h>

#include "libcollect/perfdata/format.h"

#define RECORD_ROOM (UINT16_MAX + 1)

union record_buffer {
	struct perf_event_header header;
	uint64_t words[RECORD_ROOM / sizeof(uint64_t)];
	char bytes[RECORD_ROOM];
};

struct perf_file_stream {
	FILE *in;
	uint64_t left; /* or PERF_FILE_TO_END */
	union record_buffer outer;

	/* The compressed records make one zstd stream, so an inner record may span several. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed; /* within outer */
	bool may_hold_more;
	char unpacked[4 * RECORD_ROOM];
	size_t start;
	size_t end;
	union record_buffer inner;
};

struct perf_file_stream *perf_file_stream_new(FILE *in, uint64_t size)
{
	struct perf_file_stream *stream = calloc(1, sizeof(*stream));

	if (stream) {
		stream->in = in;
		stream->left = size;
	}
	return stream;
}

void perf_file_stream_free(struct perf_file_stream *stream)
{
	if (stream)
		ZSTD_freeDStream(stream->zstd);
	free(stream);
}

static int take(struct perf_file_stream *stream, void *to, size_t size, struct error *err)
{
	if (size > stream->left)
		return perf_file_damaged(err, "a record runs past the end of the data");
	if (fread_unlocked(to, 1, size, stream->in) != size) {
		if (ferror(stream->in))
			return error_sys(err, "reading failed");
		return perf_file_damaged(err, "it is cut short");
	}
	if (stream->left != PERF_FILE_TO_END)
		stream->left -= size;
	return 0;
}

static bool is_at_end(struct perf_file_stream *stream)
{
	if (stream->left != PERF_FILE_TO_END)
		return !stream->left;
	return ungetc(getc_unlocked(stream->in), stream->in) == EOF && !ferror(stream->in);
}

static int read_outer(struct perf_file_stream *stream, struct error *err)
{
	struct perf_event_header *header = &stream->outer.header;
	int ret = take(stream, header, sizeof(*header), err);

	if (ret)
		return ret;
	if (header->size < sizeof(*header))
		return perf_file_damaged(err, "a record has no size");
	return take(stream, stream->outer.words + 1, header->size - sizeof(*header), err);
}

/* Two kinds of record are followed by bytes that their own size leaves out. */
static int skip_payload(struct perf_file_stream *stream, struct error *err)
{
	uint32_t type = stream->outer.header.type;
	uint64_t size = stream->outer.words[1];
	int ret = 0;

	if (type == PERF_FILE_TRACING_DATA)
		size = roundup((uint64_t)(uint32_t)size, sizeof(uint64_t));
	else if (type != PERF_FILE_AUXTRACE)
		return 0;
	for (size_t step; size && !ret; size -= step) {
		step = MIN(size, sizeof(stream->inner));
		ret = take(stream, &stream->inner, step, err);
	}
	return ret;
}

static int begin_packed(struct perf_file_stream *stream, struct error *err)
{
	const struct perf_event_header *header = &stream->outer.header;
	ZSTD_inBuffer packed = { .src = &stream->outer,
				 .size = header->size,
				 .pos = sizeof(*header) };

	/* The later form states its length, since it is padded. */
	if (header->type == PERF_FILE_COMPRESSED2) {
		packed.pos += sizeof(uint64_t);
		if (packed.size < packed.pos || stream->outer.words[1] > packed.size - packed.pos)
			return perf_file_damaged(err, "a compressed record has a wrong size");
		packed.size = packed.pos + stream->outer.words[1];
	}
	stream->packed = packed;
	if (!stream->zstd)
		stream->zstd = ZSTD_createDStream();
	return stream->zstd ? 0 : error_nomem(err);
}

static int unpack(struct perf_file_stream *stream, struct error *err)
{
	ZSTD_outBuffer out = { .dst = stream->unpacked,
			       .size = sizeof(stream->unpacked),
			       .pos = stream->end - stream->start };

	memmove(stream->unpacked, stream->unpacked + stream->start, out.pos);
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
		return perf_file_damaged(err, "its compressed data cannot be unpacked");
	stream->start = 0;
	stream->end = out.pos;
	stream->may_hold_more = out.pos == out.size;
	return 0;
}

/* 1 if a whole record has been unpacked. */
static int next_inner(struct perf_file_stream *stream, struct error *err)
{
	struct perf_event_header *header = &stream->inner.header;

	for (;;) {
		size_t ready = stream->end - stream->start;
		int ret;

		if (ready >= sizeof(*header)) {
			memcpy(header, stream->unpacked + stream->start, sizeof(*header));
			if (header->size < sizeof(*header))
				return perf_file_damaged(err, "a record has no size");
			if (header->size <= ready)
				break;
		}
		if (stream->packed.pos == stream->packed.size && !stream->may_hold_more)
			return 0;
		ret = unpack(stream, err);
		if (ret)
			return ret;
	}
	memcpy(&stream->inner, stream->unpacked + stream->start, header->size);
	stream->start += header->size;
	return 1;
}

int perf_file_stream_next(struct perf_file_stream *stream, const struct perf_event_header **record,
			  struct error *err)
{
	for (;;) {
		int ret = next_inner(stream, err);

		*record = &stream->inner.header;
		if (ret)
			return ret;
		if (is_at_end(stream)) {
			if (stream->start != stream->end)
				return perf_file_damaged(err, "it is cut short");
			return 0;
		}
		ret = read_outer(stream, err);
		if (ret)
			return ret;
		*record = &stream->outer.header;
		if ((*record)->type != PERF_FILE_COMPRESSED &&
		    (*record)->type != PERF_FILE_COMPRESSED2) {
			ret = skip_payload(stream, err);
			return ret < 0 ? ret : 1;
		}
		ret = begin_packed(stream, err);
		if (ret)
			return ret;
	}
}
