/* Pairs two runs' columns, and weighs a change against noise. */
#include "libpp/query/compare.h"

#include <math.h>

#include "libpp/query/match_columns.h"
#include "libpp/query/means.h"
#include "libpp/query/repeats.h"

/* The odds of a false alarm are dealt out in equal parts: to the total, to the rows evenly, and to
 * the rows by their shares.
 */
#define ODDS_PARTS 3
/* Means that differ by no larger a part of themselves are equal. */
#define ROUNDING 1e-9
#define USUAL_PERIOD_NS NS_PER_MS
/* The kernel tells its own time from a program's only by its ticks. */
#define LEAST_KERNEL_SECONDS 0.05
#define KERNEL_GROWTH_WORTH_A_NOTE 0.1
#define MODES (DB_EVENT_KERNEL | DB_EVENT_USER)

static bool count_alike(const struct pp_event *a, const struct pp_event *b)
{
	if ((a->flags | b->flags) & DB_EVENT_TIMER)
		return false;
	/* Both clocks count the same CPU time. */
	if (a->flags & b->flags & DB_EVENT_NANOSECONDS && !((a->flags | b->flags) & DB_EVENT_WAITS))
		return true;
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
	double now = pp_repeats_duration(selection) / NS_PER_SEC;
	double before = pp_repeats_duration(baseline) / NS_PER_SEC;
	int decimals = MIN(now, before) < 1 ? 3 : 1;

	if (jobs[0] && jobs[1] && !strcmp(jobs[0], jobs[1]))
		return;
	if (selection->columns.items->event->flags & DB_EVENT_LEVEL)
		return;
	if (now && before && MAX(now, before) > PP_UNLIKE_LENGTHS * MIN(now, before))
		pp_note(selection->notes,
			"the totals of %.*f s and of %.*f s are compared; unless both runs did the "
			"same work, add --compare=rate",
			decimals, before, decimals, now);
}

/* As when only one side was recorded by root. */
static void note_unshared_mode(const struct pp_selection *side, const struct pp_selection *other)
{
	vec_for_each(sample, &side->samples) {
		uint32_t modes =
			other->columns.items[pp_sample_column(side, sample)].event->flags & MODES;
		bool is_kernel = sample->frame->location->image->is_kernel;
		bool other_left_it_out = modes == (is_kernel ? DB_EVENT_USER : DB_EVENT_KERNEL);
		bool were_set_alike = modes == (sample->context->event->flags & MODES);

		if (!other_left_it_out || were_set_alike)
			continue;
		pp_note_spoiled(
			side->notes,
			"only %s was sampled in %s; record both sides alike, or leave that out with --where",
			pp_selection_name(side), is_kernel ? "the kernel" : "user code");
		return;
	}
}

/* The kernel and the C library have the activity of their callers. */
static bool depends_on_stacks(const struct pp_selection *side)
{
	const struct pp_needs *needs = &side->profile->needs;

	if (needs->keys_of_stacks)
		vec_for_each(sample, &side->samples)
			if (sample->frame->activity != PP_COMPUTATION)
				return true;
	return needs->keys_of_callers;
}

static void note_unshared_stacks(const struct pp_selection *side, const struct pp_selection *other)
{
	if (side->profile->has_stacks && !other->profile->has_stacks && depends_on_stacks(side))
		pp_note_spoiled(
			side->notes,
			"only %s has stacks, so what goes by callers differs; record both sides with -g",
			pp_selection_name(side));
}

static void note_unlike_counting(const struct pp_selection *selection,
				 const struct pp_selection *baseline)
{
	const char *now = selection->profile->machine.counted_modes;
	const char *before = baseline->profile->machine.counted_modes;

	if (now && before && *now && *before && strcmp(now, before))
		pp_note_spoiled(
			selection->notes,
			"only one side's counts include the kernel; count both as one user");
}

static void note_kernel_growth(const struct pp_selection *selection,
			       const struct pp_selection *baseline)
{
	const struct db_coverage *old = &baseline->profile->coverage;
	double now =
		pp_seconds_per_repeat(selection->profile, selection->profile->coverage.kernel_ns);
	double before = pp_seconds_per_repeat(baseline->profile, old->kernel_ns);
	double whole = pp_seconds_per_repeat(baseline->profile, old->kernel_ns + old->counted_ns);

	if (!whole || baseline->columns.items->event->flags & DB_EVENT_KERNEL)
		return;
	if (now - before > MAX(LEAST_KERNEL_SECONDS, KERNEL_GROWTH_WORTH_A_NOTE * whole))
		pp_note(selection->notes,
			"a run's time in the kernel grew from %.2f s to %.2f s, by %.0f%% of the baseline's "
			"time on a CPU. It was not sampled, so no row shows that and no gate tests it",
			before, now, 100 * (now - before) / whole);
}

