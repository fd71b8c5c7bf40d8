/* Names the processes that a launched command leaves behind. */
#include "libcollect/pipeline/internal.h"
#include "libutil/proc.h"

#define SURVIVORS \
	"%s%s outlived the command, and sampling ended with the command; to cover such processes, wait for them or use --pid"
/* A helper, such as that of Python's multiprocessing, ends when it sees that its parent has. */
#define GRACE_NS (200 * NS_PER_MS)
#define LOOK_US 10000

struct survivors {
	const struct process *youngest;
	size_t count;
};

static struct survivors find_survivors(struct pipeline *pipeline)
{
	struct survivors found = { 0 };

	map_for_each(slot, &pipeline->tasks.processes) {
		const struct process *process = slot->value;

		if (!process->pid || !process->running ||
		    !pipeline_wants_process(pipeline, process) || proc_is_exiting(process->pid))
			continue;
		found.count++;
		if (!found.youngest || process->born > found.youngest->born)
			found.youngest = process;
	}
	return found;
}

void pipeline_note_survivors(struct pipeline *pipeline)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + GRACE_NS;
	struct survivors found = find_survivors(pipeline);

	while (found.youngest && clock_ns(CLOCK_MONOTONIC) < deadline) {
		usleep(LOOK_US);
		found = find_survivors(pipeline);
	}
	if (found.youngest)
		store_note(&pipeline->store, SURVIVORS, found.youngest->name,
			   found.count > 1 ? " and others" : "");
}
