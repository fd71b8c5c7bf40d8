/* Where a function is defined: the file, which tells it from others of its name, and the line. */
#include <dwarf.h>

#include "libsym/internal.h"

/* On an inlined call. Older releases of libdw have no name for it. */
#define AT_GNU_DISCRIMINATOR 0x2136

size_t sym_function_count(struct sym_image *image)
{
	return sym_sized_functions(image)->count;
}

const struct sym_symbol *sym_function_by_index(struct sym_image *image, size_t index)
{
	return &sym_sized_functions(image)->items[index].span;
}

const struct sym_symbol *sym_function_adopt(struct sym_image *image, uint64_t address,
					    uint64_t size, const char *name)
{
	const struct sym_symbol function = { .address = address, .size = size, .name = name };
	uint32_t index;

	if (intern_add(&image->strings, &function, sizeof(function), &index) < 0)
		return NULL;
	return intern_key(&image->strings, index);
}

struct sym_line sym_function_line(struct sym_image *image, const struct sym_symbol *function)
{
	const struct sym_inlined *inlined = sym_inlined_at(image, function->address);
	struct sym_line line;
	uint32_t start;

	if (!inlined) {
		sym_line_at(image, function->address, &line);
		return line;
	}
	while (inlined->caller)
		inlined = inlined->caller;
	sym_inlined_call(image, inlined, &line);
	start = sym_start_line_at(image, function->address);
	if (start && start < line.line)
		line.line = start;
	return line;
}

const char *sym_function_file(struct sym_image *image, const struct sym_symbol *function)
{
	return sym_function_line(image, function).file ?: function->unit;
}

/* A file's number counts within the unit that gives it. After LTO or dwz that is not the code's. */
struct declared_file {
	Dwarf_CU *unit; /* NULL if there is none */
	Dwarf_Word number;
};

static struct declared_file declared_file_of(Dwarf_Die die)
{
	struct declared_file file = { 0 };
	Dwarf_Attribute attribute;

	if (!dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &file.number))
		file.unit = attribute.cu;
	return file;
}

/* libdw 0.188's dwarf_decl_file() aborts in a split unit, and refuses DWARF 5's number 0. */
const char *sym_inlined_file(struct sym_image *image, const struct sym_inlined *inlined)
{
	const struct sym_instance *instance = (const struct sym_instance *)inlined;
	struct declared_file file;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Die top;

	if (!instance->unit)
		return sym_go_inlined_file(image, inlined);
	file = declared_file_of(instance->die);
	if (!file.unit || !dwarf_cu_die(file.unit, &top, &version, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	if (instance->unit->is_split)
		top = instance->unit->die;
	if ((!file.number && version < 5) || dwarf_getsrcfiles(&top, &files, NULL))
		return NULL;
	return sym_source_path(image, instance->unit,
			       dwarf_filesrc(files, file.number, NULL, NULL));
}

/* 0 if neither the entry nor its origin has it. */
static Dwarf_Word number_of(Dwarf_Die die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value);
	return value;
}

uint32_t sym_start_line_at(struct sym_image *image, uint64_t address)
{
	Dwarf_Die die;

	if (sym_go_describes(image, address))
		return sym_go_start_line(image, address);
	return sym_function_die(image, address, &die) ? number_of(die, DW_AT_decl_line) : 0;
}

uint32_t sym_inlined_start_line(const struct sym_inlined *inlined)
{
	const struct sym_instance *instance = (const struct sym_instance *)inlined;

	if (!instance->unit)
		return sym_go_inlined_start_line(inlined);
	return number_of(instance->die, DW_AT_decl_line);
}

uint32_t sym_inlined_discriminator(const struct sym_inlined *inlined)
{
	const struct sym_instance *instance = (const struct sym_instance *)inlined;

	return instance->unit ? number_of(instance->die, AT_GNU_DISCRIMINATOR) : 0;
}

const char *sym_defined_name_at(struct sym_image *image, uint64_t address)
{
	Dwarf_Die die;

	return sym_function_die(image, address, &die) ? sym_die_name(&die) : NULL;
}

static bool have_one_file_number(Dwarf_Die a, Dwarf_Die b)
{
	struct declared_file x = declared_file_of(a), y = declared_file_of(b);

	return x.unit == y.unit && x.number == y.number;
}

bool sym_inlined_is_same(struct sym_image *image, const struct sym_inlined *a,
			 const struct sym_inlined *b)
{
	const struct sym_instance *x = (const struct sym_instance *)a;
	const struct sym_instance *y = (const struct sym_instance *)b;
	Dwarf_Die die = x->die;
	const char *x_file, *y_file;
	uint32_t x_line, y_line;

	/* Go's names include their package. */
	if (a == b || !x->unit || !y->unit || dwarf_hasattr_integrate(&die, DW_AT_external))
		return true;
	x_line = sym_inlined_start_line(a);
	y_line = sym_inlined_start_line(b);
	if (x_line && y_line && x_line != y_line)
		return false;
	/* Asking for the file reads a line table. */
	if (have_one_file_number(x->die, y->die))
		return true;
	x_file = sym_inlined_file(image, a);
	y_file = sym_inlined_file(image, b);
	return !x_file || !y_file || !strcmp(x_file, y_file);
}
