/* What the workloads' profiles must show. */
#include <inttypes.h>
#include <math.h>

#include "control/selftest/selftest.h"
#include "libdb/loss.h"
#include "libutil/text.h"

#define LEAST_SAMPLES 100
#define LONGEST_RUN_NS (16 * NS_PER_SEC)
#define LEAST_WHOLE_PERCENT 90
#define LEAST_WHOLE_PRECISE_PERCENT 50
#define LEAST_SPINNER_PERCENT 2
#define TOTAL_SLACK 0.05
/* The workload's own stack and code, which it first touches while it is being recorded. */
#define MOST_OTHER_FAULTS 200
#define MAX_PARTS 3
#define EXAMPLE_SIZE 300

/* The weight of the lines that have each of some names. */
struct shares {
	const char *names[MAX_PARTS];
	double weights[MAX_PARTS];
	double named;
	double all;
};

/* Each of these has a fifth of the workload's time, or more. */
static const char *const spinners[] = { "left ", "right ", "middle ", "leaf " };

struct stack_tally {
	double innermost[ARRAY_SIZE(spinners)];
	double whole;
	double cut;
	double wrong;
	double all;
	char example[EXAMPLE_SIZE]; /* of a wrong one, or else of a cut one */
};

/* A slow clock or a busy hypervisor gives few samples. The workload then runs again, for longer. */
static int run_long_enough(struct trial *trial, struct trial_result *result, struct error *err)
{
	int ret;

	trial->run_ns = NS_PER_SEC;
	for (;;) {
		ret = trial_run(trial, result, err);
		if (ret || trial->starves || !result->stats.samples ||
		    result->stats.samples >= LEAST_SAMPLES || trial->run_ns >= LONGEST_RUN_NS)
			return ret;
		trial->run_ns *= 4;
	}
}

static bool record(struct trial *trial, struct trial_result *result, struct finding *finding)
{
	struct error err;
	int ret = run_long_enough(trial, result, &err);

	/* Before Linux 6.14, perf_ibs_init() refuses all that an ordinary user may ask for. */
	if (ret == -EINVAL && text_starts_with(trial->event, "ibs_") && geteuid())
		ret = -EACCES;
	if (ret) {
		finding_set_error(finding, ret, &err);
		return false;
	}
	if (result->stats.samples < LEAST_SAMPLES && !trial->starves) {
		finding_set(finding, VERDICT_FAIL, "only %" PRIu64 " samples came",
			    result->stats.samples);
		return false;
	}
	return true;
}

static bool read_back(const struct trial *trial, const char *by, trial_stack_fn visit, void *ctx,
		      struct finding *finding)
{
	struct error err;

	if (!trial_read(trial, by, visit, ctx, &err))
		return true;
	finding_set(finding, VERDICT_FAIL, "%s", err.text);
	return false;
}

static enum verdict verdict_if(bool holds)
{
	return holds ? VERDICT_PASS : VERDICT_FAIL;
}

static void add_to_shares(char *frames, double weight, void *ctx)
{
	struct shares *shares = ctx;

	shares->all += weight;
	for (size_t i = 0; i < MAX_PARTS; i++) {
		if (shares->names[i] && strstr(frames, shares->names[i])) {
			shares->weights[i] += weight;
			shares->named += weight;
		}
	}
}

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

/* Within four standard deviations of so many samples, and two points more. */
static bool is_near(double got, double wanted, double samples)
{
	return fabs(got - wanted) <= 4 * sqrt(wanted * (100 - wanted) / samples) + 2;
}

void check_split(struct trial *trial, struct finding *finding)
{
	static const double wanted[MAX_PARTS] = { 60, 30, 10 };
	struct shares shares = { .names = { "selftest_sixty", "selftest_thirty", "selftest_ten" } };
	struct trial_result result;
	double got[MAX_PARTS];
	bool holds = true;

	trial->workload = workload_split;
	if (!record(trial, &result, finding) ||
	    !read_back(trial, NULL, add_to_shares, &shares, finding))
		return;
	for (size_t i = 0; i < MAX_PARTS; i++) {
		got[i] = percent(shares.weights[i], shares.all);
		if (!is_near(got[i], wanted[i], (double)result.stats.samples))
			holds = false;
	}
	finding_set(finding, verdict_if(holds),
		    "%.1f/%.1f/%.1f for 60/30/10, in %" PRIu64 " samples", got[0], got[1], got[2],
		    result.stats.samples);
}

static uint64_t samples_lost(const struct collect_stats *stats)
{
	uint64_t lost = 0;

	for (enum db_loss cause = 0; cause < DB_LOSS_END; cause++)
		if (db_loss_name(cause)->counts_samples)
			lost += stats->lost[cause];
	return lost;
}

/* A second counter tells how many periods there were. Each must be a sample, or counted as lost. */
void check_total(struct trial *trial, struct finding *finding)
{
	struct trial_result result;
	double periods, accounted;

	trial->workload = workload_split;
	trial->counts_too = true;
	if (!record(trial, &result, finding))
		return;
	if (result.count_failure) {
		finding_set_error(finding, result.count_failure, &result.count_error);
		return;
	}
	periods = (double)result.counted / (double)result.period;
	accounted = (double)(result.stats.samples + samples_lost(&result.stats));
	if (result.stats.lost[DB_LOSS_THROTTLED] && accounted < periods * (1 - TOTAL_SLACK)) {
		finding_set(finding, VERDICT_SKIP,
			    "the kernel throttled it: see kernel.perf_event_max_sample_rate");
		return;
	}
	finding_set(finding, verdict_if(fabs(accounted - periods) <= TOTAL_SLACK * periods),
		    "%" PRIu64 " samples and %" PRIu64 " lost, for %.0f periods",
		    result.stats.samples, samples_lost(&result.stats), periods);
}

