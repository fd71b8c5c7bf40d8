/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Differences between the kernels that the driver builds for. */
#ifndef OPSCOPE_COMPAT_H
#define OPSCOPE_COMPAT_H

#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#if defined(CONFIG_ARM64) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
#define ptrauth_strip_user_insn_pac ptrauth_strip_insn_pac
#endif

#endif
