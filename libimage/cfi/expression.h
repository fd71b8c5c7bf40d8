/* Folds the DWARF expressions of unwind rules into a few additions and loads. */
#ifndef LIBIMAGE_CFI_EXPRESSION_H
#define LIBIMAGE_CFI_EXPRESSION_H

#include <elfutils/libdw.h>

#include "libimage/cfi.h"

/* Our number for a register, or CFI_UNKNOWN. */
uint8_t cfi_register(const struct arch_frames *frames, uint64_t dwarf_number);
/* @address is where the rule applies. @is_location: unless they say otherwise, the operations give
 * the address of the value. Compilers, linkers and the C library use only what fits a cfi_value;
 * for the rest its base is CFI_UNKNOWN.
 */
struct cfi_value cfi_fold(const struct arch_frames *frames, const Dwarf_Op *ops, size_t count,
			  uint64_t address, bool is_location);

#endif
