/* Address to source line. A unit's line table is read when the unit is first asked about.
 *
 * libdw's rows are several times the size of ours, and last as long as their handle. So tables are
 * read through a second handle, which is closed whenever it has grown.
 */
#include <dwarf.h>

#include "libsym/internal.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A new handle reads the header of every unit again, so one with many units lasts longer. */
#define ROWS_PER_HANDLE 50000
#define ROWS_PER_UNIT 50

static const char *full_path(struct sym_image *image, struct sym_unit *unit, const char *name)
{
	Dwarf_Attribute attribute;
	const char *dir = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	const char *path;

	/* Free Pascal ends the folder with a slash, and libdw adds another. */
	if (dir && text_ends_with(dir, "/") && text_starts_with(name, dir) &&
	    name[strlen(dir)] == '/')
		return sym_format(image, "%s%s", dir, name + strlen(dir) + 1);
	/* libdw has put the folder, which may itself be relative, before the files directly in it. */
	if (*name == '/' || !dir || !*dir ||
	    (text_starts_with(name, dir) && name[strlen(dir)] == '/'))
		return intern_string(&image->strings, name);
	path = sym_format(image, "%s%s%s", dir, text_ends_with(dir, "/") ? "" : "/", name);
	if (path && *dir != '/' && !text_starts_with(name, "../"))
		map_put(&image->source_names, (uintptr_t)path, (void *)(path + strlen(dir) + 1));
	return path;
}

const char *sym_source_name(const struct sym_image *image, const char *file)
{
	return map_get(&image->source_names, (uintptr_t)file);
}

/* Units reach one header by many ways, such as a/../inc/h.h and b/../inc/h.h. */
static const char *shortest_path(struct sym_image *image, const char *path)
{
	AUTO_FREE char *tidy = path && strstr(path, "./") ? file_path_tidy(path) : NULL;
	const char *shortest;

	if (!tidy || !strcmp(tidy, path))
		return path;
	/* Above a link to a folder is another folder. */
	if (*path == '/' && !access(path, F_OK) && !file_is_same(path, tidy))
		return path;
	shortest = intern_string(&image->strings, tidy);
	/* A moved tree may be known by the folder that was built in. */
	if (shortest && !sym_source_name(image, shortest))
		map_put(&image->source_names, (uintptr_t)shortest,
			(void *)(sym_source_name(image, path) ?: path));
	return shortest;
}

/* @known is by the address of libdw's string. */
static const char *find_path(struct sym_image *image, struct sym_unit *unit, const char *name,
			     struct map *known)
{
	const char *path = name ? map_get(known, (uintptr_t)name) : NULL;

	if (!name || path)
		return path;
	path = shortest_path(image, full_path(image, unit, name));
	/* A failure to note it costs only time. */
	if (path)
		map_put(known, (uintptr_t)name, (void *)path);
	return path;
}

const char *sym_source_path(struct sym_image *image, struct sym_unit *unit, const char *name)
{
	return find_path(image, unit, name, &image->source_paths);
}

size_t sym_source_unit_count(struct sym_image *image, const char *file)
{
	size_t count = 0;

	vec_for_each(unit, &image->units) {
		const char *name = dwarf_diename(&unit->die);
		struct map unshared = { 0 };

		if (name && !strcmp(basename(name), basename(file)) &&
		    find_path(image, unit, name, &unshared) == file)
			count++;
		map_free(&unshared);
	}
	return count;
}

static const struct sym_range *range_of(const struct sym_image *image, const struct sym_unit *unit,
					uint64_t address)
{
	sym_ranges_for_each_at(range, &image->unit_ranges.ranges, address)
		if (&image->units.items[range->value] == unit)
			return range;
	return NULL;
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
static uint64_t end_of_dropped_rows(const struct sym_image *image, struct sym_unit *unit,
				    Dwarf_Lines *lines, size_t count)
{
	bool in_dropped = false, last;
	uint64_t end = 0;
	Dwarf_Addr address;

	if (!count || dwarf_lineaddr(dwarf_onesrcline(lines, 0), &address) ||
	    sym_file_is_code(image->binary, address))
		return 0;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);

		if (dwarf_lineendsequence(row, &last) || dwarf_lineaddr(row, &address))
			continue;
		if (is_stray(image, unit, address, last))
			in_dropped = true;
		if (in_dropped && last) {
			end = address;
			in_dropped = false;
		}
	}
	return end;
}

static bool fetch_lines(struct sym_image *image, struct sym_unit *unit, Dwarf_Lines **lines,
			size_t *count)
{
	Dwarf_Die die;

	if (!image->line_dwarf ||
	    image->line_dwarf_rows > MAX(ROWS_PER_HANDLE, ROWS_PER_UNIT * image->units.count)) {
		dwarf_end(image->line_dwarf);
		image->line_dwarf = dwarf_begin_elf(dwarf_getelf(image->dwarf), DWARF_C_READ, NULL);
		image->line_dwarf_rows = 0;
		if (image->line_dwarf && image->shared_dwarf)
			dwarf_setalt(image->line_dwarf, image->shared_dwarf);
	}
	if (!dwarf_offdie(image->line_dwarf, dwarf_dieoffset(&unit->die), &die) ||
	    dwarf_getsrclines(&die, lines, count))
		return false;
	image->line_dwarf_rows += *count;
	return true;
}

