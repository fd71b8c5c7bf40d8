/* Unwind rules of an image of this machine's kind, boiled down to additions and loads. */
#ifndef LIBIMAGE_CFI_H
#define LIBIMAGE_CFI_H

#include "libarch/arch.h"
#include "libutil/error.h"

/* The bases of a cfi_value besides the registers. */
#define CFI_CFA ARCH_REGISTERS
#define CFI_UNKNOWN (ARCH_REGISTERS + 1)

/* v = base + offset + scale * the granules of a vector;
 * if (load) v = *v; v += then_offset; if (then_load) v = *v.
 */
struct cfi_value {
	uint8_t target; /* the caller's register that gets v */
	uint8_t base;
	bool load;
	bool then_load;
	int32_t offset;
	int32_t scale;
	int32_t then_offset;
};

enum cfi_kind {
	CFI_NONE, /* the image has no rule for the address */
	CFI_CALL,
	CFI_SIGNAL, /* the caller was interrupted, so its address is not a return address */
	CFI_OUTERMOST,
};

/* The caller's stack pointer is the CFA, unless it is among the values. Its other registers keep
 * theirs. ARCH_PC is among them, unless there is no caller.
 */
struct cfi_rule {
	uint8_t kind;
	uint8_t count;
	bool is_scaled; /* some value depends on the length of a vector */
	struct cfi_value cfa;
	struct cfi_value values[];
};

struct cfi_table;
struct image;

/* @image must outlive the table. One with no unwind data, or of another machine, is no error. */
int cfi_table_load(struct cfi_table **out, const struct image *image, struct error *err);
/* The rule at file offset @offset, decoded once. Never NULL; it lives as long as @table. */
const struct cfi_rule *cfi_table_find(struct cfi_table *table, uint64_t offset);
/* How far the byte at file offset @offset is past the start of a function. False if it is past none. */
bool cfi_table_offset_in_function(struct cfi_table *table, uint64_t offset, uint64_t *result);
/* Accepts NULL. */
void cfi_table_free(struct cfi_table *table);

#endif
