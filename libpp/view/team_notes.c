/* Says what a table of OpenMP's regions cannot show. */
#include "libpp/profile/openmp.h"
#include "libpp/view/teams.h"

/* Of the time on a CPU. */
#define WAITS_WORTH_A_NOTE 0.1

/* Each note names the first region that it is true of. */
static void note_teams(const struct pp_selection *selection, const struct pp_teams *teams)
{
	const char *unknown = NULL, *inferred = NULL;

	vec_for_each(region, &teams->regions) {
		for (enum pp_run run = PP_NOW; region->body && run < PP_RUNS; run++) {
			const struct pp_region_time *time = &region->times[run];

			if (!unknown && time->is_team_unknown)
				unknown = region->name;
			if (!inferred && time->threads < time->team)
				inferred = region->name;
		}
	}
	if (unknown)
		pp_note(selection->notes,
			"the size of some teams is unknown, as in %s: a thread with no sample in such a "
			"region is left out, so its saving may be larger",
			unknown);
	if (inferred)
		pp_note(selection->notes,
			"some threads have no sample in their region, as in %s: they count as idle, "
			"since the directive in the source puts them in its team",
			inferred);
}

static void note_locks(const struct pp_selection *selection)
{
	if (!pp_openmp_may_lock(selection->profile))
		return;
	if (pp_teams_count_waits(selection))
		pp_note(selection->notes,
			"threads that take turns at a lock look balanced: their waits are in `runtime`, "
			"and not in `max` or `saving`");
	else
		pp_note(selection->notes,
			"threads that take turns at a lock look balanced, and `runtime` lacks the time "
			"that they sleep; record cpu-clock with `operf --off-cpu`");
}

/* Each note names the first region that it is true of. */
static void note_mingled_rows(const struct pp_selection *selection, const struct pp_teams *teams)
{
	const char *task = NULL, *nested = NULL, *shared = NULL;

	vec_for_each(region, &teams->regions) {
		if (!task && region->is_stray_task)
			task = region->name;
		if (!nested && region->is_nested)
			nested = region->name;
		if (!shared && region->is_shared_end)
			shared = region->name;
	}
	if (task)
		pp_note(selection->notes,
			"rows such as %s are tasks that ran at the end of a region that cannot be told, "
			"so their regions look less balanced than they are",
			task);
	if (nested)
		pp_note(selection->notes,
			"%s is nested, and the threads that open it count in the region around it, so "
			"neither row shows its balance; `opreport --balance=thread` does",
			nested);
	if (shared)
		pp_note(selection->notes,
			"the row '%s' sums several, whose imbalances may cancel; build with "
			"-fno-optimize-sibling-calls to tell them apart",
			shared);
}

static void note_mpi(const struct pp_selection *selection, const struct pp_teams *teams)
{
	uint64_t in_mpi = 0, all = 0;

	vec_for_each(region, &teams->regions) {
		const struct pp_region_time *time = &region->times[PP_NOW];

		in_mpi += time->in_mpi;
		all += region->body ? time->work : time->work + time->in_mpi;
	}
	if (in_mpi > WAITS_WORTH_A_NOTE * (double)all)
		pp_note(selection->notes,
			"%.0f%% of these threads' time is in MPI, which is work within a region and in "
			"no row outside; `opreport --by=rank,activity` shows it",
			100.0 * in_mpi / all);
}

struct process_key {
	const char *host;
	uint64_t pid;
};

static struct process_key process_of(const struct pp_sample *sample)
{
	return (struct process_key){ .host = sample->context->host, .pid = sample->context->pid };
}

/* The runtime's own waits are counted. */
static bool is_wait_left_out(const struct pp_sample *sample)
{
	const struct pp_context *context = sample->context;
	bool is_of_team = sample->frame->parallel_region || context->tid == context->pid;

	return pp_event_is_waits(context->event) && context->wait != DB_WAIT_CPU && is_of_team &&
	       sample->frame->activity == PP_COMPUTATION;
}

static void note_waits_left_out(const struct pp_selection *selection, const struct pp_teams *teams)
{
	struct intern processes = { 0 };
	uint64_t waited = 0, path = 0;
	uint32_t index;

	if (!pp_teams_count_waits(selection))
		return;
	vec_for_each(region, &teams->regions) {
		const struct process_key process = process_of(region->row->sample);

		must(intern_add(&processes, &process, sizeof(process), &index));
		path += region->times[PP_NOW].most.weight;
	}
	vec_for_each(sample, &selection->samples) {
		const struct process_key process = process_of(sample);

		if (is_wait_left_out(sample) &&
		    intern_find(&processes, &process, sizeof(process), &index))
			waited += sample->count.weight;
	}
	intern_free(&processes);
	if (waited > WAITS_WORTH_A_NOTE * (double)path)
		pp_note(selection->notes,
			"the times are on a CPU, and leave out %.2f s of sleep and I/O in the program's own code; "
			"`opreport --waits --by=thread,waiter` shows that",
			(double)waited / NS_PER_SEC);
}

void pp_teams_note_limits(const struct pp_selection *selection, const struct pp_teams *teams)
{
	if (!selection->profile->has_stacks)
		pp_note(selection->notes,
			"without stacks, what a region calls counts as serial; record with `operf -g`");
	if (pp_teams_may_lack_threads(selection))
		pp_note(selection->notes,
			"threads that have none of the chosen samples are left out, so the regions may "
			"look better balanced than they are");
	note_teams(selection, teams);
	note_locks(selection);
	pp_selection_note_clock(selection);
	note_mingled_rows(selection, teams);
	note_mpi(selection, teams);
	note_waits_left_out(selection, teams);
}
