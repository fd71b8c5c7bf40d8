/* Reads split units from a .dwp package, which libdw cannot do before elfutils 0.191. A unit's
 * share of each section is shown to libdw as a .dwo file of its own. libdw then knows of no
 * skeleton, so the skeleton's addresses are added to that file, and its ranges are read here.
 * A .dwo file that libdw does not find is read in the same way.
 */
#include <dwarf.h>

#include "libsym/internal.h"

#define INDEX_HEADER_SIZE 16
#define RANGE_LISTS_HEADER_SIZE 12
/* Columns of the index. Before DWARF 5 the last means something else. */
#define COLUMN_INFO 1
#define COLUMN_ABBREV 3
#define COLUMN_STR_OFFSETS 6
#define COLUMN_RNGLISTS 8

enum part {
	PART_INFO,
	PART_ABBREV,
	PART_STR_OFFSETS,
	PART_RNGLISTS,
	PART_STR,
	PART_ADDR,
	PARTS
};

static const struct {
	const char *name;
	uint32_t column; /* 0 if the index does not divide it */
} parts[PARTS] = {
	[PART_INFO] = { .name = ".debug_info.dwo", .column = COLUMN_INFO },
	[PART_ABBREV] = { .name = ".debug_abbrev.dwo", .column = COLUMN_ABBREV },
	[PART_STR_OFFSETS] = { .name = ".debug_str_offsets.dwo", .column = COLUMN_STR_OFFSETS },
	[PART_RNGLISTS] = { .name = ".debug_rnglists.dwo", .column = COLUMN_RNGLISTS },
	[PART_STR] = { .name = ".debug_str.dwo" },
	[PART_ADDR] = { .name = ".debug_addr.dwo" },
};

struct sym_packaged {
	struct sym_file *own_file; /* a .dwo file; NULL for a package's unit */
	struct sym_synthetic file;
	Dwarf *dwarf;
	Dwarf_Die die;
	Dwarf_Half version;
	uint8_t address_size;
	Dwarf_Addr base; /* the skeleton's, from which ranges count */
	struct sym_bytes ranges; /* the unit's lists, or before DWARF 5 the skeleton's */
};

struct index {
	const struct sym_file *package;
	struct sym_bytes bytes;
	uint64_t columns, units, slots;
};

static struct sym_bytes slice(struct sym_bytes bytes, uint64_t at, uint64_t size)
{
	if (at >= bytes.size)
		return (struct sym_bytes){ 0 };
	return (struct sym_bytes){ .data = bytes.data + at, .size = MIN(size, bytes.size - at) };
}

/* The last of that name, as with -fdebug-types-section g++ puts sections of types before the unit's
 * own. Empty if it is absent or damaged.
 */
static struct sym_bytes plain_section(struct sym_file *file, const char *name)
{
	struct sym_section *section = sym_file_section(file, name);
	struct error ignored;

	vec_for_each(later, &file->sections)
		if (section && later > section && !strcmp(later->name, name))
			section = later;
	if (!section || sym_file_inflate(file, section, &ignored))
		return (struct sym_bytes){ 0 };
	return sym_section_bytes(section);
}

static struct index read_index(struct sym_file *package)
{
	struct index index = { .package = package,
			       .bytes = plain_section(package, ".debug_cu_index") };

	index.columns = MIN(sym_file_number_in(package, index.bytes, 4, 4), UINT8_MAX);
	index.units = sym_file_number_in(package, index.bytes, 8, 4);
	index.slots = MIN(sym_file_number_in(package, index.bytes, 12, 4), index.bytes.size / 12);
	return index;
}

/* The row of the unit with the id @id, counted from 1; or 0. */
static uint64_t find_row(const struct index *index, uint64_t id)
{
	uint64_t mask = index->slots - 1, slot = id & mask, step = (id >> 32 & mask) | 1;
	uint64_t rows = INDEX_HEADER_SIZE + 8 * index->slots;

	for (uint64_t tries = 0; tries < index->slots; tries++, slot = (slot + step) & mask) {
		uint64_t row = sym_file_number_in(index->package, index->bytes, rows + 4 * slot, 4);

		if (!row || sym_file_number_in(index->package, index->bytes,
					       INDEX_HEADER_SIZE + 8 * slot, 8) == id)
			return row;
	}
	return 0;
}

/* The share of @whole that the index gives to @row. */
static struct sym_bytes share_of(const struct index *index, uint64_t row, uint32_t column,
				 struct sym_bytes whole)
{
	uint64_t headings = INDEX_HEADER_SIZE + 12 * index->slots, row_size = 4 * index->columns;
	uint64_t offsets = headings + row * row_size, sizes = offsets + index->units * row_size;

	for (uint64_t at = 0; at < row_size; at += 4)
		if (sym_file_number_in(index->package, index->bytes, headings + at, 4) == column)
			return slice(
				whole,
				sym_file_number_in(index->package, index->bytes, offsets + at, 4),
				sym_file_number_in(index->package, index->bytes, sizes + at, 4));
	return (struct sym_bytes){ 0 };
}

