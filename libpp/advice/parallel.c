/* The rules about threads and ranks that wait for each other. */
#include "libpp/advice/rules.h"
#include "libpp/view/balance.h"
#include "libpp/view/openmp.h"
#include "libpp/profile/stacks.h"
#include "libutil/text.h"

#define PROCESS_KEYS (PP_BY(HOST) | PP_BY(RANK) | PP_BY(PID))
#define THREAD_KEYS (PROCESS_KEYS | PP_BY(TID))

/* A futex also serves conditions, barriers and joins, where waiting is the purpose. */
static bool is_contention(const struct pp_sample *sample)
{
	const char *const *locks =
		TEXT_GLOBS("*mutex*lock*", "*rwlock*lock*", "__lll_lock_wait*", "rwsem_down*",
			   "*RwLock*", "*Mutex*lock*", "GOMP_critical*", "GOMP_atomic*",
			   "omp_set_*lock*", "__kmpc_critical*");

	if (!(sample->context->event->flags & DB_EVENT_WAITS) ||
	    sample->context->wait != DB_WAIT_LOCK)
		return false;
	for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller)
		if (text_matches(locks, frame->location->symbol->mangled))
			return true;
	return false;
}

double pp_lock_weight(const struct pp_adviser *adviser)
{
	double ns = 0;

	vec_for_each(sample, &adviser->profile->samples)
		ns += is_contention(sample) ? sample->count.weight : 0;
	return adviser->ns_per_weight ? ns / adviser->ns_per_weight : 0;
}

struct lock {
	const struct pp_sample *sample;
	const struct pp_sample *heaviest;
	uint64_t ns;
	uint64_t waits;
	uint64_t longest;
};

static int add_lock(struct pp_adviser *adviser, const struct lock *lock)
{
	const struct pp_location *caller = pp_stack_own_location(lock->heaviest);
	const char *name = pp_key_text(PP_KEY_OBJECT, adviser->profile, lock->sample);

	return pp_adviser_add(
		adviser, lock->ns / adviser->ns_per_weight,
		(struct pp_finding){
			.symbol = caller ? caller->symbol : NULL,
			.line = caller ? pp_location_line(caller) : (struct sym_line){ 0 },
			.evidence =
				name ? pp_profile_string(
					       adviser->profile,
					       "Threads waited %ju times for the lock %s, for up to %.3f ms.",
					       (uintmax_t)lock->waits, name,
					       (double)lock->longest / NS_PER_MS) :
				       NULL,
			.remedy =
				"Do less while holding it, split it, or give each thread its own data. `opreport --wakers` shows who held it." });
}

int pp_check_locks(struct pp_adviser *adviser)
{
	struct pp_tally locks = { adviser->profile, PP_BY(WAIT) | PP_BY(OBJECT),
				  .size = sizeof(struct lock) };
	struct lock *lock;
	int ret = 0;

	vec_for_each(sample, &adviser->profile->samples) {
		if (ret || !adviser->ns_per_weight || !is_contention(sample))
			continue;
		lock = pp_tally_group(&locks, sample, NULL);
		ret = lock ? 0 : -ENOMEM;
		if (lock &&
		    (!lock->heaviest || sample->count.weight > lock->heaviest->count.weight))
			lock->heaviest = sample;
		if (lock)
			lock->ns += sample->count.weight;
	}
	for (size_t i = 0; !ret && i < adviser->profile->peaks.count; i++) {
		const struct pp_sample *peak = &adviser->profile->peaks.items[i];

		lock = pp_tally_group(&locks, peak, NULL);
		if (!lock) {
			ret = -ENOMEM;
			break;
		}
		lock->waits += peak->count.samples;
		lock->longest = MAX(lock->longest, peak->count.weight);
	}
	vec_for_each(item, &locks.groups)
		if (!ret && ((struct lock *)*item)->heaviest)
			ret = add_lock(adviser, *item);
	pp_tally_free(&locks);
	return ret;
}

/* If all @members worked as long as the slowest, perfect balance would save this much of it. */
static double at_stake(double sum, double most, size_t members)
{
	return sum * (1 - sum / members / most);
}

static const char *describe_spread(struct pp_adviser *adviser, const char *slowest, double sum,
				   double most, size_t members, const char *kind)
{
	return slowest ? pp_profile_string(adviser->profile,
					   "Of %zu %s, %s works %.2f times as long as the mean.",
					   members, kind, slowest, most * members / sum) :
			 NULL;
}

