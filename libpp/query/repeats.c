/* Chooses each side's runs, and says what makes them poor measurements. */
#include "libpp/query/repeats.h"

static bool has_any_event(const struct pp_profile *profile, uint32_t repeat)
{
	vec_for_each(event, &profile->events)
		if (pp_repeat_has_event(profile, repeat, *event))
			return true;
	return false;
}

void pp_repeats_choose(struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;

	selection->repeat_places = must_allocate(uint32_t, profile->repeats.count);
	for (size_t i = 0; i < profile->repeats.count; i++) {
		selection->repeat_places[i] = PP_NO_PLACE;
		if (profile->needs.is_compared && !has_any_event(profile, i))
			continue;
		if (!pp_filter_has_repeat(selection->filter, &profile->repeats.items[i]))
			continue;
		selection->repeat_places[i] = selection->repeats.count;
		must_push(&selection->repeats, profile->repeats.items[i]);
	}
}

double pp_repeats_duration(const struct pp_selection *selection)
{
	double sum = 0;

	vec_for_each(repeat, &selection->repeats) {
		if (!repeat->duration)
			return 0;
		sum += repeat->duration;
	}
	return sum / selection->repeats.count;
}

double pp_seconds_per_repeat(const struct pp_profile *profile, uint64_t ns)
{
	return (double)ns / NS_PER_SEC / MAX(profile->repeats.count, 1);
}

static size_t begun_before(const struct pp_selection *side, uint64_t time)
{
	size_t count = 0;

	vec_for_each(repeat, &side->repeats)
		if (repeat->start < time)
			count++;
	return count;
}

/* The baseline's runs part time into gaps. If the others lie in many of those, and not in one or
 * two, both sides met the machine in the same moods.
 */
static bool took_turns(const struct pp_selection *now)
{
	size_t fewer = MIN(now->repeats.count, now->baseline->repeats.count), gaps = 0;
	bool is_used[DB_MAX_RUNS + 1] = { false };

	vec_for_each(repeat, &now->repeats) {
		size_t gap = begun_before(now->baseline, repeat->start);

		if (!is_used[gap])
			gaps++;
		is_used[gap] = true;
	}
	return gaps > 1 && 2 * gaps >= fewer;
}

static void note_lacking_events(const struct pp_selection *side)
{
	const struct pp_profile *profile = side->profile;

	vec_for_each(column, &side->columns)
		for (size_t i = 0; i < profile->repeats.count; i++)
			if (side->repeat_places[i] != PP_NO_PLACE &&
			    !pp_repeat_has_event(profile, i, column->event))
				pp_note_spoiled(
					side->notes,
					"not every run of %s recorded %s, so its mean is too low; choose one event with event:NAME and count:N",
					pp_selection_name(side), column->event->label);
}

static int check_side(const struct pp_selection *side, struct error *err)
{
	if (side->repeats.count > DB_MAX_RUNS) {
		error_format(err, 0, "%s has %zu runs, and a comparison takes at most %d a side",
			     pp_selection_name(side), side->repeats.count, DB_MAX_RUNS);
		error_remedy(err, "Choose fewer, as with --where 'run=?'.");
		return -E2BIG;
	}
	note_lacking_events(side);
	if (side->repeats.count > 1 && pp_selection_has_task_columns(side))
		pp_note(side->notes, "a thread's column is averaged over the runs that lack that "
				     "thread too; --merge=all sums the threads of each run");
	vec_for_each(repeat, &side->repeats) {
		if (repeat->status)
			pp_note(side->notes,
				"run %u of %s ended with status %u, so it may have done less work",
				repeat->number, pp_selection_name(side), repeat->status);
		if (repeat->is_cut && side->repeats.count > 1)
			pp_note(side->notes,
				"the time range counts from the first run's start, and cuts only some of the runs, "
				"so their means and noise mislead. To skip the start of each, record with --delay");
		if (!*repeat->identity && side->profile->sessions.count > 1)
			pp_note(side->notes, "what was not recorded with --save counts as one run; "
					     "--runs takes each such session as a run");
	}
	return 0;
}

