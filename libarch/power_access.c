/* What a POWER instruction does to memory and registers, from its text. */
#include <stdlib.h>
#include <string.h>

#include "libarch/internal.h"

/* What follows "l" or "st". The first row that fits counts. */
static const struct {
	const char *const *forms;
	uint8_t size;
} sizes[] = {
	{ .forms = TEXT_GLOBS("b", "b[zux]*"), .size = 1 },
	{ .forms = TEXT_GLOBS("h*"), .size = 2 },
	{ .forms = TEXT_GLOBS("w", "w[azuxbc]*", "fs*", "fiw*", "xsiw*", "xssp*", "xvwsx"),
	  .size = 4 },
	{ .forms = TEXT_GLOBS("d*", "fd*", "xsd*", "xvdsx"), .size = 8 },
	{ .forms = TEXT_GLOBS("xvp", "xvpx"), .size = 32 },
	{ .forms = TEXT_GLOBS("xv*", "vx*"), .size = 16 },
};

static uint64_t read_register(const char *name)
{
	if (*name != 'r')
		return 0;
	return 1ULL << (strtoul(name + 1, NULL, 10) & 31);
}

static uint8_t size_of(const char *form)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (text_matches(sizes[i].forms, form))
			return sizes[i].size;
	return 0;
}

void arch_access_power(const char *mnemonic, const char *operands, struct arch_access *access)
{
	const char *address = strchr(operands, ','), *base, *index;
	bool stores;

	/* POWER10's prefix only widens the offset, unless that counts from the instruction. */
	if (text_matches(TEXT_GLOBS("pl*", "pst*"), mnemonic) && strstr(operands, "(r"))
		mnemonic++;
	stores = text_starts_with(mnemonic, "st");
	if (!stores && !text_matches(TEXT_GLOBS("cmp*", "mt*", "dcb*"), mnemonic))
		access->written_registers = read_register(operands);
	if (stores || *mnemonic == 'l')
		access->size = size_of(mnemonic + (stores ? 2 : 1));
	if (!access->size || !address)
		return;
	access->stores = stores;
	access->loads = !stores;
	/* Either 8(r3), or r3,r4. */
	base = strchr(address, '(') ?: address;
	index = strchr(address + 1, ',');
	access->offset = strtoll(address + 1, NULL, 0);
	access->address_registers = read_register(base + 1);
	if (index)
		access->address_registers |= read_register(index + 1);
	if (text_matches(TEXT_GLOBS("*u", "*ux"), mnemonic))
		access->written_registers |= read_register(base + 1);
}
