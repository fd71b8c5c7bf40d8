/* Reads symbol tables, and picks one name for each function or variable. */
#include "libsym/internal.h"
#include "libutil/text.h"

/* A range's value: what counts against its name among aliases, gravest first. */
#define RANK_LOCAL (1U << 31)
#define RANK_OLD_VERSION (1U << 30)
#define RANK_UNDERSCORE (1U << 29)
#define RANK_WEAK (1U << 28)
#define VERSYM_HIDDEN 0x8000

struct reader {
	struct sym_image *image;
	bool wants_code;
	struct sym_ranges *sized;
	struct sym_ranges *unsized; /* NULL to leave those out */
	bool saw_local;
	const char *unit; /* that the latest file symbol names */

	const struct sym_file *file;
	size_t names; /* the index of the string table */
};

static bool is_label_name(const char *name)
{
	/* $x and $d mark code and data on Arm. */
	return *name != '$' && !text_starts_with(name, ".L");
}

/* Sets *@address to where the symbol's function begins, if it has one. */
static bool locate_code(const struct reader *reader, const GElf_Sym *symbol,
			const struct sym_section *section, uint64_t *address)
{
	const struct sym_file *binary = reader->image->binary;
	const struct arch_linkage *linkage = &sym_file_arch(binary)->linkage;
	int type = GELF_ST_TYPE(symbol->st_info);

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return false;
	if (linkage->descriptor_section && !strcmp(section->name, linkage->descriptor_section)) {
		*address = sym_file_pointer_at(binary, *address);
		return binary->header.e_type != ET_REL && sym_file_is_code(binary, *address);
	}
	if (type != STT_NOTYPE)
		*address &= ~linkage->mode_bits;
	return section->header.sh_flags & SHF_EXECINSTR && !sym_is_plt(section) &&
	       *address - section->header.sh_addr < section->header.sh_size;
}

/* Takes the version off "free@@GLIBC_2.2.5", and names POWER's call stubs as others are named. */
static const char *plain_name(const struct reader *reader, const char *name, uint32_t *rank)
{
	const struct arch_linkage *linkage = &sym_file_arch(reader->file)->linkage;
	const char *stub = linkage->stub_callee ? linkage->stub_callee(name) : NULL;
	const char *version = strchrnul(name, '@');

	if (stub)
		return sym_format(reader->image, "%.*s@plt", (int)strcspn(stub, "@"), stub);
	if (!*version || version == name)
		return name;
	if (version[1] != '@')
		*rank |= RANK_OLD_VERSION;
	return sym_format(reader->image, "%.*s", (int)(version - name), name);
}

static int add_symbol(struct reader *reader, const GElf_Sym *symbol, size_t index, uint32_t rank)
{
	const struct sym_section *section = sym_file_section_by_index(reader->file, index);
	struct sym_ranges *ranges = symbol->st_size ? reader->sized : reader->unsized;
	int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
	uint64_t address = symbol->st_value;
	const char *name;

	/* The index is of a section that the file no longer lists. */
	if (reader->file->recovered.elf && index != SHN_UNDEF)
		section = sym_file_section_at(reader->file, address);
	if (!ranges || !section || !(section->header.sh_flags & SHF_ALLOC))
		return 0;
	if (reader->file->header.e_type == ET_REL)
		address += section->header.sh_addr;
	if (reader->wants_code && !locate_code(reader, symbol, section, &address))
		return 0;
	if (!reader->wants_code && type != STT_OBJECT)
		return 0;
	name = elf_strptr(sym_file_sections_elf(reader->file), reader->names, symbol->st_name);
	if (!name || !*name || (type == STT_NOTYPE && !is_label_name(name)))
		return 0;
	name = plain_name(reader, name, &rank);
	if (!name)
		return -ENOMEM;
	if (binding == STB_LOCAL)
		rank |= RANK_LOCAL;
	if (binding == STB_WEAK)
		rank |= RANK_WEAK;
	if (*name == '_')
		rank |= RANK_UNDERSCORE;
	return sym_ranges_add_symbol(
		ranges,
		&(struct sym_symbol){ .address = address,
				      .size = symbol->st_size,
				      .name = name,
				      .unit = binding == STB_LOCAL ? reader->unit : NULL },
		rank);
}

static Elf_Data *data_of_type(const struct sym_file *file, uint32_t type)
{
	const struct sym_section *section = sym_file_section_of_type(file, type);

	return section ? elf_getdata(section->scn, NULL) : NULL;
}

