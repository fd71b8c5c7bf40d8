/* Says why a profile has no samples. */
#include <inttypes.h>

#include "libpp/profile/loader.h"

static enum db_loss worst_loss(const struct pp_profile *profile)
{
	enum db_loss worst = DB_LOSS_RING_FULL;

	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++)
		if (db_loss_name(cause)->counts_samples &&
		    pp_profile_losses(profile, cause) > pp_profile_losses(profile, worst))
			worst = cause;
	return worst;
}

/* Whether it has events, and each has one of @flags. */
static bool has_only(const struct pp_profile *profile, uint32_t flags)
{
	vec_for_each(event, &profile->events)
		if (!((*event)->flags & flags))
			return false;
	return profile->events.count;
}

bool pp_is_all_freed(const struct pp_profile *profile)
{
	const struct pp_input *input = profile->input;

	return has_only(profile, DB_EVENT_LEVEL) && !profile->has_ticks &&
	       profile->loader->samples_in_range && !input->exclude_dependent &&
	       !pp_spec_splits_events(&input->spec);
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
	} else if (db_coverage_explain(&profile->coverage, err) ||
		   db_coverage_explain_kernel(&profile->coverage, err)) {
		error_prefix(err, "%s has no samples", session);
	} else if (filtered) {
		error_format(err, 0, "%s has no samples: all %" PRIu64 " were filtered out",
			     session, filtered);
		error_remedy(err,
			     "Check the --image, --pid, --cpu-list, --cgroup or --start-paused "
			     "that it was recorded with.");
	} else if (pp_profile_is_counted(profile)) {
		error_format(err, 0, "%s has no samples: ocount counted 0 of each event", session);
		error_remedy(err, "Count an event that occurs too, such as task-clock.");
	} else if (has_only(profile, DB_EVENT_BYTES)) {
		error_format(err, 0,
			     "%s has no samples: the program allocated too little, or operf said "
			     "that it could not follow it",
			     session);
		error_remedy(err, "Sample more often, as with `operf --heap --heap-interval=4K`.");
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
	const struct pp_loader *loader = profile->loader;
	const struct pp_words *values = profile->input->spec.values;
	const char *near_image = pp_near_image(profile);
	AUTO_FREE char *words = pp_words_join(&profile->input->spec.words, " ");
	AUTO_FREE char *events = pp_words_join(&loader->event_names, ", ");

	error_format(err, 0, "no samples in %s match '%s%s'", profile->sessions.items[0], words,
		     profile->input->exclude_dependent ? " --exclude-dependent" : "");
	if (words[0] == '{' || strstr(words, " {"))
		error_remedy(err, "To compare, write { BASELINE } { NEW }, with spaces around each "
				  "brace and no quotes around a group.");
	else if (near_image)
		error_remedy(err, "Here %s.", near_image);
	else if (!profile->events.count && loader->event_names.count)
		error_remedy(err, "Its events are: %s.", events);
	else if (has_only(profile, DB_EVENT_LEVEL) && profile->has_ticks)
		error_remedy(err, "Of the heap's levels, only heap-live is kept by time.");
	else if (has_only(profile, DB_EVENT_LEVEL) && pp_loader_has_range(loader))
		error_remedy(err, "Here " PP_NOTE_OF_LEVELS_IN_RANGE ".");
	else if (has_only(profile, DB_EVENT_LEVEL))
		error_remedy(err, "All that was sampled may have been freed. "
				  "`opreport --by=event` lists what it holds.");
	else if ((!loader->has_cpus && values[PP_TAG_CPU].count) ||
		 (loader->lacks_tasks && (values[PP_TAG_TID].count || values[PP_TAG_TGID].count)))
		error_remedy(err, "The recording did not keep threads or CPUs apart.");
	else
		error_remedy(err, "`opreport --by=event,pid,process,image` lists what it holds.");
}

int pp_explain_empty(const struct pp_profile *profile, struct error *err)
{
	const struct pp_loader *loader = profile->loader;
	bool has_range = pp_input_has_time_range(profile->input);

	if (!loader->part_count) {
		error_format(err, 0, "%s has no sample files", profile->sessions.items[0]);
		error_remedy(err,
			     "Record with `operf COMMAND` or `opctl --start`. After --reset or "
			     "--save, earlier samples are gone or under session:NAME.");
	} else if (loader->has_damaged_trace && !loader->samples_in_range) {
		error_format(
			err, 0,
			"the trace of %s is damaged, and what is left has no samples in that time range",
			profile->sessions.items[0]);
		error_remedy(err, "Reports of the whole recording do not need the trace.");
	} else if (has_range && !loader->samples_in_range) {
		error_format(err, 0, "%s has no samples in that time range",
			     profile->sessions.items[0]);
		error_remedy(err, "`opreport --by=time` shows when it was sampled; session:'*' "
				  "reads every session.");
	} else if (loader->parts_in_range && !loader->samples_seen) {
		explain_no_samples(profile, err);
	} else {
		explain_no_match(profile, err);
	}
	return -ENODATA;
}
