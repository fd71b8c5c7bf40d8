/* UNSIGNED5, as in Pack200: up to five digits of base 64, of which a high one says that more follow. */
#include "libcollect/runtime/hotspot/stream.h"

#define MOST_DIGITS 5
#define DIGIT_BITS 6
#define LEAST_HIGH_BYTE 192
/* From this version on no byte is 0, and each stands for one less. */
#define VERSION_WITHOUT_ZEROS 20

uint8_t hotspot_stream_byte(struct hotspot_stream *stream)
{
	uint8_t byte;

	if (stream->at >= stream->end || !hotspot_read(&stream->jvm->pages, stream->at, &byte, 1))
		stream->has_failed = true;
	if (stream->has_failed)
		return 0;
	stream->at++;
	return byte;
}

uint32_t hotspot_stream_unsigned(struct hotspot_stream *stream)
{
	uint32_t least = stream->jvm->version >= VERSION_WITHOUT_ZEROS ? 1 : 0;
	uint32_t sum = 0;

	for (unsigned int i = 0; i < MOST_DIGITS; i++) {
		uint8_t byte = hotspot_stream_byte(stream);

		if (byte < least)
			stream->has_failed = true;
		sum += (byte - least) << (i * DIGIT_BITS);
		if (byte < LEAST_HIGH_BYTE)
			break;
	}
	return stream->has_failed ? 0 : sum;
}

uint32_t hotspot_stream_signed(struct hotspot_stream *stream)
{
	uint32_t folded = hotspot_stream_unsigned(stream);

	return folded & 1 ? ~(folded >> 1) : folded >> 1;
}
