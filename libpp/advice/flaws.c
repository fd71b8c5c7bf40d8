/* The rules about the profile itself. */
#include <inttypes.h>
#include <math.h>

#include "libdb/loss.h"
#include "libpp/advice/rules.h"

#define ENOUGH_SAMPLES 200

int pp_check_sample_count(struct pp_adviser *adviser)
{
	uint64_t samples = adviser->clock ? adviser->clock->samples : 0;

	if (samples >= ENOUGH_SAMPLES)
		return 0;
	return pp_adviser_add(
		adviser, 0,
		(struct pp_finding){
			.evidence = pp_profile_string(
				adviser->profile,
				"With %" PRIu64
				" samples, a share of 50%% may be off by %.0f points.",
				samples, fmin(50, 98 / sqrt(samples))),
			.remedy =
				"Profile a longer run, or sample more often, as with --frequency=10000." });
}

int pp_check_losses(struct pp_adviser *adviser)
{
	struct pp_profile *profile = adviser->profile;
	uint64_t kept = pp_profile_busy_samples(profile);
	uint64_t taken = kept + pp_profile_lost_samples(profile);
	int ret = 0;

	for (enum db_loss cause = 0; !ret && cause < DB_LOSS_END; cause++) {
		const struct db_loss_name *name = db_loss_name(cause);
		uint64_t lost = pp_profile_losses(profile, cause);
		struct pp_finding finding = { .remedy = name->remedy };

		if (!lost || !name->counts_samples)
			continue;
		finding.evidence = pp_profile_string(
			profile, "There were %" PRIu64 " %s, and %" PRIu64 " kept.", lost,
			name->text, kept);
		ret = pp_adviser_add(adviser, adviser->total * lost / taken, finding);
	}
	return ret;
}

int pp_check_coverage(struct pp_adviser *adviser)
{
	const struct db_coverage *coverage = &adviser->profile->coverage;
	double missing = db_coverage_unsampled_ns(coverage);
	size_t at = adviser->advice->findings.count;
	struct error flaw;
	int ret;

	if (!db_coverage_explain(coverage, &flaw))
		return 0;
	ret = pp_adviser_add(
		adviser, adviser->total * missing / (missing + coverage->sampled_ns),
		(struct pp_finding){
			.evidence = pp_profile_string(adviser->profile, "%s.", flaw.text),
			.remedy = pp_profile_string(adviser->profile, "%s", flaw.remedy) });
	/* Its percentage is of all the CPU time, and not of the samples. */
	if (adviser->advice->findings.count > at)
		adviser->advice->findings.items[at].seconds = missing / NS_PER_SEC;
	return ret;
}

int pp_check_throttling(struct pp_adviser *adviser)
{
	uint64_t times = pp_profile_losses(adviser->profile, DB_LOSS_THROTTLED);

	if (!times)
		return 0;
	return pp_adviser_add(
		adviser, 0,
		(struct pp_finding){ .evidence = pp_profile_string(
					     adviser->profile,
					     "It stopped the counters %" PRIu64
					     " times, so totals are low and shares may be skewed.",
					     times),
				     .remedy = db_loss_name(DB_LOSS_THROTTLED)->remedy });
}

int pp_check_debug_info(struct pp_adviser *adviser)
{
	struct pp_profile *profile = adviser->profile;
	AUTO_FREE double *weights = calloc(profile->images.count, sizeof(*weights));
	int ret = weights ? 0 : -ENOMEM;

	for (size_t i = 0; !ret && adviser->clock && i < adviser->root->rows.count; i++) {
		const struct pp_row *function = adviser->root->rows.items[i];
		const struct pp_location *location = pp_row_location(function);

		if (location->image->record.kind == DB_IMAGE_FILE &&
		    !strstr(location->symbol->mangled, "@plt") &&
		    function->counts[adviser->column].samples && !pp_location_line(location).file)
			weights[location->image->index] +=
				pp_adviser_weight(adviser, function->counts);
	}
	for (size_t i = 0; !ret && i < profile->images.count; i++)
		if (weights[i])
			ret = pp_adviser_add(
				adviser, weights[i],
				(struct pp_finding){
					.evidence = pp_profile_string(
						profile, "These samples of %s have no source line.",
						profile->images.items[i]->name),
					.remedy =
						"Build it with -g, install its -dbgsym package, or set DEBUGINFOD_URLS." });
	return ret;
}
