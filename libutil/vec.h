/* A growable array of any type: `VEC(struct row) rows = { 0 };`. */
#ifndef LIBUTIL_VEC_H
#define LIBUTIL_VEC_H

#include <errno.h>
#include <string.h>

#include "libutil/util.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Use the macros below. @items is the address of the array's pointer. */
int vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for @wanted items in all: 0 or -ENOMEM. Pointers to items do not survive it. */
#define vec_reserve(vec, wanted)               \
	((size_t)(wanted) <= (vec)->capacity ? \
		 0 :                           \
		 vec_grow(&(vec)->items, &(vec)->capacity, wanted, sizeof(*(vec)->items)))

/* Appends a value: 0 or -ENOMEM. */
#define vec_push(vec, ...)                              \
	(vec_reserve(vec, (vec)->count + 1) ? -ENOMEM : \
					      ((vec)->items[(vec)->count++] = (__VA_ARGS__), 0))

#define vec_for_each(item, vec)                                \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* Leaves an empty array. */
#define vec_free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof(*(vec))))

#endif