/* Then nothing was sampled, and so there is no noise of sampling. */
static bool compares_counts(const struct pp_selection *selection)
{
	return pp_profile_is_counted(selection->profile) &&
	       pp_profile_is_counted(selection->baseline->profile);
}

int pp_compare(struct pp_selection *selection, struct pp_selection *baseline, enum pp_basis basis,
	       struct error *err)
{
	bool are_alike = true;
	int ret;

	pp_columns_add_missing(selection, baseline);
	pp_columns_add_missing(baseline, selection);
	if (!columns_pair_up(selection, baseline)) {
		error_format(err, 0, "the two profiles have different events, threads or CPUs");
		error_remedy(
			err,
			"Choose one event with event:NAME, and with count:N if it has several; "
			"--merge=all sums threads and CPUs.");
		return -EINVAL;
	}
	pp_match_columns(baseline, selection);
	for (size_t i = 0; i < selection->columns.count; i++)
		are_alike &= count_alike(selection->columns.items[i].event,
					 baseline->columns.items[i].event);
	if (!are_alike && (basis == PP_BASIS_EVENTS || basis == PP_BASIS_RATE))
		return error_set(err, EINVAL,
				 "--compare=%s needs two runs of the same event, with a period",
				 basis == PP_BASIS_RATE ? "rate" : "events");
	if (basis == PP_BASIS_RATE &&
	    (!pp_repeats_duration(selection) || !pp_repeats_duration(baseline)))
		return error_set(err, EINVAL, "--compare=rate needs two runs of known length");
	if (basis == PP_BASIS_SHARE && (!selection->samples.count || !baseline->samples.count))
		return error_set(err, EINVAL,
				 "--compare=share needs samples on both sides; leave it out");
	if (!baseline->samples.count && selection->samples.count)
		pp_note(selection->notes,
			"the baseline freed all that was sampled, so impact is in percent of the new total");
	if (are_alike && basis == PP_BASIS_AUTO)
		note_lengths(selection, baseline);
	if (!are_alike && basis == PP_BASIS_AUTO)
		pp_note(selection->notes,
			"the runs have no event totals in common, so their shares are compared");
	if (basis == PP_BASIS_AUTO)
		basis = are_alike ? PP_BASIS_EVENTS : PP_BASIS_SHARE;
	note_unshared_mode(selection, baseline);
	note_unshared_mode(baseline, selection);
	note_unshared_stacks(selection, baseline);
	note_unshared_stacks(baseline, selection);
	note_unlike_counting(selection, baseline);
	note_kernel_growth(selection, baseline);
	selection->baseline = baseline;
	selection->basis = basis;
	ret = pp_repeats_compare(selection, err);
	if (!ret && compares_counts(selection) && !selection->compared_repeats)
		pp_note(selection->notes,
			"ocount keeps no spread, so every difference is marked; to test against noise, "
			"count each run into a session of its own, and add --runs");
	return ret;
}

struct pp_amount pp_amount_of(const struct pp_selection *selection, size_t column,
			      const struct pp_count *counts, const struct pp_count *wholes)
{
	struct pp_amount amount = { .column = column,
				    .count_slots = counts,
				    .whole_slots = wholes };

	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++) {
		amount.counts[run] = counts[pp_selection_slot(selection, run, column)];
		amount.wholes[run] = wholes[pp_selection_slot(selection, run, column)];
	}
	return amount;
}

double pp_amount_share(const struct pp_amount *amount)
{
	double whole = (double)amount->wholes[PP_NOW].weight + amount->wholes[PP_BASELINE].weight;
	double part = (double)amount->counts[PP_NOW].weight + amount->counts[PP_BASELINE].weight;

	return whole ? part / whole : 0;
}

static const struct pp_column *column_of(const struct pp_selection *selection,
					 const struct pp_amount *amount, enum pp_run run)
{
	return &pp_selection_run(selection, run)->columns.items[amount->column];
}

/* What a weight is multiplied by, in a recording that has @whole in all and lasts @duration ns. */
static double unit_of(enum pp_basis basis, const struct pp_event *event, double whole,
		      double duration)
{
	if (basis == PP_BASIS_SHARE)
		return 1 / MAX(whole, 1);
	if (basis == PP_BASIS_RATE && !(event->flags & DB_EVENT_LEVEL))
		return pp_event_scale(event) * NS_PER_SEC / duration;
	return pp_event_scale(event);
}

/* A count on the comparison's basis, and what one sample adds to it: 0 if nothing tells. */
struct measure {
	double value;
	double step;
	double whole;
};

