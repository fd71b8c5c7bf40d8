/* Address ranges that may nest or overlap, and the search for those that cover an address. */
#ifndef LIBSYM_RANGE_H
#define LIBSYM_RANGE_H

#include "libsym/sym.h"
#include "libutil/vec.h"

struct sym_range {
	struct sym_symbol span;
	uint64_t reach; /* the highest end of this range and of those before it */
	uint32_t value; /* the owner's */
};

/* Zeroed, it is empty. */
struct sym_ranges {
	struct sym_range *items;
	size_t count;
	size_t capacity;
};

/* 0 or -ENOMEM. A range that wraps around is left out. */
int sym_ranges_add(struct sym_ranges *ranges, uint64_t address, uint64_t size, const char *name,
		   uint32_t value);
int sym_ranges_add_symbol(struct sym_ranges *ranges, const struct sym_symbol *symbol,
			  uint32_t value);
/* By address, the larger first. Searches need it. */
void sym_ranges_sort(struct sym_ranges *ranges);
/* The innermost range that covers @address; with @inner, the next one out. NULL at the end. */
const struct sym_range *sym_ranges_find(const struct sym_ranges *ranges, uint64_t address,
					const struct sym_range *inner);
/* Each range that covers @address, from the innermost out. */
#define sym_ranges_for_each_at(range, ranges, address)                                          \
	for (const struct sym_range *(range) = sym_ranges_find(ranges, address, NULL); (range); \
	     (range) = sym_ranges_find(ranges, address, range))
/* Where the first range after @address starts, or UINT64_MAX. */
uint64_t sym_ranges_next_start(const struct sym_ranges *ranges, uint64_t address);

#endif
