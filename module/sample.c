// SPDX-License-Identifier: GPL-2.0-or-later
/* The overflow handler: one sample into its CPU's ring, or into the count of lost ones. */
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/timekeeping.h>

#include "driver.h"

/* The perf core's private MAX_INTERRUPTS: what it sets before the last call of a throttled tick. */
#define THROTTLED (~0ULL)
/* Stacks may not use this last part of a ring, which so holds many more flat samples. */
#define FLAT_SHARE 4

/* One instruction, as far as this CPU's interrupts can tell. */
static inline void count(__u64 *tally)
{
	local64_inc((local64_t *)tally);
}

static inline bool is_in_scope(const struct recording *recording)
{
	bool inside;

	if (!recording->cgroup)
		return true;
	rcu_read_lock();
	inside = task_under_cgroup_hierarchy(current, recording->cgroup);
	rcu_read_unlock();
	return inside;
}

static inline void write_task(struct opscope_sample *sample, struct pid_namespace *ns)
{
	if (likely(ns == &init_pid_ns)) {
		sample->pid = current->tgid;
		sample->tid = current->pid;
	} else {
		sample->pid = task_tgid_nr_ns(current, ns);
		sample->tid = task_pid_nr_ns(current, ns);
	}
}

/* A record with its size, flags and stack fields set, or NULL. */
static inline struct opscope_sample *claim_flat(struct ring *ring, unsigned int flags)
{
	struct ring_claim claim;
	struct opscope_sample *sample = ring_claim(ring, sizeof(*sample), 0, &claim);

	if (sample) {
		sample->size = sizeof(*sample);
		sample->flags = flags;
		sample->kernel_frames = 0;
		sample->user_frames = 0;
		sample->stack_bytes = 0;
	}
	return sample;
}

/* The same, with the stack. Its size is known only afterwards, so this claims the most first. */
static noinline struct opscope_sample *claim_with_stack(struct buffer *buffer,
							struct perf_event *event,
							struct pt_regs *regs, unsigned int flags)
{
	struct ring *ring = &buffer->ring;
	struct opscope_sample *sample;
	struct ring_claim claim;
	struct stack_plan plan;
	size_t most = sizeof(*sample) + stack_plan(&plan, buffer->recording, event, regs);

	sample = ring_claim(ring, most, ring->size / FLAT_SHARE, &claim);
	if (!sample)
		return claim_flat(ring, flags | OPSCOPE_SAMPLE_SHED);
	sample->flags = flags;
	ring_trim(ring, &claim, sizeof(*sample) + stack_write(&plan, sample));
	sample->size = claim.size;
	return sample;
}

void sample_take(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct counter *counter = event->overflow_handler_context;
	struct buffer *buffer = counter->buffer;
	const struct recording *recording = buffer->recording;
	struct opscope_tally *tally = &buffer->ring.page->tally[counter->number];
	unsigned int flags = user_mode(regs) ? 0 : OPSCOPE_SAMPLE_KERNEL;
	struct opscope_sample *sample;

	if (unlikely(event->hw.interrupts == THROTTLED))
		count(&tally->throttled);
	if (!is_in_scope(recording))
		return;
	count(&tally->taken);

	ring_enter(&buffer->ring);
	if (recording->wants_stacks)
		sample = claim_with_stack(buffer, event, regs, flags);
	else
		sample = claim_flat(&buffer->ring, flags);
	if (likely(sample)) {
		sample->counter = counter->number;
		write_task(sample, recording->pid_ns);
		sample->time = ktime_get_mono_fast_ns();
		sample->ip = instruction_pointer(regs);
		sample->period = data->period;
		sample->address = sample_data_address(data);
	} else {
		count(&tally->lost);
	}
	if (ring_leave(&buffer->ring))
		irq_work_queue(&buffer->wakeup);
}
