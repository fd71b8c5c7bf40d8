/* What an arm64 instruction does to memory and registers, from its text. */
#include <stdlib.h>
#include <string.h>

#include "libarch/internal.h"

#define STACK_POINTER 31

/* The general registers among the operands from @at to @end. */
static uint64_t read_registers(const char *at, const char *end)
{
	uint64_t registers = 0;

	for (; at < end; at += strcspn(at, ",") + 1) {
		if (text_starts_with(at, "sp"))
			registers |= 1ULL << STACK_POINTER;
		else if ((*at == 'x' || *at == 'w') && at[1] >= '0' && at[1] <= '9')
			registers |= 1ULL << (strtoul(at + 1, NULL, 10) & 31);
	}
	return registers;
}

static uint8_t size_of(const char *mnemonic, const char *operands)
{
	const char *letters = "bhsdq", *letter = strchr(letters, *operands);
	uint8_t size = 0;

	if (text_matches(TEXT_GLOBS("*rb", "*rsb"), mnemonic))
		return 1;
	if (text_matches(TEXT_GLOBS("*rh", "*rsh"), mnemonic))
		return 2;
	if (*operands == 'w' || text_ends_with(mnemonic, "sw"))
		size = 4;
	else if (*operands == 'x')
		size = 8;
	else if (letter)
		size = 1 << (letter - letters);
	return text_matches(TEXT_GLOBS("ldp*", "stp"), mnemonic) ? 2 * size : size;
}

void arch_access_arm64(const char *mnemonic, const char *operands, struct arch_access *access)
{
	const char *open = strrchr(operands, '['), *close = strrchr(operands, ']'), *number;
	bool loads = text_starts_with(mnemonic, "ld"), stores = text_starts_with(mnemonic, "st");

	if (!open || close < open || (!loads && !stores)) {
		if (!text_matches(TEXT_GLOBS("cmp", "cmn", "ccm?", "tst", "cb*z", "tb*z", "prfm"),
				  mnemonic))
			access->written_registers =
				read_registers(operands, operands + strcspn(operands, ","));
		return;
	}
	access->loads = loads;
	access->stores = stores;
	access->size = size_of(mnemonic, operands);
	access->address_registers = read_registers(open + 1, close);
	if (loads)
		access->written_registers = read_registers(operands, open);
	/* After the bracket, ! or a step moves the base on. */
	if (close[1])
		access->written_registers |= read_registers(open + 1, open + 2);
	number = memchr(open, '#', close - open);
	if (number && number[-1] == ',')
		access->offset = strtoll(number + 1, NULL, 0);
	else if (number)
		access->scale = strtoul(number + 1, NULL, 0);
}
