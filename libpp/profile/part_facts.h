/* Inside libpp: what a part says of its recording, apart from the samples. */
#ifndef LIBPP_PROFILE_PART_FACTS_H
#define LIBPP_PROFILE_PART_FACTS_H

#include "libpp/profile/store.h"

struct pp_part_facts {
	const char *host; /* the profile's copy */
	uint32_t rank;
	uint64_t start; /* ns since 1970, or 0 */
	uint64_t slice_ns; /* 0 without slices */
	uint32_t launched_pid;
	bool reads_ticks; /* in place of samples */
	/* Indexed by id. An event's entry is its struct pp_event, or NULL if it is not chosen. */
	void **converted;
};

/* Adds the part's machine, events, losses and notes to @profile. Returns 1, or 0 if the
 * specification or the time range passes over the whole part, or a negative errno. The caller
 * frees facts->converted.
 */
int pp_part_facts_read(struct pp_part_facts *facts, struct pp_profile *profile,
		       const struct db_part *part, struct error *err);

#endif
