/* Chooses among a part's slices, ticks and trace, and refuses what none of them can answer. */
#include "libpp/profile/times.h"

#include "libpp/profile/traced.h"

bool pp_times_are_lacking(const struct db_part *records)
{
	return db_part_meta(records, DB_META_DURATION) &&
	       !db_part_number(records, DB_META_DURATION, 0) && db_part_next(records, DB_SAMPLE, 0);
}

/* Ticks say when a thread ran, but not what. */
static bool ticks_will_do(const struct pp_part *part)
{
	const struct pp_profile *profile = part->profile;

	if (profile->needs.more_than_ticks || profile->needs.symbols ||
	    pp_input_splits_ticks(profile->input))
		return false;
	return db_part_next(part->records, DB_TICK, 0) ||
	       !db_part_next(part->records, DB_SAMPLE, 0);
}

static bool has_chosen_levels(const struct pp_part *part)
{
	db_part_for_each(id, part->records, DB_EVENT) {
		const struct db_event *event = db_part_get(part->records, event, id);

		if (event->flags & DB_EVENT_LEVEL &&
		    pp_spec_allows_name(&part->profile->input->spec, PP_TAG_EVENT,
					db_part_string(part->records, event->name)))
			return true;
	}
	return false;
}

static bool tells_threads_apart(const struct pp_profile *profile)
{
	return pp_needs_label(&profile->needs, "tid") ||
	       profile->input->spec.values[PP_TAG_TID].count;
}

static void choose_source(struct pp_part *part)
{
	part->has_tick_rows = pp_needs_time(&part->profile->needs) && !part->slice_ns;
	pp_traced_open(part, part->has_tick_rows && !ticks_will_do(part));
	part->reads_ticks = part->has_tick_rows && !part->reads_trace;
	if (part->reads_ticks && tells_threads_apart(part->profile) && has_chosen_levels(part))
		pp_note(&part->profile->notes,
			"the heap's level over time is kept only for whole processes, and stands under "
			"each one's first thread, whichever allocated it");
}

static int check_times(const struct pp_part *part, struct error *err)
{
	const struct pp_loader *loader = part->profile->loader;
	const char *name = db_part_name(part->records);

	if (part->reads_ticks && !ticks_will_do(part)) {
		error_format(err, 0, "%s does not say when each address was sampled", name);
		if (has_chosen_levels(part))
			error_remedy(err,
				     "The heap's level over time is kept only for whole processes. "
				     "With `operf --time-slices=MS` the rows are not levels: each "
				     "block counts at the time of its allocation.");
		else if (part->trace_whole_from)
			error_remedy(
				err,
				"Its trace keeps only what came after +%.3fs: choose that with --since.",
				pp_traced_first_second(part));
		else
			error_remedy(err, "Record with `operf --time-slices=MS`, or with --trace.");
		return -ENOTSUP;
	}
	if (pp_loader_has_range(loader) && pp_times_are_lacking(part->records)) {
		error_format(err, 0, "the samples of %s have no times", name);
		error_remedy(err, "Leave out the range. For an import, use `perf record -T`.");
		return -ENOTSUP;
	}
	if (pp_loader_has_range(loader) && !part->start && !loader->is_range_undated) {
		error_format(err, 0, "%s does not say when it was recorded", name);
		error_remedy(err, "Read it alone, with times from its start such as --since=+2s. "
				  "For an import, record with `perf record -k mono`.");
		return -ENOTSUP;
	}
	return 0;
}

int pp_times_choose(struct pp_part *part, struct error *err)
{
	choose_source(part);
	return check_times(part, err);
}
