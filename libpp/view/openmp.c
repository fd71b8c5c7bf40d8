/* opreport --openmp=regions and --openmp=threads. */
#include "libpp/profile/openmp.h"
#include "libpp/view/listing.h"
#include "libpp/view/teams.h"

static const struct pp_listed region_fields[] = {
	{ .name = "region", .is_key = true },
	{ .name = "percent", .type = PP_FIELD_SHARE, .twin = PP_DETAIL_TWIN },
	{ .name = "threads", .type = PP_FIELD_INTEGER, .twin = PP_DETAIL_TWIN },
	{ .name = "min", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
	{ .name = "mean", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
	{ .name = "max", .type = PP_FIELD_REAL, .twin = PP_TWIN },
	{ .name = "saving", .type = PP_FIELD_REAL, .twin = PP_TWIN },
	{ .name = "idle", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
	{ .name = "runtime", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
};
static const struct pp_listed thread_fields[] = {
	{ .name = "region", .is_key = true },
	{ .name = "work", .type = PP_FIELD_REAL, .twin = PP_TWIN },
	{ .name = "idle", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
	{ .name = "runtime", .type = PP_FIELD_REAL, .twin = PP_DETAIL_TWIN },
};

/* In seconds, if the clock is one of time. */
static void add_time(const struct pp_listing *listing, double weight, struct pp_cells *cells)
{
	const struct pp_event *clock = pp_selection_clock(listing->question->selection)->event;

	must_push(cells,
		  PP_REAL(clock->flags & DB_EVENT_NANOSECONDS ? weight / NS_PER_SEC : weight));
}

/* The listing's context is the region that is being listed. */
static void describe_region(const struct pp_listing *listing, const struct pp_item *item,
			    enum pp_run run, struct pp_cells *cells)
{
	const struct pp_region *region = listing->ctx;
	const struct pp_region_time *time = &region->times[run];
	size_t threads = region->body ? time->team : 1;
	double mean = (double)time->work / MAX(threads, 1), most = time->most.weight;

	pp_describe_keys(listing, region->row, cells);
	must_push(cells, PP_TEXT(region->name));
	must_push(cells, PP_REAL(pp_share(time->most, time->path)));
	must_push(cells, PP_INTEGER(threads));
	add_time(listing, time->least, cells);
	add_time(listing, mean, cells);
	add_time(listing, most, cells);
	add_time(listing, most - mean, cells);
	add_time(listing, most * time->team - time->work, cells);
	add_time(listing, time->runtime, cells);
}

static void describe_thread(const struct pp_listing *listing, const struct pp_item *item,
			    enum pp_run run, struct pp_cells *cells)
{
	const struct pp_region *region = listing->ctx;
	struct pp_thread_time time = pp_thread_time_of(item->subject, run);
	uint64_t most = region->times[run].most.weight;

	pp_describe_keys(listing, item->subject, cells);
	must_push(cells, PP_TEXT(region->name));
	add_time(listing, time.work.weight, cells);
	add_time(listing, most - MIN(most, time.work.weight), cells);
	add_time(listing, time.runtime, cells);
}

/* A thread's work or, with NULL, the slowest's. */
static void list_time(struct pp_listing *listing, const struct pp_region *region,
		      const struct pp_row *thread)
{
	const struct pp_selection *selection = listing->question->selection;
	struct pp_item item = {
		.subject = thread,
		.name = region->name,
		.amount.column = pp_selection_clock(selection) - selection->columns.items,
		.is_always_listed = true,
	};

	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		const struct pp_region_time *time = &region->times[run];

		item.amount.counts[run] = thread ? pp_thread_time_of(thread, run).work : time->most;
		item.amount.wholes[run] = time->path;
	}
	listing->ctx = region;
	pp_listing_add(listing, &item);
}

static bool pools_processes(const struct pp_region *region, enum pp_run run)
{
	const struct pp_context *first = NULL;

	vec_for_each(thread, &region->row->rows) {
		const struct pp_context *context = (*thread)->sample->context;

		if (!(*thread)->sums[run].count.samples)
			continue;
		first = first ?: context;
		if (context->pid != first->pid)
			return true;
	}
	return false;
}

/* A comparison knows a process only by its rank and its program. */
static int check_one_process(const struct pp_selection *selection, const struct pp_teams *teams,
			     struct error *err)
{
	vec_for_each(region, &teams->regions) {
		for (enum pp_run run = PP_NOW; region->body && run < PP_RUNS; run++) {
			if (!pools_processes(region, run))
				continue;
			error_format(
				err, 0,
				"several processes of %s run %s, so its teams cannot be paired",
				pp_selection_name(pp_selection_run(selection, run)), region->name);
			error_remedy(err, "Record one of them, or compare with --total.");
			return -ENOTSUP;
		}
	}
	return 0;
}

static int begin(struct pp_listing *listing, const struct pp_teams *teams, const char *last_keys,
		 struct error *err)
{
	const struct pp_selection *selection = listing->question->selection;
	struct pp_keys keys = { 0 };

	if (!pp_selection_clock(selection))
		return pp_selection_lacks(selection, "event that tells CPU time",
					  "Record cpu-clock or cycles too.", err);
	if (selection->baseline && check_one_process(selection, teams, err))
		return -ENOTSUP;
	if (!teams->regions.count && selection->is_symbol_chosen &&
	    selection->profile->parallel_regions.count) {
		error_format(err, 0,
			     "the chosen symbols of %s have no CPU time in an OpenMP region",
			     pp_selection_name(selection));
		error_remedy(err, "-i and -e go by the sampled function, and a region's body is a "
				  "function of its own. Try without them.");
		return -ENODATA;
	}
	if (!teams->regions.count) {
		const char *remedy = "Record with `operf -g`, and do not strip the program.";

		if (selection->profile->has_stacks)
			remedy =
				"Regions are found by their symbols, so the program must not be stripped.";
		return pp_selection_lacks(selection, "CPU time in an OpenMP region", remedy, err);
	}
	pp_teams_note_limits(selection, teams);
	if (teams->regions.items->row->sample->context->rank != DB_ANY)
		pp_keys_append(&keys, "rank");
	pp_listing_add_keys(listing, pp_keys_append(&keys, last_keys));
	listing->row_count = teams->regions.count;
	return 0;
}

int pp_view_openmp_regions(const struct pp_question *question, struct pp_table *table,
			   struct error *err)
{
	struct pp_listing listing = { .question = question,
				      .table = table,
				      .describe = describe_region };
	struct pp_teams teams = pp_teams_build(question->selection);
	int ret = begin(&listing, &teams, "pid", err);

	pp_listing_add_fields(&listing, region_fields, ARRAY_SIZE(region_fields));
	vec_for_each(region, &teams.regions)
		list_time(&listing, region, NULL);
	pp_listing_finish(&listing, NULL);
	pp_teams_free(&teams);
	return ret;
}

/* As in two archives of one running process. */
static int check_same_threads(const struct pp_teams *teams, struct error *err)
{
	vec_for_each(region, &teams->regions)
		vec_for_each(thread, &region->row->rows)
			if ((*thread)->sums[PP_NOW].count.samples &&
			    (*thread)->sums[PP_BASELINE].count.samples)
				return 0;
	error_format(err, 0, "the two runs have no thread in common");
	error_remedy(err, "Compare their regions, with --openmp=regions.");
	return -EINVAL;
}

/* MPI has threads of its own. */
static bool is_of_team(const struct pp_region *region, const struct pp_row *thread)
{
	const struct pp_context *context = thread->sample->context;

	if (region->body || context->tid == context->pid)
		return true;
	vec_for_each(row, &thread->rows)
		if ((*row)->sample->frame->activity != PP_MPI)
			return true;
	return false;
}

int pp_view_openmp_threads(const struct pp_question *question, struct pp_table *table,
			   struct error *err)
{
	struct pp_listing listing = { .question = question,
				      .table = table,
				      .describe = describe_thread };
	struct pp_teams teams = pp_teams_build(question->selection);
	int ret = begin(&listing, &teams, "pid,tid", err);

	if (!ret && question->selection->baseline)
		ret = check_same_threads(&teams, err);
	pp_listing_add_fields(&listing, thread_fields, ARRAY_SIZE(thread_fields));
	vec_for_each(region, &teams.regions)
		vec_for_each(thread, &region->row->rows)
			if (is_of_team(region, *thread))
				list_time(&listing, region, *thread);
	pp_listing_finish(&listing, NULL);
	pp_teams_free(&teams);
	return ret;
}
