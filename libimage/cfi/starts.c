/* Reads the starts of functions from .eh_frame_hdr and the tables of symbols. */
#include "libimage/cfi/starts.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

/* .eh_frame_hdr, as every linker writes it. The entries count from its start. */
struct index {
	uint8_t version;
	uint8_t frames_encoding;
	uint8_t count_encoding;
	uint8_t entry_encoding;
	int32_t frames;
	uint32_t count;
	struct {
		int32_t start;
		int32_t description;
	} entries[];
};

static int add(image_starts *starts, uint64_t address, uint64_t size)
{
	return vec_push(starts, ((struct image_start){ .address = address, .size = size }));
}

static int read_index(image_starts *starts, Elf *elf, const GElf_Phdr *segment)
{
	Elf_Data *data =
		elf_getdata_rawchunk(elf, segment->p_offset, segment->p_filesz, ELF_T_BYTE);
	const struct index *index = data ? data->d_buf : NULL;

	if (!index || data->d_size < sizeof(*index) || (uintptr_t)index % sizeof(int32_t))
		return 0;
	if (index->version != 1 || index->frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    index->count_encoding != DW_EH_PE_udata4 ||
	    index->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    index->count > (data->d_size - sizeof(*index)) / sizeof(index->entries[0]))
		return 0;
	for (uint32_t i = 0; i < index->count; i++)
		if (add(starts, segment->p_vaddr + index->entries[i].start, 0))
			return -ENOMEM;
	return 0;
}

static int read_symbols(image_starts *starts, Elf *elf, Elf_Scn *section, size_t names)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
			continue;
		if (strstr(elf_strptr(elf, names, symbol.st_name) ?: "", ".cold"))
			symbol.st_size = 0;
		if (add(starts, symbol.st_value, symbol.st_size))
			return -ENOMEM;
	}
	return 0;
}

/* Of those at one address, the search finds the last. */
static int compare_starts(const void *a, const void *b)
{
	const struct image_start *x = a, *y = b;

	if (x->address != y->address)
		return COMPARE(x->address, y->address);
	return COMPARE(x->size, y->size);
}

int image_starts_read(image_starts *starts, Elf *elf)
{
	Elf_Scn *section = elf_nextscn(elf, NULL);
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME && !starts->count &&
		    read_index(starts, elf, &segment))
			return -ENOMEM;
	for (; section && gelf_getshdr(section, &header); section = elf_nextscn(elf, section))
		if ((header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
		    read_symbols(starts, elf, section, header.sh_link))
			return -ENOMEM;
	vec_sort(starts, compare_starts);
	return 0;
}

struct image_start image_starts_find(const image_starts *starts, uint64_t address)
{
	size_t low = 0, high = starts->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (starts->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? starts->items[low - 1] : (struct image_start){ 0 };
}
