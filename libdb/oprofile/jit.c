/* Reads the ELF objects in which OProfile keeps the names of JIT code. Their sections stand at
 * the code's addresses, and their symbols have no sizes.
 */
#include <gelf.h>

#include "libdb/oprofile/format.h"
#include "libutil/file.h"
#include "libutil/vec.h"

struct function {
	const char *name;
	uint64_t start;
	uint64_t limit; /* its end, or its section's */
};

struct functions {
	struct function *items;
	size_t count;
	size_t capacity;
};

static int compare_functions(const void *a, const void *b)
{
	return COMPARE(((const struct function *)a)->start, ((const struct function *)b)->start);
}

static int list_functions(Elf *elf, Elf_Scn *table, size_t strings, struct functions *functions)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Shdr section;
	GElf_Sym symbol;
	GElf_Ehdr file;

	for (int i = 0; gelf_getehdr(elf, &file) && gelf_getsym(data, i, &symbol); i++) {
		struct function function = { .name = elf_strptr(elf, strings, symbol.st_name) };

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !function.name ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
			continue;
		function.start = symbol.st_value + (file.e_type == ET_REL ? section.sh_addr : 0);
		function.limit = symbol.st_size ? function.start + symbol.st_size :
						  section.sh_addr + section.sh_size;
		if (vec_push(functions, function))
			return -ENOMEM;
	}
	return 0;
}

static int add_functions(struct db_writer *writer, const struct functions *functions, db_id id,
			 const struct db_image *image)
{
	for (size_t i = 0; i < functions->count; i++) {
		const struct function *function = &functions->items[i];
		uint64_t end = i + 1 < functions->count ? MIN(function->limit, function[1].start) :
							  function->limit;
		struct db_symbol symbol = { .image = id,
					    .offset = function->start - image->start,
					    .size = end - function->start };

		if (function->start < image->start || function->start >= MIN(end, image->end))
			continue;
		symbol.name = db_writer_string(writer, function->name);
		if (!symbol.name || !db_writer_add(writer, DB_SYMBOL, &symbol))
			return -ENOMEM;
	}
	return 0;
}

int db_oprofile_add_jit_symbols(struct db_writer *writer, const char *path, db_id id,
				const struct db_image *image, struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0, err);
	struct functions functions = { 0 };
	GElf_Shdr header;
	int ret = 0;
	Elf *elf;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (Elf_Scn *section = elf_nextscn(elf, NULL); !ret && section;
	     section = elf_nextscn(elf, section))
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			ret = list_functions(elf, section, header.sh_link, &functions);
	vec_sort(&functions, compare_functions);
	if (!ret)
		ret = add_functions(writer, &functions, id, image);
	vec_free(&functions);
	elf_end(elf);
	return ret ? error_nomem(err) : 0;
}
