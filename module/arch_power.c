// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers, kernel frames and user memory on 64-bit POWER. */
#include <linux/sched/task_stack.h>

#include "driver.h"

/* r13, or a 32-bit task's r2, points this far past the thread's control block. */
#define THREAD_POINTER_BIAS 0x7000

struct pt_regs *arch_interrupt_regs(struct perf_event *event, struct pt_regs *regs)
{
	return regs;
}

/* validate_sp() is no longer exported, so the back chain is read as if it could lead anywhere. */
static bool read_kernel(void *to, unsigned long from, size_t size)
{
	return is_kernel_addr(from) && !copy_from_kernel_nofault(to, (void *)from, size);
}

/* Whether the frame at @sp is an interrupt's. If so, it gives where that came in, and the link. */
static bool read_interrupt(unsigned long sp, unsigned long next_sp, u64 *pc, u64 *link)
{
	unsigned long regs = sp + STACK_INT_FRAME_REGS, marker;

	return next_sp == sp + STACK_INT_FRAME_SIZE &&
	       read_kernel(&marker, sp + STACK_INT_FRAME_MARKER_LONGS * 8, sizeof(marker)) &&
	       marker == STACK_FRAME_REGS_MARKER &&
	       read_kernel(pc, regs + offsetof(struct pt_regs, nip), sizeof(*pc)) &&
	       read_kernel(link, regs + offsetof(struct pt_regs, link), sizeof(*link));
}

/* In the form of perf_callchain_kernel(). Only symbols can tell whether an interrupted function's
 * link register still holds its return address, so that is left to the reader.
 */
unsigned int arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	unsigned long sp = regs->gpr[1];
	u64 pc = regs->nip, link = regs->link;
	struct frame_record frame;
	bool is_innermost = true;
	unsigned int count = 0;

	frames[count++] = pc;
	for (; count < max && read_kernel(&frame, sp, sizeof(frame)); sp = frame.next) {
		if (count + 2 <= max && read_interrupt(sp, frame.next, &pc, &link)) {
			frames[count++] = PERF_CONTEXT_KERNEL;
			frames[count++] = pc;
			is_innermost = true;
			continue;
		}
		/* A return address lies in its caller's frame, so the innermost frame has none. */
		frames[count++] = is_innermost ? link : frame.return_address;
		is_innermost = false;
	}
	return count;
}

struct pt_regs *arch_user_regs(struct pt_regs *regs)
{
	return task_pt_regs(current);
}

bool arch_is_narrow(struct pt_regs *user)
{
	return is_32bit_task();
}

void arch_write_regs(const struct pt_regs *user, u64 *out)
{
	memcpy(out, user->gpr, sizeof(user->gpr));
	out[32] = user->link;
	out[33] = user->nip;
}

unsigned long arch_frame_pointer(struct pt_regs *user)
{
	unsigned long callers_frame;

	if (!arch_copy_user(&callers_frame, user_stack_pointer(user), sizeof(callers_frame)))
		return 0;
	return callers_frame;
}

unsigned int arch_vector_granules(void)
{
	return 0;
}

unsigned long arch_thread_pointer(void)
{
	return task_pt_regs(current)->gpr[is_32bit_task() ? 2 : 13] - THREAD_POINTER_BIAS;
}

bool arch_is_own_pthread(unsigned long pthread, unsigned long thread_pointer)
{
	return pthread_is_just_below(pthread, thread_pointer);
}

unsigned long arch_return_address(unsigned long saved)
{
	return saved;
}

bool arch_copy_user(void *to, unsigned long from, size_t size)
{
	return copy_user_atomic(to, from, size);
}
