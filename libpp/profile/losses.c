/* Says what a profile's recordings lost, or never sampled. */
#include <inttypes.h>

#include "libpp/profile/loader.h"

/* Percent of all samples. */
#define LOSS_WORTH_A_NOTE 0.01

uint64_t pp_profile_losses(const struct pp_profile *profile, enum db_loss cause)
{
	uint64_t count = profile->losses[cause];

	vec_for_each(event, &profile->events)
		count += (*event)->losses[cause];
	return count;
}

uint64_t pp_profile_lost_samples(const struct pp_profile *profile)
{
	uint64_t count = 0;

	for (enum db_loss cause = 0; cause <= DB_LOSS_END; cause++)
		if (db_loss_name(cause)->counts_samples)
			count += pp_profile_losses(profile, cause);
	return count;
}

/* What the losses that are not of samples do to a profile. */
static const char *const loss_effects[DB_LOSS_END + 1] = {
	[DB_LOSS_THROTTLED] = "counts are too low and shares may be skewed",
	[DB_LOSS_MAPPINGS] = "some samples may be unknown",
	[DB_LOSS_SWITCHES] = "some waiting time is missing",
};

static const char *remedy_of(const struct pp_profile *profile, enum db_loss cause)
{
	bool is_import = !strcmp(profile->machine.source, "perf.data");

	if (is_import && cause == DB_LOSS_RING_FULL)
		return "Give `perf record` larger rings with -m, or sample less often.";
	return db_loss_name(cause)->remedy;
}

void pp_losses_note(struct pp_profile *profile)
{
	double lost = pp_profile_lost_samples(profile);
	double taken = lost + profile->loader->samples_taken;
	struct error flaw;

	for (enum db_loss cause = 0; cause <= DB_LOSS_END; cause++) {
		const struct db_loss_name *name = db_loss_name(cause);
		uint64_t count = pp_profile_losses(profile, cause);

		if (!count)
			continue;
		if (!name->counts_samples)
			pp_note(&profile->notes, "%" PRIu64 " %s, so %s. %s", count, name->text,
				loss_effects[cause] ?: "something may be missing",
				remedy_of(profile, cause));
		else if (100 * lost / taken > LOSS_WORTH_A_NOTE)
			pp_note(&profile->notes,
				"%.2f%% of the samples were lost while recording: %" PRIu64
				" %s. %s",
				100.0 * count / taken, count, name->text,
				remedy_of(profile, cause));
	}
	if (db_coverage_explain(&profile->coverage, &flaw))
		pp_note_problem(&profile->notes, &flaw);
	if (db_coverage_explain_kernel(&profile->coverage, &flaw))
		pp_note_problem(&profile->notes, &flaw);
}

uint64_t pp_profile_kept_samples(const struct pp_profile *profile)
{
	return profile->loader->samples_taken;
}
