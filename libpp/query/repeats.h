/* Which runs a comparison takes as separate measurements. */
#ifndef LIBPP_QUERY_REPEATS_H
#define LIBPP_QUERY_REPEATS_H

#include "libpp/query/selection.h"

/* Lists the runs that the filter's conditions on "run" allow. One in which the rest of the filter
 * leaves no sample still counts, as a measurement of nothing; but not, in a comparison, one that
 * recorded none of the chosen events.
 */
void pp_repeats_choose(struct pp_selection *selection);
/* Decides whether @selection and its baseline are compared by their means. */
int pp_repeats_compare(struct pp_selection *selection, struct error *err);
/* The mean length of its runs, in ns; 0 if that of any is unknown. */
double pp_repeats_duration(const struct pp_selection *selection);
/* For @ns that are a sum over all the profile's runs, whatever a filter allows. */
double pp_seconds_per_repeat(const struct pp_profile *profile, uint64_t ns);

/* How many appended recordings of @event a repeat sums, in the mean. */
double pp_repeats_recordings_each(const struct pp_profile *profile, const struct pp_event *event);
/* Either makes a rate false: some appended recordings lack @event, or imports lack their dates. */
bool pp_repeats_lack_in_recordings(const struct pp_profile *profile, const struct pp_event *event);
bool pp_repeats_lack_dates(const struct pp_selection *side);

#endif
