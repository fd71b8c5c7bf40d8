/* Interns locations: one for each address, or one for each function. */
#include "libpp/profile/loader.h"

#define KNOWN_FUNCTION_BITS 11
#define NEAR_BYTES 1024

/* By offsets. Most new addresses lie in a function that was met before, and are spared the search. */
struct pp_known_function {
	const struct pp_image *image;
	uint64_t start;
	uint64_t size;
	const struct pp_location *first;
};

const struct pp_location *pp_load_location(struct pp_profile *profile,
					   const struct pp_location *wanted, bool is_data)
{
	struct pp_loader *loader = profile->loader;
	struct {
		const struct pp_image *image;
		const struct pp_symbol *symbol;
		uint64_t offset;
		const char *file;
		uint32_t line;
		uint16_t is_data;
		uint16_t is_return;
	} key = {
		.image = wanted->image,
		.symbol = wanted->symbol,
		.offset = wanted->offset,
		.file = wanted->recorded_line.file,
		.line = wanted->recorded_line.line,
		.is_data = is_data,
		.is_return = wanted->is_return,
	};
	struct pp_location *location;
	uint32_t index;

	if (!must(intern_add(&loader->location_keys, &key, sizeof(key), &index)))
		return loader->all_locations.items[index];
	location = must_allocate(struct pp_location, 1);
	*location = *wanted;
	location->address = wanted->offset;
	must_push(&loader->all_locations, location);
	if (is_data) {
		location->index = loader->data.count;
		must_push(&loader->data, location);
	} else {
		location->index = profile->locations.count;
		must_push(&profile->locations, location);
	}
	return location;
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
	if (function && sym_function_is_undivided(named.symbol->image->binary, function))
		*known = (struct pp_known_function){
			.image = wanted->image,
			.start = wanted->offset - (named.address - function->address),
			.size = function->size,
			.first = first,
		};
	return first;
}
