/* Unwind rules of an image of this machine's kind, boiled down to additions and loads. */
#ifndef LIBIMAGE_CFI_H
#define LIBIMAGE_CFI_H

#include "libarch/arch.h"
#include "libutil/error.h"

#define CFI_FIRST_ARGUMENT ARCH_FIRST_ARGUMENT
/* The bases of a cfi_value besides the registers. */
#define CFI_CFA ARCH_REGISTERS
#define CFI_UNKNOWN (ARCH_REGISTERS + 1)

/* v = base + offset; if (load) v = *v; v += then_offset; if (then_load) v = *v. */
struct cfi_value {
	uint8_t target; /* the caller's register that gets v */
	uint8_t base;
	bool load;
	bool then_load;
	int32_t offset;
	int32_t then_offset;
};

enum cfi_kind {
	CFI_NONE, /* the image has no rule for the address */
	CFI_CALL,
	CFI_SIGNAL, /* the caller was interrupted, so its address is not a return address */
	CFI_OUTERMOST,
};

/* The caller's stack pointer is the CFA, unless it is among the values. Its other registers keep
 * theirs. ARCH_PC is always among them.
 */
struct cfi_rule {
	uint8_t kind;
	uint8_t count;
	struct cfi_value cfa;
	struct cfi_value values[];
};

struct cfi_table;
struct image;

/* @image must outlive the table. One with no unwind data, or of another machine, is no error. */
int cfi_table_load(struct cfi_table **out, const struct image *image, struct error *err);
/* The rule at file offset @offset, decoded once. Never NULL; it lives as long as @table. */
const struct cfi_rule *cfi_table_find(struct cfi_table *table, uint64_t offset);
/* Accepts NULL. */
void cfi_table_free(struct cfi_table *table);

#endif
