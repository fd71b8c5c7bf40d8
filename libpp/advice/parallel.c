/* The rules about threads and ranks that are unevenly loaded. */
#include "libpp/advice/rules.h"
#include "libpp/view/balance.h"
#include "libpp/view/helpers.h"
#include "libpp/view/teams.h"
#include "libutil/parse.h"

/* Of the time of its rank's busiest thread. */
#define BUSY_SHARE 0.25
/* An imbalance is no finding if another cause may account for more of it. */
#define EXPLAINING_SHARE 0.5

/* If all @members worked as long as the slowest, perfect balance would save this much of it. */
static double at_stake(double sum, double most, size_t members)
{
	return sum * (1 - sum / members / most);
}

static const char *describe_spread(const struct pp_adviser *adviser, const char *slowest,
				   double sum, double most, size_t members, const char *kind)
{
	const char *doubt = pp_teams_may_lack_threads(adviser->selection) ?
				    " That is in the chosen samples: the rest may even it out." :
				    "";

	return pp_format(adviser->profile, "Of %zu %s, %s works %.2f times as long as the mean.%s",
			 members, kind, slowest, most * members / sum, doubt);
}

/* What several ranks or runs have in common is one finding, with the evidence of the worst. */
struct tally {
	struct pp_finding finding;
	double most;
	double sum;
	size_t processes;
};

struct tallies {
	VEC(struct tally) all;
	struct map places; /* by subject: its index + 1 */
};

static void tally(struct tallies *tallies, const void *subject, double weight,
		  struct pp_finding finding)
{
	uintptr_t place = (uintptr_t)map_get(&tallies->places, (uintptr_t)subject);
	struct tally *own;

	if (!place) {
		must_push(&tallies->all, (struct tally){ .finding = finding });
		place = tallies->all.count;
		must(map_put(&tallies->places, (uintptr_t)subject, (void *)place));
	}
	own = &tallies->all.items[place - 1];
	own->sum += weight;
	own->processes++;
	if (weight > own->most) {
		own->most = weight;
		own->finding = finding;
	}
}

static void add_tallies(struct pp_adviser *adviser, struct tallies *tallies)
{
	vec_for_each(own, &tallies->all) {
		if (own->processes > 1)
			own->finding.evidence = pp_format(
				adviser->profile, "%s That is in the worst of %zu processes.",
				own->finding.evidence, own->processes);
		pp_adviser_add(adviser, own->sum, own->finding);
	}
	vec_free(&tallies->all);
	map_free(&tallies->places);
}

/* At stake is the saving of `opreport --openmp=regions`, as a share of its process's run. */
static void check_regions(struct pp_adviser *adviser, const struct pp_teams *teams,
			  struct tallies *tallies)
{
	vec_for_each(region, &teams->regions) {
		const struct pp_region_time *time = &region->times[PP_NOW];
		struct pp_finding finding = { .symbol = region->body };
		const char *slowest;
		double saving, idle;

		if (!region->body || region->is_stray_task || !time->most.weight)
			continue;
		saving = time->most.weight - (double)time->work / time->team;
		idle = saving * time->team;
		/* The threads that seem idle may have run those tasks. */
		if (time->stray_work > EXPLAINING_SHARE * idle)
			continue;
		/* No schedule helps a thread that waits for other ranks. */
		if (time->slowest_in_mpi - (double)time->in_mpi / time->team >
		    EXPLAINING_SHARE * saving)
			continue;
		slowest = pp_format(adviser->profile, "the slowest in the region %s", region->name);
		finding.seconds = saving * adviser->ns_per_weight / NS_PER_SEC;
		finding.evidence = describe_spread(adviser, slowest, time->work, time->most.weight,
						   time->team, "threads");
		if (time->is_team_unknown)
			finding.evidence = pp_format(
				adviser->profile,
				"%s The size of its team is unknown: a thread with no sample in it is left out, so more may be at stake.",
				finding.evidence);
		finding.remedy =
			"Use schedule(dynamic) or schedule(guided), or divide the iterations by "
			"their cost. `opreport --openmp=threads` gives each thread's time.";
		tally(tallies, region->body, time->busy * saving / time->path.weight, finding);
	}
}

static struct pp_row *group_by_member(struct pp_adviser *adviser, const char *keys,
				      const char *member)
{
	return pp_group(&(struct pp_query){ .selection = adviser->selection,
					    .levels = { PP_KEYS(keys), PP_KEYS(member) },
					    .accepts = pp_adviser_is_of_clock,
					    .ctx = adviser });
}

static const char *name_slowest(const struct pp_adviser *adviser, const struct pp_spread *spread,
				const char *member)
{
	return pp_key_phrase(pp_key_find(member), adviser->profile, spread->slowest->sample);
}

