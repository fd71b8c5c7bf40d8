/* Shares out a profile's time among the sites of a tree. */
#ifndef LIBPP_ADVICE_PORT_HOT_H
#define LIBPP_ADVICE_PORT_HOT_H

#include "libpp/advice/port/judge.h"
#include "libpp/advice/rules.h"

struct port_heat {
	const struct pp_adviser *adviser;
	struct port_judge *judge;
	struct pp_sources sources;
	struct map files; /* by the index of their sources */
	struct port_location *locations; /* by index */
	VEC(const struct pp_sample *) samples;
	VEC(struct port_step) steps;
	double unseen; /* the weight of the user's code whose source was not found */
	const char *missing; /* one such file, or NULL */
	double unread; /* the weight of that whose source is not C, C++ or assembly */
	const char *unread_path; /* one such file, or NULL */
};

/* That of the profiled code, or NULL if it is none of port_cpus[]. */
const struct port_cpu *port_profiled_cpu(const struct pp_profile *profile);
/* Reads the sources of the functions with @least percent of the time into the judge's tree. */
void port_heat_init(struct port_heat *heat, const struct pp_adviser *adviser,
		    struct port_judge *judge, double least);
/* Adds each sample's weight to at most one site. */
void port_heat_share(struct port_heat *heat, port_verdict_fn *verdict);
void port_heat_free(struct port_heat *heat);

#endif
