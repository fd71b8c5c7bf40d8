/* Address ranges that may nest or overlap. */
#include "libsym/range.h"

int sym_ranges_add_symbol(struct sym_ranges *ranges, const struct sym_symbol *symbol,
			  uint32_t value)
{
	if (symbol->address + symbol->size < symbol->address)
		return 0;
	return vec_push(ranges, (struct sym_range){ .span = *symbol, .value = value });
}

int sym_ranges_add(struct sym_ranges *ranges, uint64_t address, uint64_t size, const char *name,
		   uint32_t value)
{
	const struct sym_symbol span = { .address = address, .size = size, .name = name };

	return sym_ranges_add_symbol(ranges, &span, value);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct sym_range *a = left, *b = right;

	if (a->span.address != b->span.address)
		return COMPARE(a->span.address, b->span.address);
	if (a->span.size != b->span.size)
		return COMPARE(b->span.size, a->span.size);
	return COMPARE(a->value, b->value);
}

static bool is_sorted(const struct sym_ranges *ranges)
{
	for (size_t i = 1; i < ranges->count; i++)
		if (compare_ranges(&ranges->items[i - 1], &ranges->items[i]) > 0)
			return false;
	return true;
}

void sym_ranges_sort(struct sym_ranges *ranges)
{
	uint64_t reach = 0;

	if (!is_sorted(ranges))
		vec_sort(ranges, compare_ranges);
	vec_for_each(range, ranges) {
		reach = MAX(reach, range->span.address + range->span.size);
		range->reach = reach;
	}
}

/* How many ranges start at or before @address. Most of its time would be spent waiting for memory. */
static size_t count_up_to(const struct sym_ranges *ranges, uint64_t address)
{
	const struct sym_range *last = ranges->items;

	if (!ranges->count || address < last->span.address)
		return 0;
	for (size_t left = ranges->count; left > 1; left -= left / 2) {
		__builtin_prefetch(&last[left / 4]);
		__builtin_prefetch(&last[left / 2 + left / 4]);
		if (last[left / 2].span.address <= address)
			last += left / 2;
	}
	return last - ranges->items + 1;
}

const struct sym_range *sym_ranges_find(const struct sym_ranges *ranges, uint64_t address,
					const struct sym_range *inner)
{
	size_t at = inner ? (size_t)(inner - ranges->items) : count_up_to(ranges, address);

	while (at-- && ranges->items[at].reach > address)
		if (address - ranges->items[at].span.address < ranges->items[at].span.size)
			return &ranges->items[at];
	return NULL;
}

uint64_t sym_ranges_next_start(const struct sym_ranges *ranges, uint64_t address)
{
	size_t at = count_up_to(ranges, address);

	return at < ranges->count ? ranges->items[at].span.address : UINT64_MAX;
}
