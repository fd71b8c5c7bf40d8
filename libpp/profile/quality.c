/* Says what limits a profile, and why one is empty. */
#include <inttypes.h>

#include "libdb/session.h"
#include "libpp/profile/store.h"

/* Shares of all samples, in percent, above which a flaw earns a note. */
#define LOSS_WORTH_A_NOTE 0.01
#define UNNAMED_WORTH_A_NOTE 5
#define CUT_WORTH_A_NOTE 1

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

static int note_losses(struct pp_profile *profile)
{
	double lost = pp_profile_lost_samples(profile);
	double taken = lost + profile->store->samples_seen;
	int ret = 0;

	for (enum db_loss cause = 0; !ret && cause <= DB_LOSS_END; cause++) {
		const struct db_loss_name *name = db_loss_name(cause);
		uint64_t count = pp_profile_losses(profile, cause);

		if (!count)
			continue;
		if (!name->counts_samples)
			ret = pp_profile_note(
				profile, "%" PRIu64 " %s, so %s. %s", count, name->text,
				loss_effects[cause] ?: "something may be missing", name->remedy);
		else if (100 * lost / taken > LOSS_WORTH_A_NOTE)
			ret = pp_profile_note(
				profile,
				"%.2f%% of the samples were lost while recording: %" PRIu64
				" %s. %s",
				100.0 * count / taken, count, name->text, name->remedy);
	}
	return ret;
}

static enum db_loss worst_loss(const struct pp_profile *profile)
{
	enum db_loss worst = DB_LOSS_RING_FULL;

	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++)
		if (db_loss_name(cause)->counts_samples &&
		    pp_profile_losses(profile, cause) > pp_profile_losses(profile, worst))
			worst = cause;
	return worst;
}

static int note_coverage(struct pp_profile *profile)
{
	struct error flaw;

	if (!db_coverage_explain(&profile->coverage, &flaw))
		return 0;
	return pp_profile_note(profile, "%s. %s", flaw.text, flaw.remedy);
}

static int note_unnamed(struct pp_profile *profile, double total)
{
	uint64_t anonymous = 0, kernel = 0;
	int ret = 0;

	vec_for_each(sample, &profile->samples) {
		const struct pp_location *location = sample->frame->location;
		const struct pp_symbol *symbol = location->symbol;

		if ((symbol && symbol->is_named) || sample->context->event->flags & DB_EVENT_WAITS)
			continue;
		if (location->image->record.kind == DB_IMAGE_ANON)
			anonymous += sample->count.samples;
		else if (symbol && pp_image_is_kernel(location->image))
			kernel += sample->count.samples;
	}
	if (100 * anonymous / total > UNNAMED_WORTH_A_NOTE)
		ret = pp_profile_note(
			profile,
			"%.0f%% of the samples are in anonymous code with no names, probably a JIT's; "
			"run Node with --perf-basic-prof, Java with -XX:+UnlockDiagnosticVMOptions "
			"-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer, or .NET with "
			"DOTNET_PerfMapEnabled=1",
			100 * anonymous / total);
	if (!ret && 100 * kernel / total > UNNAMED_WORTH_A_NOTE)
		ret = pp_profile_note(
			profile,
			"%.0f%% of the samples are in kernel code for which the session "
			"has no names; record as root or with --vmlinux=FILE",
			100 * kernel / total);
	return ret;
}

int pp_quality_note(struct pp_profile *profile)
{
	double total = MAX(pp_profile_busy_samples(profile), 1),
	       cut = 100 * profile->cut.samples / total;
	int ret = note_losses(profile) ?: note_unnamed(profile, total);

	if (!ret)
		ret = note_coverage(profile);
	ret = ret ?: pp_ranks_note(profile);
	if (!ret && cut > CUT_WORTH_A_NOTE)
		ret = pp_profile_note(
			profile,
			"%.1f%% of the stacks are whole, and the rest stand under [cut]. The module "
			"copies 256 KB of a stack and perf events 64 KB, so for large ones use `opctl "
			"--source=module --callgraph=4096`; or build the code where they end with "
			"-fasynchronous-unwind-tables or -fno-omit-frame-pointer",
			100 - cut);
	return ret;
}

static void explain_no_samples(const struct pp_profile *profile, struct error *err)
{
	const char *session = profile->sessions.items[0];
	uint64_t filtered = 0;

	vec_for_each(event, &profile->events)
		filtered += (*event)->totals[DB_TOTAL_FILTERED];
	if (pp_profile_lost_samples(profile)) {
		error_format(err, 0, "%s has no samples: all %" PRIu64 " were lost", session,
			     pp_profile_lost_samples(profile));
		error_remedy(err, "%s", db_loss_name(worst_loss(profile))->remedy);
	} else if (db_coverage_explain(&profile->coverage, err)) {
		error_prefix(err, "%s has no samples", session);
	} else if (filtered) {
		error_format(err, 0, "%s has no samples: all %" PRIu64 " were filtered out",
			     session, filtered);
		error_remedy(err, "Check the --image, --pid, --cpu-list or --cgroup that it was "
				  "recorded with.");
	} else {
		error_format(err, 0,
			     "%s has no samples: the program ended too soon, was waiting, or "
			     "caused too few events",
			     session);
		error_remedy(err, "Give it more work, or sample more often, as with "
				  "`operf --frequency=10000`. While the daemon runs, use "
				  "`opctl --dump` first.");
	}
}

static void explain_no_match(const struct pp_profile *profile, struct error *err)
{
	const struct pp_store *store = profile->store;
	const struct pp_words *values = profile->spec->values;
	AUTO_FREE char *words = pp_words_join(&profile->spec->words, " ");
	AUTO_FREE char *events = pp_words_join(&store->event_names, ", ");

	error_format(err, 0, "no samples in %s match '%s%s'", profile->sessions.items[0],
		     words ?: "",
		     profile->options->exclude_dependent ? " --exclude-dependent" : "");
	if (!profile->events.count && store->event_names.count)
		error_remedy(err, "Its events are: %s.", events ?: "");
	else if ((store->lacks_cpus && values[PP_TAG_CPU].count) ||
		 (store->lacks_tasks && (values[PP_TAG_TID].count || values[PP_TAG_TGID].count)))
		error_remedy(err, "The recording did not keep threads or CPUs apart.");
	else
		error_remedy(err, "`opreport --by=event,pid,process,image` lists what it holds.");
}

int pp_quality_explain_empty(const struct pp_profile *profile, struct error *err)
{
	const struct pp_store *store = profile->store;
	bool has_range = profile->options->since.kind || profile->options->until.kind;

	if (!store->part_count) {
		error_format(err, 0, "%s has no sample files", profile->sessions.items[0]);
		error_remedy(err,
			     "Record with `operf COMMAND` or `opctl --start`. After --reset or "
			     "--save, earlier samples are gone or under session:NAME.");
	} else if (has_range && !store->samples_in_range) {
		error_format(err, 0, "%s has no samples in that time range",
			     profile->sessions.items[0]);
		error_remedy(err, "`opreport --by=time` shows when it was sampled; session:'*' "
				  "reads every session.");
	} else if (store->parts_in_range && !store->samples_seen) {
		explain_no_samples(profile, err);
	} else {
		explain_no_match(profile, err);
	}
	return -ENODATA;
}
