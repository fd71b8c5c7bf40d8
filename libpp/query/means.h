/* Comparing repeated runs: the spread between them, and the change that it can explain.
 * pp/page/src/means.ts repeats the test.
 */
#ifndef LIBPP_QUERY_MEANS_H
#define LIBPP_QUERY_MEANS_H

#include "libpp/query/selection.h"

/* A machine may drift, between two series of runs, by so many standard deviations of their totals. */
#define PP_DRIFT_DEVIATIONS 4

/* A value in each run of one side. */
struct pp_series {
	double values[DB_MAX_RUNS];
	size_t count;
};

double pp_series_mean(const struct pp_series *series);
/* If nothing changed, both have one spread, and this estimates it. They have three values at least. */
double pp_series_deviation(const struct pp_series series[PP_RUNS]);

/* The t that noise exceeds, either way, with the chance @odds. With @freedom 0, the normal's. */
double pp_critical_value(double odds, size_t freedom);
/* The true difference, in standard errors, that passes @critical 9 times in 10. */
double pp_sure_value(double critical, size_t freedom);

#endif
