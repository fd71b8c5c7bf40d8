/* From a recorded image to its binary, and from an address to function, line and inlined calls.
 *
 * Everything is read on first use, and only as far as the question needs, so one thread at a time
 * may use an image. Addresses are link-time ones. Results live until sym_image_close(). Files are
 * untrusted: what cannot be read is unknown, and sym_image_warning() tells why.
 */
#ifndef LIBSYM_SYM_H
#define LIBSYM_SYM_H

#include "libimage/digest.h"

/* What a recorded offset is measured from. */
enum sym_kind {
	SYM_FILE, /* the start of the ELF file */
	SYM_VDSO, /* the same, but only a kept copy can be the file */
	SYM_KERNEL, /* _text */
	SYM_MODULE, /* the module's base */
};

/* What a session knows of an image. */
struct sym_recorded {
	enum sym_kind kind;
	/* As recorded. For the kernel, the session's vmlinux if it names one; for a module, its
	 * name.
	 */
	const char *path;
	struct image_id id; /* size 0 if none was recorded */
	struct image_digest digest; /* zero if none was recorded */
	uint64_t mtime; /* decides only if there is no id; 0 if unknown */
	bool is_unseen; /* the file that ran was no longer at @path to be examined */
	const char *kept_dir; /* holds copies, named by image_copy_name(); may be NULL */
	const char *own_kept_dir; /* the same for this session alone, tried first; may be NULL */
	const char *kernel_release; /* leads to an installed vmlinux or module; may be NULL */
};

/* Where the user says that binaries are. Each may be NULL. */
struct sym_search {
	const char *archive; /* an oparchive tree; binaries are then not sought outside it */
	const char *root; /* --root */
	const char *const *image_path; /* --image-path: folders, then a NULL */
};

struct sym_image;

/* Finds the very file that was sampled: a rebuilt one is never used. -ENOENT if there is none and
 * -ESTALE if there is only another build, with an account in @err that suits a warning. For the
 * kernel and modules -ENOENT is usual. The arguments are copied; @search may be NULL.
 */
int sym_image_open(struct sym_image **out, const struct sym_recorded *recorded,
		   const struct sym_search *search, struct error *err);
/* Accepts NULL. */
void sym_image_close(struct sym_image *image);

/* The file that is being read. It holds no descriptor: see image_reopen(). */
const struct image *sym_image_binary(const struct sym_image *image);
/* Where the binary was found, for people to read: the recorded path if it is a kept copy. */
const char *sym_image_path(const struct sym_image *image);
/* The first thing that spoiled a lookup so far, such as a stale debug file, or NULL. */
const struct error *sym_image_warning(const struct sym_image *image);

/* False if nothing is loaded from the recorded @offset. */
bool sym_offset_to_address(struct sym_image *image, uint64_t offset, uint64_t *address);

struct sym_symbol {
	uint64_t address;
	uint64_t size;
	/* Mangled. A PLT stub is "NAME@plt". A function that only the unwind table knows is
	 * "0xADDRESS@IMAGE", with the base name of the recorded path.
	 */
	const char *name;
	const char *unit; /* the source that the symbol table files a static one under, or NULL */
};

/* NULL if no function covers @address. One function always gives the same pointer. */
const struct sym_symbol *sym_function_at(struct sym_image *image, uint64_t address);
/* True only if that gives @function for every address in it: no other lies within. */
bool sym_function_is_undivided(struct sym_image *image, const struct sym_symbol *function);
/* A function that the file does not name, and the caller does. @name must outlive the result, which
 * no lookup gives. NULL without memory.
 */
const struct sym_symbol *sym_function_adopt(struct sym_image *image, uint64_t address,
					    uint64_t size, const char *name);
/* As sym_function_at(), for variables, those in .bss included. */
const struct sym_symbol *sym_object_at(struct sym_image *image, uint64_t address);
/* All the variables, in order of address. */
size_t sym_object_count(struct sym_image *image);
const struct sym_symbol *sym_object_by_index(struct sym_image *image, size_t index);

