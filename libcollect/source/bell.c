/* A ring's watermark is fixed, and one of a byte would cost a busy program an interrupt for each fork
 * and mapping. So a twin of the event of tasks has such rings, and they are paused unless the drain
 * is about to sleep. Nothing reads what is in them.
 */
#include "libcollect/source/bell.h"

#include <sys/ioctl.h>
#include <sys/resource.h>

#include "libcollect/source/perf_set.h"
#include "libutil/file.h"

/* Each takes a descriptor, and one that follows a task is copied at every fork. */
#define MOST_OF_TASKS 64
#define MOST_OF_CPUS 512
/* Where either is short, the rings and binaries need them more. */
#define LEAST_DESCRIPTORS 4096
#define LEAST_LOCKED_BYTES (4 << 20)

struct bell {
	struct perf_set set;
	bool is_muffled;
};

static bool is_affordable(const struct perf_set *tasks)
{
	struct rlimit locked;
	size_t counters = 0;

	vec_for_each(cpu, &tasks->cpus)
		counters += cpu->counters.count;
	if (counters > (tasks->follows_tasks ? MOST_OF_TASKS : MOST_OF_CPUS))
		return false;
	if (tasks->params.shrink || file_lift_limit() < LEAST_DESCRIPTORS)
		return false;
	return !geteuid() ||
	       (!getrlimit(RLIMIT_MEMLOCK, &locked) && locked.rlim_cur >= LEAST_LOCKED_BYTES);
}

static bool pause_rings(const struct bell *bell, bool is_paused)
{
	bool has_worked = true;

	vec_for_each(cpu, &bell->set.cpus)
		if (cpu->ring.page && ioctl(cpu->counters.items[0].fd, PERF_EVENT_IOC_PAUSE_OUTPUT,
					    (unsigned long)is_paused))
			has_worked = false;
	return has_worked;
}

struct bell *bell_open(const struct source *source)
{
	const struct perf_set *tasks = (const struct perf_set *)source;
	struct perf_kind kind = tasks->kinds.items[0];
	struct bell *bell = is_affordable(tasks) ? calloc(1, sizeof(*bell)) : NULL;
	struct error ignored;

	if (!bell)
		return NULL;
	bell->set.params = tasks->params;
	bell->set.follows_tasks = tasks->follows_tasks;
	bell->set.ring_bytes = getpagesize();
	kind.attr.PERF_ATTR_BUILD_ID = false;
	kind.attr.wakeup_watermark = 1;
	if (perf_set_open(&bell->set, &kind, 1, &ignored))
		return NULL;
	bell->is_muffled = true;
	if (pause_rings(bell, true) && !perf_set_enable(&bell->set.source, true, &ignored))
		return bell;
	bell_close(bell);
	return NULL;
}

static void note_record(void *ctx, const struct perf_event_header *header)
{
	bool *is_silent = ctx;

	*is_silent = false;
}

bool bell_listen(struct bell *bell)
{
	bool is_silent = !bell->is_muffled;

	vec_for_each(cpu, &bell->set.cpus)
		if (cpu->ring.page)
			perf_ring_drain(&cpu->ring, note_record, &is_silent);
	if (bell->is_muffled)
		bell->is_muffled = !pause_rings(bell, false);
	return is_silent;
}

void bell_muffle(struct bell *bell)
{
	if (!bell->is_muffled)
		pause_rings(bell, true);
	bell->is_muffled = true;
}

bool bell_cover_cpu(struct bell *bell, uint32_t cpu)
{
	struct error ignored;

	return !perf_set_cpu_online(&bell->set.source, cpu, &ignored) &&
	       pause_rings(bell, bell->is_muffled);
}

void bell_close(struct bell *bell)
{
	if (bell)
		perf_set_close(&bell->set.source);
}
