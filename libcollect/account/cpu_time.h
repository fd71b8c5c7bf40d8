/* The CPU time of a recording's scope, as the kernel counts it apart from any sample. */
#ifndef LIBCOLLECT_ACCOUNT_CPU_TIME_H
#define LIBCOLLECT_ACCOUNT_CPU_TIME_H

#include "libcollect/collector.h"

/* Only the difference of two readings means anything. What cannot be known stays 0. */
struct cpu_time {
	/* The scheduler's. The sum is exact for tasks, but it is split by the ticks that hit each. */
	uint64_t user_ns;
	uint64_t system_ns;
	uint64_t stolen_ns; /* from the scope's CPUs by a hypervisor, whatever ran there */
	/* Sums over CPUs cover those that are online, and this changes with them. */
	uint64_t online_mark;
	bool is_sum_over_cpus; /* the first two are, as the third always is */
	/* perf's, which cpu_time_read() leaves to the sources. */
	uint64_t followed_ns; /* of the tasks, while they had counters; stolen time included */
	uint64_t events; /* the count of the event that is accounted for */
};

/* Reads /proc or the cgroup. For running processes it must look at every process there is. */
void cpu_time_read(const struct collect_config *config, struct cpu_time *time);
/* The same for a launched command that is still held before its exec(), and cheaper. */
void cpu_time_read_unstarted(const struct collect_config *config, struct cpu_time *time);
/* Adds to @growth how far @now is past @last, and moves @last up to it. A reading can
 * fall, as a process that nobody in the scope waits for takes its time with it.
 */
void cpu_time_advance(struct cpu_time *last, const struct cpu_time *now, struct cpu_time *growth);

#endif
