/* What libsym's files share. */
#ifndef LIBSYM_INTERNAL_H
#define LIBSYM_INTERNAL_H

#include <elfutils/libdw.h>

#include "libsym/elffile.h"
#include "libutil/intern.h"
#include "libutil/map.h"

#define SYM_HEX_ID_SIZE (2 * IMAGE_ID_MAX_SIZE + 1)
/* Ends the kept name of a binary that has the recorded code, but is not the recorded file. */
#define SYM_ALTERED_SUFFIX "-altered"

/* Something that is read on first use. */
struct sym_table {
	struct sym_ranges ranges;
	bool loaded;
};

struct sym_image {
	struct sym_recorded recorded;
	struct sym_search search; /* archive and root are never NULL, nor is image_path */
	const char *kept_name;
	struct intern strings;
	struct error warning;

	struct sym_file *binary;
	const char *path;
	bool is_altered; /* its code is what ran, but it was stripped or changed otherwise since */
	bool has_foreign_symbols; /* its symbol table is not that of the file that ran */
	struct sym_file *debug; /* separate; NULL if there is none or it was not sought yet */
	struct sym_file *shared_debug; /* dwz's */
	struct sym_file *mini_debug;
	bool sought_debug;
	struct sym_file *package; /* a .dwp file, likewise */
	bool sought_package;
	struct sym_file *dwarf_file; /* the binary or the debug file; NULL if neither will do */
	bool sought_dwarf;

	struct sym_table functions; /* those whose symbols have a size */
	struct sym_ranges labels; /* the other symbols in code; read with the functions */
	bool has_every_symbol;
	struct sym_table stubs;
	struct sym_table gaps; /* the labels' functions, and those without a symbol */
	struct sym_table objects;

	struct sym_file *patched; /* a second mapping of dwarf_file, prepared for libdw */
	Dwarf *dwarf;
	Dwarf *shared_dwarf;
	Dwarf *line_dwarf; /* a second handle, for line tables; or NULL */
	size_t line_dwarf_rows; /* how many it holds */
	struct sym_table unit_ranges; /* value: an index into units */
	VEC(struct sym_unit) units;
	struct map source_paths; /* from libdw's string to ours */
	struct map source_names; /* from ours to what sym_source_name() gives */
	struct map scopes; /* from a declaration's address to what sym_inlined_scope() gives */
	struct map milestones; /* scope.c's */

	struct gotable *go; /* NULL if there is none or it was not sought yet */
	bool sought_go;
	struct map go_instances; /* by the indexes of function and body */
};

/* The line from this address up to the next row's. */
struct sym_row {
	uint64_t address;
	const char *file; /* NULL if there is no line */
	uint32_t line;
	uint32_t discriminator;
};

/* A compilation unit that has code. */
struct sym_unit {
	Dwarf_Die die; /* the skeleton, if the unit is split */
	bool is_split;
	struct sym_packaged *packaged; /* the rest of it, if package.c has read that */
	bool was_sought; /* by package.c */
	bool lines_read;
	VEC(struct sym_row) rows; /* by address */
	struct sym_table inlined_ranges; /* value: an index into inlined */
	VEC(struct sym_instance) inlined;
	/* Read with those. */
	struct sym_ranges function_ranges; /* value: an index into functions */
	VEC(Dwarf_Die) functions;
};

/* A DW_TAG_inlined_subroutine. */
struct sym_instance {
	struct sym_inlined inlined; /* first; filled in when an address is found in it */
	Dwarf_Die die;
	struct sym_unit *unit; /* NULL if it is from Go's table, and go.c must be asked */
	uint32_t caller; /* index + 1, or 0 */
};

