// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of a recording: setting it up, starting and stopping it, following CPU hotplug. */
#include <linux/cgroup.h>
#include <linux/cpuhotplug.h>
#include <linux/log2.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "driver.h"

static enum cpuhp_state hotplug_state;

/* The kernel ends a CPU's counters when it goes offline, and does not bring them back. */
static void reopen_counters(struct recording *recording, unsigned int cpu)
{
	unsigned int slot;

	for (slot = 0; slot < recording->encoding_count; slot++) {
		counter_close(recording, cpu, slot);
		if (counter_open(recording, cpu, slot) && cpu_online(cpu))
			recording->status.hotplug_failures++;
	}
}

static void follow_arrivals(struct work_struct *work)
{
	struct recording *recording = container_of(work, struct recording, follow);
	unsigned int cpu;

	mutex_lock(&recording->lock);
	for_each_possible_cpu(cpu)
		if (cpumask_test_and_clear_cpu(cpu, recording->arrived))
			reopen_counters(recording, cpu);
	mutex_unlock(&recording->lock);
}

/* Opening or releasing a software counter flips a static key, which waits for the hotplug lock
 * that our caller holds. So the work is done later.
 */
static int on_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct recording *recording = container_of(node, struct recording, hotplug);

	cpumask_set_cpu(cpu, recording->arrived);
	schedule_work(&recording->follow);
	return 0;
}

int recording_register_hotplug(void)
{
	int ret =
		cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "opscope:online", on_cpu_online, NULL);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void recording_unregister_hotplug(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

struct recording *recording_create(void)
{
	struct recording *recording = kzalloc(sizeof(*recording), GFP_KERNEL);

	if (!recording)
		return NULL;
	mutex_init(&recording->lock);
	init_waitqueue_head(&recording->readers);
	INIT_WORK(&recording->follow, follow_arrivals);
	recording->buffers = kcalloc(nr_cpu_ids, sizeof(*recording->buffers), GFP_KERNEL);
	if (!recording->buffers)
		goto free_recording;
	if (!zalloc_cpumask_var(&recording->arrived, GFP_KERNEL))
		goto free_buffers;
	if (cpuhp_state_add_instance_nocalls(hotplug_state, &recording->hotplug))
		goto free_mask;
	return recording;

free_mask:
	free_cpumask_var(recording->arrived);
free_buffers:
	kfree(recording->buffers);
free_recording:
	kfree(recording);
	return NULL;
}

static void close_everywhere(struct recording *recording, unsigned int slot)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		counter_close(recording, cpu, slot);
}

void recording_destroy(struct recording *recording)
{
	unsigned int cpu, slot;

	cpuhp_state_remove_instance_nocalls(hotplug_state, &recording->hotplug);
	cancel_work_sync(&recording->follow);
	for (slot = 0; slot < recording->encoding_count; slot++) {
		close_everywhere(recording, slot);
		kfree(recording->encodings[slot]);
	}
	/* A software event's handler may still be running on its CPU, with preemption off. */
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		buffer_destroy(recording->buffers[cpu]);
	plans_destroy(recording->plans);
#ifdef CONFIG_CGROUPS
	if (recording->cgroup)
		cgroup_put(recording->cgroup);
#endif
	if (recording->pid_ns)
		put_pid_ns(recording->pid_ns);
	free_cpumask_var(recording->arrived);
	kfree(recording->buffers);
	mutex_destroy(&recording->lock);
	kfree(recording);
}

static bool setup_is_valid(const struct opscope_setup *setup)
{
	return is_power_of_2(setup->ring_bytes) && setup->ring_bytes >= PAGE_SIZE &&
	       setup->ring_bytes <= OPSCOPE_MAX_RING_BYTES && setup->watermark_bytes &&
	       setup->watermark_bytes <= setup->ring_bytes / 2 &&
	       setup->kernel_frames <= OPSCOPE_MAX_KERNEL_FRAMES &&
	       setup->user_frames <= OPSCOPE_MAX_USER_FRAMES &&
	       setup->stack_bytes <= OPSCOPE_MAX_STACK_BYTES && IS_ALIGNED(setup->stack_bytes, 8) &&
	       !setup->reserved;
}

static int hold_cgroup(struct recording *recording, int fd)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup = cgroup_get_from_fd(fd);

	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	recording->cgroup = cgroup;
	return 0;
#else
	return -EOPNOTSUPP;
