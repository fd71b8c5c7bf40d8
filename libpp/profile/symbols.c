/* Finds each image's binary, and gives every location a symbol. */
#include "libpp/profile/loader.h"
#include "libpp/profile/ownership.h"
#include "libpp/profile/progress.h"
#include "libpp/profile/variables.h"

/* Seeks the binary, once, and sets the image's state. Not finding it is a note and no error. */
static void open_image(struct pp_profile *profile, struct pp_image *image)
{
	struct error problem = { 0 };
	int ret;

	if (image->state != PP_BINARY_NONE || !image->recorded.path)
		return;
	pp_load_progress(profile, image->name);
	ret = sym_image_open(&image->binary, &image->recorded, &profile->search, &problem);
	if (ret == -ENOMEM)
		must_stop();
	if (!ret) {
		image->state = PP_BINARY_FOUND;
		if (profile->input->notes_files)
			pp_note(&profile->notes, "%s is read from %s", image->name,
				image_path(sym_image_binary(image->binary)));
		return;
	}
	image->state = ret == -ESTALE ? PP_BINARY_CHANGED : PP_BINARY_MISSING;
	/* The session itself names the kernel's code. */
	if (ret != -ENOENT || !image->is_kernel)
		pp_note_problem(&profile->notes, &problem);
}

static const char *why_unnamed(const struct pp_image *image)
{
	if (image->state == PP_BINARY_CHANGED)
		return " (changed since it was profiled)";
	if (image->state == PP_BINARY_FOUND || image->is_kernel)
		return " (no symbol)";
	return "";
}

const struct pp_symbol *pp_symbol_of_binary(const struct pp_profile *profile,
					    const struct pp_image *image,
					    const struct sym_symbol *found)
{
	const struct pp_symbol *symbol = map_get(&profile->names->found, (uintptr_t)found);

	if (symbol && symbol->image == image)
		return symbol;
	symbol = pp_symbol_of(profile, &(struct pp_symbol){ .image = image,
							    .mangled = found->name,
							    .address = found->address,
							    .size = found->size,
							    .function = found,
							    .is_named = true });
	must(map_put(&profile->names->found, (uintptr_t)found, (void *)symbol));
	return symbol;
}

static const struct pp_symbol *find_symbol(const struct pp_profile *profile,
					   const struct pp_location *location, bool is_data)
{
	const struct pp_image *image = location->image;
	const struct sym_symbol *found = NULL;

	if (location->has_address && is_data)
		found = sym_object_at(image->binary, location->address);
	else if (location->has_address)
		found = sym_function_at(image->binary, pp_location_address(location));
	if (!found)
		return pp_label_symbol(profile, image,
				       pp_format(profile, "%s%s", image->name, why_unnamed(image)));
	return pp_symbol_of_binary(profile, image, found);
}

/* The kernel's own file knows more than the session: addresses, sizes and code. But a module's build
 * ID leaves out its symbols, so there the name that the running kernel gave must agree.
 */
static bool file_knows_better(const struct pp_image *image, const struct pp_symbol *recorded,
			      uint64_t address)
{
	const struct sym_symbol *function = sym_function_at(image->binary, address);

	if (!function)
		return false;
	return image->record.kind != DB_IMAGE_MODULE || !strcmp(function->name, recorded->mangled);
}

/* A vmlinux that was taken out of a boot image has the code, and the session has its names. */
static const struct pp_symbol *placed_in_file(const struct pp_profile *profile,
					      const struct pp_location *location)
{
	const struct pp_symbol *recorded = location->symbol;
	uint64_t address = location->address - (location->offset - recorded->address);

	return pp_symbol_of_binary(profile, recorded->image,
				   must(sym_function_adopt(recorded->image->binary, address,
							   recorded->size, recorded->mangled)));
}

static void resolve(struct pp_profile *profile, struct pp_location *location, bool is_data)
{
	struct pp_image *image = profile->images.items[location->image->index];
	/* A return address may lie just past the end of its segment. */
	uint64_t back = location->is_return ? 1 : 0;
	uint64_t address;

	open_image(profile, image);
	if (is_data && image->record.kind == DB_IMAGE_FILE &&
	    location->offset & DB_DATA_LINK_TIME) {
		location->has_address = image->binary;
		location->address = location->offset & ~DB_DATA_LINK_TIME;
	} else if (image->binary &&
		   sym_offset_to_address(image->binary, location->offset - back, &address)) {
		location->has_address = true;
		location->address = address + back;
		if (location->symbol && file_knows_better(image, location->symbol, address))
			location->symbol = NULL;
		else if (location->symbol && image->record.kind == DB_IMAGE_KERNEL)
			location->symbol = placed_in_file(profile, location);
	}
	if (!location->symbol)
		location->symbol = find_symbol(profile, location, is_data);
}

void pp_symbols_resolve_one(struct pp_profile *profile, struct pp_location *location)
{
	resolve(profile, location, false);
}

void pp_symbols_resolve(struct pp_profile *profile)
{
	size_t *done = &profile->loader->locations_resolved;

	for (; profile->needs.symbols && *done < profile->locations.count; (*done)++) {
		resolve(profile, profile->locations.items[*done], false);
		pp_progress(profile, "naming addresses", *done + 1, profile->locations.count);
	}
	vec_for_each(data, &profile->loader->data)
		resolve(profile, *data, true);
	pp_variables_distinguish(profile);
	vec_for_each(item, &profile->names->symbols) {
		struct pp_symbol *symbol = *item;
		bool has_language =
			symbol->is_from_runtime || symbol->image->record.kind == DB_IMAGE_JIT;

		if (has_language && !symbol->owner)
			symbol->owner = pp_owner_of(symbol);
	}
}

struct sym_line pp_location_line(const struct pp_location *location)
{
	struct sym_line line = location->recorded_line;

	if (!line.file && location->has_address)
		sym_line_at(location->image->binary, pp_location_address(location), &line);
	return line;
}

struct sym_line pp_symbol_line(const struct pp_symbol *symbol)
{
	if (symbol->function)
		return sym_function_line(symbol->image->binary, symbol->function);
	return symbol->recorded_line;
}

uint32_t pp_symbol_start_line(const struct pp_symbol *symbol)
{
	if (symbol->inlined)
		return sym_inlined_start_line(symbol->inlined);
	return symbol->function ? sym_start_line_at(symbol->image->binary, symbol->address) : 0;
}
