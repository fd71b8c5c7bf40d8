// SPDX-License-Identifier: GPL-2.0-or-later
/* No part of the driver. Kbuild compiles this once for each TRY_NAME, and defines HAS_NAME if that
 * works. A version number would not do: vendors carry new interfaces back into old kernels.
 */
#ifdef TRY_VM_FLAGS_SET /* Linux 6.3, and RHEL 9.5's 5.14 */
#include <linux/mm.h>
const void *feature = vm_flags_set;
#endif

#ifdef TRY_SAMPLE_FLAGS /* Linux 6.1 */
#include <linux/perf_event.h>
size_t feature = offsetof(struct perf_sample_data, sample_flags);
#endif

#ifdef TRY_VECTOR_LENGTHS /* Linux 5.16 */
#include <linux/sched.h>
size_t feature = offsetof(struct thread_struct, vl);
#endif
