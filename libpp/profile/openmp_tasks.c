/* Gives a region to the tasks that run at its last barrier, when its body has left the stack.
 *
 * The opening thread runs them beneath the call that opened it. A thread of the pool does not, so
 * there a task goes to the region in which it was otherwise seen, or to the one that it is written in.
 */
#include "libpp/profile/loader.h"
#include "libpp/profile/openmp.h"
#include "libutil/text.h"

/* gcc may give the call that opens a region the line of the statement before. */
#define MOST_LINES_EARLY 3

/* Regions are known by their index + 1. */
struct task {
	bool is_task;
	bool has_several_regions;
	uint16_t region;
	uint16_t pool_region; /* that it is given in the pool's threads */
};

struct placer {
	struct pp_profile *profile;
	const bool *is_in_task; /* by frame */
	struct task *tasks; /* by symbol */
	uint16_t *opened; /* by location: a region of which only tasks were seen */
};

bool pp_openmp_is_task_entry(const char *name)
{
	return text_starts_with(name, ".omp_task_entry.");
}

/* gcc names tasks as it does regions. But libgomp calls a region's body from its outermost frame. */
bool pp_openmp_starts_task(const struct pp_frame *frame)
{
	const struct pp_frame *caller = frame->caller;

	if (pp_openmp_is_task_entry(frame->location->symbol->mangled))
		return true;
	if (!caller || !caller->caller || caller->activity != PP_OPENMP ||
	    caller->caller->activity != PP_OPENMP)
		return false;
	return text_starts_with(caller->location->image->short_name, "libgomp") ||
	       text_matches(TEXT_GLOBS("gomp_*", "GOMP_task*"), caller->location->symbol->mangled);
}

static bool is_first_of_task(const struct placer *placer, const struct pp_frame *frame)
{
	return placer->is_in_task[frame->index] &&
	       !(frame->caller && placer->is_in_task[frame->caller->index]);
}

/* The outlined function whose directive is at the line of @opener, or NULL. */
static const struct pp_symbol *body_opened_at(const struct pp_profile *profile,
					      const struct pp_location *opener)
{
	struct sym_line call = pp_location_line(opener), line;
	struct sym_image *binary = opener->image->binary;
	const struct sym_symbol *nearest = NULL;
	uint32_t last = call.line + MOST_LINES_EARLY;

	for (size_t i = 0; binary && call.file && i < sym_function_count(binary); i++) {
		const struct sym_symbol *function = sym_function_by_index(binary, i);

		if (!pp_outlined_mark(function->name) ||
		    !sym_line_at(binary, function->address, &line))
			continue;
		if (line.file == call.file && line.line >= call.line && line.line <= last) {
			nearest = function;
			last = line.line - 1;
		}
	}
	return nearest ? pp_symbol_of_binary(profile, opener->image, nearest) : NULL;
}

static void find_tasks(struct placer *placer)
{
	vec_for_each(frame, &placer->profile->frames)
		if (is_first_of_task(placer, *frame))
			placer->tasks[(*frame)->location->symbol->index].is_task = true;
}

/* Passes the regions that are known so far on to the tasks beneath them. */
static void place_beneath_regions(struct placer *placer)
{
	vec_for_each(item, &placer->profile->frames) {
		struct pp_frame *frame = *item;
		struct task *task = &placer->tasks[frame->location->symbol->index];

		if (placer->is_in_task[frame->index] && frame->caller) {
			frame->parallel_region = frame->caller->parallel_region;
		} else if (!frame->parallel_region && frame->activity == PP_OPENMP) {
			const struct pp_location *opener = pp_openmp_call_above(frame);

			frame->parallel_region = opener ? placer->opened[opener->index] : 0;
		}
		if (!task->is_task || !frame->parallel_region)
			continue;
		if (task->region && task->region != frame->parallel_region)
			task->has_several_regions = true;
		task->region = frame->parallel_region;
	}
}

static uint16_t only_region_of(const struct placer *placer, const struct pp_symbol *symbol)
{
	const struct task *task = &placer->tasks[symbol->index];

	return task->has_several_regions ? 0 : task->region;
}

