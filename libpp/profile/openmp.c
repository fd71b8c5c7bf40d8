/* Finds the region of each frame.
 *
 * A compiler outlines a region into a function, and a sample belongs to the outermost such one on
 * its stack. One that ends in a call may leave the stack first, and then the runtime seems to call
 * its callee. The thread that opens a region also waits for its end, beneath the same call of the
 * runtime, and that is the region's too. The other threads wait in the runtime's pool, where nothing
 * tells one region from the next.
 */
#include "libpp/profile/openmp.h"

#include "libpp/profile/loader.h"
#include "libutil/text.h"

/* What is known of a function that the runtime was seen to call. */
struct body {
	const struct pp_location *opener;
	bool has_several_openers;
	bool was_seen_within_another;
	uint16_t region; /* its index + 1, once it has one */
};

struct finder {
	struct pp_profile *profile;
	const struct pp_symbol **entered; /* by frame: the outermost body on its stack */
	bool *is_in_task; /* by frame: it has a task on its stack, and no body above that */
	const struct pp_symbol **opened; /* by location: the body that a call there runs */
	struct body *bodies; /* by symbol */
	struct map has_regions; /* by image: one of the two below */
	char yes, no;
};

const char *pp_outlined_mark(const char *name)
{
	return strstr(name, "._omp_fn.") ?: strstr(name, ".omp_outlined");
}

static bool has_outlined_functions(struct finder *finder, const struct pp_image *image)
{
	char *answer = map_get(&finder->has_regions, image->index);

	if (!answer) {
		size_t count = image->binary ? sym_function_count(image->binary) : 0;

		answer = &finder->no;
		for (size_t i = 0; i < count; i++)
			if (pp_outlined_mark(sym_function_by_index(image->binary, i)->name))
				answer = &finder->yes;
		must(map_put(&finder->has_regions, image->index, answer));
	}
	return answer == &finder->yes;
}

static bool is_called_by_runtime(const struct pp_frame *frame)
{
	/* In a static program, the runtime's other functions call the C library in that image. */
	const char *const *starters = TEXT_GLOBS("GOMP_parallel*", "GOMP_teams*",
						 "gomp_thread_start", "__kmp_invoke_microtask");
	const struct pp_frame *caller = frame->caller;

	if (!caller || frame->activity != PP_COMPUTATION || caller->activity != PP_OPENMP ||
	    caller->location->image->is_system)
		return false;
	return caller->location->image != frame->location->image ||
	       text_matches(starters, caller->location->symbol->mangled);
}

static bool enters_region(struct finder *finder, const struct pp_frame *frame,
			  const bool *is_outlined)
{
	const struct pp_symbol *symbol = frame->location->symbol;

	if (is_outlined[symbol->index])
		return true;
	if (!is_called_by_runtime(frame) || !symbol->is_named)
		return false;
	return has_outlined_functions(finder, symbol->image) ||
	       (finder->profile->launched &&
		has_outlined_functions(finder, finder->profile->launched));
}

const struct pp_location *pp_openmp_call_above(const struct pp_frame *frame)
{
	/* In a static program, no image tells what starts a thread from the program's own code. */
	const char *const *pools = TEXT_GLOBS("gomp_thread_start", "__kmp_launch_worker*");

	for (; frame && frame->activity == PP_OPENMP; frame = frame->caller)
		if (text_matches(pools, frame->location->symbol->mangled))
			return NULL;
	return frame && !frame->location->image->is_system ? frame->location : NULL;
}

static void note_opener(struct finder *finder, const struct pp_symbol *symbol,
			const struct pp_location *opener)
{
	struct body *body = &finder->bodies[symbol->index];

	if (!finder->opened[opener->index] || pp_outlined_mark(symbol->mangled))
		finder->opened[opener->index] = symbol;
	if (body->opener && body->opener != opener)
		body->has_several_openers = true;
	body->opener = opener;
}

static bool is_opened_within(struct finder *finder, const struct pp_frame *frame,
			     const bool *is_outlined)
{
	return is_called_by_runtime(frame) && enters_region(finder, frame, is_outlined) &&
	       !pp_openmp_starts_task(frame);
}

static void find_bodies(struct finder *finder)
{
	const struct pp_profile *profile = finder->profile;
	AUTO_FREE bool *is_outlined = must_allocate(bool, pp_symbol_count(profile));

	vec_for_each(symbol, &profile->names->symbols)
		is_outlined[(*symbol)->index] = pp_outlined_mark((*symbol)->mangled);
	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;
		const struct pp_location *opener;

		if (frame->caller) {
			finder->entered[frame->index] = finder->entered[frame->caller->index];
			finder->is_in_task[frame->index] = finder->is_in_task[frame->caller->index];
		}
		if (finder->entered[frame->index] && is_opened_within(finder, frame, is_outlined))
			finder->bodies[frame->location->symbol->index].was_seen_within_another =
				true;
		if (finder->entered[frame->index] || finder->is_in_task[frame->index] ||
		    !enters_region(finder, frame, is_outlined))
			continue;
		if (pp_openmp_starts_task(frame)) {
			finder->is_in_task[frame->index] = true;
			continue;
		}
		finder->entered[frame->index] = frame->location->symbol;
		opener = pp_openmp_call_above(frame->caller);
		if (opener)
			note_opener(finder, frame->location->symbol, opener);
	}
}

uint16_t pp_parallel_region_add(struct pp_profile *profile, struct pp_parallel_region region)
{
	if (profile->parallel_regions.count == UINT16_MAX)
		return 0;
	must_push(&profile->parallel_regions, region);
	return profile->parallel_regions.count;
}

/* A function in which several regions end stands for them all, as the pool's threads cannot tell. */
static uint16_t region_of_body(struct finder *finder, const struct pp_symbol *symbol)
{
	struct pp_profile *profile = finder->profile;
	struct body *body = &finder->bodies[symbol->index];
	struct pp_parallel_region region;

	if (body->opener && !body->has_several_openers && !pp_outlined_mark(symbol->mangled)) {
		symbol = finder->opened[body->opener->index];
		body = &finder->bodies[symbol->index];
	}
	if (body->region)
		return body->region;
	region = (struct pp_parallel_region){
		.body = symbol,
		.opener = body->opener,
		.is_nested = body->was_seen_within_another && !body->opener,
		.is_shared_end = body->has_several_openers && !pp_outlined_mark(symbol->mangled),
	};
	if (region.is_shared_end)
		region.opener = NULL;
	body->region = pp_parallel_region_add(profile, region);
	return body->region;
}

void pp_parallel_regions_assign(struct pp_profile *profile)
{
	struct finder finder = {
		.profile = profile,
		.entered = must_allocate(const struct pp_symbol *, profile->frames.count),
		.is_in_task = must_allocate(bool, profile->frames.count),
		.opened = must_allocate(const struct pp_symbol *, profile->locations.count),
		.bodies = must_allocate(struct body, pp_symbol_count(profile)),
	};

	find_bodies(&finder);
	vec_for_each(item, &profile->frames) {
		struct pp_frame *frame = *item;
		const struct pp_symbol *body = finder.entered[frame->index];

		if (!body && frame->activity == PP_OPENMP) {
			const struct pp_location *call = pp_openmp_call_above(frame);

			body = call ? finder.opened[call->index] : NULL;
		}
		if (body)
			frame->parallel_region = region_of_body(&finder, body);
	}
	pp_openmp_place_tasks(profile, finder.is_in_task);
	free(finder.is_in_task);
	free(finder.entered);
	free(finder.opened);
	free(finder.bodies);
	map_free(&finder.has_regions);
}
