/* Kernel modules are relocatable files: this does the part of the kernel's loading that gives
 * their code and debug information addresses.
 */
#include "libsym/elffile.h"
#include "libutil/text.h"

/* The loader sets the sizes of these, so the file does not say where later sections land. */
static bool is_resized(const struct sym_section *section)
{
	static const char *const names[] = { ".plt", ".stubs", ".text.ftrace_trampoline" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(section->name, names[i]))
			return true;
	return false;
}

static bool is_resident_code(const struct sym_section *section)
{
	return section->header.sh_flags & SHF_EXECINSTR &&
	       !text_starts_with(section->name, ".init");
}

static void append_section(struct sym_section *section, uint64_t *end)
{
	section->header.sh_addr = roundup(*end, MAX(section->header.sh_addralign, 1));
	*end = section->header.sh_addr + section->header.sh_size;
}

/* As layout_sections() in the kernel: the code that stays comes first, in the file's order. Where
 * the rest goes does not matter, as long as it is elsewhere.
 */
void sym_module_lay_out(struct sym_file *file)
{
	bool known = true;
	uint64_t end = 0;

	vec_for_each(section, &file->sections) {
		known = known && !is_resized(section);
		if (!(section->header.sh_flags & SHF_ALLOC) || !is_resident_code(section))
			continue;
		append_section(section, &end);
		if (known)
			file->module_text_size = end;
	}
	vec_for_each(section, &file->sections)
		if (section->header.sh_flags & SHF_ALLOC && !is_resident_code(section))
			append_section(section, &end);
}

/* Debug sections use other than absolute relocations only for thread-local variables. */
static void apply(const struct sym_file *file, const struct sym_section *list,
		  struct sym_bytes target)
{
	const struct arch_linkage *linkage = &sym_file_arch(file)->linkage;
	Elf_Data *symbols = elf_getdata(elf_getscn(file->elf, list->header.sh_link), NULL);
	Elf_Data *entries = elf_getdata(list->scn, NULL);
	GElf_Rela entry;

	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		uint32_t type = GELF_R_TYPE(entry.r_info);
		size_t size = type == linkage->absolute64 ? 8 : 4;
		const struct sym_section *home;
		GElf_Sym symbol;

		if ((type != linkage->absolute64 && type != linkage->absolute32) ||
		    target.size < size || entry.r_offset > target.size - size ||
		    !gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
			continue;
		home = sym_file_section_by_index(file, symbol.st_shndx);
		sym_file_store(file, target.data + entry.r_offset, size,
			       (home ? home->header.sh_addr : 0) + symbol.st_value +
				       entry.r_addend);
	}
}

int sym_module_relocate(struct sym_file *file, const struct sym_section *target, struct error *err)
{
	if (!sym_file_arch(file)->linkage.absolute64)
		return error_set(err, ENOTSUP,
				 "only x86-64, arm64 and POWER modules can be relocated");
	vec_for_each(list, &file->sections)
		if (list->header.sh_type == SHT_RELA &&
		    sym_file_section_by_index(file, list->header.sh_info) == target)
			apply(file, list, sym_section_bytes(target));
	return 0;
}