/* The workload's own frames in @frames, each without its prefix and with a space after it. */
static void own_frames(char *frames, char *own, size_t size)
{
	size_t used = 0;

	*own = '\0';
	while (frames && used < size) {
		const char *frame = strsep(&frames, ";");

		if (text_starts_with(frame, WORKLOAD_PREFIX))
			used += snprintf(own + used, size - used, "%s ",
					 frame + strlen(WORKLOAD_PREFIX));
	}
}

static void add_stack(char *frames, double weight, void *ctx)
{
	static const char *const paths[] = { "root left leaf ", "root right middle leaf " };
	struct stack_tally *tally = ctx;
	bool is_cut = strstr(frames, "[cut]"), is_true = false;
	char all[EXAMPLE_SIZE], own[EXAMPLE_SIZE];

	snprintf(all, sizeof(all), "%s", frames);
	own_frames(frames, own, sizeof(own));
	tally->all += weight;
	for (size_t i = 0; i < ARRAY_SIZE(spinners); i++)
		if (text_ends_with(own, spinners[i]))
			tally->innermost[i] += weight;
	/* A cut stack has only the inner end of a path. */
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (text_starts_with(paths[i], own) || (is_cut && strstr(paths[i], own)))
			is_true = true;
	if (!is_true) {
		tally->wrong += weight;
		memcpy(tally->example, all, sizeof(all));
	} else if (is_cut) {
		tally->cut += weight;
		if (tally->wrong == 0)
			memcpy(tally->example, all, sizeof(all));
	} else if (*own) {
		tally->whole += weight;
	}
}

/* An address that is stuck in one function would otherwise pass, whenever that is on the stack. */
static bool misses_a_function(const struct stack_tally *tally)
{
	for (size_t i = 0; i < ARRAY_SIZE(spinners); i++)
		if (percent(tally->innermost[i], tally->all) < LEAST_SPINNER_PERCENT)
			return true;
	return false;
}

static void judge_stacks(struct trial *trial, double least_whole, struct finding *finding)
{
	struct stack_tally tally = { 0 };
	struct trial_result result;
	double whole;
	bool holds, misses;

	trial->workload = workload_stacks;
	trial->with_stacks = true;
	if (!record(trial, &result, finding) || !read_back(trial, NULL, add_stack, &tally, finding))
		return;
	whole = percent(tally.whole, tally.all);
	misses = misses_a_function(&tally);
	holds = whole >= least_whole && tally.wrong == 0 && !misses;
	if (holds)
		*tally.example = '\0';
	finding_set(finding, verdict_if(holds),
		    "%.1f%% whole, %.1f%% cut, %.1f%% false, in %" PRIu64 " samples%s%s%s", whole,
		    percent(tally.cut, tally.all), percent(tally.wrong, tally.all),
		    result.stats.samples, misses ? "; a busy function has almost none" : "",
		    *tally.example ? "; such as: " : "", tally.example);
}

void check_stacks(struct trial *trial, struct finding *finding)
{
	judge_stacks(trial, LEAST_WHOLE_PERCENT, finding);
}

/* Data addresses need precise samples, whose stacks are from a later moment than their addresses.
 * Where the two do not agree, a stack is to be cut.
 */
void check_precise_stacks(struct trial *trial, struct finding *finding)
{
	trial->with_addresses = true;
	judge_stacks(trial, LEAST_WHOLE_PRECISE_PERCENT, finding);
}

/* IBS also samples operations that touch no memory, so only those in the two arrays are compared. */
void check_addresses(struct trial *trial, struct finding *finding)
{
	struct shares shares = { .names = { "selftest_hot_data", "selftest_cold_data" } };
	struct trial_result result;
	double samples, hot;

	trial->workload = workload_data;
	trial->with_addresses = true;
	if (!record(trial, &result, finding) ||
	    !read_back(trial, "data", add_to_shares, &shares, finding))
		return;
	samples = (double)result.stats.samples * percent(shares.named, shares.all) / 100;
	hot = percent(shares.weights[0], shares.named);
	finding_set(finding, verdict_if(samples >= LEAST_SAMPLES && is_near(hot, 75, samples)),
		    "%.1f/%.1f for 75/25, in %.0f of %" PRIu64 " samples", hot,
		    percent(shares.weights[1], shares.named), samples, result.stats.samples);
}

void check_losses(struct trial *trial, struct finding *finding)
{
	struct trial_result result;
	uint64_t lost, accounted;
	bool holds;

	trial->workload = workload_data;
	trial->starves = true;
	if (!record(trial, &result, finding))
		return;
	lost = samples_lost(&result.stats);
	accounted = result.stats.samples + lost;
	holds = lost && accounted >= result.faults;
	/* The module's rings also lose the faults of other processes. */
	if (trial->source == COLLECT_PERF && accounted > result.faults + MOST_OTHER_FAULTS)
		holds = false;
	finding_set(finding, verdict_if(holds),
		    "%" PRIu64 " samples and %" PRIu64 " lost, for %" PRIu64 " faults",
		    result.stats.samples, lost, result.faults);
}
