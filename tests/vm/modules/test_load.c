// SPDX-License-Identifier: GPL-2.0-or-later
/* Known work inside a kernel module, and the empty handler that benchmarks measure against.
 * Writing to a parameter runs it. For test guests only.
 */
#include <linux/module.h>
#include <linux/objtool.h>
#include <linux/perf_event.h>

/* The loops stay in the function that uses this, and so do their samples. */
static __always_inline void spin(unsigned int ms, unsigned int turns)
{
	u64 end = ktime_get_mono_fast_ns() + ms * NSEC_PER_MSEC;
	unsigned int i;

	while (ktime_get_mono_fast_ns() < end)
		for (i = 0; i < turns; i++)
			barrier();
}

/* The turns differ so that the compiler cannot merge the two. */
static noinline __noclone void spin_with_irqs_on(unsigned int ms)
{
	spin(ms, 20000);
}

static noinline __noclone void spin_with_irqs_off(unsigned int ms)
{
	spin(ms, 20001);
}

static int set_spin(const char *text, const struct kernel_param *parameter)
{
	unsigned int ms;
	int ret = kstrtouint(text, 10, &ms);

	if (ret)
		return ret;
	spin_with_irqs_on(ms);
	local_irq_disable();
	spin_with_irqs_off(ms);
	local_irq_enable();
	return 0;
}
module_param_call(spin_ms, set_spin, NULL, NULL, 0200);
MODULE_PARM_DESC(spin_ms, "spin this long with interrupts on, then as long with them off");

/* objtool writes no unwind rules for this, so the kernel's unwinder stops here. */
static noinline __noclone void spin_without_rules(unsigned int ms)
{
	spin(ms, 20002);
}
STACK_FRAME_NON_STANDARD(spin_without_rules);

static int set_spin_without_rules(const char *text, const struct kernel_param *parameter)
{
	unsigned int ms;
	int ret = kstrtouint(text, 10, &ms);

	if (!ret)
		spin_without_rules(ms);
	return ret;
}
module_param_call(ruleless_ms, set_spin_without_rules, NULL, NULL, 0200);
MODULE_PARM_DESC(ruleless_ms, "spin this long in a function that cannot be unwound");

static struct perf_event *empty_counter;

static void do_nothing(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
}

static void stop_empty_counter(void)
{
	if (empty_counter)
		perf_event_release_kernel(empty_counter);
	empty_counter = NULL;
}

static int set_empty_period(const char *text, const struct kernel_param *parameter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
	};
	struct perf_event *event;
	int ret = kstrtou64(text, 10, &attr.sample_period);

	stop_empty_counter();
	if (ret || !attr.sample_period)
		return ret;
	event = perf_event_create_kernel_counter(&attr, 0, NULL, do_nothing, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	empty_counter = event;
	return 0;
}
module_param_call(empty_period, set_empty_period, NULL, NULL, 0200);
MODULE_PARM_DESC(empty_period, "ns between calls of an empty handler on CPU 0; 0 stops them");

static int __init test_load_init(void)
{
	return 0;
}
module_init(test_load_init);

static void __exit test_load_exit(void)
{
	stop_empty_counter();
}
module_exit(test_load_exit);

MODULE_DESCRIPTION("Known kernel work for opscope's tests");
MODULE_LICENSE("GPL");