/* image.c. Only the first warning is kept. */
void sym_warn(struct sym_image *image, const struct error *err);
/* A string that lives as long as the image. NULL without memory. */
const char *sym_format(struct sym_image *image, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fills @table with @load on first use. A failure leaves it empty, with a warning. */
typedef int (*sym_load_fn)(struct sym_image *image, struct sym_ranges *ranges, struct error *err);
const struct sym_ranges *sym_table_get(struct sym_image *image, struct sym_table *table,
				       sym_load_fn load);

/* hunt.c: a search through candidate paths, which does nothing more once one is accepted. */
struct sym_hunt {
	struct sym_image *image;
	/* 0 to accept; -ESTALE, with the reason, for another build; -ENOENT to pass over it. */
	int (*judge)(const struct sym_hunt *hunt, struct sym_file *file, struct error *err);
	struct image_id id; /* of what is sought; size 0 if it has none */
	struct sym_file *found;
	int refusal; /* with why: the first candidate that existed but would not do */
	struct error why;
};

void sym_hunt_try(struct sym_hunt *hunt, const char *format, ...) PRINTF_LIKE(2, 3);
/* Tries each file called @name beneath a folder. For a module, NAME.ko and its variants. */
void sym_hunt_tree(struct sym_hunt *hunt, const char *prefix, const char *dir, const char *name);
void sym_hunt_image_path(struct sym_hunt *hunt, const char *name);
/* Tries the folders of kept copies. @name may be NULL, for lack of memory. */
void sym_hunt_kept(struct sym_hunt *hunt, const char *name);
/* Tries PREFIX/usr/lib/debug/.build-id. */
void sym_hunt_build_id(struct sym_hunt *hunt, const char *prefix);
/* debuginfod.c. @function is libdebuginfod's, such as "debuginfod_find_debuginfo". */
void sym_hunt_debuginfod(struct sym_hunt *hunt, const char *function);

/* find.c: sets binary and path. */
int sym_find_binary(struct sym_image *image, struct error *err);
/* Whether @file is a kept copy that had the recorded digest, and has not been written since. */
bool sym_is_known_sound(const struct sym_image *image, const struct image *file);

/* belongs.c: 0 if the symbols and DWARF of the debug file @file describe the code that ran; else
 * -ESTALE with the reason, or another error.
 */
int sym_debug_file_check(struct sym_image *image, const struct sym_file *file, struct error *err);
/* The same for the binary's own DWARF. */
int sym_own_dwarf_check(const struct sym_image *image, struct error *err);

/* debugfile.c. Each is NULL if there is none. */
struct sym_file *sym_debug_file(struct sym_image *image);
/* The binary or its debug file, whichever has the DWARF of the code that ran. */
struct sym_file *sym_dwarf_file(struct sym_image *image);
struct sym_file *sym_package_file(struct sym_image *image);
struct sym_file *sym_shared_debug_file(struct sym_image *image, const struct sym_file *user);

/* symtab.c: the functions that have sized symbols. */
const struct sym_ranges *sym_sized_functions(struct sym_image *image);

/* go.c. Adds the functions that @functions, which is sorted, lacks. 0 or -ENOMEM. */
int sym_go_add_functions(struct sym_image *image, struct sym_ranges *functions);
/* Where sym_go_describes() holds, these stand in for those of sym.h. */
bool sym_go_line_at(struct sym_image *image, uint64_t address, struct sym_line *line);
const struct sym_inlined *sym_go_inlined_at(struct sym_image *image, uint64_t address);
bool sym_go_inlined_call(struct sym_image *image, const struct sym_inlined *inlined,
			 struct sym_line *line);
const char *sym_go_inlined_file(struct sym_image *image, const struct sym_inlined *inlined);
uint32_t sym_go_start_line(struct sym_image *image, uint64_t address);
uint32_t sym_go_inlined_start_line(const struct sym_inlined *inlined);
void sym_go_free(struct sym_image *image);

/* inlined.c: the DW_TAG_subprogram whose code holds @address. */
bool sym_function_die(struct sym_image *image, uint64_t address, Dwarf_Die *die);
/* Mangled where the compiler says how; or NULL. */
const char *sym_die_name(Dwarf_Die *die);

/* scope.c */
void sym_scopes_free(struct sym_image *image);

/* plt.c */
bool sym_is_plt(const struct sym_section *section);
int sym_load_stubs(struct sym_image *image, struct sym_ranges *stubs, struct error *err);

/* ehframe.c: adds the range of each entry of the unwind table. 0 or -ENOMEM. */
int sym_read_unwind_ranges(const struct sym_file *file, struct sym_ranges *ranges);

/* units.c */
bool sym_has_split_units(struct sym_image *image);
/* The unit that holds @address; with *@cursor from a call before, another that does. */
struct sym_unit *sym_unit_at(struct sym_image *image, uint64_t address,
			     const struct sym_range **cursor);
/* The top of the unit's tree, wherever that is kept. False if a split unit's rest is missing. */
bool sym_unit_top(struct sym_image *image, struct sym_unit *unit, Dwarf_Die *top);

struct sym_die_range {
	Dwarf_Addr base; /* carried from one call to the next */
	Dwarf_Addr start;
	Dwarf_Addr end;
};

/* As dwarf_ranges(), for a @die beneath the top of @unit. */
ptrdiff_t sym_die_ranges(const struct sym_image *image, const struct sym_unit *unit, Dwarf_Die *die,
			 ptrdiff_t cursor, struct sym_die_range *range);
/* Adds the ranges of code of @die. 0 or -ENOMEM. */
int sym_add_die_ranges(const struct sym_image *image, const struct sym_unit *unit, Dwarf_Die *die,
		       struct sym_ranges *ranges, uint32_t value);
void sym_units_free(struct sym_image *image);

/* package.c */
bool sym_package_has_units(struct sym_image *image, struct sym_file *package);
/* Sets unit->packaged, and gives the top of its tree. False if the unit is not found. */
bool sym_packaged_unit(struct sym_image *image, struct sym_unit *unit, Dwarf_Die *die);
ptrdiff_t sym_packaged_ranges(const struct sym_image *image, const struct sym_packaged *packaged,
			      Dwarf_Die *die, ptrdiff_t cursor, struct sym_die_range *range);
/* Accepts NULL. */
void sym_packaged_free(struct sym_packaged *packaged);

/* lines.c: @name, which libdw gave for @unit, with the compilation folder. NULL stays NULL. */
const char *sym_source_path(struct sym_image *image, struct sym_unit *unit, const char *name);

#endif
