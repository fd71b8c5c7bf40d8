// SPDX-License-Identifier: GPL-2.0-or-later
/* What a sample carries of the current task's stacks: frames, registers and live user memory. */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "driver.h"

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

size_t stack_plan(struct stack_plan *plan, const struct opscope_setup *setup,
		  struct perf_event *event, struct pt_regs *regs)
{
	struct pt_regs *interrupt = arch_interrupt_regs(event, regs);
	size_t words;

	*plan = (struct stack_plan){};
	if (!interrupt)
		return 0;
	/* The two differ if the mode changed between a precise event and its interrupt. */
	if (!user_mode(regs) && !user_mode(interrupt)) {
		plan->kernel = interrupt;
		plan->kernel_frames = setup->kernel_frames;
	}
	if (has_user_side())
		plan->user = arch_user_regs(interrupt);
	if (plan->user)
		plan->user_frames = setup->user_frames;
	words = plan->kernel_frames + plan->user_frames;
	if (plan->user && setup->stack_bytes) {
		plan->has_regs = true;
		plan->stack_bytes =
			live_stack_bytes(user_stack_pointer(plan->user), setup->stack_bytes);
		words += OPSCOPE_USER_REGS;
	}
	return words * sizeof(u64) + plan->stack_bytes;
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

static unsigned int walk_user_frames(struct pt_regs *user, u64 *frames, unsigned int max)
{
	unsigned long fp = arch_frame_pointer(user), floor = user_stack_pointer(user);
	struct frame_record frame;
	unsigned int count = 0;
	char probe;

	frames[count++] = instruction_pointer(user);
	/* Learns once whether this is the task's address space, which the cheap reads cannot. */
	if (fp < floor || !arch_copy_user(&probe, fp, sizeof(probe)))
		return count;

	pagefault_disable();
	/* Frames climb, so a register that holds something else soon ends the walk. */
	while (count < max && fp >= floor && IS_ALIGNED(fp, 8) && read_frame(fp, &frame) &&
	       frame.return_address) {
		frames[count++] = arch_return_address(frame.return_address);
		floor = fp + sizeof(frame);
		fp = frame.next;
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

	if (plan->kernel_frames)
		kernel_frames = arch_kernel_frames(plan->kernel, next, plan->kernel_frames);
	next += kernel_frames;
	if (plan->user_frames)
		user_frames = walk_user_frames(plan->user, next, plan->user_frames);
	next += user_frames;
	if (plan->has_regs) {
		sample->flags |= OPSCOPE_SAMPLE_REGS;
		sample->flags |= arch_vector_granules() << OPSCOPE_SAMPLE_GRANULES_SHIFT;
		arch_write_regs(plan->user, next);
		next += OPSCOPE_USER_REGS;
		stack_bytes = copy_user_stack((char *)next, user_stack_pointer(plan->user),
					      plan->stack_bytes);
	}
	sample->kernel_frames = kernel_frames;
	sample->user_frames = user_frames;
	sample->stack_bytes = stack_bytes;
	return (next - sample->data) * sizeof(*next) + stack_bytes;
}
