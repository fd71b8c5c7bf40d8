// SPDX-License-Identifier: GPL-2.0-or-later
/* A PMU that overflows by real NMIs, since QEMU emulates none for x86. For test guests only.
 *
 * It stands where the CPU's own would, so programs find a cycle counter. A timer on each CPU sends
 * an NMI to the next one, which therefore gets them even with its interrupts off. Each NMI is worth
 * as many cycles as the timer has nanoseconds. It does not follow CPU hotplug.
 *
 * With the parameter `precise` it treats precise events as Intel's and AMD's drivers do, but with
 * far more skid: the address is that of the same task's sample before.
 */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#include <asm/apic.h>
#include <asm/nmi.h>
#include <asm/unwind.h>

#define COUNTERS 8
/* Like many real ones, it has only some of the levels of precision. */
#define MAX_PRECISE 1

static unsigned int tick_ns = 1000000;
module_param(tick_ns, uint, 0444);

enum precise_mode {
	PRECISE_IGNORED,
	PRECISE_FIXED, /* as setup_pebs_fixed_sample_data() and perf_ibs_handle_irq() */
	PRECISE_ADAPTIVE, /* as setup_pebs_adaptive_sample_data() in Linux 6.1 */
};

static unsigned int precise;
module_param(precise, uint, 0644);
MODULE_PARM_DESC(precise, "1: an earlier address in a copy of the registers; 2: and no flags");

static bool lies;
module_param(lies, bool, 0444);
MODULE_PARM_DESC(lies,
		 "count time as instructions, drop overflows, and repeat a task's first address");

struct chain {
	u64 nr;
	u64 ip[PERF_MAX_STACK_DEPTH + 2];
};

struct unit {
	struct perf_event *counters[COUNTERS];
	atomic_t in_use;
	atomic_t overflowed; /* the status register: is this NMI ours? */
	struct hrtimer timer;
	unsigned long delivered;
	/* Of each counter's last sample. */
	pid_t last_task[COUNTERS];
	unsigned long last_ip[COUNTERS];
	unsigned long overflows[COUNTERS];
	struct chain chain;
};

static DEFINE_PER_CPU(struct unit, units);

static int get_delivered(char *text, const struct kernel_param *parameter)
{
	unsigned long sum = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(units, cpu).delivered);
	return sysfs_emit(text, "%lu\n", sum);
}
module_param_call(delivered, NULL, get_delivered, NULL, 0444);
MODULE_PARM_DESC(delivered, "calls of overflow handlers so far");

static enum hrtimer_restart send_nmi(struct hrtimer *timer)
{
	unsigned int cpu = cpumask_next(smp_processor_id(), cpu_online_mask);
	struct unit *unit;

	if (cpu >= nr_cpu_ids)
		cpu = cpumask_first(cpu_online_mask);
	unit = per_cpu_ptr(&units, cpu);
	/* One in flight at most, or the kernel would see an NMI that nobody claims. */
	if (atomic_read(&unit->in_use) && !atomic_xchg(&unit->overflowed, 1)) {
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
		__apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
#else
		apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
#endif
	}
	hrtimer_forward_now(timer, ns_to_ktime(tick_ns));
	return HRTIMER_RESTART;
}

static void chain_add(struct chain *chain, u64 entry)
{
	if (chain->nr < ARRAY_SIZE(chain->ip))
		chain->ip[chain->nr++] = entry;
}

static void chain_add_kernel(struct chain *chain, struct pt_regs *regs)
{
	struct unwind_state state;

	chain_add(chain, PERF_CONTEXT_KERNEL);
	chain_add(chain, regs->ip);
	unwind_start(&state, current, regs, NULL);
	for (; unwind_get_return_address(&state); unwind_next_frame(&state))
		chain_add(chain, unwind_get_return_address(&state));
}

static void chain_add_user(struct chain *chain, const struct pt_regs *regs)
{
	unsigned long record[2] = { regs->bp };

	chain_add(chain, PERF_CONTEXT_USER);
	chain_add(chain, regs->ip);
	while (chain->nr < ARRAY_SIZE(chain->ip) &&
	       !copy_from_user_nmi(record, (void __user *)record[0], sizeof(record)))
		chain_add(chain, record[1]);
}

/* The real drivers take the chain from the true registers, by perf_callchain(): not exported. */
static void save_chain(struct chain *chain, const struct perf_event *event,
		       struct perf_sample_data *data, struct pt_regs *regs)
{
	chain->nr = 0;
	if (!user_mode(regs) && !event->attr.exclude_callchain_kernel)
		chain_add_kernel(chain, regs);
	if (current->mm && !event->attr.exclude_callchain_user)
		chain_add_user(chain, task_pt_regs(current));
	data->callchain = (struct perf_callchain_entry *)chain;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0)
	data->sample_flags |= PERF_SAMPLE_CALLCHAIN;
#endif
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0)
	data->dyn_size += (1 + chain->nr) * sizeof(u64);
#endif
}

static void make_precise(struct unit *unit, const struct perf_event *event, struct pt_regs *copy)
{
	unsigned int counter = event->hw.idx;
	unsigned long now = copy->ip;

	if (unit->last_task[counter] == current->pid && unit->last_ip[counter])
		copy->ip = unit->last_ip[counter];
	copy->cs = copy->ip < TASK_SIZE_MAX ? __USER_CS : __KERNEL_CS; /* as set_linear_ip() */
	unit->last_task[counter] = current->pid;
	unit->last_ip[counter] = now;
	if (READ_ONCE(precise) == PRECISE_ADAPTIVE)
		copy->flags = 0;
	copy->flags |= PERF_EFLAGS_EXACT;
}

