/* The running kernel's names for its code. They stay in a file, and only those asked for are read. */
#ifndef LIBCOLLECT_TASK_KALLSYMS_H
#define LIBCOLLECT_TASK_KALLSYMS_H

#include "libimage/image.h"

#define KALLSYMS_NAME_SIZE 512

struct kallsyms;

struct kernel_symbol {
	uint64_t start;
	uint64_t size;
	char name[KALLSYMS_NAME_SIZE];
};

/* The address of _text; 0 if the kernel hides it from this process. */
uint64_t kallsyms_text(void);
/* The kernel's own text, by distance from @text. Reading it all takes the kernel some 50 ms, so it
 * is kept in @cache_dir under the kernel's build ID, if both are given. NULL on failure.
 */
struct kallsyms *kallsyms_load_core(uint64_t text, const char *cache_dir,
				    const struct image_id *id);
/* The modules' text, by address. NULL on failure. */
struct kallsyms *kallsyms_load_modules(void);
/* The distance from _text to the end of the kernel's text. */
uint64_t kallsyms_core_size(const struct kallsyms *table);
/* Whether a function begins exactly at @address. */
bool kallsyms_begins_at(struct kallsyms *table, uint64_t address);
/* The function at @address, if it belongs to @module ("" for the kernel's own). It reaches to the
 * next symbol of any kind.
 */
bool kallsyms_find(struct kallsyms *table, uint64_t address, const char *module,
		   struct kernel_symbol *symbol);
/* Accepts NULL. */
void kallsyms_free(struct kallsyms *table);

#endif
