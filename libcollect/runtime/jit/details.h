/* What a jitdump file says of a piece of code beyond its name. It is read once that is sampled. */
#ifndef LIBCOLLECT_RUNTIME_JIT_DETAILS_H
#define LIBCOLLECT_RUNTIME_JIT_DETAILS_H

#include "libcollect/runtime/jit/file.h"

/* Fills in @rule, of a zeroed union cfi_any_rule, if there is one for @address. */
void jit_details_rule(const struct jit_file *file, const struct jit_code *code, uint64_t address,
		      struct cfi_rule *rule);
/* The line of @address, with the name of its source in @source; or 0. */
uint32_t jit_details_line(const struct jit_file *file, const struct jit_code *code,
			  uint64_t address, char source[JIT_NAME_SIZE]);

#endif
