/* A sample belongs to the outermost outlined function on its stack. The thread that opens a region
 * also waits for its end, beneath the same call of the runtime, and that is the region's too. The
 * other threads wait for it in the runtime's pool, where nothing tells one region from the next.
 */
#include "libpp/view/openmp.h"

#include "libutil/text.h"

#define PROCESS_KEYS (PP_BY(HOST) | PP_BY(RANK) | PP_BY(PID))

struct finder {
	struct pp_profile *profile;
	const struct pp_symbol **outlined; /* by frame */
	const struct pp_symbol **opened; /* by location: the region that a call there opens */
	const struct pp_symbol **parent; /* by symbol */
};

/* Where the parent's name ends in that of an outlined function; NULL in any other. */
static const char *outlined_mark(const char *name)
{
	return strstr(name, "._omp_fn.") ?: strstr(name, ".omp_outlined");
}

/* The call by which the program entered the runtime, above @frame; NULL in the pool's threads. */
static const struct pp_location *runtime_call(const struct pp_frame *frame)
{
	while (frame && frame->activity == PP_OPENMP)
		frame = frame->caller;
	return frame && !pp_image_is_system(frame->location->image) ? frame->location : NULL;
}

static void find_regions(struct finder *finder)
{
	vec_for_each(item, &finder->profile->frames) {
		const struct pp_frame *frame = *item;
		const struct pp_symbol *symbol = frame->location->symbol;
		const struct pp_location *call;

		finder->outlined[frame->index] =
			frame->caller ? finder->outlined[frame->caller->index] : NULL;
		if (finder->outlined[frame->index] || !outlined_mark(symbol->mangled))
			continue;
		finder->outlined[frame->index] = symbol;
		call = runtime_call(frame->caller);
		if (call) {
			finder->opened[call->index] = symbol;
			finder->parent[symbol->index] = call->symbol;
		}
	}
}

static const struct pp_symbol *region_of(const struct finder *finder, const struct pp_frame *frame)
{
	const struct pp_location *call = frame->activity == PP_OPENMP ? runtime_call(frame) : NULL;

	return finder->outlined[frame->index] ?: call ? finder->opened[call->index] : NULL;
}

static const char *name_of(const struct finder *finder, const struct pp_symbol *outlined)
{
	const struct pp_symbol *caller = finder->parent[outlined->index];
	AUTO_FREE char *mangled =
		strndup(outlined->mangled, outlined_mark(outlined->mangled) - outlined->mangled);
	AUTO_FREE char *parent =
		mangled ? sym_demangle(mangled, finder->profile->options->demangle) : NULL;
	struct sym_line line = pp_symbol_line(outlined);
	const char *name;

	if (!parent)
		return NULL;
	/* clang leaves the parent out of the name. */
	name = *parent ? parent : caller ? caller->name : "[unknown]";
	if (!line.file)
		return pp_profile_string(finder->profile, "%s (%s)", name, outlined->mangled);
	return pp_profile_string(finder->profile, "%s (%s:%u)", name, basename(line.file),
				 line.line);
}

static int add_sample(struct pp_openmp *openmp, const struct finder *finder,
		      const struct pp_sample *sample)
{
	const struct pp_symbol *outlined = region_of(finder, sample->frame);
	struct pp_team *team = pp_tally_group(&openmp->teams, sample, NULL);
	struct pp_region *region = pp_tally_group(&openmp->regions, sample, outlined);
	struct pp_region_thread *thread =
		region ? pp_tally_group(&openmp->threads, sample, region) : NULL;

	if (!team || !thread)
		return -ENOMEM;
	thread->region = region;
	region->team = team;
	region->outlined = outlined;
	region->name = region->name ?: outlined ? name_of(finder, outlined) : "[serial]";
	if (sample->frame->activity == PP_OPENMP)
		thread->runtime += sample->count.weight;
	else if (outlined || sample->frame->activity == PP_COMPUTATION)
		thread->work += sample->count.weight;
	return region->name ? 0 : -ENOMEM;
}

static int add_up(struct pp_openmp *openmp)
{
	struct intern workers = { 0 };
	int ret = 0;

	for (size_t i = 0; ret >= 0 && i < openmp->threads.groups.count; i++) {
		const struct pp_region_thread *thread = openmp->threads.groups.items[i];
		const struct pp_context *context = thread->sample->context;
		struct pp_region *region = thread->region;
		const uint64_t worker[] = { (uintptr_t)region->team, context->tid };
		uint32_t index;

		region->runtime += thread->runtime;
		if (!region->outlined && context->tid != context->pid)
			continue;
		region->work += thread->work;
		region->least = region->threads++ ? MIN(region->least, thread->work) : thread->work;
		region->most = MAX(region->most, thread->work);
		ret = region->outlined ? intern_add(&workers, worker, sizeof(worker), &index) : 0;
		region->team->threads += ret > 0;
	}
	intern_free(&workers);
	vec_for_each(item, &openmp->regions.groups) {
		struct pp_region *region = *item;

		*(region->outlined ? &region->team->parallel : &region->team->serial) +=
			region->most;
		if (region->outlined && region->threads < region->team->threads)
			region->least = 0;
	}
	return MIN(ret, 0);
}

static int order_regions(const struct pp_region *x, const struct pp_region *y)
{
	return COMPARE(x->sample->context->rank, y->sample->context->rank) ?:
		       COMPARE(x->team->sample, y->team->sample)	   ?:
		       COMPARE(!x->outlined, !y->outlined)		   ?:
		       COMPARE(y->work, x->work)			   ?:
		       COMPARE(x->sample, y->sample);
}

static int compare_regions(const void *a, const void *b)
{
	return order_regions(*(struct pp_region **)a, *(struct pp_region **)b);
}

static int compare_threads(const void *a, const void *b)
{
	const struct pp_region_thread *x = *(void **)a, *y = *(void **)b;

	return order_regions(x->region, y->region) ?:
		       COMPARE(x->sample->context->tid, y->sample->context->tid);
}

int pp_openmp_build(struct pp_openmp *openmp, struct pp_profile *profile)
{
	AUTO_FREE const struct pp_symbol **room =
		calloc(profile->frames.count + profile->locations.count + profile->symbols.count,
		       sizeof(void *));
	const struct pp_event *clock = pp_profile_clock(profile);
	struct finder finder = { .profile = profile, .outlined = room };

	*openmp = (struct pp_openmp){
		{ profile, PROCESS_KEYS, .size = sizeof(struct pp_team) },
		{ profile, PROCESS_KEYS, .size = sizeof(struct pp_region) },
		{ profile, PP_BY(TID), .size = sizeof(struct pp_region_thread) },
	};
	if (!room)
		return -ENOMEM;
	finder.opened = finder.outlined + profile->frames.count;
	finder.parent = finder.opened + profile->locations.count;
	find_regions(&finder);
	vec_for_each(sample, &profile->samples)
		if (sample->context->event == clock && add_sample(openmp, &finder, sample))
			return -ENOMEM;
	if (add_up(openmp))
		return -ENOMEM;
	vec_sort(&openmp->regions.groups, compare_regions);
	vec_sort(&openmp->threads.groups, compare_threads);
	return 0;
}

void pp_openmp_free(struct pp_openmp *openmp)
{
	pp_tally_free(&openmp->teams);
	pp_tally_free(&openmp->regions);
	pp_tally_free(&openmp->threads);
}
