// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers, kernel frames and user memory on x86-64. */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/cpu_entry_area.h>
#include <asm/desc.h>
#include <asm/unwind.h>

#include "driver.h"

/* PEBS and IBS pass a copy of the interrupt's registers that has an earlier instruction's address
 * and mode: see setup_pebs_fixed_sample_data() and perf_ibs_handle_irq(), which does so even
 * without precise_ip. setup_pebs_adaptive_sample_data() overwrites the flags too.
 */
static bool is_altered_copy(struct perf_event *event, const struct pt_regs *regs)
{
	return !is_software_event(event) &&
	       (event->attr.precise_ip || regs->flags & PERF_EFLAGS_EXACT);
}

/* The true ones are the first that the entry code saved beneath this handler. */
struct pt_regs *arch_interrupt_regs(struct perf_event *event, struct pt_regs *regs)
{
	struct unwind_state state;
	bool is_partial = false;

	if (!is_altered_copy(event, regs))
		return regs;
	/* intel_pmu_drain_pebs_buffer() hands over leftovers, with no interrupt at all. */
	if (!in_nmi())
		return NULL;
	unwind_start(&state, current, NULL, NULL);
	for (; !unwind_done(&state); unwind_next_frame(&state)) {
		struct pt_regs *saved = unwind_get_entry_regs(&state, &is_partial);

		if (saved)
			return is_partial ? NULL : saved;
	}
	return NULL;
}

unsigned int arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	struct unwind_state state;
	unsigned int count = 0;

	/* A software event's registers are made up, and lack this bit that a CPU always sets.
	 * Only their stack pointer is of use, and the unwinder finds their ip by itself.
	 */
	if (regs->flags & X86_EFLAGS_FIXED) {
		frames[count++] = regs->ip;
		unwind_start(&state, current, regs, NULL);
	} else {
		unwind_start(&state, current, NULL, (unsigned long *)regs->sp);
	}
	for (; count < max && !unwind_done(&state); unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		frames[count++] = address;
	}
	return count;
}

/* An NMI can land in the entry code, on the user's stack, the trampoline's, or among the very
 * registers that are being pushed or popped.
 */
static bool is_entering_or_leaving(unsigned long sp, const struct pt_regs *user)
{
	return sp < TASK_SIZE_MAX || sp - CPU_ENTRY_AREA_BASE < P4D_SIZE ||
	       (sp > (unsigned long)user && sp <= (unsigned long)(user + 1));
}

struct pt_regs *arch_user_regs(struct pt_regs *regs)
{
	struct pt_regs *user = task_pt_regs(current);

	if (!user_mode(regs) && is_entering_or_leaving(regs->sp, user))
		return NULL;
	return user;
}

bool arch_is_narrow(struct pt_regs *user)
{
	return !user_64bit_mode(user);
}

void arch_write_regs(const struct pt_regs *user, u64 *out)
{
	const u64 regs[OPSCOPE_USER_REGS] = {
		user->ax,  user->dx,  user->cx,	 user->bx,  user->si,  user->di,
		user->bp,  user->sp,  user->r8,	 user->r9,  user->r10, user->r11,
		user->r12, user->r13, user->r14, user->r15, user->ip,
	};

	memcpy(out, regs, sizeof(regs));
}

unsigned long arch_frame_pointer(struct pt_regs *user)
{
	return user->bp;
}

unsigned int arch_vector_granules(void)
{
	return 0;
}

/* As of the last context switch or clone(), which is when thread libraries set it. */
unsigned long arch_thread_pointer(void)
{
	if (arch_is_narrow(task_pt_regs(current)))
		return get_desc_base(&current->thread.tls_array[0]);
	return current->thread.fsbase;
}

bool arch_is_own_pthread(unsigned long pthread, unsigned long thread_pointer)
{
	return pthread == thread_pointer;
}

unsigned long arch_return_address(unsigned long saved)
{
	return saved;
}

bool arch_copy_user(void *to, unsigned long from, size_t size)
{
	return !copy_from_user_nmi(to, (const void __user *)from, size);
}
