/* Finds sections and symbols by name, and reads loaded bytes. A search may run through a whole
 * table, so callers keep what they find.
 */
#include "libimage/symbols.h"

#include <string.h>
#include <unistd.h>

Elf_Scn *image_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = elf_nextscn(elf, NULL);
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (; section && gelf_getshdr(section, header); section = elf_nextscn(elf, section))
		if (!strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return section;
	return NULL;
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	return image_elf_section(image_elf(image), name, header);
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

static uint32_t gnu_hash(const char *name)
{
	uint32_t hash = 5381;

	for (; *name; name++)
		hash = hash * 33 + (unsigned char)*name;
	return hash;
}

/* Whether the dynamic linker's own table rules @name out. A large program's names take long to read. */
static bool is_surely_not_exported(const struct image *image, const char *name)
{
	enum {
		BUCKETS,
		FIRST_SYMBOL,
		FILTER_WORDS,
		FILTER_SHIFT,
		HEADER_WORDS
	};
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".gnu.hash", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	size_t count = data && data->d_buf ? data->d_size / sizeof(uint32_t) : 0;
	uint32_t hash = gnu_hash(name), first;
	uint64_t buckets, chains;
	const uint32_t *words;

	if (count < HEADER_WORDS || gelf_getclass(image_elf(image)) != ELFCLASS64)
		return false;
	words = data->d_buf;
	buckets = HEADER_WORDS + 2ULL * words[FILTER_WORDS];
	chains = buckets + words[BUCKETS];
	if (!words[BUCKETS] || chains > count)
		return false;
	first = words[buckets + hash % words[BUCKETS]];
	if (first < words[FIRST_SYMBOL])
		return !first;
	/* Each symbol has its hash there, with bit 0 to mark the last of its bucket. */
	for (uint64_t at = chains + first - words[FIRST_SYMBOL]; at < count; at++) {
		if ((words[at] | 1) == (hash | 1))
			return false;
		if (words[at] & 1)
			return true;
	}
	return false;
}

bool image_exported(const struct image *image, const char *name, GElf_Sym *symbol)
{
	return !is_surely_not_exported(image, name) && find_symbol(image, ".dynsym", name, symbol);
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
