/* The rules about the profile itself. */
#include <inttypes.h>
#include <math.h>

#include "libdb/loss.h"
#include "libpp/advice/rules.h"
#include "libpp/query/cuts.h"

#define ENOUGH_SAMPLES 200

void pp_check_sample_count(struct pp_adviser *adviser)
{
	uint64_t samples = pp_adviser_clock_count(adviser).samples;
	struct pp_finding finding = {
		.remedy = "Profile a longer run, or sample more often, as with --frequency=10000.",
	};

	if (samples >= ENOUGH_SAMPLES)
		return;
	finding.evidence =
		pp_format(adviser->profile,
			  "With %" PRIu64 " samples, a share of 50%% may be off by %.0f points.",
			  samples, fmin(50, 98 / sqrt(samples)));
	pp_adviser_add(adviser, 0, finding);
}

void pp_check_losses(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	uint64_t kept = pp_selection_busy_samples(adviser->selection);
	uint64_t taken = kept + pp_profile_lost_samples(profile);

	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++) {
		const struct db_loss_name *name = db_loss_name(cause);
		uint64_t lost = pp_profile_losses(profile, cause);
		struct pp_finding finding = { .remedy = name->remedy };

		if (!lost || !name->counts_samples)
			continue;
		finding.evidence =
			pp_format(profile, "There were %" PRIu64 " %s, and %" PRIu64 " kept.", lost,
				  name->text, kept);
		pp_adviser_add(adviser, adviser->total * lost / taken, finding);
	}
}

/* Its percentage is of all the CPU time, and not of the samples. */
void pp_check_coverage(struct pp_adviser *adviser)
{
	const struct db_coverage *coverage = &adviser->profile->coverage;
	double missing = db_coverage_unsampled_ns(coverage);
	struct pp_finding finding = { .seconds = missing / NS_PER_SEC };
	struct error flaw;

	if (!db_coverage_explain(coverage, &flaw))
		return;
	finding.evidence = pp_format(adviser->profile, "%s.", flaw.text);
	finding.remedy = pp_string(adviser->profile, flaw.remedy);
	pp_adviser_add(adviser, adviser->total * missing / (missing + coverage->sampled_ns),
		       finding);
}

void pp_check_throttling(struct pp_adviser *adviser)
{
	uint64_t times = pp_profile_losses(adviser->profile, DB_LOSS_THROTTLED);
	struct pp_finding finding = { .remedy = db_loss_name(DB_LOSS_THROTTLED)->remedy };

	if (!times)
		return;
	finding.evidence = pp_format(adviser->profile,
				     "It stopped the counters %" PRIu64
				     " times, so totals are low and shares may be skewed.",
				     times);
	pp_adviser_add(adviser, 0, finding);
}

void pp_check_debug_info(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	AUTO_FREE double *weights = must_allocate(double, profile->images.count);

	if (!adviser->clock)
		return;
	vec_for_each(function, &adviser->root->rows) {
		const struct pp_location *location = pp_row_location(*function);
		double weight = pp_adviser_weight(adviser, (*function)->counts);

		if (weight && location->image->record.kind == DB_IMAGE_FILE &&
		    !strstr(location->symbol->mangled, "@plt") && !pp_location_line(location).file)
			weights[location->image->index] += weight;
	}
	for (size_t i = 0; i < profile->images.count; i++) {
		struct pp_finding finding = {
			.remedy =
				"Build it with -g, install its -dbgsym package, or set DEBUGINFOD_URLS.",
		};

		if (!weights[i])
			continue;
		finding.evidence = pp_format(profile, "These samples of %s have no source line.",
					     profile->images.items[i]->name);
		pp_adviser_add(adviser, weights[i], finding);
	}
}

void pp_check_cuts(struct pp_adviser *adviser)
{
	struct pp_cut_reasons reasons = pp_cuts_explain(adviser->selection);

	vec_for_each(reason, &reasons)
		pp_adviser_add(adviser,
			       pp_adviser_clock_count(adviser).weight * reason->percent / 100,
			       (struct pp_finding){
				       .evidence = pp_format(adviser->profile, "%s.", reason->text),
				       .remedy = reason->remedy });
	vec_free(&reasons);
}
