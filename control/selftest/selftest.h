/* The parts of `opctl --self-test`, which measures programs whose answers are known. */
#ifndef CONTROL_SELFTEST_SELFTEST_H
#define CONTROL_SELFTEST_SELFTEST_H

#include "libcollect/collector.h"

enum verdict {
	VERDICT_PASS,
	VERDICT_FAIL,
	VERDICT_SKIP,
	VERDICT_END
};

/* What a check found: the figures, or why it could not be made. */
struct finding {
	enum verdict verdict;
	char text[1600];
};

/* selftest.c */
/* Prints a line for each check. It fails if one failed, or if none could be made. */
int self_test_run(bool from_build_tree, struct error *err);
void finding_set(struct finding *finding, enum verdict verdict, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* A skip if @code says that the machine or the user lacks something; otherwise a failure. */
void finding_set_error(struct finding *finding, int code, const struct error *err);

/* workloads.c. Each runs in a child of opctl, so none needs a compiler or a file. */
#define LOOP_INSTRUCTIONS 4
#define WORKLOAD_PREFIX "selftest_"

/* Runs LOOP_INSTRUCTIONS instructions, of which one is a branch, @turns times. False on an
 * architecture for which that loop is not written.
 */
bool workload_loop(uint64_t turns);
/* These take about @run_ns of CPU time, and return how many page faults they are known to have caused. */
uint64_t workload_split(uint64_t run_ns);
uint64_t workload_stacks(uint64_t run_ns);
uint64_t workload_data(uint64_t run_ns);

/* counts.c */
/* A count of the calling thread, on all kinds of core together. */
struct own_count {
	VEC(int) fds;
};

int own_count_start(struct own_count *count, const struct event *event, struct error *err);
/* Closes it. -EBUSY if it had to share a counter. */
int own_count_finish(struct own_count *count, uint64_t *total, struct error *err);
/* On @encoding's kind of core, @event must come @per_turn times in each turn of workload_loop(). */
void check_count(const struct event *event, const struct event_encoding *encoding,
		 unsigned int per_turn, struct finding *finding);

/* trial.c: one workload, recorded as operf or the daemon would, in a folder of its own. */
struct trial {
	const char *dir;
	enum collect_source source;
	const char *event; /* a specification */
	uint64_t (*workload)(uint64_t run_ns);
	uint64_t run_ns;
	bool with_stacks;
	bool with_addresses;
	bool counts_too; /* the workload also counts the event */
	bool starves; /* the collector is stopped while the workload runs, and has small rings */
};

struct trial_result {
	struct collect_stats stats;
	uint64_t period;
	uint64_t faults; /* as the workload knows them */
	int count_failure; /* of counts_too */
	struct error count_error;
	uint64_t counted;
};

int trial_run(const struct trial *trial, struct trial_result *result, struct error *err);
/* Visits each line of the last trial's folded stacks, which @by, unless NULL, keeps apart. */
typedef void (*trial_stack_fn)(char *frames, double weight, void *ctx);
int trial_read(const struct trial *trial, const char *by, trial_stack_fn visit, void *ctx,
	       struct error *err);

/* checks.c. @trial has its folder, source and event. */
void check_split(struct trial *trial, struct finding *finding);
void check_total(struct trial *trial, struct finding *finding);
void check_stacks(struct trial *trial, struct finding *finding);
void check_precise_stacks(struct trial *trial, struct finding *finding);
void check_addresses(struct trial *trial, struct finding *finding);
void check_losses(struct trial *trial, struct finding *finding);

#endif
