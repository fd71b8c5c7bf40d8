/* libdw reads rules only from a file, so those of generated code are wrapped in the least one. */
#include <stddef.h>
#include <string.h>

#include "libimage/cfi/internal.h"

static const char names[16] = "\0.eh_frame";

struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[sizeof(names)];
	char frames[];
};

static void wrap(struct wrapper *file, const struct cfi_generated *generated)
{
	file->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = ARCH_MACHINE,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct wrapper, sections),
		.e_ehsize = sizeof(file->header),
		.e_shentsize = sizeof(file->sections[0]),
		.e_shnum = ARRAY_SIZE(file->sections),
		.e_shstrndx = 1,
	};
	file->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					  .sh_offset = offsetof(struct wrapper, names),
					  .sh_size = sizeof(names) };
	file->sections[2] = (Elf64_Shdr){ .sh_name = 1,
					  .sh_type = SHT_PROGBITS,
					  .sh_addr = generated->address,
					  .sh_offset = offsetof(struct wrapper, frames),
					  .sh_size = generated->size };
	memcpy(file->names, names, sizeof(names));
	memcpy(file->frames, generated->eh_frame, generated->size);
}

void cfi_describe_generated(const struct cfi_generated *generated, uint64_t address,
			    struct cfi_rule *rule)
{
	size_t size = sizeof(struct wrapper) + generated->size;
	AUTO_FREE struct wrapper *file = calloc(1, size);
	Dwarf_CFI *cfi;
	Elf *elf;

	if (!file || !arch_native()->frames.registers)
		return;
	wrap(file, generated);
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)file, size);
	cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	cfi_describe_frame(&arch_native()->frames, cfi, address, rule);
	dwarf_cfi_end(cfi);
	elf_end(elf);
}
