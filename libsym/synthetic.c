/* Makes an ELF file in memory with section headers of our own, for libelf and libdw to read. */
#include "libsym/elffile.h"

struct output {
	const struct sym_file *file;
	uint8_t *at;
};

static void put(struct output *out, size_t size, uint64_t value)
{
	sym_file_store(out->file, out->at, size, value);
	out->at += size;
}

static void put_section_header(struct output *out, const GElf_Shdr *header)
{
	size_t word = sym_file_pointer_size(out->file);

	put(out, 4, header->sh_name);
	put(out, 4, header->sh_type);
	put(out, word, header->sh_flags);
	put(out, word, header->sh_addr);
	put(out, word, header->sh_offset);
	put(out, word, header->sh_size);
	put(out, 4, header->sh_link);
	put(out, 4, header->sh_info);
	put(out, word, 1);
	put(out, word, header->sh_entsize);
}

static void patch_file_header(struct output *out, uint64_t table, size_t entry_size, size_t count)
{
	bool is_wide = sym_file_pointer_size(out->file) == sizeof(uint64_t);
	uint8_t *start = out->at;

	out->at = start + (is_wide ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff));
	put(out, sym_file_pointer_size(out->file), table);
	out->at = start +
		  (is_wide ? offsetof(Elf64_Ehdr, e_shentsize) : offsetof(Elf32_Ehdr, e_shentsize));
	put(out, 2, entry_size);
	put(out, 2, count);
	put(out, 2, count - 1); /* the names come last */
}

int sym_synthesize(struct sym_synthetic *made, const struct sym_file *like,
		   struct sym_bytes contents, const struct sym_section *sections, size_t count)
{
	size_t entry_size = gelf_fsize(like->elf, ELF_T_SHDR, 1, EV_CURRENT);
	/* Besides those that are given, there are the null section and that of the names. */
	size_t total = count + 2, table = roundup(contents.size, sizeof(uint64_t));
	GElf_Shdr names = { .sh_type = SHT_STRTAB, .sh_offset = table + total * entry_size };
	struct output out = { .file = like };
	size_t size = names.sh_offset + 1;

	for (size_t i = 0; i < count; i++)
		size += strlen(sections[i].name) + 1;
	made->bytes = calloc(1, size);
	if (!made->bytes)
		return -ENOMEM;
	memcpy(made->bytes, contents.data, contents.size);
	out.at = made->bytes;
	patch_file_header(&out, table, entry_size, total);

	out.at = made->bytes + table + entry_size;
	names.sh_size = 1;
	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(sections[i].name) + 1;
		GElf_Shdr header = sections[i].header;

		header.sh_name = names.sh_size;
		memcpy(made->bytes + names.sh_offset + names.sh_size, sections[i].name, length);
		names.sh_size += length;
		put_section_header(&out, &header);
	}
	put_section_header(&out, &names);
	made->elf = elf_memory((char *)made->bytes, size);
	return made->elf ? 0 : -ENOMEM;
}

void sym_synthetic_free(struct sym_synthetic *made)
{
	elf_end(made->elf);
	free(made->bytes);
	*made = (struct sym_synthetic){ 0 };
}
