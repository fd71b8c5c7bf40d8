/* What differs between architectures. Each has a file here, and nothing else tells them apart. */
#ifndef LIBARCH_ARCH_H
#define LIBARCH_ARCH_H

#include "libarch/frames.h"
#include "libarch/instruction.h"
#include "libarch/linkage.h"

struct arch {
	uint16_t machine; /* ELF's e_machine */
	/* binutils' names for the CPU, and for its files: little-endian, then big. */
	const char *bfd_cpu;
	const char *bfd_format[2];
	struct arch_isa isa;
	struct arch_linkage linkage;
	struct arch_frames frames;
	const struct arch *narrow; /* that of its 32-bit tasks, if they can be unwound */
};

/* Never NULL: of a machine that is not known, every field is 0. */
const struct arch *arch_find(uint16_t machine);
/* The one whose stacks this program can unwind, or as above. */
const struct arch *arch_native(void);

#endif