/* The variance that sampling gives the weight of @count, over that weight. */
static double step_of(const struct pp_column *column, struct pp_count count)
{
	struct pp_count typical = count.samples ? count : column->total;
	double mean = (double)typical.weight / MAX(typical.samples, 1);
	double interval = column->event->count;

	/* Large blocks are exact, so each sample brings the noise of one interval at most. */
	if (pp_event_is_heap(column->event))
		return count.samples && mean > interval ? interval * interval / mean : interval;
	/* A long wait is timed, so it brings no more noise than as much CPU time does. */
	if (pp_event_is_waits(column->event))
		return MIN(mean, USUAL_PERIOD_NS);
	return mean;
}

static struct measure measure(const struct pp_selection *selection, const struct pp_amount *amount,
			      enum pp_run run)
{
	const struct pp_column *column = column_of(selection, amount, run);
	struct pp_count count = amount->counts[run], whole = amount->wholes[run];
	size_t repeats = pp_selection_repeat_count(selection, run);
	double duration = pp_repeats_duration(pp_selection_run(selection, run));
	double unit =
		unit_of(selection->basis, column->event, (double)whole.weight / repeats, duration) /
		repeats;

	return (struct measure){
		.value = unit * count.weight,
		.step = unit * step_of(column, count),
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

static double weight_in_repeat(const struct pp_selection *selection, const struct pp_amount *amount,
			       const struct pp_count *slots, enum pp_run run, size_t repeat)
{
	double sum = 0;

	for (size_t i = 0; i < selection->columns.count; i++)
		if (amount->sums_columns || i == amount->column)
			sum += slots[pp_selection_repeat_slot(selection, run, repeat, i)].weight;
	return sum;
}

/* @slots are the amount's counts or its wholes. */
static void fill_series(struct pp_series series[PP_RUNS], const struct pp_selection *selection,
			const struct pp_amount *amount, const struct pp_count *slots)
{
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		const struct pp_selection *side = pp_selection_run(selection, run);
		const struct pp_event *event = column_of(selection, amount, run)->event;

		series[run].count = side->repeats.count;
		for (size_t i = 0; i < side->repeats.count; i++) {
			double whole =
				weight_in_repeat(selection, amount, amount->whole_slots, run, i);

			series[run].values[i] = weight_in_repeat(selection, amount, slots, run, i) *
						unit_of(selection->basis, event, whole,
							side->repeats.items[i].duration);
		}
	}
}

/* The chance that noise alone may have of marking this one row. */
static double odds_of(const struct pp_selection *selection, const struct pp_amount *amount,
		      struct pp_family family)
{
	double part = 1.0 / PP_FALSE_ALARM_ODDS / ODDS_PARTS;
	double even = 1.0 / MAX(family.rows, 1);

	if (!amount->sums_columns)
		part /= selection->columns.count;
	if (family.is_total)
		return part;
	return part * (even + (family.shares ? pp_amount_share(amount) / family.shares : even));
}

/* What a source of noise can do to the difference of the means. */
struct noise {
	double error; /* the standard one */
	double bar; /* that a change must pass */
	double sure; /* the change that passes it 9 times in 10 */
};

static struct noise noise_between_runs(const struct pp_series series[PP_RUNS], double odds)
{
	size_t now = series[PP_NOW].count, before = series[PP_BASELINE].count;
	size_t freedom = now + before - 2;
	double error = pp_series_deviation(series) * sqrt(1.0 / now + 1.0 / before);
	double critical = pp_critical_value(odds, freedom);

	return (struct noise){ .error = error,
			       .bar = critical * error,
			       .sure = pp_sure_value(critical, freedom) * error };
}

static struct noise noise_of_sampling(struct measure old, struct measure new, enum pp_basis basis,
				      double odds)
{
	double variance = variance_of(old, new, basis);
	double critical = pp_critical_value(odds, 0);
	double squared = pow(pp_sure_value(critical, 0), 2);
	/* A growth g adds g times the step to the variance, so it solves a quadratic equation. */
	double half = squared * MAX(old.step, new.step) / 2;

	if (!(variance >= 0))
		return (struct noise){ 0 };
	return (struct noise){ .error = sqrt(variance),
			       .bar = critical * sqrt(variance),
			       .sure = half + sqrt(half * half + squared * variance) };
}

/* A machine's speed wanders, and moves every row in proportion. Between two series that do not
 * overlap no number of runs averages that away, and how the totals vary is the only sign of it.
 */
static struct noise noise_of_drift(const struct pp_selection *selection,
				   const struct pp_amount *amount, double before, double error)
{
	struct pp_series wholes[PP_RUNS];
	double mean, bar;

	if (selection->took_turns || pp_event_is_heap(column_of(selection, amount, PP_NOW)->event))
		return (struct noise){ 0 };
	fill_series(wholes, selection, amount, amount->whole_slots);
	mean = (pp_series_mean(&wholes[PP_NOW]) + pp_series_mean(&wholes[PP_BASELINE])) / 2;
	bar = mean ? before * PP_DRIFT_DEVIATIONS * pp_series_deviation(wholes) / mean : 0;
	if (!error)
		return (struct noise){ .bar = bar, .sure = bar };
	return (struct noise){
		.bar = bar,
		.sure = pp_sure_value(bar / error, selection->compared_repeats - 2) * error,
	};
}

static struct noise larger_noise(struct noise a, struct noise b)
{
	return (struct noise){ .error = MAX(a.error, b.error),
			       .bar = MAX(a.bar, b.bar),
			       .sure = MAX(a.sure, b.sure) };
}

/* What grew from nothing is measured against what it became. */
static double impact_of(double growth, struct measure old, struct measure new)
{
	double whole = old.whole ?: new.whole;

	return whole > 0 ? 100 * growth / whole : 0;
}

static struct pp_change change_between(struct measure old, struct measure new, double error)
{
	double growth = new.value - old.value;

