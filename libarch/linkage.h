/* How each architecture's linkers join code: relocations, PLT stubs and the symbols of functions. */
#ifndef LIBARCH_LINKAGE_H
#define LIBARCH_LINKAGE_H

#include <stddef.h>
#include <stdint.h>

/* What a stub may refer to in its file. */
struct arch_plt {
	uint64_t got; /* the address of the table of slots, or 0 */
	const uint8_t *relocations; /* of the PLT's slots */
	size_t relocations_size;
};

struct arch_stub {
	uint64_t address;
	const uint8_t *code;
	size_t room; /* bytes up to the end of the section */
	uint64_t size; /* at most; the next stub may start sooner */
};

/* Stubs start at multiples of this within their section. */
#define ARCH_STUB_STEP 8

struct arch_linkage {
	/* The relocations that fill a stub's slot. */
	uint32_t jump_slot, glob_dat, irelative;
	/* Those that store a symbol's address; 0 where kernel modules are not read. */
	uint32_t absolute64, absolute32;

	/* Each of the rest may be 0 or NULL. */

	/* The slot that @stub jumps through, or 0 if no stub starts there. Sets its size. */
	uint64_t (*decode_stub)(const struct arch_plt *plt, struct arch_stub *stub);
	/* If @symbol is the linker's name for a stub, the part of it that names the callee. */
	const char *(*stub_callee)(const char *symbol);
	const char *descriptor_section; /* whose symbols are of pointers to functions */
	uint64_t mode_bits; /* of a function's symbol, which are no part of its address */
};

#endif
