/* ELF files that are mapped from inside a larger file, such as an uncompressed archive. One is
 * known by the path "OUTER!0xOFFSET".
 */
#ifndef LIBIMAGE_EMBEDDED_H
#define LIBIMAGE_EMBEDDED_H

#include "libimage/image.h"

/* How far before its code an embedded file may begin. */
#define IMAGE_EMBEDDED_REACH (256 << 20)

/* Seeks backwards from @offset, no further than @lowest, for a page that begins an ELF file. */
bool image_embedded_find(int outer, uint64_t lowest, uint64_t offset, uint64_t *start);
/* Opens a copy in memory of the file that begins at @start. @outer stays the caller's. */
int image_embedded_open(struct image **out, int outer, const char *outer_path, uint64_t start,
			struct error *err);
/* The same, by its path. -ENOENT if @path is not of that form. */
int image_embedded_open_path(struct image **out, const char *path, struct error *err);

#endif
