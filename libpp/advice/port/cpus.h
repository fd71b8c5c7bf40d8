/* The architectures that code is ported between, and the macros and words that tell them apart. */
#ifndef LIBPP_ADVICE_PORT_CPUS_H
#define LIBPP_ADVICE_PORT_CPUS_H

#include "libutil/util.h"

/* Every conditional is worked out for each of these builds, by gcc on Linux. A set of builds is a
 * mask of their bits. An architecture's first is what a compiler makes when given no flags.
 */
enum port_build {
	PORT_X86_V1,
	PORT_X86_V2,
	PORT_X86_V3,
	PORT_X86_V4,
	PORT_ARM_V8,
	PORT_ARM_LATEST,
	PORT_POWER8,
	PORT_POWER10,
	PORT_UNHEARD_OF, /* a 64-bit CPU that no source names: what it compiles is generic */
	PORT_BUILDS
};

#define PORT_BIT(build) (1U << (build))
#define PORT_RANGE(first, last) (PORT_BIT((last) + 1) - PORT_BIT(first))
#define PORT_X86 PORT_RANGE(PORT_X86_V1, PORT_X86_V4)
#define PORT_ARM PORT_RANGE(PORT_ARM_V8, PORT_ARM_LATEST)
#define PORT_POWER PORT_RANGE(PORT_POWER8, PORT_POWER10)
#define PORT_GENERIC PORT_BIT(PORT_UNHEARD_OF)
#define PORT_NAMED (PORT_X86 | PORT_ARM | PORT_POWER)
#define PORT_ALL (PORT_NAMED | PORT_GENERIC)
/* In what a name says: an architecture that has no build here, such as RISC-V. */
#define PORT_FOREIGN PORT_BIT(PORT_BUILDS)

#define PORT_CPUS 3

struct port_cpu {
	const char *name;
	const char *const *aliases; /* globs */
	uint16_t machine; /* ELF's */
	unsigned int builds;
	const char *condition; /* that a branch for it would have */
	const char *vectors; /* what it has, and the header */
	const char *shortcut; /* a sentence on building x86's intrinsics for it; or NULL */
	const char *long_double;
	bool has_signed_char;
	unsigned int largest_page;
	unsigned int largest_line;
	const char *pages;
	const char *lines;
};

extern const struct port_cpu port_cpus[PORT_CPUS];

/* Whether only some architectures have such builds. */
static inline bool port_is_special(unsigned int builds)
{
	return builds && !(builds & PORT_GENERIC);
}

/* The bit of the build that takes no flags. */
static inline unsigned int port_plain_build(const struct port_cpu *cpu)
{
	return cpu->builds & -cpu->builds;
}

/* These give NULL if there is none. */
const struct port_cpu *port_cpu_named(const char *name);
const struct port_cpu *port_cpu_of_machine(uint16_t machine);

/* A macro of the compiler's, which is undefined in all but @builds. */
struct port_predefined {
	const char *const *globs;
	unsigned int builds;
	int64_t value; /* 0 stands for 1 */
	bool may_be_supplied; /* by a #define in the sources */
};

const struct port_predefined *port_predefined_find(const char *name);

/* What the words of a name such as HAVE_SSE2 or blur-neon say. */
struct port_words {
	unsigned int builds; /* of the architectures that it names, or else PORT_FOREIGN */
	bool is_switch; /* such as HAVE or USE */
	bool is_negative; /* such as NO or DISABLE */
};

/* Unless @stem is NULL it gets the words that variants for all CPUs share, in 2 * @length + 1 bytes. */
struct port_words port_words_read(const char *name, size_t length, char *stem);

#endif
