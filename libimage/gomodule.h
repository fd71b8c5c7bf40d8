/* For gotable.c: the record that tells Go's runtime where the parts of its table are. */
#ifndef LIBIMAGE_GOMODULE_H
#define LIBIMAGE_GOMODULE_H

#include "libimage/gotable.h"

/* Its words. Each part has three: its address, its length, and its length again. */
enum gomodule_word {
	GOMODULE_HEADER = 0,
	GOMODULE_NAMES = 1,
	GOMODULE_UNITS = 4,
	GOMODULE_FILES = 7,
	GOMODULE_VALUES = 10,
	GOMODULE_RECORDS = 13,
	GOMODULE_INDEX = 16,
	GOMODULE_LOWEST_PC = 20,
	GOMODULE_HIGHEST_PC = 21,
	GOMODULE_TEXT = 22,
	GOMODULE_WORDS = 41 /* as far as any version's are needed */
};

struct gomodule {
	struct gotable_source source;
	uint8_t word_size;
	bool is_big_endian;
	uint64_t words[GOMODULE_WORDS];
};

/* Fills in @module, whose source is set, with each likely record until @accept returns true. */
bool gomodule_find(struct gomodule *module, Elf *elf, bool (*accept)(void *ctx), void *ctx);
/* An unsigned number of @size bytes, in the file's byte order. */
uint64_t gomodule_number(const struct gomodule *module, const uint8_t *bytes, size_t size);

#endif
