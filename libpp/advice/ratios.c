/* The rule about functions that miss or stall often, from the ratio of two events. */
#include "libpp/advice/rules.h"
#include "libpp/view/metrics.h"

/* With fewer, a ratio of events is mostly noise. */
#define LEAST_RATIO_SAMPLES 30

static const struct ratio {
	const char *metric; /* of events/data/metrics.txt */
	double limit;
	const char *remedy;
} ratios[] = {
	{ .metric = "cache-miss-rate",
	  .limit = 30,
	  .remedy =
		  "Walk memory in order, block the loops to fit the cache, or pack the hot fields together." },
	{ .metric = "llc-miss-rate",
	  .limit = 30,
	  .remedy = "Walk memory in order, block the loops to fit the cache, or prefetch." },
	{ .metric = "l1d-miss-rate",
	  .limit = 10,
	  .remedy = "Walk memory in order, or pack the hot fields together." },
	{ .metric = "dtlb-miss-rate",
	  .limit = 1,
	  .remedy = "Use huge pages, as with madvise(MADV_HUGEPAGE)." },
	{ .metric = "branch-miss-rate",
	  .limit = 5,
	  .remedy =
		  "Sort the data, or replace the branch with arithmetic, a table or a conditional move." },
	{ .metric = "stalls-backend",
	  .limit = 50,
	  .remedy =
		  "Look for cache misses and long chains of dependent instructions; `opannotate -a --pipeline` shows the chains." },
	{ .metric = "stalls-frontend",
	  .limit = 30,
	  .remedy = "Shrink the hot code, or lay it out with -fprofile-use." },
};

static bool has_enough_samples(const struct pp_selection *selection, const struct metric *metric,
			       const struct pp_row *function)
{
	for (size_t i = 0; i < selection->columns.count; i++)
		vec_for_each(name, &metric->events)
			if (metric_same_event(*name, selection->columns.items[i].event->label) &&
			    function->counts[i].samples < LEAST_RATIO_SAMPLES)
				return false;
	return true;
}

static void check_ratio(struct pp_adviser *adviser, const struct ratio *ratio,
			const struct metric *metric)
{
	vec_for_each(function, &adviser->root->rows) {
		double value = pp_metric_value(metric, adviser->selection, *function, PP_NOW);
		struct pp_finding finding = { .symbol = pp_row_symbol(*function),
					      .remedy = ratio->remedy };

		/* The layout of its code and data is the runtime's choice. */
		if (pp_finding_is_in_language(&finding))
			continue;
		if (!(value > ratio->limit) ||
		    !has_enough_samples(adviser->selection, metric, *function))
			continue;
		finding.evidence =
			pp_format(adviser->profile, "Its %s is %.1f%%; over %g%% is high.",
				  ratio->metric, value, ratio->limit);
		pp_adviser_add(adviser, pp_adviser_weight(adviser, (*function)->counts), finding);
	}
}

void pp_check_ratios(struct pp_adviser *adviser)
{
	for (size_t i = 0; adviser->selection->columns.count > 1 && i < ARRAY_SIZE(ratios); i++) {
		struct metric_list metrics = { 0 };
		struct error not_sampled;

		if (!pp_metrics_parse(&metrics, adviser->selection, ratios[i].metric, &not_sampled))
			check_ratio(adviser, &ratios[i], metrics.items);
		metric_list_free(&metrics);
	}
}
