/* Looks the operators up by their mangled names, once for each binary. */
#include "libcollect/heap/operators.h"

#include <stdlib.h>

#include "libimage/symbols.h"
#include "opscope_heap.h"

#define NAME(symbol) #symbol,

static const char *const names[] = { HEAP_NEW_OPERATORS(NAME) };

struct heap_operators {
	GElf_Sym symbols[ARRAY_SIZE(names)]; /* of no size where the binary lacks one */
};

/* A search may read all of a large table, so a binary without the plain form is not asked further. */
static struct heap_operators *find_operators(const struct image *image)
{
	struct heap_operators *operators = calloc(1, sizeof(*operators));
	GElf_Sym symbol;

	if (!operators || !image_symbol(image, names[0], &symbol))
		return operators;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (image_symbol(image, names[i], &symbol))
			operators->symbols[i] = symbol;
	return operators;
}

bool heap_is_in_operator_new(const struct location *location)
{
	struct binary *binary = location->binary;
	uint64_t address;

	if (!binary || !binary->image || location->function)
		return false;
	if (!binary->operators)
		binary->operators = find_operators(binary->image);
	if (!binary->operators ||
	    !image_offset_to_address(binary->image, location->offset, &address))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const GElf_Sym *symbol = &binary->operators->symbols[i];

		if (address - symbol->st_value < symbol->st_size)
			return true;
	}
	return false;
}
