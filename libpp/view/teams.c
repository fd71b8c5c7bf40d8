/* Sums the clock by process, region, thread and activity. */
#include "libpp/view/teams.h"

#include "libpp/profile/directive.h"
#include "libpp/profile/openmp.h"
#include "libpp/query/match.h"

/* One run's directives. */
struct directives {
	const struct pp_profile *profile;
	struct pp_directive *by_region;
	struct pp_matcher *matcher; /* of a comparison, or NULL */
};

/* What the regions of one process show together. */
struct process {
	struct intern threads; /* seen in a region or in the runtime */
	struct intern default_threads; /* seen in a region that has the default team */
	size_t default_team; /* the most that were seen in a region that has it */
	bool has_other_teams;
	uint32_t leader; /* the thread that works between the regions; 0 for the first */
};

bool pp_teams_count_waits(const struct pp_selection *selection)
{
	return pp_selection_waits(selection) &&
	       pp_selection_clock(selection)->event->flags & DB_EVENT_NANOSECONDS;
}

static bool is_counted(const struct pp_selection *run, const struct pp_sample *sample, void *clock)
{
	if (!pp_event_is_waits(sample->context->event))
		return pp_sample_column(run, sample) == *(const size_t *)clock;
	return sample->frame->activity == PP_OPENMP && sample->context->wait != DB_WAIT_CPU &&
	       pp_selection_clock(run) && pp_teams_count_waits(run);
}

struct pp_thread_time pp_thread_time_of(const struct pp_row *thread, enum pp_run run)
{
	struct pp_thread_time time = { 0 };

	vec_for_each(row, &thread->rows) {
		const struct pp_frame *frame = (*row)->sample->frame;
		struct pp_count count = (*row)->sums[run].count;

		if (pp_event_is_waits((*row)->sample->context->event))
			time.asleep += count.weight;
		if (frame->activity == PP_OPENMP)
			time.runtime += count.weight;
		else if (frame->parallel_region || frame->activity == PP_COMPUTATION)
			pp_count_add(&time.work, count);
		if (frame->activity == PP_MPI)
			time.in_mpi += count.weight;
	}
	return time;
}

bool pp_teams_may_lack_threads(const struct pp_selection *run)
{
	const struct pp_input *input = run->profile->input;

	return pp_selection_is_narrowed(run) || run->is_symbol_chosen ||
	       run->profile->lacks_threads || pp_input_chooses_code(input) ||
	       input->spec.values[PP_TAG_CPU].count || input->spec.values[PP_TAG_TID].count;
}

/* A filter may hide a thread that worked, which must not count as idle. So then none is read. */
static struct directives read_directives(const struct pp_selection *run)
{
	const struct pp_profile *profile = run->profile;
	bool is_whole = !pp_teams_may_lack_threads(run);
	size_t count = profile->parallel_regions.count;
	struct directives directives = { .profile = profile,
					 .by_region =
						 must_allocate(struct pp_directive, count + 1) };
	bool may_resize = count && pp_openmp_may_resize(profile);
	const struct pp_source_options as_recorded = { 0 };
	struct pp_notes unwanted = { 0 };
	struct pp_sources sources;

	pp_sources_init(&sources, profile, &as_recorded, &unwanted);
	for (size_t i = 0; is_whole && i < count; i++) {
		directives.by_region[i] =
			pp_directive_read(&sources, &profile->parallel_regions.items[i]);
		if (may_resize)
			directives.by_region[i].has_default_team = false;
	}
	pp_sources_free(&sources);
	pp_notes_free(&unwanted);
	return directives;
}

/* The region's body may be the other run's. */
static struct pp_directive directive_of(const struct directives *directives,
					const struct pp_region *region)
{
	const struct pp_profile *profile = directives->profile;
	bool is_own = region->row->run->profile == profile;

	for (size_t i = 0; region->body && i < profile->parallel_regions.count; i++) {
		const struct pp_symbol *body = profile->parallel_regions.items[i].body;

		if (is_own ? body == region->body :
			     pp_match_function(directives->matcher, body) ==
				     pp_match_function(directives->matcher, region->body))
			return directives->by_region[i];
	}
	return (struct pp_directive){ 0 };
}

