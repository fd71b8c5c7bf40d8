/* The kernel's figures are exact only in their sum: ticks split a task's time into user and system
 * time, and ticks alone measure a CPU. So time counts as unsampled only as far as a known cause can
 * explain it, or where the difference is more than those ticks can make by chance.
 */
#include "libcollect/account/account.h"

#include <math.h> /* for sqrt() alone, an instruction: a call would add libm to the collector */

#include "libcollect/record.h"

#define SIGMAS_OF_CHANCE 3
/* For threads' first periods to be worth a note. */
#define LEAST_FIRST_SAMPLES 20
#define LEAST_FIRST_SHARE 0.1

static enum account_unit unit_of(const struct event *event)
{
	if (event->is_clock)
		return ACCOUNT_NANOSECONDS;
	if (event->is_hardware &&
	    (strcasestr(event->name, "cyc") || strcasestr(event->name, "unhalted")))
		return ACCOUNT_CYCLES;
	return ACCOUNT_UNRELATED;
}

struct account_config account_configure(const struct collect_config *config, bool user_only)
{
	const struct event *best = config->events.items;
	bool any_samples_kernel = false;
	struct timespec tick;

	if (!best)
		return (struct account_config){ .event = UINT32_MAX };
	vec_for_each(event, &config->events) {
		if (unit_of(event) < unit_of(best))
			best = event;
		any_samples_kernel |= event->kernel && !user_only;
	}
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (struct account_config){
		.event = best - config->events.items,
		.unit = unit_of(best),
		.samples_user = best->user,
		.samples_kernel = best->kernel && !user_only,
		.keeps_kernel_time = !any_samples_kernel && unit_of(best) != ACCOUNT_UNRELATED &&
				     !config->start_paused && !config->image_filter,
		.samples_idle = !config->pids.count && !config->cgroup,
		/* A cycle is taken for a nanosecond. */
		.period_ns = config->frequency ? NS_PER_SEC / config->frequency : best->count,
		.tick_ns = tick.tv_nsec,
		.cpus = config->cpus.count ?: (size_t)sysconf(_SC_NPROCESSORS_ONLN),
	};
}

void account_sample(struct account *account, uint32_t event, enum account_fate fate,
		    uint64_t period)
{
	if (event != account->config.event)
		return;
	account->samples++;
	if (fate == ACCOUNT_LEFT_OUT)
		account->left_out_weight += period;
	else if (fate == ACCOUNT_IDLE && account->config.samples_idle)
		account->idle_weight += period;
	else
		account->kept_weight += period;
}

void account_first_sample(struct account *account, uint64_t period)
{
	if (account->counters != ACCOUNT_PER_THREAD || account->config.unit == ACCOUNT_UNRELATED)
		return;
	account->first_samples++;
	account->first_weight += period;
}

bool account_is_skewed(const struct account *account)
{
	return account->first_samples >= LEAST_FIRST_SAMPLES &&
	       account->first_weight > LEAST_FIRST_SHARE * account->kept_weight;
}

void account_loss(struct account *account, uint32_t event, enum db_loss cause, uint64_t count)
{
	if (event != account->config.event && event != RECORD_ANY_EVENT)
		return;
	if (cause == DB_LOSS_THROTTLED)
		account->was_throttled = true;
	else if (db_loss_name(cause)->counts_samples)
		account->lost_samples += count;
}

void account_thread(struct account *account, const char *program, uint64_t lifetime_ns)
{
	const struct account_config *config = &account->config;
	uint64_t likely = MIN(lifetime_ns, config->period_ns);

	if (account->counters != ACCOUNT_PER_THREAD || config->unit == ACCOUNT_UNRELATED)
		return;
	account->had_thread_counters = true;
	account->most_brief_ns += MIN(lifetime_ns, config->period_ns * config->cpus);
	if (program)
		db_coverage_add_unsampled(&account->suspects, DB_UNSAMPLED_BRIEF, program, likely);
	else
		account->unwanted_brief_ns += likely;
}

void account_detached(struct account *account, const char *program)
{
	db_coverage_add_unsampled(&account->suspects, DB_UNSAMPLED_DETACHED, program,
				  account->config.period_ns);
}

bool account_has_suspects(const struct account *account)
{
	return account->suspects.unsampled_ns[DB_UNSAMPLED_DETACHED] ||
	       account->suspects.unsampled_ns[DB_UNSAMPLED_BRIEF] * 100 > account->kept_weight;
}

static double excess(double value, double over)
{
	return MAX(0, value - over);
}

static double scheduled_ns(const struct cpu_time *kernel)
{
	return (double)kernel->user_ns + (double)kernel->system_ns;
}

/* In the modes that are sampled. perf's figure also has the processes that nobody waited for. */
static double counted_ns(const struct account *account)
{
	const struct cpu_time *kernel = &account->kernel;
	double total = MAX(scheduled_ns(kernel), excess(kernel->followed_ns, kernel->stolen_ns));

	if (!account->config.samples_user)
		return kernel->system_ns;
	return account->config.samples_kernel ? total : total - kernel->system_ns;
}

/* The time of tasks that had no counters: detached ones, and those far into their exit. */
static double unfollowed_ns(const struct account *account)
{
	if (!account->had_thread_counters && account->counters != ACCOUNT_PER_THREAD)
		return 0;
	return excess(scheduled_ns(&account->kernel), account->kernel.followed_ns);
}

