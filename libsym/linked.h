/* What a binary shows of how it was linked, for those who would link or rewrite it again. */
#ifndef LIBSYM_LINKED_H
#define LIBSYM_LINKED_H

#include "libsym/sym.h"
#include "libutil/vec.h"

/* An entry of the symbol table, as it stands there. */
struct sym_entry {
	const char *name;
	uint64_t address;
	bool is_local;
	bool is_code;
};

struct sym_entries {
	struct sym_entry *items;
	size_t count;
	size_t capacity;
};

/* Every named symbol that is loaded, aliases and variables too, by address. They are the binary's
 * or else its debug file's; a stripped one has none. 0 or -ENOMEM. The caller frees the list.
 */
int sym_entries_read(struct sym_image *image, struct sym_entries *entries);
/* The first that is at @address, or NULL. */
const struct sym_entry *sym_entries_find(const struct sym_entries *entries, uint64_t address);

/* In the binary or in its debug file, with contents or without. */
bool sym_has_section(struct sym_image *image, const char *name);

enum sym_placing {
	SYM_PLACING_UNKNOWN, /* it has no debug information */
	SYM_PLACING_ALONE,
	SYM_PLACING_SHARED,
};

/* Whether @function had a section of its object file to itself, so that a linker can move it. */
enum sym_placing sym_function_placing(struct sym_image *image, const struct sym_symbol *function);

#endif
