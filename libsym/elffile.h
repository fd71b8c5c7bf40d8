/* An ELF file's sections, mapped so that only the pages that a lookup touches are read. The
 * mapping is private: headers and contents may be patched.
 */
#ifndef LIBSYM_ELFFILE_H
#define LIBSYM_ELFFILE_H

#include <gelf.h>

#include "libarch/arch.h"
#include "libsym/range.h"

struct sym_section {
	Elf_Scn *scn;
	const char *name;
	GElf_Shdr header;
};

/* An ELF file that was made in memory. */
struct sym_synthetic {
	uint8_t *bytes;
	Elf *elf;
};

struct sym_file {
	struct image *image; /* NULL for a file that was inside another */
	Elf *elf;
	GElf_Ehdr header;
	struct sym_synthetic recovered; /* has the sections, if the file has no headers for them */
	VEC(struct sym_section) sections; /* by ELF index */
	struct sym_ranges loaded; /* value: the index */
	uint64_t module_text_size; /* how far a module's addresses are known to be its offsets */
	VEC(void *) buffers; /* freed with the file */
};

struct sym_bytes {
	uint8_t *data;
	size_t size;
};

/* Takes @image, also on failure. */
int sym_file_open(struct sym_file **out, struct image *image, struct error *err);
/* Gives up the descriptor, so that a report needs none for each image. The sections stay. */
void sym_file_release(struct sym_file *file);
/* Opens a released file anew, with a descriptor and with no patches. */
int sym_file_reopen(struct sym_file **out, const struct sym_file *file, struct error *err);
/* The file in an xz stream. */
int sym_file_open_xz(struct sym_file **out, struct sym_bytes packed, struct error *err);
/* Accepts NULL. */
void sym_file_close(struct sym_file *file);

/* The first section of that name or type with contents in the file, or NULL. */
struct sym_section *sym_file_section(const struct sym_file *file, const char *name);
struct sym_section *sym_file_section_of_type(const struct sym_file *file, uint32_t type);
/* NULL if @index is out of range. */
struct sym_section *sym_file_section_by_index(const struct sym_file *file, size_t index);
/* The section that is loaded at @address, or NULL. */
const struct sym_section *sym_file_section_at(const struct sym_file *file, uint64_t address);
bool sym_file_is_code(const struct sym_file *file, uint64_t address);
bool sym_file_has_dwarf(const struct sym_file *file);
/* A debug file has its binary's build ID and addresses, but neither its code nor its offsets. */
bool sym_file_lacks_code(const struct sym_file *file);

/* Empty if @section is NULL or cannot be read. */
struct sym_bytes sym_section_bytes(const struct sym_section *section);
/* The @size bytes that are loaded at @address, or NULL. */
const uint8_t *sym_file_bytes_at(const struct sym_file *file, uint64_t address, uint64_t size);
/* An unsigned number of @size bytes, in the file's byte order. */
uint64_t sym_file_number(const struct sym_file *file, const uint8_t *bytes, size_t size);
/* The same at @at within @bytes; 0 past their end. */
uint64_t sym_file_number_in(const struct sym_file *file, struct sym_bytes bytes, uint64_t at,
			    size_t size);
void sym_file_store(const struct sym_file *file, uint8_t *bytes, size_t size, uint64_t value);
/* The pointer that is stored at @address, or 0. */
uint64_t sym_file_pointer_at(const struct sym_file *file, uint64_t address);
/* Makes libelf give @contents for a section, in place of what the file holds. */
void sym_replace_contents(Elf_Scn *scn, struct sym_bytes contents);
/* Replaces compressed contents with plain ones, for libelf's users too. */
int sym_file_inflate(struct sym_file *file, struct sym_section *section, struct error *err);

static inline const struct arch *sym_file_arch(const struct sym_file *file)
{
	return arch_find(file->header.e_machine);
}

static inline size_t sym_file_pointer_size(const struct sym_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static inline bool sym_file_is_big_endian(const struct sym_file *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* The handle that the sections belong to. */
static inline Elf *sym_file_sections_elf(const struct sym_file *file)
{
	return file->recovered.elf ?: file->elf;
}

/* synthetic.c: a copy of @contents, which begin with the ELF header of @like, that has @sections
 * from index 1 on. 0 or -ENOMEM. The caller frees @made, also after a failure.
 */
int sym_synthesize(struct sym_synthetic *made, const struct sym_file *like,
		   struct sym_bytes contents, const struct sym_section *sections, size_t count);
void sym_synthetic_free(struct sym_synthetic *made);

/* segments.c: sets file->recovered. 0 or -ENOMEM. */
int sym_recover_sections(struct sym_file *file);

/* module.c: gives the sections of a relocatable file the kernel's layout, from address 0. */
void sym_module_lay_out(struct sym_file *file);
/* Applies the relocations of one inflated debug section. */
int sym_module_relocate(struct sym_file *file, const struct sym_section *target, struct error *err);

#endif
