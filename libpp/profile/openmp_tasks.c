/* Gives a region to the tasks that run at its last barrier, when its body has left the stack.
 *
 * The opening thread runs them beneath the call that opened it. A thread of the pool does not, so
 * there a task goes to the region in which it was otherwise seen, or to the only one there is.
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
	uint16_t stray_region; /* its own, for where that cannot be told */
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

static uint16_t add_region(struct pp_profile *profile, struct pp_parallel_region region)
{
	if (profile->parallel_regions.count == UINT16_MAX)
		return 0;
	must_push(&profile->parallel_regions, region);
	return profile->parallel_regions.count;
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

static void open_unseen_regions(struct placer *placer)
{
	struct pp_profile *profile = placer->profile;

	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;
		struct pp_parallel_region region;

		if (!is_first_of_task(placer, frame))
			continue;
		placer->tasks[frame->location->symbol->index].is_task = true;
		region = (struct pp_parallel_region){ .opener =
							      pp_openmp_call_above(frame->caller) };
		if (!region.opener || frame->caller->parallel_region ||
		    placer->opened[region.opener->index])
			continue;
		region.body = body_opened_at(profile, region.opener) ?: frame->location->symbol;
		placer->opened[region.opener->index] = add_region(profile, region);
	}
}

static void place_beneath_openers(struct placer *placer)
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

static uint16_t region_in_pool(struct placer *placer, const struct pp_symbol *symbol,
			       size_t region_count)
{
	struct task *task = &placer->tasks[symbol->index];

	if (task->region && !task->has_several_regions)
		return task->region;
	if (region_count == 1 &&
	    placer->profile->parallel_regions.items->body->image == symbol->image)
		return 1;
	if (!task->stray_region)
		task->stray_region = add_region(
			placer->profile,
			(struct pp_parallel_region){ .body = symbol, .is_stray_task = true });
	return task->stray_region;
}

static void place_in_pool(struct placer *placer)
{
	size_t region_count = placer->profile->parallel_regions.count;

	vec_for_each(item, &placer->profile->frames) {
		struct pp_frame *frame = *item;

		if (!placer->is_in_task[frame->index] || frame->parallel_region)
			continue;
		if (is_first_of_task(placer, frame))
			frame->parallel_region =
				region_in_pool(placer, frame->location->symbol, region_count);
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

	open_unseen_regions(&placer);
	place_beneath_openers(&placer);
	place_in_pool(&placer);
	free(placer.tasks);
	free(placer.opened);
}

const struct pp_parallel_region *pp_openmp_stray_task(const struct pp_profile *profile)
{
	vec_for_each(region, &profile->parallel_regions)
		if (region->is_stray_task)
			return region;
	return NULL;
}