/* Returns the region's time on a CPU. */
static uint64_t time_region(struct pp_region *region, enum pp_run run, struct process *process)
{
	struct pp_region_time *time = &region->times[run];
	uint64_t asleep = 0;

	vec_for_each(thread, &region->row->rows) {
		const struct pp_context *context = (*thread)->sample->context;
		struct pp_thread_time own = pp_thread_time_of(*thread, run);

		if (!(*thread)->sums[run].count.samples)
			continue;
		time->runtime += own.runtime;
		asleep += own.asleep;
		if (region->body || own.runtime)
			must(intern_add(&process->threads, &context->tid, sizeof(context->tid),
					&(uint32_t){ 0 }));
		if (!region->body && context->tid != (process->leader ?: context->pid))
			continue;
		time->work += own.work.weight;
		time->in_mpi += own.in_mpi;
		time->least = time->threads ? MIN(time->least, own.work.weight) : own.work.weight;
		time->threads++;
		if (own.work.weight > time->most.weight) {
			time->most = own.work;
			time->slowest_in_mpi = own.in_mpi;
		}
	}
	return time->work + time->runtime - asleep;
}

/* Each thread that opens regions has a pool of its own. Teams that share no thread show that. */
static void add_default_team(struct process *process, const struct pp_region *region,
			     enum pp_run run)
{
	size_t threads = region->times[run].threads;
	size_t known = intern_count(&process->default_threads);

	vec_for_each(thread, &region->row->rows) {
		const uint32_t *tid = &(*thread)->sample->context->tid;

		if ((*thread)->sums[run].count.samples)
			must(intern_add(&process->default_threads, tid, sizeof(*tid),
					&(uint32_t){ 0 }));
	}
	if (known > 1 && threads > 1 && intern_count(&process->default_threads) == known + threads)
		process->has_other_teams = true;
	process->default_team = MAX(process->default_team, threads);
}

static void size_team(struct pp_region_time *time, struct pp_directive directive,
		      const struct process *process)
{
	size_t pool = intern_count(&process->threads);

	time->team = MAX(time->threads, directive.threads);
	if (directive.has_default_team)
		time->team = process->has_other_teams ? process->default_team : pool;
	/* A thread that sleeps throughout may have no sample anywhere. */
	time->is_team_unknown = !directive.threads && (time->team < pool || time->team == 1);
	if (time->threads < time->team)
		time->least = 0;
}

static bool is_in_a_region(const struct pp_region *regions, size_t count, enum pp_run run,
			   uint32_t tid)
{
	for (size_t i = 0; i < count; i++)
		vec_for_each(thread, &regions[i].row->rows)
			if (regions[i].body && (*thread)->sums[run].count.samples &&
			    (*thread)->sample->context->tid == tid)
				return true;
	return false;
}

/* 0 for the process's first thread. If that is in no region, another opens them. Then it is whichever
 * works most outside them, of the first and of their threads.
 */
static uint32_t find_leader(const struct pp_region *regions, size_t count, enum pp_run run)
{
	const struct pp_region *serial = NULL;
	uint32_t leader = 0, first = 0;
	uint64_t most = 0;

	for (size_t i = 0; i < count; i++)
		if (!regions[i].body)
			serial = &regions[i];
	if (!serial)
		return 0;
	vec_for_each(thread, &serial->row->rows) {
		const struct pp_context *context = (*thread)->sample->context;
		uint64_t work = pp_thread_time_of(*thread, run).work.weight;
		bool is_first = context->tid == context->pid;

		if (work > most &&
		    (is_first || is_in_a_region(regions, count, run, context->tid))) {
			leader = context->tid;
			first = context->pid;
			most = work;
		}
	}
	if (is_in_a_region(regions, count, run, first))
		return 0;
	return leader;
}

