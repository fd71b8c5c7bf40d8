/* Interns locations. A live profile meets hundreds of new ones a second, so they are kept in blocks,
 * and their index holds no copies of keys.
 */
#include <xxhash.h>

#include "libpp/profile/loader.h"

#define BLOCK 1024
#define LEAST_SLOTS 1024
#define KNOWN_FUNCTION_BITS 11
#define NEAR_BYTES 1024

struct pp_known_location {
	struct pp_location location;
	const struct pp_symbol *recorded_symbol; /* the binary may give the location another */
	bool is_data;
};

/* By offsets. Most new addresses lie in a function that was met before, and are spared the search. */
struct pp_known_function {
	const struct pp_image *image;
	uint64_t start;
	uint64_t size;
	const struct pp_location *first;
};

struct pp_location_slot {
	uint32_t hash;
	uint32_t number; /* from 1; 0 if the slot is free */
};

static struct pp_known_location *known_at(const struct pp_location_index *index, size_t number)
{
	return &index->blocks.items[(number - 1) / BLOCK][(number - 1) % BLOCK];
}

static uint32_t hash_of(const struct pp_location *location)
{
	const uint64_t key[] = { (uintptr_t)location->image, (uintptr_t)location->symbol,
				 location->offset, location->recorded_line.line };

	return XXH3_64bits(key, sizeof(key));
}

static bool is_same(const struct pp_known_location *known, const struct pp_location *wanted,
		    bool is_data)
{
	const struct pp_location *location = &known->location;

	return location->image == wanted->image && location->offset == wanted->offset &&
	       location->is_return == wanted->is_return &&
	       location->recorded_line.file == wanted->recorded_line.file &&
	       location->recorded_line.line == wanted->recorded_line.line &&
	       known->recorded_symbol == wanted->symbol && known->is_data == is_data;
}

static void grow_index(struct pp_location_index *index)
{
	size_t size = MAX(LEAST_SLOTS, 2 * index->size);
	struct pp_location_slot *slots = must_allocate(struct pp_location_slot, size);

	for (size_t i = 0; i < index->size; i++) {
		size_t at = index->slots[i].hash;

		if (!index->slots[i].number)
			continue;
		while (slots[at & (size - 1)].number)
			at++;
		slots[at & (size - 1)] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->size = size;
}

static const struct pp_location *add(struct pp_profile *profile, const struct pp_location *wanted,
				     bool is_data)
{
	struct pp_loader *loader = profile->loader;
	struct pp_location_index *index = &loader->location_index;
	struct pp_known_location *known;

	if (index->count % BLOCK == 0)
		must_push(&index->blocks, must(malloc(BLOCK * sizeof(*known))));
	known = known_at(index, ++index->count);
	*known = (struct pp_known_location){ .location = *wanted,
					     .recorded_symbol = wanted->symbol,
					     .is_data = is_data };
	known->location.address = wanted->offset;
	if (is_data) {
		known->location.index = loader->data.count;
		must_push(&loader->data, &known->location);
	} else {
		known->location.index = profile->locations.count;
		must_push(&profile->locations, &known->location);
	}
	return &known->location;
}

const struct pp_location *pp_load_location(struct pp_profile *profile,
					   const struct pp_location *wanted, bool is_data)
{
	struct pp_location_index *index = &profile->loader->location_index;
	uint32_t hash = hash_of(wanted);

	if (index->count * 3 >= index->size * 2)
		grow_index(index);
	for (size_t at = hash;; at++) {
		struct pp_location_slot *slot = &index->slots[at & (index->size - 1)];

		if (!slot->number) {
			*slot = (struct pp_location_slot){ .hash = hash,
							   .number = index->count + 1 };
			return add(profile, wanted, is_data);
		}
		if (slot->hash == hash && is_same(known_at(index, slot->number), wanted, is_data))
			return &known_at(index, slot->number)->location;
	}
}

static const struct pp_location *first_of_function(struct pp_profile *profile,
						   const struct pp_location *wanted,
						   const struct pp_symbol *symbol)
{
	struct pp_loader *loader = profile->loader;
	const struct pp_location **first;

	while (loader->function_locations.count <= symbol->index)
		must_push(&loader->function_locations, NULL);
	first = &loader->function_locations.items[symbol->index];
	if (!*first)
		*first = pp_load_location(profile, wanted, false);
	return *first;
}

static struct pp_known_function *known_function_near(struct pp_loader *loader,
						     const struct pp_image *image, uint64_t offset)
{
	uint64_t hash = (offset / NEAR_BYTES + (uintptr_t)image) * 0x9e3779b97f4a7c15;

	if (!loader->known_functions)
		loader->known_functions =
			must_allocate(struct pp_known_function, 1 << KNOWN_FUNCTION_BITS);
	return &loader->known_functions[hash >> (64 - KNOWN_FUNCTION_BITS)];
}

const struct pp_location *pp_load_function_location(struct pp_profile *profile,
						    const struct pp_location *wanted)
{
	uint64_t within = wanted->is_return ? wanted->offset - 1 : wanted->offset;
	struct pp_known_function *known =
		known_function_near(profile->loader, wanted->image, within);
	struct pp_location named = *wanted;
	const struct sym_symbol *function;
	const struct pp_location *first;

	if (!wanted->symbol && known->image == wanted->image && within - known->start < known->size)
		return known->first;
	pp_symbols_resolve_one(profile, &named);
	/* Its binary may yet be found. */
	if (!named.symbol->is_named)
		return pp_load_location(profile, wanted, false);
	first = first_of_function(profile, wanted, named.symbol);
	function = named.symbol->function;
	if (function && sym_function_is_undivided(wanted->image->binary, function))
		*known = (struct pp_known_function){
			.image = wanted->image,
			.start = wanted->offset - (named.address - function->address),
			.size = function->size,
			.first = first,
		};
	return first;
}
