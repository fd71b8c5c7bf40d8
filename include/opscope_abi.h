/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interface of /dev/opscope, compiled by both the driver and its readers.
 *
 * Each open file is one recording: SETUP once, perhaps EXTEND, ADD each counter, map the rings, then
 * START and STOP at will. The counters end when the file is closed and its rings are unmapped.
 * Reserved fields and unknown flags must be zero. docs/driver.md has the ring's protocol.
 */
#ifndef OPSCOPE_ABI_H
#define OPSCOPE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define OPSCOPE_ABI_VERSION 1

#define OPSCOPE_MAX_COUNTERS 8
#define OPSCOPE_MAX_ENCODINGS 32 /* of all counters together */
#define OPSCOPE_MAX_CPUS 8192
#define OPSCOPE_MAX_RING_BYTES (1U << 28)
#define OPSCOPE_MAX_KERNEL_FRAMES 128
#define OPSCOPE_MAX_USER_FRAMES 4096
#define OPSCOPE_MAX_STACK_BYTES (1U << 18)
#define OPSCOPE_CUT_STACK_BYTES (1U << 16) /* of a stack that is deeper, or whose end is unknown */
#define OPSCOPE_MAX_PLANS 16384
#define OPSCOPE_MAX_THREADS 2048 /* that are looked at in a plan's list */
#define OPSCOPE_MAX_HOPS 2
#define OPSCOPE_MAX_LINKS 4096
#define OPSCOPE_LINK_WORDS 3

/* Faster than this, a CPU would do little but take samples. Software events have no minimum. */
#define OPSCOPE_MIN_CLOCK_PERIOD 10000 /* ns */
#define OPSCOPE_MIN_HARDWARE_PERIOD 500
#define OPSCOPE_MAX_FREQUENCY 100000

/* User registers, in the order of their DWARF numbers, with the program counter last. */
#if defined(__x86_64__)
#define OPSCOPE_USER_REGS 17
#elif defined(__aarch64__)
#define OPSCOPE_USER_REGS 33
#elif defined(__powerpc64__)
#define OPSCOPE_USER_REGS 34 /* r0 to r31, the link register, the program counter */
#else
#define OPSCOPE_USER_REGS 0 /* no driver here */
#endif

struct opscope_setup {
	__u32 version; /* OPSCOPE_ABI_VERSION, or the call fails with EPROTO */
	__s32 cgroup_fd; /* sample only tasks in or below this cgroup v2 folder; or -1 */
	__u32 ring_bytes; /* for each CPU: a power of two, and at least a page */
	__u32 watermark_bytes; /* poll() reports a ring this full; at most half of ring_bytes */
	/* The most that a sample carries of each. All are 0 for a flat profile. */
	__u32 kernel_frames;
	__u32 user_frames; /* found by frame pointers */
	__u32 stack_bytes; /* of the user stack, with the user registers; a multiple of 8 */
	__u32 reserved;
};

#define OPSCOPE_EXTRA_NARROW (1U << 0) /* the registers and stack of 32-bit tasks too */

/* What samples may carry beside a copy of the user stack. A zeroed one changes nothing. */
struct opscope_extras {
	__u32 flags;
	/* In place of the setup's: frame pointers are then followed from one stack to another. */
	__u32 user_frames;
	/* Both or neither. With them, a sample of a 64-bit task has a struct opscope_chain. */
	__u32 plans; /* the most at a time */
	__u32 links; /* the most in a sample */
	__u64 reserved[2];
};

/* How to find a chain of structures that belongs to the sampled thread, in its process's memory. A
 * member that ends in _at is the offset of a 64-bit word in a structure. NULL ends a list or chain.
 */