/* The body may have run in the pool alone, where nothing showed its opener. */
static uint16_t region_opened_for(struct placer *placer, const struct pp_symbol *task,
				  const struct pp_location *opener)
{
	struct pp_profile *profile = placer->profile;
	const struct pp_symbol *body = body_opened_at(profile, opener);
	uint16_t seen_in = only_region_of(placer, task);

	vec_for_each(region, &profile->parallel_regions) {
		uint16_t number = region - profile->parallel_regions.items + 1;
		bool is_another =
			region->opener || (body && pp_outlined_mark(region->body->mangled));

		if (region->body == body || (number == seen_in && !is_another)) {
			*region = (struct pp_parallel_region){ .body = body ?: region->body,
							       .opener = opener };
			return number;
		}
	}
	return pp_parallel_region_add(
		profile, (struct pp_parallel_region){ .body = body ?: task, .opener = opener });
}

static void find_openers(struct placer *placer)
{
	vec_for_each(item, &placer->profile->frames) {
		const struct pp_frame *frame = *item;
		const struct pp_location *opener;

		if (!is_first_of_task(placer, frame) || frame->parallel_region)
			continue;
		opener = pp_openmp_call_above(frame->caller);
		if (opener && !placer->opened[opener->index])
			placer->opened[opener->index] =
				region_opened_for(placer, frame->location->symbol, opener);
	}
}

/* The line of the last directive before @task's in its file, or 0. It may be another task's. */
static uint32_t directive_before(const struct pp_symbol *task, struct sym_line own)
{
	struct sym_image *binary = task->image->binary;
	struct sym_line line;
	uint32_t last = 0;

	for (size_t i = 0; i < sym_function_count(binary); i++) {
		const struct sym_symbol *function = sym_function_by_index(binary, i);

		if (pp_outlined_mark(function->name) &&
		    sym_line_at(binary, function->address, &line) && line.file == own.file &&
		    line.line < own.line)
			last = MAX(last, line.line);
	}
	return last;
}

/* The region whose directive comes just before the task's, in the same function; or 0. */
static uint16_t region_around(const struct pp_profile *profile, const struct pp_symbol *task)
{
	const struct pp_parallel_region own = { .body = task };
	bool is_outlined =
		pp_outlined_mark(task->mangled) || pp_openmp_is_task_entry(task->mangled);
	struct sym_line line = pp_symbol_line(task);
	uint32_t wanted;

	if (!is_outlined || !task->function || !line.file)
		return 0;
	wanted = directive_before(task, line);
	vec_for_each(region, &profile->parallel_regions) {
		struct sym_line directive = pp_parallel_region_line(region);

		if (!region->is_stray_task && directive.file == line.file &&
		    directive.line == wanted &&
		    !strcmp(pp_parallel_region_parent(profile, region),
			    pp_parallel_region_parent(profile, &own)))
			return region - profile->parallel_regions.items + 1;
	}
	return 0;
}

static uint16_t region_in_pool(struct placer *placer, const struct pp_symbol *symbol)
{
	const struct pp_parallel_region stray = { .body = symbol, .is_stray_task = true };
	struct task *task = &placer->tasks[symbol->index];

	if (!task->pool_region)
		task->pool_region = only_region_of(placer, symbol);
	if (!task->pool_region && !task->has_several_regions)
		task->pool_region = region_around(placer->profile, symbol);
	if (!task->pool_region)
		task->pool_region = pp_parallel_region_add(placer->profile, stray);
	return task->pool_region;
}

static void place_in_pool(struct placer *placer)
{
	vec_for_each(item, &placer->profile->frames) {
		struct pp_frame *frame = *item;

		if (!placer->is_in_task[frame->index] || frame->parallel_region)
			continue;
		if (is_first_of_task(placer, frame))
			frame->parallel_region = region_in_pool(placer, frame->location->symbol);
		else
			frame->parallel_region = frame->caller->parallel_region;
	}
}

void pp_openmp_place_tasks(struct pp_profile *profile, const bool *is_in_task)
{
	struct placer placer = { .profile = profile,
				 .is_in_task = is_in_task,
				 .tasks = must_allocate(struct task, pp_symbol_count(profile)),
				 .opened = must_allocate(uint16_t, profile->locations.count) };

	find_tasks(&placer);
	place_beneath_regions(&placer);
	find_openers(&placer);
	place_beneath_regions(&placer);
	place_in_pool(&placer);
	free(placer.tasks);
	free(placer.opened);
}