#endif
}

int recording_set_up(struct recording *recording, const struct opscope_setup *setup)
{
	int ret = 0;

	if (setup->version != OPSCOPE_ABI_VERSION)
		return -EPROTO;
	if (!setup_is_valid(setup))
		return -EINVAL;

	mutex_lock(&recording->lock);
	if (recording->is_set_up)
		ret = -EBUSY;
	else if (setup->cgroup_fd != -1)
		ret = hold_cgroup(recording, setup->cgroup_fd);
	if (!ret) {
		recording->setup = *setup;
		recording->wants_stacks =
			setup->kernel_frames || setup->user_frames || setup->stack_bytes;
		recording->pid_ns = get_pid_ns(task_active_pid_ns(current));
		recording->is_set_up = true;
	}
	mutex_unlock(&recording->lock);
	return ret;
}

static bool extras_are_valid(const struct opscope_extras *extras)
{
	return !(extras->flags & ~OPSCOPE_EXTRA_NARROW) &&
	       extras->user_frames <= OPSCOPE_MAX_USER_FRAMES &&
	       extras->plans <= OPSCOPE_MAX_PLANS && extras->links <= OPSCOPE_MAX_LINKS &&
	       !extras->plans == !extras->links &&
	       !memchr_inv(extras->reserved, 0, sizeof(extras->reserved));
}

static int extend_locked(struct recording *recording, const struct opscope_extras *extras)
{
	if (!recording->setup.stack_bytes)
		return -EINVAL;
	if (recording->is_extended || recording->encoding_count)
		return -EBUSY;
	if (extras->plans) {
		recording->plans = plans_create(extras->plans);
		if (!recording->plans)
			return -ENOMEM;
	}
	recording->extras = *extras;
	recording->is_extended = true;
	return 0;
}

int recording_extend(struct recording *recording, const struct opscope_extras *extras)
{
	int ret;

	if (!extras_are_valid(extras))
		return -EINVAL;
	mutex_lock(&recording->lock);
	ret = extend_locked(recording, extras);
	mutex_unlock(&recording->lock);
	return ret;
}

int recording_follow(struct recording *recording, const struct opscope_plan *plan)
{
	int ret = -EINVAL;

	mutex_lock(&recording->lock);
	if (recording->plans)
		ret = plans_change(recording->plans, plan, recording->pid_ns);
	mutex_unlock(&recording->lock);
	return ret;
}

static int add_locked(struct recording *recording, struct opscope_encoding *encoding)
{
	unsigned int cpu, slot = recording->encoding_count;

	if (!recording->is_set_up)
		return -EINVAL;
	if (recording->running)
		return -EBUSY;
	if (slot == OPSCOPE_MAX_ENCODINGS)
		return -E2BIG;

	recording->encodings[slot] = encoding;
	for_each_online_cpu(cpu) {
		int ret = counter_open(recording, cpu, slot);

		/* A CPU on its way in or out is no failure: follow_arrivals() will see to it. */
		if (ret && (ret != -ENODEV || cpu_active(cpu))) {
			close_everywhere(recording, slot);
			return ret;
		}
	}
	recording->encoding_count++;
	return 0;
}

int recording_add(struct recording *recording, struct opscope_encoding *encoding)
{
	int ret = counter_check(encoding);

	if (ret)
		return ret;
	mutex_lock(&recording->lock);
	ret = add_locked(recording, encoding);
	mutex_unlock(&recording->lock);
	return ret;
}

int recording_run(struct recording *recording, bool run)
{
	unsigned int cpu;
	int ret = 0;

	mutex_lock(&recording->lock);
	if (recording->encoding_count) {
		recording->running = run;
		for_each_possible_cpu(cpu)
			if (recording->buffers[cpu])
				counters_run(recording->buffers[cpu], run);
	} else {
		ret = -EINVAL;
	}
	mutex_unlock(&recording->lock);
	/* As in recording_destroy(). Expedited, because a user is waiting. */
	if (!ret && !run)
		synchronize_rcu_expedited();
	return ret;
}

void recording_status(struct recording *recording, struct opscope_status *status)
{
	unsigned int cpu;

	mutex_lock(&recording->lock);
	*status = recording->status;
	for_each_possible_cpu(cpu)
		if (recording->buffers[cpu])
			counters_add_times(recording->buffers[cpu], status);
	mutex_unlock(&recording->lock);
}
