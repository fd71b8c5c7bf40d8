/* Decodes by table, where every instruction is one little-endian word. */
#include <endian.h>
#include <string.h>

#include "libarch/internal.h"

bool arch_decode_word(const struct arch_encoding *encodings, size_t count, const uint8_t *code,
		      size_t size, struct arch_step *step)
{
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	word = le32toh(word);
	step->size = sizeof(word);
	for (size_t i = 0; i < count; i++) {
		if ((word & encodings[i].mask) == encodings[i].value) {
			encodings[i].describe(word, step);
			break;
		}
	}
	return true;
}
