/* Opens an image's DWARF and finds the compilation unit of an address. The index is our own, since
 * libdw's needs .debug_aranges, which clang does not write.
 */
#include <dwarf.h>

#include "libsym/internal.h"
#include "libutil/text.h"

/* The part of a debug section's name after "debug_", or NULL for other sections. */
static const char *debug_kind(const struct sym_section *section)
{
	if (text_starts_with(section->name, ".debug_") ||
	    text_starts_with(section->name, ".zdebug_"))
		return strchr(section->name, '_') + 1;
	return NULL;
}

static bool is_needed(const char *kind)
{
	static const char *const needed[] = { "abbrev",	  "addr",     "info",
					      "line",	  "line_str", "ranges",
					      "rnglists", "str",      "str_offsets" };

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (!strcmp(kind, needed[i]))
			return true;
	return false;
}

static void hide_from_libdw(const struct sym_section *section)
{
	GElf_Shdr header = section->header;

	header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section->scn, &header);
}

/* libdw would inflate every debug section, the large ones about variables too, and would follow
 * the link to dwz's file without checking that it is the right build.
 */
static int prepare_section(struct sym_file *file, struct sym_section *section, struct error *err)
{
	const char *kind = debug_kind(section);
	int ret;

	if ((kind && !is_needed(kind)) || !strcmp(section->name, ".gnu_debugaltlink")) {
		/* libelf keeps contents that were read while the section still had some. */
		sym_section_bytes(section);
		hide_from_libdw(section);
		return 0;
	}
	if (!kind)
		return 0;
	ret = sym_file_inflate(file, section, err);
	if (!ret && file->header.e_type == ET_REL)
		ret = sym_module_relocate(file, section, err);
	return ret;
}

static int open_dwarf(Dwarf **out, struct sym_file *file, struct error *err)
{
	vec_for_each(section, &file->sections) {
		int ret = prepare_section(file, section, err);

		if (ret)
			return ret;
	}
	*out = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return *out ? 0 : error_set(err, EBADMSG, "%s", dwarf_errmsg(-1));
}

static void attach_shared_dwarf(struct sym_image *image, const struct sym_file *user)
{
	struct sym_file *file = sym_shared_debug_file(image, user);
	struct error err;

	if (!file)
		return;
	if (open_dwarf(&image->shared_dwarf, file, &err)) {
		error_prefix(&err, "cannot read %s", image_path(file->image));
		sym_warn(image, &err);
		return;
	}
	dwarf_setalt(image->dwarf, image->shared_dwarf);
}

ptrdiff_t sym_die_ranges(const struct sym_image *image, const struct sym_unit *unit, Dwarf_Die *die,
			 ptrdiff_t cursor, struct sym_die_range *range)
{
	if (unit->packaged)
		return sym_packaged_ranges(image, unit->packaged, die, cursor, range);
	return dwarf_ranges(die, cursor, &range->base, &range->start, &range->end);
}

int sym_add_die_ranges(const struct sym_image *image, const struct sym_unit *unit, Dwarf_Die *die,
		       struct sym_ranges *ranges, uint32_t value)
{
	struct sym_die_range range;

	for (ptrdiff_t cursor = sym_die_ranges(image, unit, die, 0, &range); cursor > 0;
	     cursor = sym_die_ranges(image, unit, die, cursor, &range)) {
		/* Code that the linker dropped is left at address 0, where it may overlap ours. */
		if (range.end <= range.start || !sym_file_is_code(image->binary, range.start))
			continue;
		if (sym_ranges_add(ranges, range.start, range.end - range.start, NULL, value))
			return -ENOMEM;
	}
	return 0;
}

static int load_units(struct sym_image *image, struct sym_ranges *ranges, struct error *err)
{
	struct sym_file *file = sym_dwarf_file(image);
	struct sym_unit unit = { 0 };
	Dwarf_CU *cursor = NULL;
	uint8_t type;
	int ret;

	if (!file)
		return 0;
	/* libdw seeks .dwo files from the folder that the file's descriptor leads to. */
	ret = sym_file_reopen(&image->patched, file, err);
	if (ret)
		return ret;
	ret = open_dwarf(&image->dwarf, image->patched, err);
	sym_file_release(image->patched);
	if (ret)
		return ret;
	attach_shared_dwarf(image, file);
	while (!dwarf_get_units(image->dwarf, cursor, &cursor, NULL, &type, &unit.die, NULL)) {
		size_t count_before = ranges->count;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit.is_split = type == DW_UT_skeleton;
		if (sym_add_die_ranges(image, &unit, &unit.die, ranges, image->units.count))
			return error_nomem(err);
		if (ranges->count > count_before && vec_push(&image->units, unit))
			return error_nomem(err);
	}
	return 0;
}

struct sym_unit *sym_unit_at(struct sym_image *image, uint64_t address,
			     const struct sym_range **cursor)
{
	*cursor = sym_ranges_find(sym_table_get(image, &image->unit_ranges, load_units), address,
				  *cursor);
	return *cursor ? &image->units.items[(*cursor)->value] : NULL;
}

bool sym_has_split_units(struct sym_image *image)
{
	sym_table_get(image, &image->unit_ranges, load_units);
	vec_for_each(unit, &image->units)
		if (unit->is_split)
			return true;
	return false;
}

bool sym_unit_top(struct sym_image *image, struct sym_unit *unit, Dwarf_Die *top)
{
	if (!unit->is_split) {
		*top = unit->die;
		return true;
	}
	if (!unit->packaged &&
	    !dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, top, NULL, NULL, NULL) && top->addr)
		return true;
	return sym_packaged_unit(image, unit, top);
}

const char *sym_producer_at(struct sym_image *image, uint64_t address)
{
	const struct sym_range *cursor = NULL;
	struct sym_unit *unit = sym_unit_at(image, address, &cursor);
	Dwarf_Attribute attribute;
	Dwarf_Die top;

	if (!unit)
		return NULL;
	if (!sym_unit_top(image, unit, &top))
		top = unit->die;
	return dwarf_formstring(dwarf_attr(&top, DW_AT_producer, &attribute));
}

void sym_units_free(struct sym_image *image)
{
	vec_for_each(unit, &image->units) {
		vec_free(&unit->inlined_ranges.ranges);
		vec_free(&unit->inlined);
		vec_free(&unit->function_ranges);
		vec_free(&unit->functions);
		vec_free(&unit->rows);
		sym_packaged_free(unit->packaged);
	}
	vec_free(&image->units);
	vec_free(&image->unit_ranges.ranges);
	map_free(&image->source_paths);
	map_free(&image->source_names);
	sym_scopes_free(image);
	dwarf_end(image->line_dwarf);
	dwarf_end(image->dwarf);
	dwarf_end(image->shared_dwarf);
	sym_file_close(image->patched);
}