struct opscope_plan {
	__u32 pid; /* as in a sample */
	__u32 reserved;
	__u64 exec_id; /* from a sample of that process: the plan is for that program alone */
	/* The address of a pointer to a list with a structure for each thread; 0 to drop the plan. */
	__u64 threads;
	__u16 next_thread_at;
	__u16 pthread_at; /* the thread's pthread_self() */
	/* From that structure, these pointers lead to the innermost link. There is at least one. */
	__u16 hop_count;
	__u16 hop_at[OPSCOPE_MAX_HOPS];
	__u16 next_link_at;
	__u16 word_at[OPSCOPE_LINK_WORDS]; /* what to copy of each link */
	__u16 padding[3]; /* zero */
};

#define OPSCOPE_COUNT_KERNEL (1U << 0)
#define OPSCOPE_COUNT_USER (1U << 1)
#define OPSCOPE_COUNT_FREQUENCY (1U << 2) /* period is in samples a second */
#define OPSCOPE_COUNT_ADDRESS (1U << 3) /* ask the PMU for the data address */
#define OPSCOPE_COUNT_ALL_FLAGS ((1U << 4) - 1)

/* A counter on some CPUs. A hybrid machine adds one for each kind of core, with one number. */
struct opscope_encoding {
	__u32 counter; /* below OPSCOPE_MAX_COUNTERS */
	__u32 flags;
	/* As in struct perf_event_attr. */
	__u32 type;
	__u32 precise_ip;
	__u64 config;
	__u64 config1;
	__u64 config2;
	__u64 period;
	__u64 cpus[OPSCOPE_MAX_CPUS / 64]; /* a bitmap, which may name CPUs that are offline */
};

struct opscope_status {
	__u32 rings; /* grows when a CPU is first seen online */
	__u32 hotplug_failures; /* times that a counter could not follow a CPU that came online */
	/* Summed over CPUs. They differ when a counter had to share the PMU. */
	__u64 enabled_ns[OPSCOPE_MAX_COUNTERS];
	__u64 running_ns[OPSCOPE_MAX_COUNTERS];
};

#define OPSCOPE_IOC_MAGIC 0xb9
#define OPSCOPE_IOC_SETUP _IOW(OPSCOPE_IOC_MAGIC, 1, struct opscope_setup)
/* While stopped. ERANGE for a rate past the limits. A failure adds the counter on no CPU. */
#define OPSCOPE_IOC_ADD _IOW(OPSCOPE_IOC_MAGIC, 2, struct opscope_encoding)
#define OPSCOPE_IOC_START _IO(OPSCOPE_IOC_MAGIC, 3)
/* On return every sample taken is either in a ring or counted as lost. */
#define OPSCOPE_IOC_STOP _IO(OPSCOPE_IOC_MAGIC, 4)
#define OPSCOPE_IOC_STATUS _IOR(OPSCOPE_IOC_MAGIC, 5, struct opscope_status)
/* Returns opscope_status.rings, without disturbing any CPU. */
#define OPSCOPE_IOC_RINGS _IO(OPSCOPE_IOC_MAGIC, 6)
/* Once, after a SETUP with stack_bytes and before any ADD. An older driver fails with ENOTTY. */
#define OPSCOPE_IOC_EXTEND _IOW(OPSCOPE_IOC_MAGIC, 7, struct opscope_extras)
/* Gives, replaces or drops a process's plan, at any time after EXTEND. It needs CAP_SYS_PTRACE.
 * ESRCH if the program has gone; ENOSPC if all the plans are of programs that still run.
 */
#define OPSCOPE_IOC_FOLLOW _IOW(OPSCOPE_IOC_MAGIC, 8, struct opscope_plan)

/* A CPU's mapping is a page with struct opscope_ring_page, then the ring twice over, so that a
 * record that wraps is contiguous. mmap() fails with ENODEV for a CPU that has no ring yet.
 */
#define OPSCOPE_MAP_BYTES(page_bytes, ring_bytes) ((page_bytes) + 2 * (__u64)(ring_bytes))
#define OPSCOPE_MAP_OFFSET(cpu, page_bytes) ((__u64)(cpu) * (page_bytes))

