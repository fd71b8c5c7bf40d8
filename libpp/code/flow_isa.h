/* What each architecture's instructions do, told from their text in objdump's default syntax. */
#ifndef LIBPP_CODE_FLOW_ISA_H
#define LIBPP_CODE_FLOW_ISA_H

#include "libpp/code/flow.h"
#include "libutil/text.h"

/* Every row that matches adds its traits, and the first that has a control gives it. */
struct pp_isa_row {
	const char *const *mnemonics; /* globs, then a NULL */
	const char *operands; /* a glob, or NULL for any */
	unsigned int traits;
	enum pp_control control;
};

struct pp_isa {
	const char *const *prefixes; /* words that may come before the mnemonic */
	const struct pp_isa_row *rows;
	size_t row_count;
	/* For LLVM's tools: the target in each byte order, and a CPU that has a pipeline model. */
	const char *triple[2];
	const char *model;
	/* A CPU can run PP_TRAIT_EXTENDED code if this is a word of its features or model. */
	const char *const *extensions;
	const char *cpu_option; /* the compiler's, for choosing a CPU */
	const char *const *generic_cpus; /* its values that choose none */
};

/* @machine is an ELF e_machine. NULL if it is not known. */
const struct pp_isa *pp_isa_find(uint16_t machine);
/* Sets the control and traits of @instruction from its text. */
void pp_isa_classify(const struct pp_isa *isa, struct pp_instruction *instruction);

#endif
