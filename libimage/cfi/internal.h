/* What the files of cfi/ share. Addresses here are link-time ones. */
#ifndef LIBIMAGE_CFI_INTERNAL_H
#define LIBIMAGE_CFI_INTERNAL_H

#include <elfutils/libdw.h>

#include "libimage/cfi.h"
#include "libimage/cfi/starts.h"
#include "libimage/image.h"
#include "libutil/map.h"

struct range {
	uint64_t start;
	uint64_t end;
};

struct cfi_table {
	const struct image *image;
	const struct arch_frames *frames; /* NULL if the image is another machine's */
	uint64_t entry; /* 0 in a library */
	VEC(struct range) stubs;
	struct map by_offset;
	struct map by_offset_and_sp;
	struct intern rules;

	/* written.c's */
	Dwarf_CFI *eh_frame;
	bool debug_frame_was_sought;
	struct image *debug_file;
	Dwarf *dwarf;

	/* code.c's */
	struct code_page *pages;
	image_starts starts;
	bool starts_read;
};

/* code.c */
/* Up to ARCH_LONGEST_INSTRUCTION bytes or more, valid until the next call. */
const uint8_t *cfi_code_at(struct cfi_table *table, uint64_t address, size_t *size);
bool cfi_code_step(struct cfi_table *table, uint64_t address, struct arch_step *step);
enum cfi_call cfi_code_call_before(struct cfi_table *table, uint64_t address, uint64_t *callee);
bool cfi_code_is_stub(const struct cfi_table *table, uint64_t address);
/* The last function that is known to start at or before @address; zeroed if there is none. */
struct image_start cfi_code_function(struct cfi_table *table, uint64_t address);
/* The first instruction from @address on that is not padding. */
uint64_t cfi_code_skip_padding(struct cfi_table *table, uint64_t address);

/* written.c: the rules that a compiler wrote. Each leaves @rule as it is if it has none. */
void cfi_describe_written(struct cfi_table *table, uint64_t address, struct cfi_rule *rule);
void cfi_describe_frame(const struct arch_frames *frames, Dwarf_CFI *cfi, uint64_t address,
			struct cfi_rule *rule);
/* debug_file.c: the separate one that has @image's .debug_frame, or NULL. */
struct image *cfi_debug_file_open(const struct image *image);
bool cfi_has_debug_frame(const struct image *image);

/* deduce.c */
void cfi_deduce(struct cfi_table *table, uint64_t address, bool is_return, struct cfi_rule *rule);
void cfi_deduce_by_sp(struct cfi_table *table, uint64_t address, bool is_return,
		      struct cfi_rule *rule);
/* Whether every way on from @address has been followed, and none returns. */
bool cfi_never_returns(struct cfi_table *table, uint64_t address);

/* fixed.c: the function that holds @address, if only constants move its stack pointer. */
bool cfi_find_fixed_frame(struct cfi_table *table, uint64_t address, struct range *function);

/* roots.c: where stacks begin, in code that does not say so. */
bool cfi_is_entry_code(struct cfi_table *table, uint64_t address);
bool cfi_is_thread_exit(struct cfi_table *table, uint64_t return_address);
/* Whether a new thread that is at @address goes on to call its function. */
bool cfi_leads_to_thread(struct cfi_table *table, uint64_t address);

static inline void cfi_rule_add(struct cfi_rule *rule, uint8_t target, struct cfi_value value)
{
	value.target = target;
	if (value.scale)
		rule->is_scaled = true;
	rule->values[rule->count++] = value;
}

static inline struct cfi_value cfi_saved_at(int32_t offset)
{
	return (struct cfi_value){ .base = CFI_CFA, .offset = offset, .then_load = true };
}

#endif
