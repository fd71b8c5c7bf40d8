// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers, kernel frames and user memory on arm64. */
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "driver.h"

struct pt_regs *arch_interrupt_regs(struct perf_event *event, struct pt_regs *regs)
{
	return regs;
}

/* Modules can unwind only from where they stand, so the handler's own frames are cut off. */
unsigned int arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	unsigned int count = stack_trace_save((unsigned long *)frames, max, 0);
	unsigned int first;

	for (first = 0; first < count; first++) {
		if (frames[first] == regs->pc) {
			memmove(frames, frames + first, (count - first) * sizeof(*frames));
			return count - first;
		}
	}
	frames[0] = regs->pc;
	return 1;
}

/* The entry code masks every interrupt until the registers are saved. */
struct pt_regs *arch_user_regs(struct pt_regs *regs)
{
	struct pt_regs *user = task_pt_regs(current);

	return compat_user_mode(user) ? NULL : user;
}

void arch_write_regs(const struct pt_regs *user, u64 *out)
{
	memcpy(out, user->regs, sizeof(user->regs));
	out[31] = user->sp;
	out[32] = user->pc;
}

unsigned long arch_frame_pointer(struct pt_regs *user)
{
	return frame_pointer(user);
}

unsigned int arch_vector_granules(void)
{
	return sve_vector_bytes(current) / 8;
}

/* As of the last context switch or clone(), which is when thread libraries set it. */
unsigned long arch_thread_pointer(void)
{
	return current->thread.uw.tp_value;
}

unsigned long arch_return_address(unsigned long saved)
{
	return ptrauth_strip_user_insn_pac(saved);
}

bool arch_copy_user(void *to, unsigned long from, size_t size)
{
	return copy_user_atomic(to, from, size);
}
