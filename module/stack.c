// SPDX-License-Identifier: GPL-2.0-or-later
/* What a sample carries of the current task's stacks: frames, registers and live user memory. */
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "driver.h"

/* Times that a chain of frames may go on at a lower address. It ends any that runs in a circle. */
#define MOST_DESCENTS 16
/* No program has its code or a stack below this, whereas registers often hold such numbers. */
#define LOWEST_ADDRESS SZ_64K

static bool has_user_side(void)
{
	/* io_uring's and vhost's workers have an address space, but never run in it. */
	return current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

/* The main thread's frames end where its arguments begin. Thread libraries put a thread's control
 * block just above its stack. Neither can lie inside a stack, so the nearer one bounds it.
 */
static unsigned int live_stack_bytes(unsigned long sp, unsigned int most)
{
	unsigned long to_start = current->mm->start_stack - sp;
	unsigned long to_thread = arch_thread_pointer() - sp;
	/* One that lies below sp has wrapped round to a huge distance. */
	unsigned long live = min(to_start, to_thread);

	/* A coroutine's stack has no known end, and must not cost the most every time. */
	return live <= most ? round_up(live, 8) : min(most, OPSCOPE_CUT_STACK_BYTES);
}

/* Returns the most bytes that the chain can take. */
static size_t plan_chain(struct stack_plan *plan, const struct recording *recording)
{
	plan->exec_id = plans_current_exec_id();
	if (!plan->exec_id)
		return 0;
	if (plans_find(recording->plans, plan->exec_id, &plan->chain))
		plan->links = recording->extras.links;
	return sizeof(struct opscope_chain) + plan->links * sizeof(struct opscope_link);
}

/* Returns the most bytes that the user side can take. */
static size_t plan_user(struct stack_plan *plan, const struct recording *recording)
{
	const struct opscope_extras *extras = &recording->extras;
	const struct opscope_setup *setup = &recording->setup;
	size_t bytes = 0;

	plan->is_narrow = arch_is_narrow(plan->user);
	if (plan->is_narrow && !(extras->flags & OPSCOPE_EXTRA_NARROW))
		return 0;
	if (setup->stack_bytes) {
		plan->has_regs = true;
		plan->stack_bytes =
			live_stack_bytes(user_stack_pointer(plan->user), setup->stack_bytes);
		bytes += OPSCOPE_USER_REGS * sizeof(u64) + plan->stack_bytes;
	}
	/* Frame records and links are read as 64-bit words. */
	if (plan->is_narrow)
		return bytes;
	plan->crosses_stacks = extras->user_frames;
	plan->user_frames = extras->user_frames ?: setup->user_frames;
	if (recording->plans)
		bytes += plan_chain(plan, recording);
	return bytes + plan->user_frames * sizeof(u64);
}

size_t stack_plan(struct stack_plan *plan, const struct recording *recording,
		  struct perf_event *event, struct pt_regs *regs)
{
	struct pt_regs *interrupt = arch_interrupt_regs(event, regs);
	size_t bytes;

	*plan = (struct stack_plan){};
	if (!interrupt)
		return 0;
	/* The two differ if the mode changed between a precise event and its interrupt. */
	if (!user_mode(regs) && !user_mode(interrupt)) {
		plan->kernel = interrupt;
		plan->kernel_frames = recording->setup.kernel_frames;
	}
	bytes = plan->kernel_frames * sizeof(u64);
	if (has_user_side())
		plan->user = arch_user_regs(interrupt);
	if (plan->user)
		bytes += plan_user(plan, recording);
	return bytes;
}

static __always_inline bool read_frame(unsigned long address, struct frame_record *frame)
{
	const struct frame_record __user *from = (const struct frame_record __user *)address;

	if (!user_access_begin(from, sizeof(*from)))
		return false;
	unsafe_get_user(frame->next, &from->next, absent);
	unsafe_get_user(frame->return_address, &from->return_address, absent);
	user_access_end();
	return true;
absent:
	user_access_end();
	return false;
}

static bool may_be_frame(unsigned long fp)
{
	return fp >= LOWEST_ADDRESS && IS_ALIGNED(fp, 8);
}

/* In code without frame pointers the register may point into a linked list, and each node would
 * cost a cache miss. What tells it from a stack is that no call returns to the heap, or beside
 * its own frame.
 */
static bool may_be_return(unsigned long address, unsigned long fp)
{
	const struct mm_struct *mm = current->mm;

	return address >= LOWEST_ADDRESS && (address < mm->start_brk || address >= mm->brk) &&
	       (address ^ fp) >= SZ_4K;
}

static unsigned int walk_user_frames(const struct stack_plan *plan, u64 *frames)
{
	unsigned long fp = arch_frame_pointer(plan->user), floor = user_stack_pointer(plan->user);
	unsigned int count = 0, descents = plan->crosses_stacks ? MOST_DESCENTS : 0;
	struct frame_record frame;
	char probe;

	frames[count++] = instruction_pointer(plan->user);
	if (!may_be_frame(fp) || (fp < floor && !descents))
		return count;
	/* Learns once whether this is the task's address space, which the cheap reads cannot. */
	if (!arch_copy_user(&probe, fp, sizeof(probe)))
		return count;

	pagefault_disable();
	for (; count < plan->user_frames && may_be_frame(fp); fp = frame.next) {
		unsigned long address;

		/* On one stack frames climb, so a register that holds something else soon ends this. */
		if (fp < floor) {
			if (!descents)
				break;
			descents--;
		}
		if (!read_frame(fp, &frame))
			break;
		address = arch_return_address(frame.return_address);
		if (!address || (plan->crosses_stacks && !may_be_return(address, fp)))
			break;
		frames[count++] = address;
		floor = fp + sizeof(frame);
	}
	pagefault_enable();
	return count;
}

/* Page by page, to end exactly at the first one that is absent. */
static unsigned int copy_user_stack(char *to, unsigned long sp, unsigned int size)
{
	unsigned int done = 0;

	while (done < size) {
		unsigned int part =
			min_t(unsigned long, size - done, PAGE_SIZE - offset_in_page(sp + done));

		if (!arch_copy_user(to + done, sp + done, part))
			break;
		done += part;
	}
	return round_down(done, 8);
}

/* The reader can change @sample under us, so no length is read back from it. */
size_t stack_write(const struct stack_plan *plan, struct opscope_sample *sample)
{
	unsigned int kernel_frames = 0, user_frames = 0, stack_bytes = 0;
	u64 *next = sample->data;
	size_t chain_bytes = 0;

	if (plan->kernel_frames)
		kernel_frames = arch_kernel_frames(plan->kernel, next, plan->kernel_frames);
	next += kernel_frames;
	if (plan->user_frames)
		user_frames = walk_user_frames(plan, next);
	next += user_frames;
	if (plan->has_regs) {
		sample->flags |= OPSCOPE_SAMPLE_REGS;
		sample->flags |= arch_vector_granules() << OPSCOPE_SAMPLE_GRANULES_SHIFT;
		arch_write_regs(plan->user, next);
		next += OPSCOPE_USER_REGS;
		stack_bytes = copy_user_stack((char *)next, user_stack_pointer(plan->user),
					      plan->stack_bytes);
		next += stack_bytes / sizeof(*next);
		if (plan->is_narrow)
			sample->flags |= OPSCOPE_SAMPLE_NARROW;
	}
	if (plan->exec_id) {
		sample->flags |= OPSCOPE_SAMPLE_CHAIN;
		chain_bytes = chain_write((struct opscope_chain *)next, plan->exec_id, &plan->chain,
					  plan->links);
	}
	sample->kernel_frames = kernel_frames;
	sample->user_frames = user_frames;
	sample->stack_bytes = stack_bytes;
	return (next - sample->data) * sizeof(*next) + chain_bytes;
}
