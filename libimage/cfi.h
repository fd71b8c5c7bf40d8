/* Unwind rules of an image of this machine's kind, boiled down to additions and loads. Where
 * the image has none, they are worked out from its code.
 */
#ifndef LIBIMAGE_CFI_H
#define LIBIMAGE_CFI_H

#include "libarch/arch.h"
#include "libutil/error.h"
#include "libutil/intern.h"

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
	CFI_NONE, /* no rule was found for the address */
	CFI_CALL,
	CFI_SIGNAL, /* the caller was interrupted, so its address is not a return address */
	CFI_OUTERMOST,
	CFI_FALSE_RETURN, /* it was given as a return address, but no call precedes it */
};

/* The caller's stack pointer is the CFA, unless it is among the values. Its other registers keep
 * theirs. ARCH_PC is among them, unless there is no caller.
 */
struct cfi_rule {
	uint8_t kind;
	uint8_t count;
	bool is_scaled; /* some value depends on the length of a vector */
	bool is_deduced; /* from the code */
	bool follows_no_call; /* the kernel or a library made the address look like a return address */
	/* Here a thread whose system call has given 0 is a new one, and has no caller. */
	bool is_in_clone;
	struct cfi_value cfa;
	struct cfi_value values[];
};

/* Zero it before use, so that equal rules have equal bytes. */
union cfi_any_rule {
	char room[sizeof(struct cfi_rule) + ARCH_REGISTERS * sizeof(struct cfi_value)];
	struct cfi_rule rule;
};

enum cfi_call {
	CFI_NO_CALL,
	CFI_CALL_WITHIN, /* a direct one, of the same image's code */
	CFI_CALL_ELSEWHERE, /* through a pointer or a stub */
};

/* The rules that a JIT wrote for a piece of its code. */
struct cfi_generated {
	const void *eh_frame;
	size_t size;
	uint64_t address; /* at which they would be loaded */
};

extern const struct cfi_rule cfi_no_rule;

/* Whether a compiler or an assembler vouches for it. */
static inline bool cfi_rule_is_written(const struct cfi_rule *rule)
{
	return rule->kind != CFI_NONE && !rule->is_deduced;
}

/* The one copy in @rules of a rule like @rule. Never NULL. */
const struct cfi_rule *cfi_rule_keep(struct intern *rules, const struct cfi_rule *rule);
/* Fills in @rule, of a union cfi_any_rule, if there is one for @address. */
void cfi_describe_generated(const struct cfi_generated *generated, uint64_t address,
			    struct cfi_rule *rule);

struct cfi_table;
struct image;

/* @image must outlive the table. One with no unwind data, or of another machine, is no error. */
int cfi_table_load(struct cfi_table **out, const struct image *image, struct error *err);
/* The rule for a frame whose program counter is at file offset @offset. Never NULL; it lives as
 * long as @table.
 */
const struct cfi_rule *cfi_table_find(struct cfi_table *table, uint64_t offset, bool is_return);
/* The same without the frame pointer, for a frame whose rule needs that when it is unknown. There is
 * one only if the function's frame has a fixed size.
 */
const struct cfi_rule *cfi_table_find_by_sp(struct cfi_table *table, uint64_t offset,
					    bool is_return);
/* The call that returns to @offset. For CFI_CALL_WITHIN, *@distance is from there to the callee. */
enum cfi_call cfi_table_call_before(struct cfi_table *table, uint64_t offset, int64_t *distance);
/* Whether the byte at @offset is in the function at which the program begins. */
bool cfi_table_is_entry(struct cfi_table *table, uint64_t offset);
/* How far the byte at file offset @offset is past the start of a function. False if it is past none. */
bool cfi_table_offset_in_function(struct cfi_table *table, uint64_t offset, uint64_t *result);
/* Accepts NULL. */
void cfi_table_free(struct cfi_table *table);

#endif
