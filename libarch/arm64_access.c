/* What an arm64 instruction does to memory and registers, from its text. */
#include <stdlib.h>
#include <string.h>

#include "libarch/internal.h"

#define STACK_POINTER 31

static const char *const *const updates = TEXT_GLOBS(ARM64_UPDATES);
static const char *const *const pairs =
	TEXT_GLOBS("ldp*", "stp", "ldnp", "stnp", "ld*xp", "st*xp", "casp*");
/* Their first operand gets whether they succeeded. */
static const char *const *const exclusive_stores = TEXT_GLOBS("stx[rp]*", "stlx[rp]*");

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
	bool is_update = text_matches(updates, mnemonic);
	uint8_t size = 0;

	if (text_matches(TEXT_GLOBS("*rb", "*rsb"), mnemonic) ||
	    (is_update && text_ends_with(mnemonic, "b")))
		return 1;
	if (text_matches(TEXT_GLOBS("*rh", "*rsh"), mnemonic) ||
	    (is_update && text_ends_with(mnemonic, "h")))
		return 2;
	if (*operands == 'w' || text_ends_with(mnemonic, "sw"))
		size = 4;
	else if (*operands == 'x')
		size = 8;
	else if (letter)
		size = 1 << (letter - letters);
	return text_matches(pairs, mnemonic) ? 2 * size : size;
}

void arch_access_arm64(const char *mnemonic, const char *operands, struct arch_access *access)
{
	const char *open = strrchr(operands, '['), *close = strrchr(operands, ']'), *number;
	const char *first_end = operands + strcspn(operands, ","), *data = operands;
	bool is_update = text_matches(updates, mnemonic);
	bool loads = is_update || text_starts_with(mnemonic, "ld");
	bool stores = is_update || text_starts_with(mnemonic, "st");

	if (!open || close < open || (!loads && !stores)) {
		if (!text_matches(TEXT_GLOBS("cmp", "cmn", "ccm?", "tst", "cb*z", "tb*z", "prfm"),
				  mnemonic))
			access->written_registers = read_registers(operands, first_end);
		return;
	}
	access->loads = loads;
	access->stores = stores;
	if (*first_end && text_matches(exclusive_stores, mnemonic)) {
		access->written_registers = read_registers(operands, first_end);
		data = first_end + 1;
	}
	access->size = size_of(mnemonic, data);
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
