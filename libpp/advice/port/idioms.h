/* The intrinsics, headers and instructions that only one architecture has, and their equivalents. */
#ifndef LIBPP_ADVICE_PORT_IDIOMS_H
#define LIBPP_ADVICE_PORT_IDIOMS_H

#include "libpp/advice/port/cpus.h"

/* Each gives the builds of the architecture that has such a name, or 0. */
unsigned int port_intrinsic_builds(const char *name);
unsigned int port_vector_type_builds(const char *name);
unsigned int port_header_builds(const char *name);
unsigned int port_assembly_builds(const char *word); /* a register or mnemonic, in lower case */

/* The builds to which the header gives another architecture's intrinsics, or 0. */
unsigned int port_header_translates(const char *name);
/* What @target usually has for an intrinsic, type, header or instruction; or NULL. */
const char *port_equivalent(const char *name, const struct port_cpu *target);
/* Whether it works on more than the 128 bits that its equivalent does. */
bool port_intrinsic_is_wide(const char *name);

#endif