	return (struct pp_change){
		.impact = impact_of(growth, old, new),
		.relative = old.value > 0 ? 100 * growth / old.value : NAN,
		.sigma = error > 0 ? growth / error : 0,
	};
}

static struct pp_change change_of_means(const struct pp_selection *selection,
					const struct pp_amount *amount, double odds)
{
	struct measure new = measure(selection, amount, PP_NOW);
	struct measure old = measure(selection, amount, PP_BASELINE);
	struct noise noise, of_sampling = { 0 };
	struct pp_series series[PP_RUNS];
	struct pp_change change;

	/* A few runs may agree by luck, as when each has one sample. Waits are timed, not sampled. */
	if (!pp_event_is_waits(column_of(selection, amount, PP_NOW)->event) &&
	    !compares_counts(selection))
		of_sampling = noise_of_sampling(old, new, selection->basis, odds);
	fill_series(series, selection, amount, amount->count_slots);
	new.value = pp_series_mean(&series[PP_NOW]);
	old.value = pp_series_mean(&series[PP_BASELINE]);
	noise = noise_between_runs(series, odds);
	noise = larger_noise(noise, noise_of_drift(selection, amount, old.value, noise.error));
	noise = larger_noise(noise, of_sampling);
	change = change_between(old, new, noise.error);
	change.detectable = impact_of(noise.sure, old, new);
	change.is_significant = fabs(new.value - old.value) > MAX(noise.bar, ROUNDING * old.value);
	return change;
}

static struct pp_change change_of_sums(const struct pp_selection *selection,
				       const struct pp_amount *amount, struct pp_family family)
{
	struct measure new = measure(selection, amount, PP_NOW);
	struct measure old = measure(selection, amount, PP_BASELINE);
	double variance = variance_of(old, new, selection->basis);
	struct pp_change change = change_between(old, new, variance > 0 ? sqrt(variance) : 0);
	double odds = 1.0 / PP_FALSE_ALARM_ODDS / MAX(family.rows, 1);

	change.is_significant = erfc(fabs(change.sigma) / M_SQRT2) < odds;
	if (family.is_total) {
		struct noise noise = noise_of_sampling(old, new, selection->basis, odds);

		change.detectable = impact_of(noise.sure, old, new);
	}
	return change;
}

static struct pp_change change_of_counts(const struct pp_selection *selection,
					 const struct pp_amount *amount)
{
	struct measure new = measure(selection, amount, PP_NOW);
	struct measure old = measure(selection, amount, PP_BASELINE);
	struct pp_change change = change_between(old, new, 0);

	change.is_significant = fabs(new.value - old.value) > ROUNDING * old.value;
	return change;
}

struct pp_change pp_change_of(const struct pp_selection *selection, const struct pp_amount *amount,
			      struct pp_family family)
{
	if (selection->compared_repeats)
		return change_of_means(selection, amount, odds_of(selection, amount, family));
	if (compares_counts(selection))
		return change_of_counts(selection, amount);
	return change_of_sums(selection, amount, family);
}

static void add_change(struct pp_regression *regression, struct pp_change change, const char *name)
{
	if (change.is_significant && change.impact > regression->growth) {
		regression->name = name;
		regression->growth = change.impact;
	}
	if (change.detectable && (!regression->keenest || change.detectable < regression->keenest))
		regression->keenest = change.detectable;
	regression->dullest = MAX(regression->dullest, change.detectable);
}

void pp_regression_add(struct pp_regression *regression, struct pp_change change, const char *name)
{
	regression->has_rows = true;
	if (change.is_significant && change.impact > regression->row_growth) {
		regression->row = name;
		regression->row_growth = change.impact;
	}
	add_change(regression, change, name);
}

void pp_regression_add_total(struct pp_regression *regression, struct pp_change change)
{
	add_change(regression, change, "the total");
}
