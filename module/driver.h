/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the driver's files share. */
#ifndef OPSCOPE_DRIVER_H
#define OPSCOPE_DRIVER_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "ring.h"

struct buffer;
struct plans;

/* One encoding on one CPU: the context of the overflow handler. */
struct counter {
	struct perf_event *event; /* or NULL */
	struct buffer *buffer;
	unsigned int number;
};

/* All that belongs to one CPU. It lasts as long as the recording, even if the CPU goes offline. */
struct buffer {
	struct ring ring;
	struct recording *recording;
	struct irq_work wakeup;
	struct page **pages; /* in the order of the mapping, so the ring's appear twice */
	unsigned long page_count;
	struct counter counters[OPSCOPE_MAX_ENCODINGS];
};

/* One open file. */
struct recording {
	/* Fixed by SETUP and EXTEND before there is any counter, so handlers read them freely. */
	struct opscope_setup setup;
	struct opscope_extras extras;
	struct plans *plans; /* or NULL */
	bool wants_stacks;
	struct pid_namespace *pid_ns;
	struct cgroup *cgroup; /* or NULL */

	/* By CPU. mmap() and poll() take no lock: use recording_buffer(). */
	struct buffer **buffers;
	wait_queue_head_t readers;

	/* Never taken in a hotplug callback, nor held while touching user memory. */
	struct mutex lock;
	bool is_set_up;
	bool is_extended;
	bool running;
	struct opscope_encoding *encodings[OPSCOPE_MAX_ENCODINGS];
	unsigned int encoding_count;
	struct opscope_status status; /* its times are those of released counters */

	struct hlist_node hotplug;
	cpumask_var_t arrived; /* CPUs that came online and wait for their counters */
	struct work_struct follow;
};

/* NULL if @cpu has none yet. */
static inline struct buffer *recording_buffer(struct recording *recording, unsigned int cpu)
{
	/* Pairs with the release in buffer_for(): the buffer is complete. */
	return smp_load_acquire(&recording->buffers[cpu]);
}

/* recording.c. Its callers hold no lock. */
int recording_register_hotplug(void);
void recording_unregister_hotplug(void);
struct recording *recording_create(void);
void recording_destroy(struct recording *recording);
int recording_set_up(struct recording *recording, const struct opscope_setup *setup);
int recording_extend(struct recording *recording, const struct opscope_extras *extras);
int recording_follow(struct recording *recording, const struct opscope_plan *plan);
/* Takes over @encoding, which came from kmalloc(), if it succeeds. */
int recording_add(struct recording *recording, struct opscope_encoding *encoding);
int recording_run(struct recording *recording, bool run);
void recording_status(struct recording *recording, struct opscope_status *status);

/* counters.c. Its callers hold the recording's lock. @slot is an index of its encodings. */
int counter_check(const struct opscope_encoding *encoding);
/* Does nothing on a CPU that the encoding leaves out. */
int counter_open(struct recording *recording, unsigned int cpu, unsigned int slot);
void counter_close(struct recording *recording, unsigned int cpu, unsigned int slot);
void counters_run(struct buffer *buffer, bool run);
void counters_add_times(struct buffer *buffer, struct opscope_status *status);

/* buffer.c */
struct buffer *buffer_create(struct recording *recording, unsigned int cpu);
/* Its counters are closed. Accepts NULL. */
void buffer_destroy(struct buffer *buffer);
int buffer_map(struct buffer *buffer, struct vm_area_struct *vma);
bool buffer_is_ready(struct buffer *buffer);

/* plans.c */
struct plans *plans_create(unsigned int most);
/* No handler is running. Accepts NULL. */
void plans_destroy(struct plans *plans);
/* The caller holds the recording's lock. @ns is that of the plan's pid. */
int plans_change(struct plans *plans, const struct opscope_plan *plan, struct pid_namespace *ns);

/* The rest runs in any context, NMI included: no locks, no allocation, no page faults. */

/* plans.c. For a current task that has a user side. It is 0 during exec(). */
u64 plans_current_exec_id(void);
/* Copies the current process's plan, if it has one for @exec_id. */
bool plans_find(struct plans *plans, u64 exec_id, struct opscope_plan *plan);

/* chain.c. Follows @plan, unless @most is 0. Returns the bytes used. */
size_t chain_write(struct opscope_chain *chain, u64 exec_id, const struct opscope_plan *plan,
		   unsigned int most);

/* sample.c */
void sample_take(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs);

/* stack.c */
struct stack_plan {
	struct pt_regs *kernel; /* or NULL */
	struct pt_regs *user; /* or NULL */
	unsigned int kernel_frames;
	unsigned int user_frames;
	unsigned int stack_bytes;
	bool has_regs;
	bool is_narrow;
	bool crosses_stacks;
	u64 exec_id; /* 0 for a sample without a chain */
	unsigned int links;
	struct opscope_plan chain; /* if there are to be links */
};

/* Decides what a sample of @event at @regs will carry. Returns the most bytes that it can take. */
size_t stack_plan(struct stack_plan *plan, const struct recording *recording,
		  struct perf_event *event, struct pt_regs *regs);
/* Fills in @sample's data and the fields that describe it. Returns the bytes used. */
size_t stack_write(const struct stack_plan *plan, struct opscope_sample *sample);

/* What a frame pointer points to. */
struct frame_record {
	unsigned long next;
#ifdef CONFIG_PPC64
	unsigned long condition_register;
#endif
	unsigned long return_address;
};

/* arch_*.c. All concern the current task. */

/* The registers that belong with the stack as it is now, given those of a sample; or NULL. */
struct pt_regs *arch_interrupt_regs(struct perf_event *event, struct pt_regs *regs);
unsigned int arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max);
/* For a task with a user side, interrupted at @regs. NULL if they are half saved. */
struct pt_regs *arch_user_regs(struct pt_regs *regs);
/* Whether they are those of 32-bit code. */
bool arch_is_narrow(struct pt_regs *user);
void arch_write_regs(const struct pt_regs *user, u64 *out);
/* The address of the innermost frame record. */
unsigned long arch_frame_pointer(struct pt_regs *user);
/* The length of a scalable vector, in units of 8 bytes; or 0. */
unsigned int arch_vector_granules(void);
unsigned long arch_thread_pointer(void);
/* Whether @pthread is what pthread_self() returns where @thread_pointer is the above. */
bool arch_is_own_pthread(unsigned long pthread, unsigned long thread_pointer);
/* Without the signature that pointer authentication adds. */
unsigned long arch_return_address(unsigned long saved);
/* False if any byte is absent, or if the CPU is between two address spaces. */
bool arch_copy_user(void *to, unsigned long from, size_t size);

/* An arch_is_own_pthread() for ABIs in which the thread's descriptor lies just below the thread
 * pointer. glibc's is the largest, at about 2 KiB, and no two of those fit in this reach.
 */
static inline bool pthread_is_just_below(unsigned long pthread, unsigned long thread_pointer)
{
	return thread_pointer - pthread <= 3072;
}

/* An arch_copy_user() for CPUs that need no more. Not copy_from_user_nofault(): in early 6.1
 * kernels its hardening takes the vmalloc lock.
 */
static inline bool copy_user_atomic(void *to, unsigned long from, size_t size)
{
	const void __user *source = (const void __user *)from;
	unsigned long left;

	if (!access_ok(source, size))
		return false;
	pagefault_disable();
	left = raw_copy_from_user(to, source, size);
	pagefault_enable();
	return !left;
}

#endif
