/* Matches names across builds, and weighs a change against sampling noise. */
#include "libpp/query/compare.h"

#include <math.h>

#include "libutil/text.h"

/* The chance that noise alone marks any row of a comparison is at most 1 in this many. */
#define FALSE_ALARM_ODDS 100

static bool count_alike(const struct pp_event *a, const struct pp_event *b)
{
	if ((a->flags | b->flags) & DB_EVENT_TIMER)
		return false;
	return !strcmp(a->name, b->name) && a->unit_mask == b->unit_mask;
}

int pp_compare_prepare(struct pp_report *report, struct error *err)
{
	size_t count = report->profile->columns.count;
	bool pair_up = count == report->baseline->columns.count, are_alike = true;

	for (size_t i = 0; pair_up && i < count; i++) {
		const struct pp_column *old = &report->baseline->columns.items[i];
		const struct pp_column *new = &report->profile->columns.items[i];

		are_alike &= count_alike(old->event, new->event);
		pair_up = count == 1 ||
			  (!strcmp(old->event->name, new->event->name) && old->cpu == new->cpu);
	}
	if (!pair_up) {
		error_format(err, 0, "the two profiles have different events, threads or CPUs");
		error_remedy(err, "Choose one event with event:NAME, or sum with --merge=all.");
		return -EINVAL;
	}
	if (!are_alike && report->basis == PP_BASIS_EVENTS)
		return error_set(
			err, EINVAL,
			"--compare=events needs two runs of the same event, with a period");
	if (report->basis)
		return 0;
	report->basis = are_alike ? PP_BASIS_EVENTS : PP_BASIS_SHARE;
	if (!are_alike && pp_profile_note(report->profile, "the runs have no event totals in "
							   "common, so their shares are compared"))
		return error_nomem(err);
	return 0;
}

/* How much of @text comes before the first of @marks, which a NULL ends. */
static size_t length_before(const char *text, const char *const *marks)
{
	size_t length = strlen(text);

	for (; *marks; marks++) {
		const char *at = strstr(text, *marks);

		if (at)
			length = MIN(length, (size_t)(at - text));
	}
	return length;
}

/* Without a library's version, or the process of anonymous code. */
static size_t stem_length(const struct pp_image *image)
{
	static const char *const marks[] = { ".so", " (tgid:", NULL };

	return length_before(image->short_name, marks);
}

static const char *intern_prefix(struct pp_matcher *matcher, const char *text, size_t length)
{
	AUTO_FREE char *prefix = strndup(text, length);

	return prefix ? intern_string(&matcher->names, prefix) : NULL;
}

int pp_matcher_init(struct pp_matcher *matcher, const struct pp_report *report)
{
	const struct pp_profile *profiles[] = { report->profile, report->baseline };
	uint32_t index;

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		vec_for_each(image, &profiles[i]->images)
			if (intern_add(&matcher->images[i], (*image)->short_name,
				       stem_length(*image), &index) < 0)
				return -ENOMEM;
	return 0;
}

void pp_matcher_free(struct pp_matcher *matcher)
{
	intern_free(&matcher->names);
	intern_free(&matcher->images[0]);
	intern_free(&matcher->images[1]);
}

/* Images that only one run has, as ./old and ./new, count as one, so their symbols can match. */
const char *pp_matcher_image(struct pp_matcher *matcher, const struct pp_image *image)
{
	size_t length = stem_length(image);
	uint32_t index;

	if (!intern_find(&matcher->images[0], image->short_name, length, &index) ||
	    !intern_find(&matcher->images[1], image->short_name, length, &index))
		length = 0;
	return intern_prefix(matcher, image->short_name, length);
}

const char *pp_matcher_symbol(struct pp_matcher *matcher, const struct pp_symbol *symbol)
{
	/* What compilers add to the copies and pieces that they make of a function. */
	static const char *const marks[] = { " [clone .", ".constprop", ".isra",  ".part.",
					     ".cold",	  ".lto_priv",	".llvm.", NULL };

	if (symbol->is_named)
		return intern_prefix(matcher, symbol->name, length_before(symbol->name, marks));
	if (text_starts_with(symbol->name, symbol->image->name))
		return pp_matcher_image(matcher, symbol->image);
	return intern_string(&matcher->names, symbol->name);
}

/* A count on the report's basis, and what one sample adds to it. */
struct measure {
	double value;
	double step;
	double whole;
};

static struct measure measure(const struct pp_report *report, const struct pp_column *column,
			      struct pp_count count, struct pp_count total)
{
	double unit = report->basis == PP_BASIS_SHARE ? 1.0 / MAX(total.weight, 1) :
							pp_event_scale(column->event);
	struct pp_count typical = count.samples ? count : column->total;

	return (struct measure){ unit * count.weight, unit * typical.weight / typical.samples,
				 unit * total.weight };
}

/* If nothing changed, both runs drew Poisson counts from one true value, and their pooled samples
 * estimate it. Shares are binomial, which takes off the factor 1 - p.
 */
struct pp_change pp_change_of(const struct pp_report *report, const struct pp_count *counts,
			      const struct pp_count *totals, size_t column, size_t rows)
{
	size_t other = column + report->profile->columns.count;
	struct measure new = measure(report, &report->profile->columns.items[column],
				     counts[column], totals[column]);
	struct measure old = measure(report, &report->baseline->columns.items[column],
				     counts[other], totals[other]);
	double pooled = (old.value * new.step + old.step *new.value) / (old.step + new.step);
	double variance =
		pooled * (old.step + new.step) * (report->basis == PP_BASIS_SHARE ? 1 - pooled : 1);
	double growth = new.value - old.value;
	struct pp_change change = {
		.impact = old.whole > 0 ? 100 * growth / old.whole : 0,
		.relative = old.value > 0 ? 100 * growth / old.value : NAN,
		.sigma = variance > 0 ? growth / sqrt(variance) : 0,
	};

	change.is_significant =
		erfc(fabs(change.sigma) / M_SQRT2) * MAX(rows, 1) * FALSE_ALARM_ODDS < 1;
	return change;
}

void pp_change_check(struct pp_report *report, struct pp_change change, const char *name)
{
	if (report->checks_regression && change.is_significant &&
	    change.impact > MAX(report->allowed_growth, report->regression_growth)) {
		report->regression = name;
		report->regression_growth = change.impact;
	}
}
