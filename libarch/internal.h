/* What libarch's files share. */
#ifndef LIBARCH_INTERNAL_H
#define LIBARCH_INTERNAL_H

#include <elf.h>

#include "libarch/arch.h"
#include "libutil/text.h"

/* Rows of struct arch_opcode. The last arguments are the mnemonics. */
#define OPCODE(control_, traits_, operands_, ...)                              \
	{                                                                      \
		.mnemonics = TEXT_GLOBS(__VA_ARGS__), .operands = (operands_), \
		.traits = (traits_), .control = (control_)                     \
	}
#define CONTROL(kind, operands, ...) OPCODE(ARCH_CONTROL_##kind, 0, operands, __VA_ARGS__)
#define INDIRECT(kind, operands, ...) \
	OPCODE(ARCH_CONTROL_##kind, ARCH_TRAIT_INDIRECT, operands, __VA_ARGS__)
#define TRAIT(trait, operands, ...) \
	OPCODE(ARCH_CONTROL_NEXT, ARCH_TRAIT_##trait, operands, __VA_ARGS__)

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm, arch_ppc64, arch_ppc;

#endif
