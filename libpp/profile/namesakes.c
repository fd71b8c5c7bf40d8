/* The binary's whole symbol table is asked, and not the sampled functions alone, so that a function is
 * called the same in every run.
 */
#include "libpp/profile/namesakes.h"

#include <xxhash.h>

#include "libpp/profile/function.h"

/* The functions of one binary, sorted by the hash of their stems. */
struct function_index {
	size_t count;
	struct hashed_function {
		uint64_t hash;
		const struct sym_symbol *function;
		/* Once namesakes have been asked about, they have their files and are in that order. */
		const char *file;
		bool has_file_order;
	} items[];
};

static uint64_t hash_stem(const char *name)
{
	return XXH3_64bits(name, pp_name_stem_length(name));
}

static int compare_hashes(const void *a, const void *b)
{
	const struct hashed_function *x = a, *y = b;

	return COMPARE(x->hash, y->hash);
}

static struct function_index *index_of(const struct pp_profile *profile,
				       const struct pp_image *image)
{
	struct function_index *index = map_get(&profile->names->functions, image->index);
	size_t count;

	if (index)
		return index;
	count = sym_function_count(image->binary);
	index = must(malloc(sizeof(*index) + count * sizeof(*index->items)));
	index->count = count;
	for (size_t i = 0; i < count; i++) {
		const struct sym_symbol *function = sym_function_by_index(image->binary, i);

		index->items[i] = (struct hashed_function){ .hash = hash_stem(function->name),
							    .function = function };
	}
	qsort(index->items, count, sizeof(*index->items), compare_hashes);
	must(map_put(&profile->names->functions, image->index, index));
	return index;
}

/* A cold piece is from its function's file, so one function and its piece need no debug information. */
static bool are_of_one_function(const struct hashed_function *first,
				const struct hashed_function *end)
{
	const char *a, *b, *piece;
	size_t length;

	if (end - first != 2)
		return false;
	a = first[0].function->name;
	b = first[1].function->name;
	length = MIN(strlen(a), strlen(b));
	piece = a[length] ? a : b;
	return !strncmp(a, b, length) && !strcmp(piece + length, ".cold");
}

/* From their ends, so that the paths which take most to tell apart are neighbours. NULL is first. */
static int compare_path_ends(const char *a, const char *b)
{
	size_t left_of_a = a ? strlen(a) : 0, left_of_b = b ? strlen(b) : 0;

	for (; left_of_a && left_of_b; left_of_a--, left_of_b--)
		if (a[left_of_a - 1] != b[left_of_b - 1])
			return COMPARE(a[left_of_a - 1], b[left_of_b - 1]);
	return COMPARE(left_of_a, left_of_b);
}

static int compare_files(const void *a, const void *b)
{
	const struct hashed_function *x = a, *y = b;

	return compare_path_ends(x->file, y->file);
}

static void order_by_files(struct sym_image *binary, struct hashed_function *first,
			   struct hashed_function *end)
{
	if (first->has_file_order)
		return;
	for (struct hashed_function *at = first; at < end; at++) {
		at->file = sym_function_file(binary, at->function);
		at->has_file_order = true;
	}
	qsort(first, end - first, sizeof(*first), compare_files);
}

struct range {
	struct hashed_function *first;
	struct hashed_function *end;
};

/* The first of the sorted @range that @compare puts at least @least after @wanted. */
static struct hashed_function *find_bound(struct range range, const struct hashed_function *wanted,
					  int (*compare)(const void *, const void *), int least)
{
	while (range.first < range.end) {
		struct hashed_function *middle = range.first + (range.end - range.first) / 2;

		if (compare(middle, wanted) < least)
			range.first = middle + 1;
		else
			range.end = middle;
	}
	return range.first;
}

static struct range find_equals(struct range range, struct hashed_function wanted,
				int (*compare)(const void *, const void *))
{
	return (struct range){ .first = find_bound(range, &wanted, compare, 0),
			       .end = find_bound(range, &wanted, compare, 1) };
}

struct pp_nearest_files pp_namesakes_nearest(const struct pp_profile *profile,
					     const struct pp_symbol *symbol)
{
	struct function_index *index = index_of(profile, symbol->image);
	struct range all = { .first = index->items, .end = index->items + index->count };
	struct hashed_function wanted = { .hash = hash_stem(symbol->mangled) };
	struct range namesakes = find_equals(all, wanted, compare_hashes), of_its_file;
	size_t count = namesakes.end - namesakes.first;
	struct pp_nearest_files nearest = { 0 };

	if (!count || (count == 1 && namesakes.first->function == symbol->function) ||
	    are_of_one_function(namesakes.first, namesakes.end))
		return nearest;
	order_by_files(symbol->image->binary, namesakes.first, namesakes.end);
	wanted.file = pp_function_file(symbol);
	of_its_file = find_equals(namesakes, wanted, compare_files);
	if (of_its_file.first > namesakes.first)
		nearest.files[nearest.count++] = of_its_file.first[-1].file;
	if (of_its_file.end < namesakes.end)
		nearest.files[nearest.count++] = of_its_file.end->file;
	return nearest;
}
