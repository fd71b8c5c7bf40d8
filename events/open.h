/* perf_event_open(), and what to tell the user when it fails. */
#ifndef EVENTS_OPEN_H
#define EVENTS_OPEN_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "events/event.h"

/* Returns a descriptor that closes on exec, or a negative errno. It lowers attr->precise_ip until
 * the CPU agrees: a hardware event that ends below 2 has skid.
 */
int event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group, unsigned long flags);
/* Whether the kernel takes counters of these @encodings, which are of one PMU, as one group in
 * this order: 0, or its negative errno. It counts nothing.
 */
int event_try_group(const struct event_encoding *const *encodings, size_t count);

/* A call of event_open() that failed. */
struct event_attempt {
	const char *name; /* the event's */
	const struct perf_event_attr *attr;
	pid_t pid; /* -1 for a whole CPU or a cgroup */
	int cpu;
	size_t descriptors; /* how many counters the whole job needs; 0 if unknown */
};

/* Fills @err with the cause of @code, event_open()'s result, and its remedy. Returns @code. */
int event_open_explain(int code, const struct event_attempt *attempt, struct error *err);

/* True if this process may count user code but not the kernel, as at perf_event_paranoid 2. */
bool event_user_only(void);
/* Raises the soft limit on open files so that @counters more fit, or states the number needed.
 * Start a command first: it should not inherit the raised limit.
 */
int event_reserve_descriptors(size_t counters, struct error *err);

#endif
