/* What each architecture's instructions do, told from their text in objdump's default syntax. */
#ifndef LIBARCH_INSTRUCTION_H
#define LIBARCH_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where an instruction leads. */
enum arch_control {
	ARCH_CONTROL_NEXT,
	ARCH_CONTROL_CALL,
	ARCH_CONTROL_BRANCH, /* to its target or to the next instruction */
	ARCH_CONTROL_JUMP,
	ARCH_CONTROL_STOP, /* a return, a trap, or a call that is known not to return */
};

/* What an instruction does, as far as advice cares. */
enum arch_trait {
	ARCH_TRAIT_NOP = 1 << 0,
	ARCH_TRAIT_INDIRECT = 1 << 1, /* a call or jump through a register or memory */
	ARCH_TRAIT_DIVIDES = 1 << 2, /* or takes a square root */
	ARCH_TRAIT_ATOMIC = 1 << 3, /* or is a full fence */
	ARCH_TRAIT_SYSTEM_CALL = 1 << 4,
	ARCH_TRAIT_SCALAR_FLOAT = 1 << 5, /* arithmetic on one floating-point number */
	ARCH_TRAIT_VECTOR = 1 << 6, /* arithmetic or comparison on several numbers */
	ARCH_TRAIT_WIDE_MOVE = 1 << 7, /* moves a vector or a block of memory */
	ARCH_TRAIT_EXTENDED = 1 << 8, /* beyond what every CPU of its architecture has */
	ARCH_TRAIT_FRAME = 1 << 9, /* touches a variable where unoptimised code keeps them */
	ARCH_TRAIT_SAVED_REGISTER = 1 << 10, /* uses a register that unoptimised code does not */
	ARCH_TRAIT_SETS_FRAME = 1 << 11, /* makes the frame in which unoptimised code keeps them */
	ARCH_TRAIT_SAVES = 1 << 12, /* puts a register on the stack for its caller */
	ARCH_TRAIT_SAVES_TWO = 1 << 13,
	ARCH_TRAIT_RETURN = 1 << 14,
};

/* What an instruction does to memory and to the general registers, each of which is a bit. */
struct arch_access {
	bool loads;
	bool stores;
	uint8_t size; /* in bytes; 0 if unknown */
	uint8_t scale; /* of an index register */
	bool is_relative; /* to the instruction itself */
	int64_t offset;
	uint64_t address_registers;
	uint64_t written_registers; /* it may have more than are written, never fewer */
};

/* Every row that matches adds its traits, and the first that has a control gives it. */
struct arch_opcode {
	const char *const *mnemonics; /* globs, then a NULL */
	const char *operands; /* a glob, or NULL for any */
	unsigned int traits;
	enum arch_control control;
};

struct arch_isa {
	const char *const *prefixes; /* words that may come before the mnemonic, or NULL */
	const struct arch_opcode *opcodes;
	size_t opcode_count;
	/* Fills in a zeroed @access. The operands have no blanks. */
	void (*describe_access)(const char *mnemonic, const char *operands,
				struct arch_access *access);
	/* For LLVM's tools: the target in each byte order, and a CPU that has a pipeline model. */
	const char *triple[2];
	const char *model;
	/* A CPU can run ARCH_TRAIT_EXTENDED code if this is a word of its features or model. */
	const char *const *extensions;
	const char *cpu_option; /* the compiler's, for choosing a CPU */
	const char *const *generic_cpus; /* its values that choose none */
};

/* Where the instruction @text leads. Sets *@traits to its enum arch_trait. */
enum arch_control arch_classify(const struct arch_isa *isa, const char *text, unsigned int *traits);
struct arch_access arch_access_of(const struct arch_isa *isa, const char *text);

#endif
