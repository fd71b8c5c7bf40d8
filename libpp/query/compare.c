/* Pairs two runs' columns, and weighs a change against sampling noise. */
#include "libpp/query/compare.h"

#include <math.h>

static bool count_alike(const struct pp_event *a, const struct pp_event *b)
{
	if ((a->flags | b->flags) & DB_EVENT_TIMER)
		return false;
	return !strcmp(a->name, b->name) && a->unit_mask == b->unit_mask;
}

static bool columns_pair_up(const struct pp_selection *now, const struct pp_selection *baseline)
{
	size_t count = now->columns.count;

	if (count != baseline->columns.count)
		return false;
	for (size_t i = 0; count > 1 && i < count; i++) {
		const struct pp_column *old = &baseline->columns.items[i];
		const struct pp_column *new = &now->columns.items[i];

		if (strcmp(old->event->name, new->event->name) || old->cpu != new->cpu)
			return false;
	}
	return true;
}

static void note_lengths(const struct pp_selection *selection, const struct pp_selection *baseline)
{
	const char *jobs[] = { pp_profile_job(selection->profile),
			       pp_profile_job(baseline->profile) };
	double now = (double)selection->profile->duration / NS_PER_SEC;
	double before = (double)baseline->profile->duration / NS_PER_SEC;

	if (jobs[0] && jobs[1] && !strcmp(jobs[0], jobs[1]))
		return;
	if (selection->columns.items->event->flags & DB_EVENT_LEVEL)
		return;
	if (now && before && MAX(now, before) > PP_UNLIKE_LENGTHS * MIN(now, before))
		pp_note(selection->notes,
			"the totals of %.1f s and of %.1f s are compared; unless both runs did the "
			"same work, add --compare=rate",
			before, now);
}

int pp_compare(struct pp_selection *selection, struct pp_selection *baseline, enum pp_basis basis,
	       struct error *err)
{
	bool are_alike = true;

	pp_columns_add_missing(selection, baseline);
	pp_columns_add_missing(baseline, selection);
	if (!columns_pair_up(selection, baseline)) {
		error_format(err, 0, "the two profiles have different events, threads or CPUs");
		error_remedy(err, "Choose one event with event:NAME, or sum with --merge=all.");
		return -EINVAL;
	}
	for (size_t i = 0; i < selection->columns.count; i++)
		are_alike &= count_alike(selection->columns.items[i].event,
					 baseline->columns.items[i].event);
	if (!are_alike && (basis == PP_BASIS_EVENTS || basis == PP_BASIS_RATE))
		return error_set(err, EINVAL,
				 "--compare=%s needs two runs of the same event, with a period",
				 basis == PP_BASIS_RATE ? "rate" : "events");
	if (basis == PP_BASIS_RATE &&
	    (!selection->profile->duration || !baseline->profile->duration))
		return error_set(err, EINVAL, "--compare=rate needs two runs of known length");
	if (are_alike && basis == PP_BASIS_AUTO)
		note_lengths(selection, baseline);
	if (!are_alike && basis == PP_BASIS_AUTO)
		pp_note(selection->notes,
			"the runs have no event totals in common, so their shares are compared");
	if (basis == PP_BASIS_AUTO)
		basis = are_alike ? PP_BASIS_EVENTS : PP_BASIS_SHARE;
	selection->baseline = baseline;
	selection->basis = basis;
	return 0;
}

struct pp_amount pp_amount_of(const struct pp_selection *selection, size_t column,
			      const struct pp_count *counts, const struct pp_count *wholes)
{
	struct pp_amount amount = { .column = column };

	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++) {
		amount.counts[run] = counts[pp_selection_slot(selection, run, column)];
		amount.wholes[run] = wholes[pp_selection_slot(selection, run, column)];
	}
	return amount;
}

/* A count on the comparison's basis, and what one sample adds to it: 0 if nothing tells. */
struct measure {
	double value;
	double step;
	double whole;
};

static struct measure measure(const struct pp_selection *selection, const struct pp_amount *amount,
			      enum pp_run run)
{
	const struct pp_column *column =
		&pp_selection_run(selection, run)->columns.items[amount->column];
	struct pp_count count = amount->counts[run], whole = amount->wholes[run];
	struct pp_count typical = count.samples ? count : column->total;
	double unit = pp_event_scale(column->event);

	/* A large block is exact, so it brings no more noise than as many bytes of small ones. */
	if (pp_event_is_heap(column->event))
		typical = (struct pp_count){ .samples = 1, .weight = column->event->count };
	if (selection->basis == PP_BASIS_SHARE)
		unit = 1.0 / MAX(whole.weight, 1);
	else if (selection->basis == PP_BASIS_RATE && !(column->event->flags & DB_EVENT_LEVEL))
		unit *= (double)NS_PER_SEC / pp_selection_run(selection, run)->profile->duration;
	return (struct measure){
		.value = unit * count.weight,
		.step = unit * typical.weight / MAX(typical.samples, 1),
		.whole = unit * whole.weight,
	};
}

/* If nothing changed, both runs drew Poisson counts from one true value, and their pooled samples
 * estimate it. Shares are binomial, which takes off the factor 1 - p.
 */
static double variance_of(struct measure old, struct measure new, enum pp_basis basis)
{
	double old_step = old.step ?: new.step, new_step = new.step ?: old.step;
	double steps = old_step + new_step;
	double pooled = (new_step * old.value + old_step * new.value) / steps;

	return basis == PP_BASIS_SHARE ? pooled * steps * (1 - pooled) : pooled * steps;
}

struct pp_change pp_change_of(const struct pp_selection *selection, const struct pp_amount *amount,
			      size_t rows)
{
	struct measure new = measure(selection, amount, PP_NOW);
	struct measure old = measure(selection, amount, PP_BASELINE);
	double variance = variance_of(old, new, selection->basis);
	double growth = new.value - old.value;
	/* What grew from nothing is measured against what it became. */
	double whole = old.whole ?: new.whole;
	struct pp_change change = {
		.impact = whole > 0 ? 100 * growth / whole : 0,
		.relative = old.value > 0 ? 100 * growth / old.value : NAN,
		.sigma = variance > 0 ? growth / sqrt(variance) : 0,
	};

	change.is_significant =
		erfc(fabs(change.sigma) / M_SQRT2) * MAX(rows, 1) * PP_FALSE_ALARM_ODDS < 1;
	return change;
}

void pp_regression_add(struct pp_regression *regression, struct pp_change change, const char *name)
{
	if (change.is_significant && change.impact > regression->growth)
		*regression = (struct pp_regression){ .name = name, .growth = change.impact };
}