/* The value of an attribute that is an offset in a section, or 0. */
static uint64_t offset_attribute(const struct sym_file *file, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	uint8_t size;

	if (!dwarf_attr(die, name, &attribute) || attribute.form != DW_FORM_sec_offset ||
	    !dwarf_diecu(die, &(Dwarf_Die){ 0 }, NULL, &size))
		return 0;
	return sym_file_number(file, attribute.valp, size);
}

/* What the skeleton holds of @section, from the offset that the attribute @name gives. */
static struct sym_bytes skeleton_share(struct sym_image *image, struct sym_unit *unit,
				       const char *section, unsigned int name)
{
	return slice(plain_section(image->patched, section),
		     offset_attribute(image->patched, &unit->die, name), UINT64_MAX);
}

static bool show_to_libdw(struct sym_packaged *packaged, const struct sym_file *package,
			  const struct sym_bytes contents[PARTS])
{
	struct sym_bytes header = { .size = gelf_fsize(package->elf, ELF_T_EHDR, 1, EV_CURRENT),
				    .data = (uint8_t *)elf_rawfile(package->elf, NULL) };
	struct sym_section sections[PARTS];
	uint8_t type;
	Dwarf_CU *cu;

	/* Each begins as one byte of the header, and is then pointed at its contents. */
	for (enum part part = 0; part < PARTS; part++)
		sections[part] = (struct sym_section){
			.name = parts[part].name,
			.header = { .sh_type = contents[part].size ? SHT_PROGBITS : SHT_NOBITS,
				    .sh_size = 1 },
		};
	if (!header.data || sym_synthesize(&packaged->file, package, header, sections, PARTS))
		return false;
	for (enum part part = 0; part < PARTS; part++)
		if (contents[part].size)
			sym_replace_contents(elf_getscn(packaged->file.elf, part + 1),
					     contents[part]);
	packaged->dwarf = dwarf_begin_elf(packaged->file.elf, DWARF_C_READ, NULL);
	return packaged->dwarf &&
	       !dwarf_get_units(packaged->dwarf, NULL, &cu, NULL, &type, &packaged->die, NULL);
}

