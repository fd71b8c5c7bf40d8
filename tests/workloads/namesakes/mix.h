/* Inlined into both files' work(). */
#ifndef MIX_H
#define MIX_H

#include "../burn.h"

void parse(void);
void render(void);

static inline __attribute__((always_inline)) unsigned long mix(unsigned long x)
{
	return x * x / (x % 1021 + 3) + 1; /* the mixing */
}

#endif
