/* What Linux has added to its perf ABI since 5.10. A build on an old system still reads newer
 * kernels' records and perf.data files. Most are enumerators, which #ifndef cannot see: the macro
 * then hides one of the same value.
 */
#include_next <linux/perf_event.h>

#ifndef COMPAT_LINUX_PERF_EVENT_H
#define COMPAT_LINUX_PERF_EVENT_H

#include "opscope_features.h"

#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24)
#define PERF_FORMAT_LOST (1U << 4)

#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_MEM_LVLNUM_CXL
#define PERF_MEM_LVLNUM_CXL 0x09
#endif
#ifndef PERF_MEM_LVLNUM_IO
#define PERF_MEM_LVLNUM_IO 0x0a
#endif

/* The member of struct perf_event_attr. It took the lowest of the bits that 5.10 reserves. */
#ifdef HAVE_PERF_ATTR_BUILD_ID
#define PERF_ATTR_BUILD_ID build_id
#else
#define PERF_ATTR_BUILD_ID __reserved_1
#endif

#endif
