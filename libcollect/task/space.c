/* A sorted array of mappings. */
#include "libcollect/task/space.h"

/* The first mapping that ends past @address. */
static size_t search(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->mappings.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->mappings.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapping *space_find_next(const struct space *space, uint64_t address)
{
	size_t at = search(space, address);

	return at < space->mappings.count ? &space->mappings.items[at] : NULL;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find_next(space, address);

	if (!mapping || mapping->start > address)
		return NULL;
	return mapping->is_data ? NULL : mapping;
}

static struct mapping part_of(const struct mapping *whole, uint64_t start, uint64_t end)
{
	return (struct mapping){ start, end, mapping_offset(whole, start),
				 binary_get(whole->binary), whole->is_data };
}

void space_add(struct space *space, struct mapping mapping)
{
	size_t first = search(space, mapping.start), past = first, count = 0;
	struct mapping pieces[3], *items;

	if (vec_reserve(&space->mappings, space->mappings.count + 2)) {
		binary_put(mapping.binary);
		space_clear(space);
		return;
	}
	items = space->mappings.items;
	while (past < space->mappings.count && items[past].start < mapping.end)
		past++;

	if (first < past && items[first].start < mapping.start)
		pieces[count++] = part_of(&items[first], items[first].start, mapping.start);
	pieces[count++] = mapping;
	if (first < past && items[past - 1].end > mapping.end)
		pieces[count++] = part_of(&items[past - 1], mapping.end, items[past - 1].end);

	for (size_t at = first; at < past; at++)
		binary_put(items[at].binary);
	memmove(items + first + count, items + past,
		(space->mappings.count - past) * sizeof(*items));
	memcpy(items + first, pieces, count * sizeof(*items));
	space->mappings.count += first + count - past;
}

void space_copy(struct space *to, const struct space *from)
{
	if (vec_reserve(&to->mappings, from->mappings.count))
		return;
	vec_for_each(mapping, &from->mappings)
		to->mappings.items[to->mappings.count++] =
			part_of(mapping, mapping->start, mapping->end);
}

void space_clear(struct space *space)
{
	vec_for_each(mapping, &space->mappings)
		binary_put(mapping->binary);
	vec_free(&space->mappings);
}