/* Threads of one process that run the same function are taken to share one job. */
static void check_functions(struct pp_adviser *adviser, struct tallies *tallies)
{
	AUTO_ROWS struct pp_row *root = group_by_member(adviser, "host,rank,pid,function", "tid");

	vec_for_each(row, &root->rows) {
		struct pp_spread spread = pp_spread_of(*row, adviser->column);
		struct pp_finding finding = { .symbol = pp_row_symbol(*row) };

		if (spread.present < 2 || !pp_symbol_is_own(finding.symbol))
			continue;
		finding.evidence =
			describe_spread(adviser, name_slowest(adviser, &spread, "tid"), spread.sum,
					spread.most.weight, spread.present, "threads that run it");
		finding.remedy =
			"If they run at the same time, cut the work into smaller pieces, and let each thread take the next "
			"from a queue.";
		tally(tallies, finding.symbol,
		      at_stake(spread.sum, spread.most.weight, spread.present), finding);
	}
}

void pp_check_threads(struct pp_adviser *adviser)
{
	struct pp_teams teams = pp_teams_build(adviser->selection);
	struct tallies tallies = { 0 };

	if (teams.regions.count)
		check_regions(adviser, &teams, &tallies);
	else
		check_functions(adviser, &tallies);
	add_tallies(adviser, &tallies);
	pp_teams_free(&teams);
}

/* Among the rows of computation, or NULL. */
static const struct pp_row *most_uneven(const struct pp_adviser *adviser, const struct pp_row *root,
					size_t members)
{
	const struct pp_row *worst = NULL;
	double largest = 0;

	vec_for_each(row, &root->rows) {
		struct pp_spread spread = pp_spread_of(*row, adviser->column);
		double excess = spread.most.weight - (double)spread.sum / members;

		if ((*row)->sample->frame->activity == PP_COMPUTATION && excess > largest) {
			largest = excess;
			worst = *row;
		}
	}
	return worst;
}

static size_t count_recorded_ranks(const struct pp_selection *selection)
{
	struct id_list ranks = { 0 };
	size_t count;

	if (!pp_selection_is_of_all_code(selection))
		return 0;
	for (size_t i = 0; i < intern_count(&selection->profile->ranks); i++)
		must_push(&ranks, pp_profile_rank(selection->profile, i)->rank);
	id_list_tidy(&ranks);
	count = ranks.count;
	vec_free(&ranks);
	return count;
}

static size_t count_busy_threads(const struct pp_adviser *adviser, const struct pp_row *rank)
{
	uint64_t most = pp_spread_of(rank, adviser->column).most.weight;
	size_t count = 0;

	vec_for_each(thread, &rank->rows)
		if ((*thread)->counts[adviser->column].weight >= BUSY_SHARE * most)
			count++;
	return count;
}

static bool have_unlike_teams(struct pp_adviser *adviser)
{
	AUTO_ROWS struct pp_row *root = group_by_member(adviser, "rank", "tid");
	size_t first = root->rows.count ? count_busy_threads(adviser, root->rows.items[0]) : 0;

	vec_for_each(rank, &root->rows)
		if (count_busy_threads(adviser, *rank) != first)
			return true;
	return false;
}

void pp_check_ranks(struct pp_adviser *adviser)
{
	AUTO_ROWS struct pp_row *ranks = group_by_member(adviser, "rank", "");
	AUTO_ROWS struct pp_row *activities = group_by_member(adviser, "activity", "rank");
	AUTO_ROWS struct pp_row *functions = NULL;
	size_t count = MAX(ranks->rows.count, count_recorded_ranks(adviser->selection));
	const struct pp_row *computation = most_uneven(adviser, activities, count), *worst;
	struct pp_finding finding = { 0 };
	struct pp_spread spread;
	double saving, share;

	if (adviser->profile->launched && pp_image_is_launcher(adviser->profile->launched))
		pp_note(adviser->selection->notes,
			"a recording of the launcher has no ranks, so their balance is not judged; "
			"record with `mpirun operf`, or see `opreport --balance=thread`");
	if (!computation)
		return;
	functions = group_by_member(adviser, "activity,symbol", "rank");
	worst = most_uneven(adviser, functions, count);
	if (!worst)
		return;
	spread = pp_spread_of(computation, adviser->column);
	finding.symbol = pp_row_symbol(worst);
	finding.evidence = describe_spread(adviser, name_slowest(adviser, &spread, "rank"),
					   spread.sum, spread.most.weight, count, "ranks");
	if (have_unlike_teams(adviser))
		finding.evidence = pp_format(
			adviser->profile,
			"%s That sums each rank's threads, and their numbers differ, which may be the whole cause.",
			finding.evidence);
	finding.remedy = "Divide the data by its cost, so that the others do not wait in MPI. "
			 "`opreport --balance=rank` gives each function's spread.";
	saving = spread.most.weight - (double)spread.sum / count;
	/* The run lasts as long as its busiest rank, whose time in MPI no balance would save. */
	share = saving / pp_row_heaviest(ranks, PP_NOW)->counts[adviser->column].weight;
	pp_adviser_add(adviser, share * pp_adviser_clock_count(adviser).weight, finding);
}
