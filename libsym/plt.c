/* Names PLT stubs. Linkers lay them out in many ways, so each stub is decoded to find the slot that
 * it jumps through, and the slot's relocation gives the name.
 */
#include <inttypes.h>

#include "libsym/internal.h"
#include "libutil/text.h"

bool sym_is_plt(const struct sym_section *section)
{
	return text_starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt");
}

/* An IFUNC's slot is filled by calling its resolver, which bears the function's name. */
static const char *ifunc_stub_name(struct sym_image *image, uint64_t resolver)
{
	const struct sym_range *found = sym_ranges_find(sym_sized_functions(image), resolver, NULL);

	if (found && found->span.address == resolver)
		return sym_format(image, "%s@plt", found->span.name);
	return sym_format(image, "0x%" PRIx64 "@plt", resolver);
}

static const char *imported_stub_name(struct sym_image *image, const struct sym_section *list,
				      size_t index)
{
	const struct sym_file *file = image->binary;
	const struct sym_section *table = sym_file_section_by_index(file, list->header.sh_link);
	const char *name;
	GElf_Sym symbol;

	if (!table || !gelf_getsym(elf_getdata(table->scn, NULL), index, &symbol))
		return NULL;
	name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
	return name && *name ? sym_format(image, "%s@plt", name) : NULL;
}

static bool read_relocation(const struct sym_file *file, const struct sym_section *list, int index,
			    GElf_Rela *entry)
{
	Elf_Data *entries = elf_getdata(list->scn, NULL);
	GElf_Rel plain;

	if (list->header.sh_type == SHT_RELA)
		return gelf_getrela(entries, index, entry);
	if (list->header.sh_type != SHT_REL || !gelf_getrel(entries, index, &plain))
		return false;
	*entry = (GElf_Rela){ .r_offset = plain.r_offset,
			      .r_info = plain.r_info,
			      .r_addend = sym_file_pointer_at(file, plain.r_offset) };
	return true;
}

/* Fills @names, from the address of a slot to the name of its stubs. */
static int name_slots(struct sym_image *image, const struct sym_section *list, struct map *names)
{
	const struct arch_linkage *linkage = &sym_file_arch(image->binary)->linkage;
	GElf_Rela entry;

	for (int i = 0; read_relocation(image->binary, list, i, &entry); i++) {
		uint32_t type = GELF_R_TYPE(entry.r_info);
		const char *name = NULL;

		if (type == linkage->irelative)
			name = ifunc_stub_name(image, entry.r_addend);
		else if (type == linkage->jump_slot || type == linkage->glob_dat)
			name = imported_stub_name(image, list, GELF_R_SYM(entry.r_info));
		if (name && map_put(names, entry.r_offset, (void *)name))
			return -ENOMEM;
	}
	return 0;
}

static const struct sym_section *either_section(const struct sym_file *file, const char *name,
						const char *other_name)
{
	const struct sym_section *section = sym_file_section(file, name);

	return section ? section : sym_file_section(file, other_name);
}

static struct arch_plt describe_plt(const struct sym_file *file)
{
	const struct sym_section *got = either_section(file, ".got.plt", ".got");
	struct sym_bytes list = sym_section_bytes(either_section(file, ".rela.plt", ".rel.plt"));

	return (struct arch_plt){ .got = got ? got->header.sh_addr : 0,
				  .relocations = list.data,
				  .relocations_size = list.size };
}

static int add_stubs(const struct sym_file *file, const struct sym_section *section,
		     const struct map *names, struct sym_ranges *stubs)
{
	const struct arch_linkage *linkage = &sym_file_arch(file)->linkage;
	struct sym_bytes bytes = sym_section_bytes(section);
	struct arch_plt plt = describe_plt(file);
	size_t first = stubs->count;

	for (size_t at = 0; at < bytes.size; at += ARCH_STUB_STEP) {
		struct arch_stub stub = { .address = section->header.sh_addr + at,
					  .code = bytes.data + at,
					  .room = bytes.size - at };
		uint64_t slot = linkage->decode_stub(&plt, &stub);
		const char *name;

		if (!slot)
			continue;
		if (stubs->count > first) {
			struct sym_symbol *last = &stubs->items[stubs->count - 1].span;

			last->size = MIN(last->size, stub.address - last->address);
		}
		name = map_get(names, slot);
		if (name && sym_ranges_add(stubs, stub.address, MIN(stub.size, stub.room), name, 1))
			return -ENOMEM;
	}
	return 0;
}

static int add_named_stubs(struct sym_image *image, struct sym_ranges *stubs)
{
	const struct sym_file *file = image->binary;
	struct map names = { 0 };
	int ret = 0;

	vec_for_each(list, &file->sections)
		if (!ret && list->header.sh_flags & SHF_ALLOC)
			ret = name_slots(image, list, &names);
	vec_for_each(section, &file->sections)
		if (!ret && sym_is_plt(section))
			ret = add_stubs(file, section, &names, stubs);
	map_free(&names);
	return ret;
}

int sym_load_stubs(struct sym_image *image, struct sym_ranges *stubs, struct error *err)
{
	/* What is no stub, such as the code that calls the dynamic linker, has the section's name. */
	vec_for_each(section, &image->binary->sections)
		if (sym_is_plt(section) &&
		    sym_ranges_add(stubs, section->header.sh_addr, section->header.sh_size,
				   section->name, 0))
			return error_nomem(err);
	if (sym_file_arch(image->binary)->linkage.decode_stub && add_named_stubs(image, stubs))
		return error_nomem(err);
	return 0;
}
