// SPDX-License-Identifier: GPL-2.0-or-later
/* Counters, programmed through the kernel's perf core so that they share the PMU with the NMI
 * watchdog and with perf. Timer mode is the same path on the software clock.
 */
#include "driver.h"

#define BOTH_MODES (OPSCOPE_COUNT_KERNEL | OPSCOPE_COUNT_USER)

static u64 min_period(const struct opscope_encoding *encoding)
{
	switch (encoding->type) {
	case PERF_TYPE_SOFTWARE:
		if (encoding->config == PERF_COUNT_SW_CPU_CLOCK ||
		    encoding->config == PERF_COUNT_SW_TASK_CLOCK)
			return OPSCOPE_MIN_CLOCK_PERIOD;
		return 1;
	case PERF_TYPE_TRACEPOINT:
		return 1;
	default:
		return OPSCOPE_MIN_HARDWARE_PERIOD;
	}
}

int counter_check(const struct opscope_encoding *encoding)
{
	u64 period = encoding->period;

	if (encoding->counter >= OPSCOPE_MAX_COUNTERS || encoding->precise_ip > 3 ||
	    encoding->flags & ~OPSCOPE_COUNT_ALL_FLAGS || !(encoding->flags & BOTH_MODES))
		return -EINVAL;
	/* arm64 steps over a breakpoint only for perf's own handler: ours would hit it for ever. */
	if (encoding->type == PERF_TYPE_BREAKPOINT)
		return -EOPNOTSUPP;
	if (encoding->flags & OPSCOPE_COUNT_FREQUENCY)
		return period && period <= OPSCOPE_MAX_FREQUENCY ? 0 : -ERANGE;
	return period >= min_period(encoding) && period <= S64_MAX ? 0 : -ERANGE;
}

static struct perf_event *create_event(const struct opscope_encoding *encoding, unsigned int cpu,
				       struct counter *counter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = encoding->type,
		.config = encoding->config,
		.config1 = encoding->config1,
		.config2 = encoding->config2,
		.sample_period = encoding->period,
		.freq = !!(encoding->flags & OPSCOPE_COUNT_FREQUENCY),
		.exclude_kernel = !(encoding->flags & OPSCOPE_COUNT_KERNEL),
		.exclude_user = !(encoding->flags & OPSCOPE_COUNT_USER),
		/* Many PMUs refuse any exclusion, so there is none unless one was asked for. */
		.exclude_hv = (encoding->flags & BOTH_MODES) != BOTH_MODES,
		.precise_ip = encoding->precise_ip,
		.sample_type = PERF_SAMPLE_IP,
		/* Stops Intel's PEBS from batching samples, which we would give to a later task. */
		.wakeup_events = 1,
		.disabled = 1,
	};

	if (encoding->flags & OPSCOPE_COUNT_ADDRESS)
		attr.sample_type |= PERF_SAMPLE_ADDR;
	return perf_event_create_kernel_counter(&attr, cpu, NULL, sample_take, counter);
}

/* Made on first use, since a machine can have many more possible CPUs than real ones. */
static struct buffer *buffer_for(struct recording *recording, unsigned int cpu)
{
	struct buffer *buffer = recording->buffers[cpu];

	if (buffer)
		return buffer;
	buffer = buffer_create(recording, cpu);
	if (!buffer)
		return NULL;
	/* These pair with the acquires in recording_buffer() and device_ioctl(). */
	smp_store_release(&recording->buffers[cpu], buffer);
	smp_store_release(&recording->status.rings, recording->status.rings + 1);
	return buffer;
}

int counter_open(struct recording *recording, unsigned int cpu, unsigned int slot)
{
	const struct opscope_encoding *encoding = recording->encodings[slot];
	struct perf_event *event;
	struct counter *counter;
	struct buffer *buffer;

	if (cpu >= OPSCOPE_MAX_CPUS || !(encoding->cpus[cpu / 64] & BIT_ULL(cpu % 64)))
		return 0;
	buffer = buffer_for(recording, cpu);
	if (!buffer)
		return -ENOMEM;
	counter = &buffer->counters[slot];
	counter->buffer = buffer;
	counter->number = encoding->counter;
	event = create_event(encoding, cpu, counter);
	if (IS_ERR(event))
		return PTR_ERR(event);
	counter->event = event;
	if (recording->running)
		perf_event_enable(event);
	return 0;
}

static void add_times(struct counter *counter, struct opscope_status *status)
{
	u64 enabled, running;

	perf_event_read_value(counter->event, &enabled, &running);
	status->enabled_ns[counter->number] += enabled;
	status->running_ns[counter->number] += running;
}

void counter_close(struct recording *recording, unsigned int cpu, unsigned int slot)
{
	struct buffer *buffer = recording->buffers[cpu];
	struct counter *counter;

	if (!buffer || !buffer->counters[slot].event)
		return;
	counter = &buffer->counters[slot];
	add_times(counter, &recording->status);
	perf_event_release_kernel(counter->event);
	counter->event = NULL;
}

void counters_run(struct buffer *buffer, bool run)
{
	unsigned int slot;

	for (slot = 0; slot < OPSCOPE_MAX_ENCODINGS; slot++) {
		struct perf_event *event = buffer->counters[slot].event;

		if (event && run)
			perf_event_enable(event);
		else if (event)
			perf_event_disable(event);
	}
}

void counters_add_times(struct buffer *buffer, struct opscope_status *status)
{
	unsigned int slot;

	for (slot = 0; slot < OPSCOPE_MAX_ENCODINGS; slot++)
		if (buffer->counters[slot].event)
			add_times(&buffer->counters[slot], status);
}
