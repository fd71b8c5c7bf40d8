/* The few sections and symbols that the collector looks up by name. Reports use libsym. */
#ifndef LIBIMAGE_SYMBOLS_H
#define LIBIMAGE_SYMBOLS_H

#include <gelf.h>

#include "libimage/image.h"

/* NULL if there is none. Otherwise fills in @header. */
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);
Elf_Scn *image_elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* Whether the image defines @name, for the dynamic linker or in its full table of symbols. */
bool image_exported(const struct image *image, const char *name, GElf_Sym *symbol);
bool image_symbol(const struct image *image, const char *name, GElf_Sym *symbol);
/* Up to @size bytes of the file at the link-time @address, within one segment. Returns how many. */
size_t image_read(const struct image *image, uint64_t address, void *to, size_t size);

#endif
