/* Where an image's functions start, with no names: enough to tell one from another. */
#ifndef LIBIMAGE_STARTS_H
#define LIBIMAGE_STARTS_H

#include <libelf.h>

#include "libutil/vec.h"

/* Link-time addresses, in order. */
typedef VEC(uint64_t) image_starts;

/* From the index of the unwind table, and from the symbols. @elf is a 64-bit file of this
 * machine's byte order. 0 or -ENOMEM.
 */
int image_starts_read(image_starts *starts, Elf *elf);
/* The last start at or before @address, or 0. */
uint64_t image_starts_find(const image_starts *starts, uint64_t address);

#endif
