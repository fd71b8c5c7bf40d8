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

/* Rows of struct arch_register, for registers that have one number everywhere. */
#define ALIKE(number)                               \
	{                                           \
		.dwarf = (number), .perf = (number) \
	}
#define ALIKE_4(first) ALIKE(first), ALIKE((first) + 1), ALIKE((first) + 2), ALIKE((first) + 3)
#define ALIKE_16(first) \
	ALIKE_4(first), ALIKE_4((first) + 4), ALIKE_4((first) + 8), ALIKE_4((first) + 12)

/* The instructions whose bits under @mask are @value. The first row that fits counts. */
struct arch_encoding {
	uint32_t mask;
	uint32_t value;
	void (*describe)(uint32_t word, struct arch_step *step);
};

bool arch_decode_word(const struct arch_encoding *encodings, size_t count, const uint8_t *code,
		      size_t size, struct arch_step *step);
bool arch_decode_x86_64(const uint8_t *code, size_t size, struct arch_step *step);
bool arch_decode_i386(const uint8_t *code, size_t size, struct arch_step *step);
bool arch_decode_arm64(const uint8_t *code, size_t size, struct arch_step *step);
bool arch_decode_power(const uint8_t *code, size_t size, struct arch_step *step);

/* For struct arch_isa. */
void arch_access_x86(const char *mnemonic, const char *operands, struct arch_access *access);
void arch_access_arm64(const char *mnemonic, const char *operands, struct arch_access *access);
void arch_access_power(const char *mnemonic, const char *operands, struct arch_access *access);

/* The mnemonics of arm64 that read and write memory in one step. */
#define ARM64_UPDATES                                                                       \
	"cas*", "swp*", "ldadd*", "ldclr*", "ldset*", "ldeor*", "ld[su]max*", "ld[su]min*", \
		"stadd*", "stclr*", "stset*", "steor*", "st[su]max*", "st[su]min*"

/* A mask of registers. */
#define REGISTERS(first, last) ((2ULL << (last)) - (1ULL << (first)))

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_arm, arch_ppc64, arch_ppc;

#endif