double pp_repeats_recordings_each(const struct pp_profile *profile, const struct pp_event *event)
{
	if (!pp_repeats_sum_recordings(profile, event))
		return 1;
	return (double)event->recordings / profile->repeats.count;
}

bool pp_repeats_lack_in_recordings(const struct pp_profile *profile, const struct pp_event *event)
{
	return profile->recordings > profile->repeats.count &&
	       event->recordings < profile->recordings;
}

bool pp_repeats_lack_dates(const struct pp_selection *side)
{
	vec_for_each(repeat, &side->repeats)
		if (repeat->undated_parts > 1 || repeat->has_untimed_part)
			return true;
	return false;
}

static double recordings_per_repeat(const struct pp_selection *side)
{
	return pp_repeats_recordings_each(side->profile, side->columns.items->event);
}

static void note_unlike_sums(const struct pp_selection *selection, bool compares_means)
{
	const struct pp_selection *baseline = selection->baseline;
	size_t now = selection->profile->sessions.count;
	size_t before = baseline->profile->sessions.count;

	if (now != before && !compares_means && !selection->profile->input->sessions_are_runs)
		pp_note(selection->notes,
			"the sessions of each side are summed, %zu against %zu; if each is a "
			"run, add --runs to compare their means",
			before, now);
	else if (recordings_per_repeat(selection) != recordings_per_repeat(baseline))
		pp_note(selection->notes,
			"appended recordings are summed, %g against %g; if each is a run, record "
			"with --save to compare their means",
			recordings_per_repeat(baseline), recordings_per_repeat(selection));
}

static bool has_only_levels(const struct pp_selection *side)
{
	vec_for_each(column, &side->columns)
		if (!(column->event->flags & DB_EVENT_LEVEL))
			return false;
	return true;
}

/* A dump of the heap is meant to come before the end. */
static void note_unfinished(const struct pp_selection *side)
{
	if (has_only_levels(side))
		return;
	vec_for_each(repeat, &side->repeats)
		if (repeat->is_unfinished)
			pp_note_spoiled(
				side->notes,
				"the recorder of %s was killed or still runs, so its totals are too low; record it again, or add --compare=rate",
				pp_selection_name(side));
}

/* A rate goes by the time of all the recordings. */
static void note_false_durations(const struct pp_selection *side)
{
	const struct pp_profile *profile = side->profile;
	const struct pp_words *chosen = profile->input->spec.values;

	if (pp_repeats_lack_dates(side))
		pp_note_spoiled(
			side->notes,
			"the imports in %s do not say when they ran, so they count as simultaneous; record with `perf record -k mono`",
			pp_selection_name(side));
	vec_for_each(column, &side->columns)
		if (pp_repeats_lack_in_recordings(profile, column->event))
			pp_note_spoiled(
				side->notes,
				"not every recording of %s has %s, so its rate is too low; choose one event with event:NAME and count:N",
				pp_selection_name(side), column->event->label);
	if (profile->recordings > profile->repeats.count &&
	    (chosen[PP_TAG_TGID].count || chosen[PP_TAG_TID].count))
		pp_note(side->notes,
			"a rate goes by the time of all %zu recordings of %s, whether or not the chosen task lived in them; --since and --until choose one",
			profile->recordings, pp_selection_name(side));
}

int pp_repeats_compare(struct pp_selection *selection, struct error *err)
{
	const struct pp_selection *baseline = selection->baseline;
	size_t count = selection->repeats.count + baseline->repeats.count;
	int ret;

	if (selection->basis == PP_BASIS_EVENTS) {
		note_unlike_sums(selection, count > PP_RUNS);
		note_unfinished(baseline);
		note_unfinished(selection);
	}
	if (selection->basis == PP_BASIS_RATE) {
		note_false_durations(baseline);
		note_false_durations(selection);
	}
	if (count == PP_RUNS)
		return 0;
	ret = check_side(baseline, err);
	if (!ret)
		ret = check_side(selection, err);
	if (ret)
		return ret;
	selection->compared_repeats = count;
	selection->took_turns = took_turns(selection);
	return 0;
}