/* Of the rows at one address the last holds, and one that repeats the row before adds nothing. */
static int add_row(struct sym_unit *unit, struct sym_row row)
{
	const struct sym_row *last;

	if (unit->rows.count && unit->rows.items[unit->rows.count - 1].address == row.address)
		unit->rows.count--;
	last = unit->rows.count ? &unit->rows.items[unit->rows.count - 1] : NULL;
	if (last && last->file == row.file && last->line == row.line &&
	    last->discriminator == row.discriminator)
		return 0;
	return vec_push(&unit->rows, row);
}

static bool ends_sequence(Dwarf_Line *row)
{
	bool is_end;

	return dwarf_lineendsequence(row, &is_end) || is_end;
}

static bool have_one_place(Dwarf_Line *a, Dwarf_Line *b)
{
	Dwarf_Addr addresses[2];
	int lines[2], columns[2];

	return !dwarf_lineaddr(a, &addresses[0]) && !dwarf_lineaddr(b, &addresses[1]) &&
	       addresses[0] == addresses[1] && !dwarf_lineno(a, &lines[0]) &&
	       !dwarf_lineno(b, &lines[1]) && lines[0] == lines[1] &&
	       !dwarf_linecol(a, &columns[0]) && !dwarf_linecol(b, &columns[1]) &&
	       columns[0] == columns[1];
}

/* After a tail call gcc may put a row at a sequence's very @end. libdw sorts that among the rows of
 * the function that begins there. If it comes first, theirs replace it anyway.
 */
static bool is_left_over(Dwarf_Line *row, const Dwarf_Line *before, Dwarf_Line *end)
{
	return before != end && have_one_place(row, end);
}

static int read_rows(struct sym_image *image, struct sym_unit *unit)
{
	struct map paths = { 0 };
	Dwarf_Line *end = NULL; /* of the last sequence */
	uint64_t trusted_from;
	Dwarf_Lines *lines;
	size_t count;
	int ret = 0;

	if (!fetch_lines(image, unit, &lines, &count))
		return 0;
	trusted_from = end_of_dropped_rows(image, unit, lines, count);
	for (size_t i = 0; !ret && i < count; i++) {
		Dwarf_Line *from = dwarf_onesrcline(lines, i);
		struct sym_row row = { 0 };
		int number;

		if (dwarf_lineaddr(from, &row.address))
			continue;
		if (ends_sequence(from))
			end = from;
		else if (end && is_left_over(from, dwarf_onesrcline(lines, i - 1), end))
			continue;
		row.address = MAX(row.address, trusted_from);
		/* Line 0 marks code that belongs to no one line. */
		if (!ends_sequence(from) && !dwarf_lineno(from, &number) && number > 0) {
			row.file = find_path(image, unit, dwarf_linesrc(from, NULL, NULL), &paths);
			row.line = row.file ? number : 0;
			dwarf_linediscriminator(from, &row.discriminator);
		}
		ret = add_row(unit, row);
	}
	map_free(&paths);
	return ret;
}

static const struct sym_row *row_in_unit(struct sym_image *image, struct sym_unit *unit,
					 uint64_t address)
{
	size_t low = 0, high;
	struct error err;

	if (!unit->lines_read && read_rows(image, unit)) {
		vec_free(&unit->rows);
		error_format(&err, ENOMEM, "cannot read all lines of %s", image->path);
		sym_warn(image, &err);
	}
	unit->lines_read = true;
	for (high = unit->rows.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (unit->rows.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &unit->rows.items[low - 1] : NULL;
}

/* NULL if there is no line. */
static const struct sym_row *row_at(struct sym_image *image, uint64_t address)
{
	const struct sym_range *cursor = NULL;

	for (struct sym_unit *unit = sym_unit_at(image, address, &cursor); unit;
	     unit = sym_unit_at(image, address, &cursor)) {
		const struct sym_row *row = row_in_unit(image, unit, address);

		if (row && row->file)
			return row;
	}
	return NULL;
}

bool sym_line_at(struct sym_image *image, uint64_t address, struct sym_line *line)
{
	const struct sym_row *row;

	if (sym_go_describes(image, address))
		return sym_go_line_at(image, address, line);
	*line = (struct sym_line){ 0 };
	row = row_at(image, address);
	if (row)
		*line = (struct sym_line){ .file = row->file, .line = row->line };
	return row;
}

uint32_t sym_discriminator_at(struct sym_image *image, uint64_t address)
{
	const struct sym_row *row = row_at(image, address);

	return row ? row->discriminator : 0;
}