/* Returns whether the process worked in any parallel region. */
static bool time_process(struct pp_region *regions, size_t count, enum pp_run run,
			 const struct directives *directives)
{
	struct process process = { .leader = find_leader(regions, count, run) };
	struct pp_count path = { 0 };
	size_t largest_team = 0;
	bool has_work = false;
	uint64_t busy = 0, stray_work = 0;

	for (size_t i = 0; i < count; i++) {
		const struct pp_region_time *time = &regions[i].times[run];

		busy += time_region(&regions[i], run, &process);
		pp_count_add(&path, time->most);
		if (!regions[i].body || !time->threads)
			continue;
		has_work |= time->work != 0;
		if (regions[i].is_stray_task)
			stray_work += time->work;
		if (directive_of(directives, &regions[i]).has_default_team)
			add_default_team(&process, &regions[i], run);
		else
			process.has_other_teams = true;
	}
	for (size_t i = 0; i < count; i++) {
		struct pp_region_time *time = &regions[i].times[run];

		time->path = path;
		time->busy = busy;
		time->stray_work = stray_work;
		if (regions[i].body && time->threads)
			size_team(time, directive_of(directives, &regions[i]), &process);
		largest_team = MAX(largest_team, time->team);
	}
	for (size_t i = 0; i < count; i++)
		if (!regions[i].body)
			regions[i].times[run].team = MAX(largest_team, 1);
	intern_free(&process.threads);
	intern_free(&process.default_threads);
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
		region.is_stray_task = found->is_stray_task;
		region.is_nested = found->is_nested;
		region.is_shared_end = found->is_shared_end;
		region.name = pp_parallel_region_name(profile, found);
	}
	return region;
}

static int compare_regions(const void *a, const void *b)
{
	const struct pp_region *x = a, *y = b;

	if (!x->body != !y->body)
		return x->body ? -1 : 1;
	if (x->times[PP_NOW].most.weight != y->times[PP_NOW].most.weight)
		return COMPARE(y->times[PP_NOW].most.weight, x->times[PP_NOW].most.weight);
	return COMPARE(x->row->order, y->row->order);
}

static void add_process(struct pp_teams *teams, const struct pp_row *process, size_t runs,
			const struct directives *directives)
{
	VEC(struct pp_region) regions = { 0 };
	bool has_work = false;

	vec_for_each(row, &process->rows)
		must_push(&regions, region_of(*row));
	for (enum pp_run run = PP_NOW; run < runs; run++)
		has_work |= time_process(regions.items, regions.count, run, &directives[run]);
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
	const char *process_keys = selection->baseline ? "rank,program" : "host,rank,pid";
	size_t runs = pp_selection_run_count(selection);
	struct directives directives[PP_RUNS] = { 0 };
	struct pp_teams teams = { 0 };
	struct pp_matcher *matcher;
	size_t column;

	if (!clock)
		return teams;
	column = clock - selection->columns.items;
	teams.root = pp_group(&(struct pp_query){
		.selection = selection,
		.levels = { PP_KEYS(process_keys), PP_KEYS("parallel-region"), PP_KEYS("tid"),
			    PP_KEYS("activity,event") },
		.accepts = is_counted,
		.ctx = &column,
	});
	vec_sort(&teams.root->rows, compare_processes);
	matcher = selection->baseline ? pp_matcher_create(selection) : NULL;
	for (enum pp_run run = PP_NOW; run < runs; run++) {
		directives[run] = read_directives(pp_selection_run(selection, run));
		directives[run].matcher = matcher;
	}
	vec_for_each(process, &teams.root->rows)
		add_process(&teams, *process, runs, directives);
	for (enum pp_run run = PP_NOW; run < runs; run++)
		free(directives[run].by_region);
	pp_matcher_free(matcher);
	return teams;
}

void pp_teams_free(struct pp_teams *teams)
{
	vec_free(&teams->regions);
	pp_row_free(teams->root);
}
