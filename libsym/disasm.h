/* Machine code as text. Only a program that calls this loads libopcodes, which is large: it is in
 * the library "disasm".
 */
#ifndef LIBSYM_DISASM_H
#define LIBSYM_DISASM_H

#include "libsym/sym.h"

struct sym_disasm;

/* @options is NULL or what objdump takes after -M, such as "intel". -ENOTSUP if libopcodes does
 * not know the image's machine. @image must outlive the result.
 */
int sym_disasm_open(struct sym_disasm **out, struct sym_image *image, const char *options,
		    struct error *err);
/* Accepts NULL. */
void sym_disasm_close(struct sym_disasm *disasm);

/* binutils' name for the kind of file, such as "elf64-x86-64". */
const char *sym_disasm_format(const struct sym_disasm *disasm);
/* The name of the section that holds @function. */
const char *sym_disasm_section(const struct sym_disasm *disasm, const struct sym_symbol *function);

struct sym_instruction {
	const uint8_t *bytes;
	size_t size; /* at least 1 */
	const char *text; /* as objdump prints it; lives until the next call */
	uint64_t reference; /* the address that an operand names, or 0 */
};

/* The instruction at @address in @function. False if the file holds no code there. */
bool sym_disasm_at(struct sym_disasm *disasm, const struct sym_symbol *function, uint64_t address,
		   struct sym_instruction *instruction);

#endif
