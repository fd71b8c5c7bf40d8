/* Names PLT stubs. Linkers lay them out in many ways, so each stub is decoded to find the slot that
 * it jumps through, and the slot's relocation gives the name.
 */
#include <inttypes.h>

#include "libsym/internal.h"
#include "libutil/text.h"

struct stub {
	uint64_t address;
	const uint8_t *code;
	size_t room; /* bytes up to the end of the section */
	uint64_t size; /* at most; the next stub may start sooner */
};

struct machine {
	uint16_t number;
	uint32_t jump_slot, glob_dat, irelative;
	size_t step;
	/* The slot that the stub jumps through, or 0 if no stub starts here. */
	uint64_t (*decode)(const struct sym_file *file, struct stub *stub);
};

bool sym_is_plt(const struct sym_section *section)
{
	return text_starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt");
}

/* Steps over @size bytes if they begin with @opcode. */
static bool take(struct stub *rest, const char *opcode, size_t size)
{
	if (rest->room < size || memcmp(rest->code, opcode, strlen(opcode)))
		return false;
	rest->address += size;
	rest->code += size;
	rest->room -= size;
	return true;
}

/* With IBT a second stub, used until the symbol is bound, pushes the number of its relocation (on
 * i386, its offset).
 */
static uint64_t slot_of_pushed(const struct sym_file *file, uint32_t pushed)
{
	bool wide = file->header.e_machine == EM_X86_64;
	const struct sym_section *list = sym_file_section(file, wide ? ".rela.plt" : ".rel.plt");
	struct sym_bytes bytes = sym_section_bytes(list);
	size_t size = sym_file_pointer_size(file), at = wide ? pushed * 3 * size : pushed;

	return at + size <= bytes.size ? sym_file_number(file, bytes.data + at, size) : 0;
}

static int32_t last_operand(const struct sym_file *file, const struct stub *rest)
{
	return sym_file_number(file, rest->code - 4, 4);
}

static uint64_t decode_x86(const struct sym_file *file, struct stub *stub)
{
	bool wide = file->header.e_machine == EM_X86_64;
	const struct sym_section *got;
	struct stub rest = *stub;

	stub->size = 16;
	if (take(&rest, "\xf3\x0f\x1e", 4) && take(&rest, "\x68", 5)) /* endbr; push */
		return slot_of_pushed(file, last_operand(file, &rest));
	take(&rest, wide ? "\x41\xbb" : "\xb9", wide ? 6 : 5); /* mold's mov $index */
	take(&rest, "\xf2", 1); /* bnd */
	if (take(&rest, "\xff\x25", 6)) /* jmp *slot */
		return (wide ? rest.address : 0) + last_operand(file, &rest);
	if (wide || !take(&rest, "\xff\xa3", 6)) /* jmp *offset(%ebx) */
		return 0;
	got = sym_file_section(file, ".got.plt") ?: sym_file_section(file, ".got");
	return got ? got->header.sh_addr + last_operand(file, &rest) : 0;
}

/* Instructions are little-endian, whatever the data is. */
static uint32_t arm64_word(const struct stub *stub, size_t index)
{
	uint32_t word = 0;

	if (stub->room >= 4 * (index + 1))
		memcpy(&word, stub->code + 4 * index, 4);
	return le32toh(word);
}

static uint64_t decode_arm64(const struct sym_file *file, struct stub *stub)
{
	const uint32_t bti_c = 0xd503245f, sign = 1 << 20;
	size_t first = arm64_word(stub, 0) == bti_c;
	uint32_t adrp = arm64_word(stub, first), ldr = arm64_word(stub, first + 1);
	int64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	stub->size = 24;
	return ((stub->address + 4 * first) & ~0xfffULL) + ((pages ^ sign) - sign) * 4096 +
	       (ldr >> 10 & 0xfff) * 8;
}

static const struct machine machines[] = {
	{ EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, 8, decode_x86 },
	{ EM_386, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE, 8, decode_x86 },
	{ EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, 8,
	  decode_arm64 },
};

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
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info,
			      sym_file_pointer_at(file, plain.r_offset) };
	return true;
}

/* Fills @names, from the address of a slot to the name of its stubs. */
static int name_slots(struct sym_image *image, const struct machine *machine,
		      const struct sym_section *list, struct map *names)
{
	GElf_Rela entry;

	for (int i = 0; read_relocation(image->binary, list, i, &entry); i++) {
		uint32_t type = GELF_R_TYPE(entry.r_info);
		const char *name = NULL;

		if (type == machine->irelative)
			name = ifunc_stub_name(image, entry.r_addend);
		else if (type == machine->jump_slot || type == machine->glob_dat)
			name = imported_stub_name(image, list, GELF_R_SYM(entry.r_info));
		if (name && map_put(names, entry.r_offset, (void *)name))
			return -ENOMEM;
	}
	return 0;
}

static int add_stubs(const struct sym_file *file, const struct machine *machine,
		     const struct sym_section *section, const struct map *names,
		     struct sym_ranges *stubs)
{
	struct sym_bytes bytes = sym_section_bytes(section);
	size_t first = stubs->count;

	for (size_t at = 0; at < bytes.size; at += machine->step) {
		struct stub stub = { section->header.sh_addr + at, bytes.data + at, bytes.size - at,
				     0 };
		uint64_t slot = machine->decode(file, &stub);
		const char *name = slot ? map_get(names, slot) : NULL;

		if (slot && stubs->count > first) {
			struct sym_symbol *last = &stubs->items[stubs->count - 1].span;

			last->size = MIN(last->size, stub.address - last->address);
		}
		if (name && sym_ranges_add(stubs, stub.address, MIN(stub.size, stub.room), name, 1))
			return -ENOMEM;
	}
	return 0;
}

static int add_named_stubs(struct sym_image *image, const struct machine *machine,
			   struct sym_ranges *stubs)
{
	const struct sym_file *file = image->binary;
	struct map names = { 0 };
	int ret = 0;

	vec_for_each(list, &file->sections)
		if (!ret && list->header.sh_flags & SHF_ALLOC)
			ret = name_slots(image, machine, list, &names);
	vec_for_each(section, &file->sections)
		if (!ret && sym_is_plt(section))
			ret = add_stubs(file, machine, section, &names, stubs);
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
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].number == image->binary->header.e_machine &&
		    add_named_stubs(image, &machines[i], stubs))
			return error_nomem(err);
	return 0;
}
