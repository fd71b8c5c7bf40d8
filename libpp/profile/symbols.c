/* Finds each image's binary, and gives every location a symbol. */
#include "libpp/profile/store.h"

static int note_error(struct pp_profile *profile, const struct error *problem)
{
	return pp_profile_note(profile, "%s%s%s", problem->text, problem->remedy[0] ? ". " : "",
			       problem->remedy);
}

/* Seeks the binary, once, and sets the image's state. Not finding it is a note and no error. */
static int open_image(struct pp_profile *profile, struct pp_image *image, struct error *err)
{
	struct error problem = { 0 };
	int ret;

	if (image->state != PP_BINARY_NONE || !image->recorded.path)
		return 0;
	pp_store_progress(profile, "reading %s", image->name);
	ret = sym_image_open(&image->binary, &image->recorded, &profile->search, &problem);
	if (ret == -ENOMEM)
		return error_nomem(err);
	image->state = !ret	      ? PP_BINARY_FOUND :
		       ret == -ESTALE ? PP_BINARY_CHANGED :
					PP_BINARY_MISSING;
	if (!ret && profile->options->verbose)
		ret = pp_profile_note(profile, "%s is read from %s", image->name,
				      image_path(sym_image_binary(image->binary)));
	/* The session itself names the kernel's code. */
	else if (ret)
		ret = ret == -ENOENT && pp_image_is_kernel(image) ? 0 :
								    note_error(profile, &problem);
	return ret ? error_nomem(err) : 0;
}

static const char *why_unnamed(const struct pp_image *image)
{
	if (image->state == PP_BINARY_CHANGED)
		return " (changed since it was profiled)";
	if (image->state == PP_BINARY_FOUND || pp_image_is_kernel(image))
		return " (no symbol)";
	return "";
}

static const struct pp_symbol *find_symbol(struct pp_profile *profile,
					   const struct pp_location *location, bool is_data)
{
	struct pp_image *image = location->image;
	struct pp_symbol symbol = { .image = image };
	uint64_t address = location->address - location->is_return;
	const struct sym_symbol *found = NULL;

	if (location->has_address)
		found = (is_data ? sym_object_at : sym_function_at)(image->binary, address);
	if (found) {
		symbol.mangled = found->name;
		symbol.address = found->address;
		symbol.size = found->size;
		symbol.function = found;
		symbol.is_named = true;
	} else {
		symbol.mangled =
			pp_profile_string(profile, "%s%s", image->name, why_unnamed(image));
	}
	return symbol.mangled ? pp_store_symbol(profile, &symbol) : NULL;
}

static int resolve(struct pp_profile *profile, struct pp_location *location, bool is_data,
		   struct error *err)
{
	struct pp_image *image = location->image;
	int ret = open_image(profile, image, err);
	uint64_t address;

	if (ret)
		return ret;
	if (is_data && image->record.kind == DB_IMAGE_FILE &&
	    location->offset & DB_DATA_LINK_TIME) {
		location->has_address = image->binary;
		location->address = location->offset & ~DB_DATA_LINK_TIME;
	} else if (image->binary &&
		   sym_offset_to_address(image->binary, location->offset - location->is_return,
					 &address)) {
		location->has_address = true;
		location->address = address + location->is_return;
		/* The kernel's own file knows more than the session: addresses, sizes and code. */
		if (location->symbol && sym_function_at(image->binary, address))
			location->symbol = NULL;
	}
	if (!location->symbol)
		location->symbol = find_symbol(profile, location, is_data);
	return location->symbol ? 0 : error_nomem(err);
}

int pp_symbols_resolve(struct pp_profile *profile, struct error *err)
{
	const struct pp_store *store = profile->store;
	size_t code_count = store->flags & PP_LOAD_SYMBOLS ? profile->locations.count : 0;
	int ret = 0;

	for (size_t i = 0; !ret && i < code_count; i++)
		ret = resolve(profile, profile->locations.items[i], false, err);
	for (size_t i = 0; !ret && i < store->data.count; i++)
		ret = resolve(profile, store->data.items[i], true, err);
	return ret;
}

int pp_profile_note_lookups(struct pp_profile *profile)
{
	vec_for_each(image, &profile->images) {
		const struct error *problem =
			(*image)->binary ? sym_image_warning((*image)->binary) : NULL;

		if (problem && note_error(profile, problem))
			return -ENOMEM;
	}
	return 0;
}

struct sym_line pp_location_line(const struct pp_location *location)
{
	struct sym_line line = { 0 };

	if (location->has_address)
		sym_line_at(location->image->binary, location->address - location->is_return,
			    &line);
	return line;
}

struct sym_line pp_symbol_line(const struct pp_symbol *symbol)
{
	struct sym_line line = { 0 };

	if (symbol->function)
		sym_line_at(symbol->image->binary, symbol->address, &line);
	return line;
}
