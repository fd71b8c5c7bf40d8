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
	return task_pt_regs(current);
}

bool arch_is_narrow(struct pt_regs *user)
{
	return compat_user_mode(user);
}

void arch_write_regs(const struct pt_regs *user, u64 *out)
{
	memcpy(out, user->regs, sizeof(user->regs));
	out[31] = compat_user_mode(user) ? user->compat_sp : user->sp;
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

/* A 64-bit program sets the register itself, and the kernel saves it only at a context switch. */
unsigned long arch_thread_pointer(void)
{
	if (arch_is_narrow(task_pt_regs(current)))
		return current->thread.uw.tp_value;
	return read_sysreg(tpidr_el0);
}

bool arch_is_own_pthread(unsigned long pthread, unsigned long thread_pointer)
{
	return pthread_is_just_below(pthread, thread_pointer);
}

unsigned long arch_return_address(unsigned long saved)
{
	return ptrauth_strip_user_insn_pac(saved);
}

bool arch_copy_user(void *to, unsigned long from, size_t size)
{
	return copy_user_atomic(to, from, size);
}
