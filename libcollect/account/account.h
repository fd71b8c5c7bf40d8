/* Holds the samples of one event against the CPU time that the kernel counted, and finds the causes
 * of any difference. It is arithmetic alone: it reads nothing and stores nothing.
 */
#ifndef LIBCOLLECT_ACCOUNT_ACCOUNT_H
#define LIBCOLLECT_ACCOUNT_ACCOUNT_H

#include "libcollect/account/cpu_time.h"
#include "libdb/coverage.h"

enum account_unit {
	ACCOUNT_NANOSECONDS,
	ACCOUNT_CYCLES, /* which the event's own count turns into time */
	ACCOUNT_UNRELATED, /* the event does not stand for time, so only a detached counter shows */
};

struct account_config {
	uint32_t event;
	enum account_unit unit;
	bool samples_user;
	bool samples_kernel;
	/* No event samples the kernel, and its time would be wanted. The kernel's figure cannot leave
	 * out that of a pause, or of a program that is filtered out.
	 */
	bool keeps_kernel_time;
	bool samples_idle; /* the scope is whole CPUs, whose idle task has no CPU time */
	uint64_t period_ns; /* roughly, for cycles */
	uint64_t tick_ns; /* the scheduler's */
	uint32_t cpus;
};

/* How the samples are being taken. */
enum account_counters {
	ACCOUNT_STOPPED,
	ACCOUNT_PER_CPU,
	/* Each thread has a counter on each CPU, and what is left of its period is never sampled. */
	ACCOUNT_PER_THREAD,
};

/* The sums of one sample file. Fill in the first two fields, and zero the rest. */
struct account {
	struct account_config config;
	enum account_counters counters;

	struct cpu_time kernel;
	uint64_t samples;
	uint64_t kept_weight;
	uint64_t left_out_weight;
	uint64_t idle_weight;
	uint64_t first_samples; /* with the next: of new threads that have counters of their own */
	uint64_t first_weight;
	uint64_t lost_samples;
	bool was_throttled;
	bool had_thread_counters;
	uint64_t most_brief_ns; /* that the unfinished periods of threads can hold */
	uint64_t unwanted_brief_ns; /* on the scale of the suspects */
	struct db_coverage suspects; /* among whom to share out each cause's time */
	struct db_coverage settled;
};

enum account_fate {
	ACCOUNT_KEPT,
	ACCOUNT_LEFT_OUT, /* on request */
	ACCOUNT_IDLE,
};

/* A clock if there is one, then cycles, then the first of the events. */
struct account_config account_configure(const struct collect_config *config, bool user_only);

void account_sample(struct account *account, uint32_t event, enum account_fate fate,
		    uint64_t period);
/* After account_sample(), for the first that is kept of a new thread. */
void account_first_sample(struct account *account, uint64_t period);
/* Whether much of the weight is of first periods. Each is charged to the code that runs at its end. */
bool account_is_skewed(const struct account *account);
void account_loss(struct account *account, uint32_t event, enum db_loss cause, uint64_t count);
/* Once for each thread: when it ends, or before account_settle() if it lives. @program is NULL if
 * its samples are not wanted.
 */
void account_thread(struct account *account, const char *program, uint64_t lifetime_ns);
void account_detached(struct account *account, const char *program);
/* Whether a reading of the kernel's time may show more than it did at the last settlement. */
bool account_has_suspects(const struct account *account);
/* Takes the kernel's time since the last call, and gives what the file's coverage has grown by. */
void account_settle(struct account *account, const struct cpu_time *growth,
		    struct db_coverage *addition);
/* For the next sample file. */
void account_restart(struct account *account);

#endif
