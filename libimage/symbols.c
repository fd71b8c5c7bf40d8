/* Each search runs through its table, so callers keep what they find. */
#include "libimage/symbols.h"

#include <string.h>
#include <unistd.h>

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	Elf *elf = image_elf(image);
	Elf_Scn *section = elf_nextscn(elf, NULL);
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (; section && gelf_getshdr(section, header); section = elf_nextscn(elf, section))
		if (!strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return section;
	return NULL;
}

static bool find_symbol(const struct image *image, const char *table, const char *name,
			GElf_Sym *symbol)
{
	GElf_Shdr header = { 0 };
	Elf_Scn *section = image_section(image, table, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	for (int i = 0; gelf_getsym(data, i, symbol); i++) {
		const char *found = elf_strptr(image_elf(image), header.sh_link, symbol->st_name);

		if (symbol->st_shndx != SHN_UNDEF && found && !strcmp(found, name))
			return true;
	}
	return false;
}

bool image_exported(const struct image *image, const char *name, GElf_Sym *symbol)
{
	return find_symbol(image, ".dynsym", name, symbol);
}

bool image_symbol(const struct image *image, const char *name, GElf_Sym *symbol)
{
	return image_exported(image, name, symbol) || find_symbol(image, ".symtab", name, symbol);
}

size_t image_read(const struct image *image, uint64_t address, void *to, size_t size)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (const struct image_segment *segment = segments; segment < segments + count;
	     segment++) {
		uint64_t into = address - segment->address;
		ssize_t got;

		if (into >= segment->size)
			continue;
		got = pread(image_fd(image), to, MIN(size, segment->size - into),
			    segment->offset + into);
		return MAX(got, 0);
	}
	return 0;
}
