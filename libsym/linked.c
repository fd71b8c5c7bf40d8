/* Reads the symbol table with no choice among aliases, and looks for the marks of a build's flags. */
#include "libsym/linked.h"

#include "libsym/internal.h"

static int compare_entries(const void *left, const void *right)
{
	const struct sym_entry *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->is_local != b->is_local)
		return COMPARE(a->is_local, b->is_local);
	return strcmp(a->name, b->name);
}

static int read_entries(const struct sym_file *file, struct sym_entries *entries)
{
	const struct sym_section *table = file ? sym_file_section_of_type(file, SHT_SYMTAB) : NULL;
	Elf_Data *symbols = table ? elf_getdata(table->scn, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const struct sym_section *section =
			sym_file_section_by_index(file, symbol.st_shndx);
		struct sym_entry entry = {
			.name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name),
			.address = symbol.st_value,
			.is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
		};

		if (!entry.name || !*entry.name || !section ||
		    !(section->header.sh_flags & SHF_ALLOC))
			continue;
		if (file->header.e_type == ET_REL)
			entry.address += section->header.sh_addr;
		/* $x and $d mark code and data on Arm. */
		entry.is_code = section->header.sh_flags & SHF_EXECINSTR && *entry.name != '$';
		if (vec_push(entries, entry))
			return -ENOMEM;
	}
	return 0;
}

int sym_entries_read(struct sym_image *image, struct sym_entries *entries)
{
	int ret = 0;

	if (!image->has_foreign_symbols)
		ret = read_entries(image->binary, entries);
	if (!ret && !entries->count)
		ret = read_entries(sym_debug_file(image), entries);
	vec_sort(entries, compare_entries);
	return ret;
}

const struct sym_entry *sym_entries_find(const struct sym_entries *entries, uint64_t address)
{
	size_t low = 0, high = entries->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entries->items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == entries->count || entries->items[low].address != address)
		return NULL;
	return &entries->items[low];
}

static bool lists_section(const struct sym_file *file, const char *name)
{
	if (!file)
		return false;
	vec_for_each(section, &file->sections)
		if (!strcmp(section->name, name))
			return true;
	return false;
}

bool sym_has_section(struct sym_image *image, const char *name)
{
	return lists_section(image->binary, name) || lists_section(sym_dwarf_file(image), name);
}

/* A compilation unit has one range of addresses for each of its sections. */
enum sym_placing sym_function_placing(struct sym_image *image, const struct sym_symbol *function)
{
	const struct sym_range *range = NULL;
	uint64_t next;

	if (!sym_unit_at(image, function->address, &range))
		return SYM_PLACING_UNKNOWN;
	next = sym_ranges_next_start(sym_sized_functions(image), function->address);
	if (range->span.address < function->address ||
	    next < range->span.address + range->span.size)
		return SYM_PLACING_SHARED;
	return SYM_PLACING_ALONE;
}
