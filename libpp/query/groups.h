/* The samples of a report's profile, and of its baseline, in flat groups. */
#ifndef LIBPP_QUERY_GROUPS_H
#define LIBPP_QUERY_GROUPS_H

#include "libpp/query/compare.h"

struct pp_group {
	/* One of its samples: the new run's, if the group has any there. */
	struct pp_profile *profile;
	const struct pp_sample *sample;
	size_t order; /* of first sight */
	struct pp_count counts[]; /* pp_report_width() of them */
};

struct pp_groups {
	VEC(struct pp_group *) list;
	struct pp_count *totals; /* as a group's counts */
};

/* Groups by the PP_BY() bits @keys. The caller frees the zeroed @groups, also after a failure. */
int pp_groups_build(struct pp_groups *groups, struct pp_report *report, unsigned int keys,
		    struct error *err);
void pp_groups_free(struct pp_groups *groups);

#endif