/* The id that ties a skeleton to the rest of its unit, or 0. */
static uint64_t id_of(Dwarf_Die *top)
{
	Dwarf_Attribute attribute;
	uint64_t id = 0;

	if (dwarf_formudata(dwarf_attr(top, DW_AT_GNU_dwo_id, &attribute), &id))
		dwarf_cu_info(top->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/* @contents are the unit's own sections in @file. */
static struct sym_packaged *open_unit(struct sym_image *image, struct sym_unit *unit,
				      const struct sym_file *file, struct sym_bytes contents[PARTS])
{
	struct sym_packaged found = { 0 }, *packaged;

	if (dwarf_cu_info(unit->die.cu, &found.version, NULL, NULL, NULL, NULL, &found.address_size,
			  NULL))
		return NULL;
	contents[PART_ADDR] =
		skeleton_share(image, unit, ".debug_addr",
			       found.version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	found.ranges = contents[PART_RNGLISTS];
	if (found.version < 5)
		found.ranges = skeleton_share(image, unit, ".debug_ranges", DW_AT_GNU_ranges_base);
	if (dwarf_lowpc(&unit->die, &found.base))
		found.base = 0;

	packaged = malloc(sizeof(*packaged));
	if (!packaged)
		return NULL;
	*packaged = found;
	if (show_to_libdw(packaged, file, contents) && id_of(&packaged->die) == id_of(&unit->die))
		return packaged;
	sym_packaged_free(packaged);
	return NULL;
}

static struct sym_packaged *open_in_package(struct sym_image *image, struct sym_unit *unit,
					    struct sym_file *package)
{
	struct index index = read_index(package);
	uint64_t row = find_row(&index, id_of(&unit->die));
	struct sym_bytes contents[PARTS];

	if (!row)
		return NULL;
	for (enum part part = 0; part < PARTS; part++) {
		contents[part] = plain_section(package, parts[part].name);
		if (parts[part].column)
			contents[part] = share_of(&index, row, parts[part].column, contents[part]);
	}
	return open_unit(image, unit, package, contents);
}

struct dwo_hunt {
	struct sym_hunt hunt; /* first */
	struct sym_unit *unit;
};

static int judge_dwo(const struct sym_hunt *hunt, struct sym_file *file, struct error *err)
{
	struct sym_unit *unit = ((const struct dwo_hunt *)hunt)->unit;
	struct sym_bytes contents[PARTS];

	for (enum part part = 0; part < PARTS; part++)
		contents[part] = plain_section(file, parts[part].name);
	unit->packaged = open_unit(hunt->image, unit, file, contents);
	if (!unit->packaged)
		return -ENOENT;
	unit->packaged->own_file = file;
	return 0;
}

static const char *text_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* libdw looks only from the file that it reads, which may be a kept copy. */
static void seek_dwo(struct sym_image *image, struct sym_unit *unit)
{
	struct dwo_hunt dwo = { .hunt = { .image = image, .judge = judge_dwo }, .unit = unit };
	const char *name = text_attribute(&unit->die, DW_AT_dwo_name) ?:
				   text_attribute(&unit->die, DW_AT_GNU_dwo_name);
	const char *build_dir = text_attribute(&unit->die, DW_AT_comp_dir) ?: ".";
	const char *root = image->search.root, *binary = image->recorded.path;
	int beside = (int)(basename(binary) - binary);

	if (!name)
		return;
	if (*name == '/')
		sym_hunt_try(&dwo.hunt, "%s%s", root, name);
	else if (*build_dir == '/')
		sym_hunt_try(&dwo.hunt, "%s%s/%s", root, build_dir, name);
	else
		sym_hunt_try(&dwo.hunt, "%s%.*s%s/%s", root, beside, binary, build_dir, name);
	sym_hunt_try(&dwo.hunt, "%s%.*s%s", root, beside, binary, name);
	/* A search of whole trees for each unit would take too long. */
	for (const char *const *dir = image->search.image_path; *dir; dir++) {
		sym_hunt_try(&dwo.hunt, "%s/%s", *dir, name);
		sym_hunt_try(&dwo.hunt, "%s/%s", *dir, basename(name));
	}
}

bool sym_packaged_unit(struct sym_image *image, struct sym_unit *unit, Dwarf_Die *die)
{
	struct sym_file *package = sym_package_file(image);

	if (!unit->was_sought) {
		unit->was_sought = true;
		if (package)
			unit->packaged = open_in_package(image, unit, package);
		if (!unit->packaged)
			seek_dwo(image, unit);
	}
	if (!unit->packaged)
		return false;
	*die = unit->packaged->die;
	return true;
}

bool sym_package_has_units(struct sym_image *image, struct sym_file *package)
{
	struct index index = read_index(package);
	uint64_t id;

	vec_for_each(unit, &image->units)
		if (!dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) && id &&
		    find_row(&index, id))
			return true;
	return false;
}

/* Before DWARF 5, a list is pairs of addresses. @cursor is 2 more than the offset in the section. */
static ptrdiff_t next_pair(const struct sym_file *file, const struct sym_packaged *packaged,
			   ptrdiff_t cursor, struct sym_die_range *range)
{
	size_t size = packaged->address_size == 4 ? 4 : 8;
	uint64_t sets_base = size == 4 ? UINT32_MAX : UINT64_MAX;

	for (;; cursor += 2 * size) {
		uint64_t start = sym_file_number_in(file, packaged->ranges, cursor - 2, size);
		uint64_t end = sym_file_number_in(file, packaged->ranges, cursor - 2 + size, size);

		if (!start && !end)
			return 0;
		if (start != sets_base) {
			range->start = range->base + start;
			range->end = range->base + end;
			return cursor + 2 * size;
		}
		range->base = end;
	}
}

/* Where the list of @die begins, as a cursor. 0 if that cannot be told. */
static ptrdiff_t first_cursor(const struct sym_file *file, const struct sym_packaged *packaged,
			      Dwarf_Die *die, Dwarf_Attribute *list)
{
	uint64_t offset = offset_attribute(file, die, DW_AT_ranges);
	Dwarf_Word number;

	if (list->form == DW_FORM_rnglistx && !dwarf_formudata(list, &number))
		offset = RANGE_LISTS_HEADER_SIZE +
			 sym_file_number_in(file, packaged->ranges,
					    RANGE_LISTS_HEADER_SIZE + 4 * number, 4);
	if (offset >= packaged->ranges.size)
		return 0;
	return packaged->version < 5 ? offset + 2 : offset;
}

ptrdiff_t sym_packaged_ranges(const struct sym_image *image, const struct sym_packaged *packaged,
			      Dwarf_Die *die, ptrdiff_t cursor, struct sym_die_range *range)
{
	Dwarf_Attribute list;

	if (!dwarf_attr(die, DW_AT_ranges, &list))
		return dwarf_ranges(die, cursor, &range->base, &range->start, &range->end);
	if (!cursor) {
		range->base = packaged->base;
		cursor = first_cursor(image->patched, packaged, die, &list);
	}
	if (!cursor)
		return 0;
	if (packaged->version < 5)
		return next_pair(image->patched, packaged, cursor, range);
	/* From a cursor, libdw goes on with the caller's base. */
	return dwarf_ranges(die, cursor, &range->base, &range->start, &range->end);
}

void sym_packaged_free(struct sym_packaged *packaged)
{
	if (!packaged)
		return;
	dwarf_end(packaged->dwarf);
	sym_synthetic_free(&packaged->file);
	sym_file_close(packaged->own_file);
	free(packaged);
}
