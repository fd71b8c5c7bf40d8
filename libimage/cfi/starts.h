/* Where an image's functions start, with no names: enough to tell one from another. */
#ifndef LIBIMAGE_CFI_STARTS_H
#define LIBIMAGE_CFI_STARTS_H

#include <libelf.h>

#include "libutil/vec.h"

struct image_start {
	uint64_t address; /* at link time */
	uint64_t size; /* 0 unless a symbol gives it; and for a cold part, which begins mid-frame */
};

/* In order. */
typedef VEC(struct image_start) image_starts;

/* From the index of the unwind table, and from the symbols. @elf has this machine's byte
 * order. 0 or -ENOMEM.
 */
int image_starts_read(image_starts *starts, Elf *elf);
/* The last start at or before @address, or a zeroed one. */
struct image_start image_starts_find(const image_starts *starts, uint64_t address);

#endif
