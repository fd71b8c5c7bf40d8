/* Gives sections to a file that has no section headers, from what the loader reads: its segments,
 * its dynamic symbols and its unwind table.
 */
#include <dwarf.h>

#include "libsym/elffile.h"

#define MAX_SEGMENTS 64
#define GNU_HASH_HEADER_SIZE 16

struct recovery {
	const struct sym_file *file;
	struct sym_bytes contents;
	GElf_Phdr loads[MAX_SEGMENTS];
	size_t load_count;
	struct sym_section sections[MAX_SEGMENTS + 4];
	size_t count;
};

/* Addresses from the dynamic section; 0 for those that it lacks. */
struct dynamic {
	uint64_t symbols, names, versions, hash, gnu_hash;
};

/* What the file holds from @address to the end of its segment. */
static struct sym_bytes bytes_from(const struct recovery *recovery, uint64_t address)
{
	for (size_t i = 0; address && i < recovery->load_count; i++) {
		const GElf_Phdr *load = &recovery->loads[i];
		uint64_t at = address - load->p_vaddr;

		if (at < load->p_filesz)
			return (struct sym_bytes){ .data = recovery->contents.data +
							   load->p_offset + at,
						   .size = load->p_filesz - at };
	}
	return (struct sym_bytes){ 0 };
}

/* Adds a section of up to header.sh_size bytes at header.sh_addr. Returns its index, or 0. */
static size_t add_table(struct recovery *recovery, const char *name, GElf_Shdr header)
{
	struct sym_bytes bytes = bytes_from(recovery, header.sh_addr);

	if (!bytes.data)
		return 0;
	header.sh_offset = bytes.data - recovery->contents.data;
	header.sh_size = MIN(header.sh_size, bytes.size);
	recovery->sections[recovery->count++] =
		(struct sym_section){ .name = name, .header = header };
	return recovery->count;
}

static void add_segment(struct recovery *recovery, const GElf_Phdr *load)
{
	bool is_code = load->p_flags & PF_X;
	GElf_Shdr header = { .sh_type = SHT_PROGBITS,
			     .sh_flags = is_code ? SHF_ALLOC | SHF_EXECINSTR : SHF_ALLOC,
			     .sh_addr = load->p_vaddr,
			     .sh_offset = load->p_offset,
			     .sh_size = load->p_filesz };

	if (recovery->load_count == MAX_SEGMENTS || load->p_offset > recovery->contents.size ||
	    load->p_filesz > recovery->contents.size - load->p_offset)
		return;
	recovery->loads[recovery->load_count++] = *load;
	recovery->sections[recovery->count++] =
		(struct sym_section){ .name = is_code ? ".text" : ".data", .header = header };
}

static struct dynamic read_dynamic(const struct recovery *recovery, uint64_t address)
{
	struct sym_bytes bytes = bytes_from(recovery, address);
	size_t word = sym_file_pointer_size(recovery->file);
	struct dynamic dynamic = { 0 };

	for (size_t at = 0;; at += 2 * word) {
		uint64_t value = sym_file_number_in(recovery->file, bytes, at + word, word);

		switch (sym_file_number_in(recovery->file, bytes, at, word)) {
		case DT_NULL:
			return dynamic;
		case DT_SYMTAB:
			dynamic.symbols = value;
			break;
		case DT_STRTAB:
			dynamic.names = value;
			break;
		case DT_VERSYM:
			dynamic.versions = value;
			break;
		case DT_HASH:
			dynamic.hash = value;
			break;
		case DT_GNU_HASH:
			dynamic.gnu_hash = value;
			break;
		}
	}
}

/* Nothing states the number of symbols, but the last chain of the hash table ends at the last. */
static uint64_t count_by_gnu_hash(const struct recovery *recovery, struct sym_bytes table)
{
	uint64_t bucket_count = sym_file_number_in(recovery->file, table, 0, 4);
	uint64_t first_hashed = sym_file_number_in(recovery->file, table, 4, 4);
	uint64_t filter_size = sym_file_number_in(recovery->file, table, 8, 4) *
			       sym_file_pointer_size(recovery->file);
	uint64_t buckets = GNU_HASH_HEADER_SIZE + filter_size, chains = buckets + 4 * bucket_count;
	uint64_t last = 0;

	if (chains > table.size)
		return 0;
	for (uint64_t at = buckets; at < chains; at += 4)
		last = MAX(last, sym_file_number_in(recovery->file, table, at, 4));
	if (last < first_hashed)
		return first_hashed;
	for (uint64_t at = chains + 4 * (last - first_hashed); at < table.size; at += 4, last++)
		if (sym_file_number_in(recovery->file, table, at, 4) & 1)
			return last + 1;
	return 0;
}

static void add_dynamic_symbols(struct recovery *recovery, uint64_t address)
{
	size_t entry_size = gelf_fsize(recovery->file->elf, ELF_T_SYM, 1, EV_CURRENT), names;
	struct dynamic dynamic = read_dynamic(recovery, address);
	uint64_t count =
		sym_file_number_in(recovery->file, bytes_from(recovery, dynamic.hash), 4, 4);

	if (!count)
		count = count_by_gnu_hash(recovery, bytes_from(recovery, dynamic.gnu_hash));
	names = add_table(recovery, ".dynstr",
			  (GElf_Shdr){ .sh_type = SHT_STRTAB,
				       .sh_addr = dynamic.names,
				       .sh_size = UINT64_MAX });
	add_table(recovery, ".dynsym",
		  (GElf_Shdr){ .sh_type = SHT_DYNSYM,
			       .sh_addr = dynamic.symbols,
			       .sh_size = count * entry_size,
			       .sh_link = names,
			       .sh_entsize = entry_size });
	add_table(recovery, ".gnu.version",
		  (GElf_Shdr){ .sh_type = SHT_GNU_versym,
			       .sh_addr = dynamic.versions,
			       .sh_size = count * sizeof(GElf_Versym) });
}

/* The table's index, at @address, begins with a version, three encodings and a pointer to it. */
static void add_unwind_table(struct recovery *recovery, uint64_t address)
{
	struct sym_bytes index = bytes_from(recovery, address);
	int32_t distance = (int32_t)sym_file_number_in(recovery->file, index, 4, 4);

	if (sym_file_number_in(recovery->file, index, 1, 1) == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		add_table(recovery, ".eh_frame",
			  (GElf_Shdr){ .sh_type = SHT_PROGBITS,
				       .sh_addr = address + 4 + distance,
				       .sh_size = UINT64_MAX });
}

int sym_recover_sections(struct sym_file *file)
{
	struct recovery recovery = { .file = file };
	uint64_t dynamic = 0, unwind_index = 0;
	GElf_Phdr segment;

	recovery.contents.data = (uint8_t *)elf_rawfile(file->elf, &recovery.contents.size);
	if (!recovery.contents.data)
		return -ENOMEM;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			add_segment(&recovery, &segment);
		else if (segment.p_type == PT_DYNAMIC)
			dynamic = segment.p_vaddr;
		else if (segment.p_type == PT_GNU_EH_FRAME)
			unwind_index = segment.p_vaddr;
	}
	add_dynamic_symbols(&recovery, dynamic);
	add_unwind_table(&recovery, unwind_index);
	return sym_synthesize(&file->recovered, file, recovery.contents, recovery.sections,
			      recovery.count);
}
