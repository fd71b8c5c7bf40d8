/* What differs between architectures. Each has a file here, and nothing else tells them apart. */
#ifndef LIBARCH_ARCH_H
#define LIBARCH_ARCH_H

#include <stdint.h>

#include "libarch/instruction.h"

struct arch {
	uint16_t machine; /* ELF's e_machine */
	struct arch_isa isa;
};

/* Never NULL: of a machine that is not known, every field is 0. */
const struct arch *arch_find(uint16_t machine);

#endif