static int read_table(struct reader *reader, const struct sym_file *file, uint32_t type)
{
	const struct sym_section *table = file ? sym_file_section_of_type(file, type) : NULL;
	Elf_Data *symbols, *versions, *indexes;
	Elf32_Word index;
	GElf_Sym symbol;

	if (!table)
		return 0;
	reader->file = file;
	reader->names = table->header.sh_link;
	symbols = elf_getdata(table->scn, NULL);
	versions = type == SHT_DYNSYM ? data_of_type(file, SHT_GNU_versym) : NULL;
	indexes = type == SHT_SYMTAB ? data_of_type(file, SHT_SYMTAB_SHNDX) : NULL;
	/* Growing by steps would copy a large table many times. Without room, it still does. */
	if (symbols)
		(void)vec_reserve(reader->sized,
				  reader->sized->count + symbols->d_size / sizeof(Elf64_Sym));
	for (int i = 1; gelf_getsymshndx(symbols, indexes, i, &symbol, &index); i++) {
		GElf_Versym version = 0;

		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
			const char *unit = elf_strptr(file->elf, reader->names, symbol.st_name);

			/* The linker's own symbols follow a file with no name. */
			reader->unit = unit && *unit ? unit : NULL;
			reader->saw_local = true;
		}
		if (symbol.st_shndx < SHN_LORESERVE)
			index = symbol.st_shndx;
		else if (symbol.st_shndx != SHN_XINDEX)
			continue;
		gelf_getversym(versions, i, &version);
		if (add_symbol(reader, &symbol, index,
			       version & VERSYM_HIDDEN ? RANK_OLD_VERSION : 0))
			return -ENOMEM;
	}
	return 0;
}

/* MiniDebugInfo: the symbols that the dynamic table lacks, in a compressed ELF file. */
static const struct sym_file *mini_debug_file(struct sym_image *image)
{
	const struct sym_section *section = sym_file_section(image->binary, ".gnu_debugdata");
	struct error err;

	if (image->has_foreign_symbols)
		return NULL;
	if (section && !image->mini_debug &&
	    sym_file_open_xz(&image->mini_debug, sym_section_bytes(section), &err)) {
		error_prefix(&err, "cannot read .gnu_debugdata in %s", image->path);
		sym_warn(image, &err);
	}
	return image->mini_debug;
}

static bool is_better_name(const struct sym_range *a, const struct sym_range *b)
{
	if (a->value != b->value)
		return a->value < b->value;
	if (strlen(a->span.name) != strlen(b->span.name))
		return strlen(a->span.name) < strlen(b->span.name);
	return strcmp(a->span.name, b->span.name) < 0;
}

static void merge_aliases(struct sym_ranges *ranges)
{
	size_t count = 0;

	sym_ranges_sort(ranges);
	vec_for_each(range, ranges) {
		struct sym_range *last = count ? &ranges->items[count - 1] : NULL;

		if (!last || last->span.address != range->span.address ||
		    last->span.size != range->span.size)
			ranges->items[count++] = *range;
		else if (is_better_name(range, last))
			*last = *range;
	}
	ranges->count = count;
}

/* The search for a debug file may mean a download, so a whole table in the binary ends it. One
 * with no file symbols has been through strip.
 */
static int read_tables(struct reader *reader, struct error *err)
{
	struct sym_image *image = reader->image;
	int ret = 0;

	if (!image->has_foreign_symbols)
		ret = read_table(reader, image->binary, SHT_SYMTAB);
	if (!ret && !reader->saw_local)
		ret = read_table(reader, sym_debug_file(image), SHT_SYMTAB);
	if (!ret && !reader->saw_local) {
		ret = read_table(reader, mini_debug_file(image), SHT_SYMTAB);
		if (!ret)
			ret = read_table(reader, image->binary, SHT_DYNSYM);
	}
	merge_aliases(reader->sized);
	if (reader->unsized)
		merge_aliases(reader->unsized);
	return ret ? error_nomem(err) : 0;
}

static int load_functions(struct sym_image *image, struct sym_ranges *ranges, struct error *err)
{
	struct reader reader = {
		.image = image, .wants_code = true, .sized = ranges, .unsized = &image->labels
	};
	int ret = read_tables(&reader, err);

	image->has_every_symbol = reader.saw_local;
	vec_for_each(label, &image->labels)
		if (label->value & RANK_LOCAL)
			image->has_every_symbol = true;
	if (!ret && sym_go_add_functions(image, ranges))
		return error_nomem(err);
	return ret;
}

const struct sym_ranges *sym_sized_functions(struct sym_image *image)
{
	return sym_table_get(image, &image->functions, load_functions);
}

static int load_objects(struct sym_image *image, struct sym_ranges *ranges, struct error *err)
{
	return read_tables(&(struct reader){ .image = image, .sized = ranges }, err);
}

static const struct sym_ranges *objects_of(struct sym_image *image)
{
	return sym_table_get(image, &image->objects, load_objects);
}

const struct sym_symbol *sym_object_at(struct sym_image *image, uint64_t address)
{
	const struct sym_range *range = sym_ranges_find(objects_of(image), address, NULL);

	return range ? &range->span : NULL;
}

size_t sym_object_count(struct sym_image *image)
{
	return objects_of(image)->count;
}

const struct sym_symbol *sym_object_by_index(struct sym_image *image, size_t index)
{
	return &objects_of(image)->items[index].span;
}
