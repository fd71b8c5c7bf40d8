/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Differences between the kernels that the driver builds for. features.c finds them. */
#ifndef OPSCOPE_COMPAT_H
#define OPSCOPE_COMPAT_H

#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/sched.h>

#include "has_features.h"

#ifndef HAS_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

/* Or 0. Where there are sample_flags, perf_sample_data_init() leaves the address unset. */
static inline u64 sample_data_address(const struct perf_sample_data *data)
{
#ifdef HAS_SAMPLE_FLAGS
	if (!(data->sample_flags & PERF_SAMPLE_ADDR))
		return 0;
#endif
	return data->addr;
}

#ifdef CONFIG_ARM64
#include <asm/pointer_auth.h>

#ifndef ptrauth_strip_user_insn_pac
#define ptrauth_strip_user_insn_pac ptrauth_strip_insn_pac
#endif

/* 0 on a CPU without SVE. task_get_sve_vl() would need a function that is not exported. */
#ifdef HAS_VECTOR_LENGTHS
#define sve_vector_bytes(task) ((task)->thread.vl[ARM64_VEC_SVE])
#else
#define sve_vector_bytes(task) ((task)->thread.sve_vl)
#endif
#endif

#if defined(CONFIG_PPC64) && !defined(STACK_INT_FRAME_REGS)
#define STACK_INT_FRAME_REGS STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER_LONGS STACK_FRAME_MARKER
#endif

#endif
