/* The compressed numbers of HotSpot's scopes and tables of lines. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_STREAM_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_STREAM_H

#include "libcollect/runtime/hotspot/jvm.h"

struct hotspot_stream {
	struct hotspot_jvm *jvm;
	uint64_t at;
	uint64_t end;
	bool has_failed; /* it then gives zeros */
};

uint8_t hotspot_stream_byte(struct hotspot_stream *stream);
uint32_t hotspot_stream_unsigned(struct hotspot_stream *stream);
/* In two's complement, so that sums wrap. */
uint32_t hotspot_stream_signed(struct hotspot_stream *stream);

#endif