/* Time spent waiting in the runtime shrinks with the work's, so what is at stake grows by it. */
static double with_waiting(const struct pp_adviser *adviser, const struct pp_openmp *openmp)
{
	double all = adviser->clock->weight, busy = all;

	vec_for_each(item, &openmp->regions.groups)
		busy -= ((const struct pp_region *)*item)->runtime;
	return busy > 0 ? all / busy : 1;
}

static int check_regions(struct pp_adviser *adviser, bool *has_regions)
{
	struct pp_openmp openmp;
	int ret = pp_openmp_build(&openmp, adviser->profile);
	double scale = with_waiting(adviser, &openmp);

	for (size_t i = 0; !ret && i < openmp.regions.groups.count; i++) {
		const struct pp_region *region = openmp.regions.groups.items[i];
		size_t threads = region->team->threads;

		*has_regions |= !!region->outlined;
		if (region->outlined && region->most)
			ret = pp_adviser_add(
				adviser, scale * at_stake(region->work, region->most, threads),
				(struct pp_finding){
					.symbol = region->outlined,
					.evidence = describe_spread(
						adviser,
						pp_profile_string(adviser->profile,
								  "the slowest in the region %s",
								  region->name),
						region->work, region->most, threads, "threads"),
					.remedy =
						"Use schedule(dynamic) or schedule(guided), or divide the iterations by their cost. "
						"`opreport --openmp=threads` gives each thread's time." });
	}
	pp_openmp_free(&openmp);
	return ret;
}

/* Threads of one process that run the same function are taken to share one job. */
int pp_check_threads(struct pp_adviser *adviser)
{
	struct pp_balance balance = { 0 };
	bool has_regions = false;
	int ret = check_regions(adviser, &has_regions);

	if (ret || has_regions)
		return ret;
	ret = pp_balance_build(&balance, adviser->profile, adviser->clock,
			       PROCESS_KEYS | PP_BY(FUNCTION), THREAD_KEYS);
	for (size_t i = 0; !ret && i < balance.spreads.groups.count; i++) {
		const struct pp_spread *spread = balance.spreads.groups.items[i];
		const struct pp_symbol *symbol = spread->sample->frame->location->symbol;

		if (spread->present > 1 && !pp_image_is_system(symbol->image))
			ret = pp_adviser_add(
				adviser, at_stake(spread->sum, spread->most, spread->present),
				(struct pp_finding){
					.symbol = symbol,
					.evidence = describe_spread(
						adviser,
						pp_key_text(PP_KEY_TID, adviser->profile,
							    spread->slowest),
						spread->sum, spread->most, spread->present,
						"threads that run it"),
					.remedy =
						"Cut the work into smaller pieces, and let each thread take the next from a queue." });
	}
	pp_tally_free(&balance.spreads);
	return ret;
}

static const struct pp_spread *most_uneven(const struct pp_balance *balance)
{
	const struct pp_spread *worst = NULL;
	double largest = 0;

	vec_for_each(item, &balance->spreads.groups) {
		const struct pp_spread *spread = *item;
		double excess = spread->most - (double)spread->sum / balance->members;

		if (spread->sample->frame->activity == PP_COMPUTATION && excess > largest) {
			largest = excess;
			worst = spread;
		}
	}
	return worst;
}

int pp_check_ranks(struct pp_adviser *adviser)
{
	struct pp_balance whole = { 0 }, functions = { 0 };
	int ret = pp_balance_build(&whole, adviser->profile, adviser->clock, PP_BY(ACTIVITY),
				   PP_BY(RANK));
	const struct pp_spread *all = ret ? NULL : most_uneven(&whole), *worst;

	if (all)
		ret = pp_balance_build(&functions, adviser->profile, adviser->clock,
				       PP_BY(ACTIVITY) | PP_BY(SYMBOL), PP_BY(RANK));
	worst = all && !ret ? most_uneven(&functions) : NULL;
	if (worst)
		ret = pp_adviser_add(
			adviser,
			(double)adviser->clock->weight / all->sum *
				at_stake(all->sum, all->most, whole.members),
			(struct pp_finding){
				.symbol = worst->sample->frame->location->symbol,
				.evidence = describe_spread(
					adviser,
					pp_key_text(PP_KEY_RANK, adviser->profile, all->slowest),
					all->sum, all->most, whole.members, "ranks"),
				.remedy =
					"Divide the data by its cost, so that the others do not wait in MPI. `opreport --balance=rank` gives each function's spread." });
	pp_tally_free(&whole.spreads);
	pp_tally_free(&functions.spreads);
	return ret;
}
