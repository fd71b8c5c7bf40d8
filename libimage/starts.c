/* Reads the starts of functions from .eh_frame_hdr and .symtab. */
#include "libimage/starts.h"

#include <dwarf.h>
#include <gelf.h>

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
		if (vec_push(starts, segment->p_vaddr + index->entries[i].start))
			return -ENOMEM;
	return 0;
}

static int read_symbols(image_starts *starts, Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && vec_push(starts, symbol.st_value))
			return -ENOMEM;
	return 0;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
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
		if (header.sh_type == SHT_SYMTAB && read_symbols(starts, section))
			return -ENOMEM;
	vec_sort(starts, compare_addresses);
	return 0;
}

uint64_t image_starts_find(const image_starts *starts, uint64_t address)
{
	size_t low = 0, high = starts->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (starts->items[middle] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? starts->items[low - 1] : 0;
}