struct sym_line {
	const char *file; /* with the compilation folder; equal paths give equal pointers */
	uint32_t line;
};

/* The innermost source line of @address. False, with @line zeroed, if there is none. */
bool sym_line_at(struct sym_image *image, uint64_t address, struct sym_line *line);

/* For a @file that sym_line_at() gave: its name without the compilation folder, if both are
 * relative; else NULL. After -ffile-prefix-map, both may start from the top of the sources.
 */
const char *sym_source_name(const struct sym_image *image, const char *file);
/* How many units were compiled from such a @file. */
size_t sym_source_unit_count(struct sym_image *image, const char *file);

/* A function's body, compiled into its caller. */
struct sym_inlined {
	const char *name; /* mangled where the compiler says how */
	const struct sym_inlined *caller; /* NULL if that is sym_function_at()'s function */
};

/* The innermost inlined function at @address, or NULL. For a return address, ask about the byte
 * before it.
 */
const struct sym_inlined *sym_inlined_at(struct sym_image *image, uint64_t address);
/* What belongs before the name of a C++ function that has no mangled one, as "ns::Parser::" or "".
 * NULL for any other function.
 */
const char *sym_inlined_scope(struct sym_image *image, const struct sym_inlined *inlined);
/* Where the caller calls @inlined. Unlike the names, this reads a line table. */
bool sym_inlined_call(struct sym_image *image, const struct sym_inlined *inlined,
		      struct sym_line *line);

/* The functions whose symbols have a size, by address. */
size_t sym_function_count(struct sym_image *image);
const struct sym_symbol *sym_function_by_index(struct sym_image *image, size_t index);
/* The line of its first instruction; or if that is of a function that it has inlined, the line on which
 * its own definition begins. Zeroed if there is none.
 */
struct sym_line sym_function_line(struct sym_image *image, const struct sym_symbol *function);
/* The source file that defines a function, or NULL. Without debug information it is at best a
 * static function's unit. These read a line table.
 */
const char *sym_function_file(struct sym_image *image, const struct sym_symbol *function);
const char *sym_inlined_file(struct sym_image *image, const struct sym_inlined *inlined);
/* Whether two bodies that have one name are of one function. */
bool sym_inlined_is_same(struct sym_image *image, const struct sym_inlined *a,
			 const struct sym_inlined *b);

/* The line on which a function's definition begins, or 0. It is the function that holds @address,
 * and not one that is inlined there.
 */
uint32_t sym_start_line_at(struct sym_image *image, uint64_t address);
/* Its name in the debug information, which its copies and pieces share; or NULL. */
const char *sym_defined_name_at(struct sym_image *image, uint64_t address);
uint32_t sym_inlined_start_line(const struct sym_inlined *inlined);
/* The compiler's number for one of the blocks of a line, or 0: of the line of sym_line_at(), and
 * of that of sym_inlined_call().
 */
uint32_t sym_discriminator_at(struct sym_image *image, uint64_t address);
uint32_t sym_inlined_discriminator(const struct sym_inlined *inlined);

/* Whether @address is in Go's code. */
bool sym_go_describes(struct sym_image *image, uint64_t address);
/* The compiler of the code at @address, with its options if it recorded them; or NULL. */
const char *sym_producer_at(struct sym_image *image, uint64_t address);

/* The file's e_machine. */
uint16_t sym_image_machine(const struct sym_image *image);
/* The @size bytes of machine code at @address, or NULL if the file does not hold them all. */
const uint8_t *sym_code_at(struct sym_image *image, uint64_t address, uint64_t size);

/* Calls @visit, until it fails, for each file besides the binary that lines or names come from.
 * A copy of the binary whose base name is @copy_name finds a copy of that file at @name, relative
 * to its own folder.
 */
typedef int (*sym_file_fn)(const struct image *file, const char *name, void *ctx,
			   struct error *err);
int sym_for_each_debug_file(struct sym_image *image, const char *copy_name, sym_file_fn visit,
			    void *ctx, struct error *err);

/* The name under which a copy of sym_image_binary() is found in kept_dir. */
const char *sym_kept_name(const struct sym_image *image);

#endif
