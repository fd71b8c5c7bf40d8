/* Sums the clock by process, region, thread and activity. */
#include "libpp/view/teams.h"

#include "libpp/profile/openmp.h"

static bool is_of_clock(const struct pp_selection *run, const struct pp_sample *sample, void *clock)
{
	return pp_sample_column(run, sample) == *(const size_t *)clock;
}

struct pp_thread_time pp_thread_time_of(const struct pp_row *thread, enum pp_run run)
{
	struct pp_thread_time time = { 0 };

	vec_for_each(row, &thread->rows) {
		const struct pp_frame *frame = (*row)->sample->frame;

		if (frame->activity == PP_OPENMP)
			time.runtime += (*row)->sums[run].count.weight;
		else if (frame->parallel_region || frame->activity == PP_COMPUTATION)
			pp_count_add(&time.work, (*row)->sums[run].count);
	}
	return time;
}

/* Adds the threads that it finds in a parallel region to @team. */
static void time_region(struct pp_region *region, enum pp_run run, struct intern *team)
{
	struct pp_region_time *time = &region->times[run];

	vec_for_each(thread, &region->row->rows) {
		const struct pp_context *context = (*thread)->sample->context;
		struct pp_thread_time own = pp_thread_time_of(*thread, run);

		time->runtime += own.runtime;
		/* Outside the regions, only the first thread works. */
		if (!(*thread)->sums[run].count.samples ||
		    (!region->body && context->tid != context->pid))
			continue;
		time->work += own.work.weight;
		time->least = time->threads ? MIN(time->least, own.work.weight) : own.work.weight;
		time->threads++;
		if (own.work.weight > time->most.weight)
			time->most = own.work;
		if (region->body)
			must(intern_add(team, &context->tid, sizeof(context->tid),
					&(uint32_t){ 0 }));
	}
}

/* Returns whether the process worked in any parallel region. */
static bool time_process(struct pp_region *regions, size_t count, enum pp_run run)
{
	struct pp_count path = { 0 };
	struct intern team = { 0 };
	bool has_work = false;

	for (size_t i = 0; i < count; i++) {
		time_region(&regions[i], run, &team);
		pp_count_add(&path, regions[i].times[run].most);
		has_work |= regions[i].body && regions[i].times[run].work;
	}
	for (size_t i = 0; i < count; i++) {
		struct pp_region_time *time = &regions[i].times[run];

		time->team = intern_count(&team);
		time->path = path;
		if (regions[i].body && time->threads < time->team)
			time->least = 0;
	}
	intern_free(&team);
	return has_work;
}

static int compare_threads(const void *a, const void *b)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;

	return COMPARE(x->sample->context->tid, y->sample->context->tid);
}

static struct pp_region region_of(struct pp_row *row)
{
	const struct pp_profile *profile = row->run->profile;
	uint16_t number = row->sample->frame->parallel_region;
	struct pp_region region = { .row = row, .name = "[serial]" };

	vec_sort(&row->rows, compare_threads);
	if (number) {
		const struct pp_parallel_region *found =
			&profile->parallel_regions.items[number - 1];

		region.body = found->body;
		region.name = pp_parallel_region_name(profile, found);
	}
	return region;
}

static int compare_regions(const void *a, const void *b)
{
	const struct pp_region *x = a, *y = b;

	if (!x->body != !y->body)
		return x->body ? -1 : 1;
	if (x->times[PP_NOW].work != y->times[PP_NOW].work)
		return COMPARE(y->times[PP_NOW].work, x->times[PP_NOW].work);
	return COMPARE(x->row->order, y->row->order);
}

static void add_process(struct pp_teams *teams, const struct pp_row *process, size_t runs)
{
	VEC(struct pp_region) regions = { 0 };
	bool has_work = false;

	vec_for_each(row, &process->rows)
		must_push(&regions, region_of(*row));
	for (enum pp_run run = PP_NOW; run < runs; run++)
		has_work |= time_process(regions.items, regions.count, run);
	if (has_work) {
		vec_sort(&regions, compare_regions);
		vec_for_each(region, &regions)
			must_push(&teams->regions, *region);
	}
	vec_free(&regions);
}

static int compare_processes(const void *a, const void *b)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;

	if (x->sample->context->rank != y->sample->context->rank)
		return COMPARE(x->sample->context->rank, y->sample->context->rank);
	return COMPARE(x->order, y->order);
}

struct pp_teams pp_teams_build(const struct pp_selection *selection)
{
	const struct pp_column *clock = pp_selection_clock(selection);
	/* A process's number does not last from one run to the next. */
	const char *process_keys = selection->baseline ? "rank,process" : "host,rank,pid";
	struct pp_teams teams = { 0 };
	size_t column;

	if (!clock)
		return teams;
	column = clock - selection->columns.items;
	teams.root = pp_group(&(struct pp_query){
		.selection = selection,
		.levels = { PP_KEYS(process_keys), PP_KEYS("parallel-region"), PP_KEYS("tid"),
			    PP_KEYS("activity") },
		.accepts = is_of_clock,
		.ctx = &column,
	});
	vec_sort(&teams.root->rows, compare_processes);
	vec_for_each(process, &teams.root->rows)
		add_process(&teams, *process, pp_selection_run_count(selection));
	return teams;
}

void pp_teams_free(struct pp_teams *teams)
{
	vec_free(&teams->regions);
	pp_row_free(teams->root);
}
