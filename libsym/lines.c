/* Address to source line. libdw reads a unit's line table when the unit is first asked about. */
#include <dwarf.h>

#include "libsym/internal.h"
#include "libutil/text.h"

const char *sym_source_path(struct sym_image *image, struct sym_unit *unit, const char *name)
{
	const char *path, *dir;
	Dwarf_Attribute attribute;

	if (!name)
		return NULL;
	path = map_get(&image->source_paths, (uintptr_t)name);
	if (path)
		return path;
	dir = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	/* libdw has put the folder, which may itself be relative, before the files directly in it. */
	if (*name == '/' || !dir || !*dir ||
	    (text_starts_with(name, dir) && name[strlen(dir)] == '/'))
		path = intern_string(&image->strings, name);
	else
		path = sym_format(image, "%s/%s", dir, name);
	/* A failure costs only time. */
	if (path)
		map_put(&image->source_paths, (uintptr_t)name, (void *)path);
	return path;
}

static const struct sym_range *range_of(const struct sym_image *image, const struct sym_unit *unit,
					uint64_t address)
{
	const struct sym_range *range = NULL;

	while ((range = sym_ranges_find(&image->unit_ranges.ranges, address, range)))
		if (&image->units.items[range->value] == unit)
			break;
	return range;
}

/* The unit's own rows lie in its ranges, and its sequences do not end in the middle of one. */
static bool is_stray(const struct sym_image *image, const struct sym_unit *unit, uint64_t address,
		     bool ends_sequence)
{
	const struct sym_range *here = range_of(image, unit, address);
	const struct sym_range *before = range_of(image, unit, address - 1);

	return ends_sequence ? here && here == before : !here && !before;
}

/* The rows of a function that the linker dropped count up from address 0, and libdw sorts them in
 * among the others. If it was long enough to reach real code, no row can be trusted before its end.
 */
static uint64_t end_of_dropped_rows(const struct sym_image *image, struct sym_unit *unit)
{
	bool in_dropped = false, last;
	uint64_t end = 0;
	Dwarf_Lines *lines;
	Dwarf_Addr address;
	size_t count;

	if (dwarf_getsrclines(&unit->die, &lines, &count) || !count ||
	    dwarf_lineaddr(dwarf_onesrcline(lines, 0), &address) ||
	    sym_file_is_code(image->binary, address))
		return 0;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);

		if (dwarf_lineendsequence(row, &last) || dwarf_lineaddr(row, &address))
			continue;
		in_dropped |= is_stray(image, unit, address, last);
		if (in_dropped && last) {
			end = address;
			in_dropped = false;
		}
	}
	return end;
}

static bool line_in_unit(struct sym_image *image, struct sym_unit *unit, uint64_t address,
			 struct sym_line *line)
{
	Dwarf_Line *row;
	int number;

	if (!unit->checked_lines) {
		unit->checked_lines = true;
		unit->trusted_from = end_of_dropped_rows(image, unit);
	}
	row = address >= unit->trusted_from ? dwarf_getsrc_die(&unit->die, address) : NULL;
	/* Line 0 marks code that belongs to no one line. */
	if (!row || dwarf_lineno(row, &number) || number <= 0)
		return false;
	line->file = sym_source_path(image, unit, dwarf_linesrc(row, NULL, NULL));
	line->line = line->file ? number : 0;
	return line->file;
}

bool sym_line_at(struct sym_image *image, uint64_t address, struct sym_line *line)
{
	const struct sym_range *cursor = NULL;
	struct sym_unit *unit;

	*line = (struct sym_line){ 0 };
	while ((unit = sym_unit_at(image, address, &cursor)))
		if (line_in_unit(image, unit, address, line))
			return true;
	return false;
}
