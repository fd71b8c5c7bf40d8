/* A pack's compression. libarchive would neither write zstd's checksum nor read as far as it. */
#ifndef LIBDB_PACK_FRAMES_H
#define LIBDB_PACK_FRAMES_H

#include <zstd.h>

#include "libutil/error.h"

/* NULL without memory. Free it with ZSTD_freeCCtx(). */
ZSTD_CCtx *db_frames_begin(void);
/* Compresses @size bytes to @fd. 0 or a negative errno. */
int db_frames_write(ZSTD_CCtx *stream, int fd, const void *data, size_t size, bool is_last);
/* Reads the file at @fd again, to the end of its frames. One that is not compressed passes. */
int db_frames_check(int fd, uint64_t max_bytes, struct error *err);

#endif