/* False if the overflow is to be dropped. */
static bool falsify(struct unit *unit, const struct perf_event *event, struct pt_regs *copy)
{
	unsigned int counter = event->hw.idx;

	if (user_mode(copy)) {
		if (unit->last_task[counter] != current->pid)
			unit->last_ip[counter] = copy->ip;
		unit->last_task[counter] = current->pid;
		copy->ip = unit->last_ip[counter];
	}
	return ++unit->overflows[counter] % 4;
}

static void advance(struct unit *unit, struct perf_event *event, struct pt_regs *regs)
{
	struct hw_perf_event *hw = &event->hw;
	struct perf_sample_data data;
	struct pt_regs copy;

	if (READ_ONCE(hw->state) ||
	    (user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel))
		return;
	local64_add(tick_ns, &event->count);
	if (!is_sampling_event(event) || local64_sub_return(tick_ns, &hw->period_left) > 0)
		return;
	local64_set(&hw->period_left, hw->sample_period);
	perf_sample_data_init(&data, 0, hw->sample_period);
	unit->delivered++;
	if (lies) {
		copy = *regs;
		regs = &copy;
		if (!falsify(unit, event, regs))
			return;
	} else if (event->attr.precise_ip && READ_ONCE(precise) != PRECISE_IGNORED) {
		if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			save_chain(&unit->chain, event, &data, regs);
		copy = *regs;
		make_precise(unit, event, &copy);
		regs = &copy;
	}
	/* Drivers in the kernel's tree call perf_event_overflow(), which is not exported. */
	event->overflow_handler(event, &data, regs);
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct unit *unit = this_cpu_ptr(&units);
	unsigned int i;

	if (!atomic_xchg(&unit->overflowed, 0))
		return NMI_DONE;
	for (i = 0; i < COUNTERS; i++) {
		struct perf_event *event = READ_ONCE(unit->counters[i]);

		if (event)
			advance(unit, event, regs);
	}
	return NMI_HANDLED;
}

static int pmu_event_init(struct perf_event *event)
{
	u64 last = lies ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_HW_CPU_CYCLES;

	if (event->attr.type != PERF_TYPE_HARDWARE || event->attr.config > last)
		return -ENOENT;
	return event->attr.precise_ip > MAX_PRECISE ? -EOPNOTSUPP : 0;
}

static void pmu_start(struct perf_event *event, int flags)
{
	WRITE_ONCE(event->hw.state, 0);
}

static void pmu_stop(struct perf_event *event, int flags)
{
	WRITE_ONCE(event->hw.state, PERF_HES_STOPPED);
}

static void pmu_read(struct perf_event *event)
{
}

static int pmu_add(struct perf_event *event, int flags)
{
	struct unit *unit = this_cpu_ptr(&units);
	unsigned int i;

	for (i = 0; i < COUNTERS; i++) {
		if (unit->counters[i])
			continue;
		event->hw.idx = i;
		WRITE_ONCE(event->hw.state, flags & PERF_EF_START ? 0 : PERF_HES_STOPPED);
		WRITE_ONCE(unit->counters[i], event);
		atomic_inc(&unit->in_use);
		return 0;
	}
	return -EAGAIN;
}

static void pmu_del(struct perf_event *event, int flags)
{
	struct unit *unit = this_cpu_ptr(&units);

	WRITE_ONCE(unit->counters[event->hw.idx], NULL);
	atomic_dec(&unit->in_use);
}

static ssize_t max_precise_show(struct device *device, struct device_attribute *attribute,
				char *text)
{
	return sysfs_emit(text, "%d\n", MAX_PRECISE);
}
static DEVICE_ATTR_RO(max_precise);

static struct attribute *caps_attrs[] = { &dev_attr_max_precise.attr, NULL };
static const struct attribute_group caps_group = { .name = "caps", .attrs = caps_attrs };
static const struct attribute_group *groups[] = { &caps_group, NULL };

static struct pmu pmu = {
	.module = THIS_MODULE,
	.attr_groups = groups,
	.task_ctx_nr = perf_hw_context,
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS
	/* Linux 6.1 otherwise warns when a second hardware PMU comes, as on a reload. */
	.capabilities = PERF_PMU_CAP_HETEROGENEOUS_CPUS,
#endif
	.event_init = pmu_event_init,
	.add = pmu_add,
	.del = pmu_del,
	.start = pmu_start,
	.stop = pmu_stop,
	.read = pmu_read,
};

static void start_timer(void *unused)
{
	struct hrtimer *timer = &this_cpu_ptr(&units)->timer;

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(timer, send_nmi, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	timer->function = send_nmi;
#endif
	hrtimer_start(timer, ns_to_ktime(tick_ns), HRTIMER_MODE_REL_PINNED);
}

static int __init test_pmu_init(void)
{
	int ret = register_nmi_handler(NMI_LOCAL, on_nmi, 0, "test_pmu");

	if (ret)
		return ret;
	ret = perf_pmu_register(&pmu, "cpu", PERF_TYPE_RAW);
	if (ret) {
		unregister_nmi_handler(NMI_LOCAL, "test_pmu");
		return ret;
	}
	on_each_cpu(start_timer, NULL, 1);
	return 0;
}
module_init(test_pmu_init);

static void __exit test_pmu_exit(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		hrtimer_cancel(&per_cpu(units, cpu).timer);
	for_each_online_cpu(cpu)
		while (atomic_read(&per_cpu(units, cpu).overflowed))
			msleep(1);
	perf_pmu_unregister(&pmu);
	unregister_nmi_handler(NMI_LOCAL, "test_pmu");
}
module_exit(test_pmu_exit);

MODULE_DESCRIPTION("A PMU with real NMIs, for opscope's tests");
MODULE_LICENSE("GPL");