/* Lost samples have a warning of their own, so their time is accounted for. */
static double lost_weight(const struct account *account)
{
	double all = account->kept_weight + account->left_out_weight + account->idle_weight;
	double mean = account->samples ? all / account->samples : account->config.period_ns;

	return mean * account->lost_samples;
}

/* The time that the samples stand for, those left out included. */
static double covered_ns(const struct account *account)
{
	double weight = account->kept_weight + account->left_out_weight + lost_weight(account);
	double followed = excess(counted_ns(account), unfollowed_ns(account));

	if (account->config.unit == ACCOUNT_NANOSECONDS)
		return weight;
	if (account->config.unit == ACCOUNT_UNRELATED || !account->kernel.events)
		return followed;
	return followed * MIN(1, (weight + account->idle_weight) / account->kernel.events);
}

static double left_out_share(const struct account *account)
{
	double weight = account->kept_weight + account->left_out_weight;

	return weight ? account->left_out_weight / weight : 0;
}

/* How far ticks may be off in measuring @ns. */
static double chance_ns(const struct account *account, double ns)
{
	return SIGMAS_OF_CHANCE * sqrt(ns * account->config.tick_ns);
}

static double take(double *missing, double most)
{
	double taken = MIN(*missing, most);

	*missing -= taken;
	return taken;
}

static double take_brief(const struct account *account, double *missing, double counted)
{
	double wanted = account->suspects.unsampled_ns[DB_UNSAMPLED_BRIEF];
	double scheduled = scheduled_ns(&account->kernel);
	double most = account->most_brief_ns;

	if (!wanted)
		return 0;
	/* A process that ends is freed without its counters. */
	if (account->config.samples_kernel)
		most += MIN(most, unfollowed_ns(account));
	if (scheduled > counted)
		most *= counted / scheduled;
	return take(missing, most) * wanted / (wanted + account->unwanted_brief_ns);
}

static void find_causes(const struct account *account, double unsampled[DB_UNSAMPLED_END])
{
	const struct account_config *config = &account->config;
	const struct cpu_time *kernel = &account->kernel;
	bool has_both_modes = config->samples_user && config->samples_kernel;
	bool has_left_out = account->left_out_weight || account->unwanted_brief_ns;
	double counted = counted_ns(account), missing = excess(counted, covered_ns(account));

	if (account->suspects.unsampled_ns[DB_UNSAMPLED_DETACHED])
		unsampled[DB_UNSAMPLED_DETACHED] = take(&missing, unfollowed_ns(account));
	if (config->unit == ACCOUNT_UNRELATED)
		return;
	if (!has_both_modes &&
	    missing < chance_ns(account, MIN(kernel->user_ns, kernel->system_ns)))
		return;
	unsampled[DB_UNSAMPLED_BRIEF] = take_brief(account, &missing, counted);
	if (has_left_out || missing < chance_ns(account, counted))
		return;
	if (account->was_throttled)
		unsampled[DB_UNSAMPLED_THROTTLED] = missing;
	else if (has_both_modes)
		unsampled[DB_UNSAMPLED_OTHER] = missing;
	else /* A process that no tick hit has all of its time put down to user mode. */
		unsampled[DB_UNSAMPLED_OTHER] =
			MIN(missing, excess(unfollowed_ns(account), kernel->system_ns));
}

static void share_out(const struct db_coverage *suspects, enum db_unsampled cause, uint64_t ns,
		      struct db_coverage *addition)
{
	uint64_t left = ns;

	for (size_t i = 0; i < DB_COVERAGE_PROGRAMS; i++) {
		const struct db_unsampled_program *program = &suspects->programs[i];
		uint64_t share;

		if (!program->ns || program->cause != cause)
			continue;
		share = MIN(left, (double)ns * program->ns / suspects->unsampled_ns[cause]);
		db_coverage_add_unsampled(addition, cause, program->name, share);
		left -= share;
	}
	db_coverage_add_unsampled(addition, cause, "", left);
}

void account_settle(struct account *account, const struct cpu_time *growth,
		    struct db_coverage *addition)
{
	const struct db_coverage *settled = &account->settled;
	double unsampled[DB_UNSAMPLED_END] = { 0 }, left_out, room = 0;

	account->kernel.user_ns += growth->user_ns;
	account->kernel.system_ns += growth->system_ns;
	account->kernel.stolen_ns += growth->stolen_ns;
	account->kernel.followed_ns += growth->followed_ns;
	account->kernel.events += growth->events;
	*addition = (struct db_coverage){ 0 };
	if (account->config.keeps_kernel_time)
		addition->kernel_ns = growth->system_ns * (1 - left_out_share(account));
	if (!counted_ns(account))
		return;

	left_out = covered_ns(account) * left_out_share(account);
	addition->counted_ns = excess(counted_ns(account) - left_out, settled->counted_ns);
	addition->sampled_ns = excess(covered_ns(account) - left_out, settled->sampled_ns);
	find_causes(account, unsampled);
	/* A file's counters only grow, so time that is stored under one cause stays there. */
	for (enum db_unsampled cause = 0; cause < DB_UNSAMPLED_END; cause++)
		room += unsampled[cause];
	room = excess(room, db_coverage_unsampled_ns(settled));
	for (enum db_unsampled cause = 0; cause < DB_UNSAMPLED_END; cause++)
		share_out(&account->suspects, cause,
			  take(&room, excess(unsampled[cause], settled->unsampled_ns[cause])),
			  addition);
	db_coverage_add(&account->settled, addition);
}

void account_restart(struct account *account)
{
	*account = (struct account){ .config = account->config, .counters = account->counters };
}
