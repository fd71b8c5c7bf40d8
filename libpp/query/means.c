/* Student's test of two means. */
#include "libpp/query/means.h"

#include <math.h>

/* A normal variable stays below this 9 times in 10. */
#define NINE_IN_TEN 1.2816
#define BISECTIONS 40

double pp_series_mean(const struct pp_series *series)
{
	double sum = 0;

	for (size_t i = 0; i < series->count; i++)
		sum += series->values[i];
	return sum / series->count;
}

double pp_series_deviation(const struct pp_series series[PP_RUNS])
{
	double squares = 0;

	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		double mean = pp_series_mean(&series[run]);

		for (size_t i = 0; i < series[run].count; i++)
			squares += pow(series[run].values[i] - mean, 2);
	}
	return sqrt(squares / (series[PP_NOW].count + series[PP_BASELINE].count - 2));
}

/* The chance of going further from 0 than @t. For whole degrees of freedom it is a finite series:
 * Abramowitz and Stegun, 26.7.3 and 26.7.4.
 */
static double tail(double t, size_t freedom)
{
	bool is_odd = freedom % 2;
	double angle, cosine, term, sum = 0;

	if (!freedom)
		return erfc(t / M_SQRT2);
	angle = atan(t / sqrt(freedom));
	cosine = cos(angle);
	term = is_odd ? cosine : 1;
	for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return is_odd ? 1 - M_2_PI * (angle + sin(angle) * sum) : 1 - sin(angle) * sum;
}

double pp_critical_value(double odds, size_t freedom)
{
	/* These are arc tangents, so that they span every t. */
	double low = 0, high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (tail(tan(middle), freedom) > odds)
			low = middle;
		else
			high = middle;
	}
	return tan(high);
}

/* The estimate of the spread is itself uncertain, and that moves the bar too. */
double pp_sure_value(double critical, size_t freedom)
{
	double variance_of_bar = freedom ? critical * critical / (2 * freedom) : 0;

	return critical + NINE_IN_TEN * sqrt(1 + variance_of_bar);
}
