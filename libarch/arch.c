/* The list of architectures. */
#include "libarch/internal.h"

static const struct arch *const known[] = { &arch_x86_64, &arch_i386,  &arch_arm64,
					    &arch_arm,	  &arch_ppc64, &arch_ppc };

const struct arch *arch_find(uint16_t machine)
{
	static const struct arch unknown;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i]->machine == machine)
			return known[i];
	return &unknown;
}

const struct arch *arch_native(void)
{
	return arch_find(ARCH_MACHINE);
}
