/* The bounds of functions, from the unwind table that even a stripped binary keeps. libdw splits
 * the table into entries, but does not give the range that one covers.
 */
#include <dwarf.h>

#include "libsym/internal.h"

#define FORMAT_BITS 0x0f
#define BASE_BITS 0x70

struct table {
	const struct sym_file *file;
	Elf_Data *data;
	uint64_t address;
	Dwarf_Off cie; /* the one that encoding comes from */
	uint8_t encoding;
};

/* 0 for the variable-length formats, which no linker accepts here. */
static size_t encoded_size(const struct table *table, uint8_t encoding)
{
	switch (encoding & FORMAT_BITS & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		return sym_file_pointer_size(table->file);
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

/* How the entries under a CIE write their addresses, or DW_EH_PE_omit. */
static uint8_t address_encoding(const struct table *table, const Dwarf_CIE *cie)
{
	const uint8_t *data = cie->augmentation_data;
	size_t at = 0;

	if (cie->augmentation[0] != 'z')
		return cie->augmentation[0] ? DW_EH_PE_omit : DW_EH_PE_absptr;
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (!strchr("RPL", *letter))
			continue;
		if (at >= cie->augmentation_data_size)
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return data[at];
		if (*letter == 'P' && !encoded_size(table, data[at]))
			return DW_EH_PE_omit;
		if (*letter == 'P')
			at += encoded_size(table, data[at]);
		at++;
	}
	return DW_EH_PE_absptr;
}

static int read_entry(const struct table *table, Dwarf_Off at, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(table->file->header.e_ident, table->data, true, at, next, entry);
}

static void select_cie(struct table *table, Dwarf_Off cie)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (cie == table->cie)
		return;
	table->cie = cie;
	table->encoding = DW_EH_PE_omit;
	if (cie < table->data->d_size && !read_entry(table, cie, &next, &entry) &&
	    dwarf_cfi_cie_p(&entry))
		table->encoding = address_encoding(table, &entry.cie);
}

static int add_entry(struct table *table, const Dwarf_FDE *fde, struct sym_ranges *ranges)
{
	uint64_t start, sign;
	size_t size;

	select_cie(table, fde->CIE_pointer);
	size = encoded_size(table, table->encoding);
	if (!size || (table->encoding & BASE_BITS) > DW_EH_PE_pcrel ||
	    fde->end - fde->start < (ptrdiff_t)(2 * size))
		return 0;
	sign = table->encoding & DW_EH_PE_signed ? 1ULL << (8 * size - 1) : 0;
	start = (sym_file_number(table->file, fde->start, size) ^ sign) - sign;
	if (table->encoding & DW_EH_PE_pcrel)
		start += table->address + (fde->start - (const uint8_t *)table->data->d_buf);
	if (!sym_file_is_code(table->file, start))
		return 0;
	return sym_ranges_add(ranges, start, sym_file_number(table->file, fde->start + size, size),
			      NULL, 0);
}

int sym_read_unwind_ranges(const struct sym_file *file, struct sym_ranges *ranges)
{
	const struct sym_section *section = sym_file_section(file, ".eh_frame");
	struct table table = { .file = file, .cie = UINT64_MAX };
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	/* A module's table has not been relocated. */
	if (!sym_section_bytes(section).data || file->header.e_type == ET_REL)
		return 0;
	table.data = elf_rawdata(section->scn, NULL);
	table.address = section->header.sh_addr;
	for (Dwarf_Off at = 0; !read_entry(&table, at, &next, &entry) && next > at; at = next)
		if (!dwarf_cfi_cie_p(&entry) && add_entry(&table, &entry.fde, ranges))
			return -ENOMEM;
	return 0;
}