/* taken = the records written + lost. */
struct opscope_tally {
	__u64 taken;
	__u64 lost; /* the ring was full */
	__u64 throttled; /* times that the kernel stopped the counter until its next tick */
	__u64 reserved;
};

/* head and tail count bytes and never wrap. Each side writes cache lines of its own. */
struct opscope_ring_page {
	__u64 tail; /* the only field that the reader writes */
	__u64 reader_pad[15];
	__u64 head;
	__u64 writer_pad[3];
	struct opscope_tally tally[OPSCOPE_MAX_COUNTERS];
};

#define OPSCOPE_SAMPLE_KERNEL (1U << 0) /* ip is in the kernel */
#define OPSCOPE_SAMPLE_REGS (1U << 1)
#define OPSCOPE_SAMPLE_SHED (1U << 2) /* the ring had no room for the frames and the stack */
#define OPSCOPE_SAMPLE_NARROW (1U << 3) /* the registers are a 32-bit task's, in the usual places */
#define OPSCOPE_SAMPLE_CHAIN (1U << 4)
/* With the registers, on arm64: the length of an SVE vector in units of 8 bytes, or 0. */
#define OPSCOPE_SAMPLE_GRANULES_SHIFT 8
#define OPSCOPE_SAMPLE_GRANULES(flags) ((flags) >> OPSCOPE_SAMPLE_GRANULES_SHIFT & 0x3f)

/* In data[]: the kernel frames, the user frames, OPSCOPE_USER_REGS registers if flags say so, and
 * the user stack from its pointer up; then a struct opscope_chain if flags say so. Each list of
 * frames begins with the program counter of its mode, and goes on with return addresses. Padding
 * may follow, up to size.
 *
 * All of that is of the interrupt's moment, whereas a precise event's ip is from a little earlier.
 * On POWER the kernel frames are as perf gives them: each program counter is followed by the link
 * register, and PERF_CONTEXT_KERNEL comes before that of a function which was interrupted.
 */
struct opscope_sample {
	__u32 size; /* a multiple of 8 */
	__u16 counter;
	__u16 flags;
	__u32 pid; /* in the PID namespace of the caller of SETUP; 0 for a task outside it */
	__u32 tid;
	__u64 time; /* CLOCK_MONOTONIC, ns. Records that nested may be out of order. */
	__u64 ip;
	__u64 period;
	__u64 address; /* of the data, or 0 */
	__u16 kernel_frames;
	__u16 user_frames;
	__u32 stack_bytes;
	__u64 data[];
};

struct opscope_link {
	__u64 address;
	__u64 words[OPSCOPE_LINK_WORDS];
};

/* There was a plan, and it led to these links, or showed that the thread has none. */
#define OPSCOPE_CHAIN_FOLLOWED (1U << 0)
#define OPSCOPE_CHAIN_CUT (1U << 1) /* more links lie past the limit, or in an absent page */

struct opscope_chain {
	__u64 exec_id; /* never 0. With the pid, it tells this run of a program from any other */
	__u32 flags;
	__u32 count;
	struct opscope_link links[]; /* from the innermost */
};

_Static_assert(sizeof(struct opscope_setup) == 32, "ABI");
_Static_assert(sizeof(struct opscope_extras) == 32, "ABI");
_Static_assert(sizeof(struct opscope_plan) == 48, "ABI");
_Static_assert(sizeof(struct opscope_link) == 32, "ABI");
_Static_assert(sizeof(struct opscope_chain) == 16, "ABI");
_Static_assert(sizeof(struct opscope_encoding) == 1072, "ABI");
_Static_assert(sizeof(struct opscope_status) == 136, "ABI");
_Static_assert(sizeof(struct opscope_ring_page) == 416, "ABI");
_Static_assert(sizeof(struct opscope_sample) == 56, "ABI");

#endif
