// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers, kernel frames and user memory on arm64. */
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/pointer_auth.h>

#include "compat.h"
#include "driver.h"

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

/* As of the last context switch or clone(), which is when thread libraries set it. */
unsigned long arch_thread_pointer(void)
{
	return current->thread.uw.tp_value;
}

unsigned long arch_return_address(unsigned long saved)
{
	return ptrauth_strip_user_insn_pac(saved);
}

/* Not copy_from_user_nofault(): in early 6.1 kernels its hardening takes the vmalloc lock. */
bool arch_copy_user(void *to, unsigned long from, size_t size)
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
