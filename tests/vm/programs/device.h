/* A bare reader of /dev/opscope, for programs that test the driver without the collector. */
#ifndef TESTS_VM_DEVICE_H
#define TESTS_VM_DEVICE_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "libutil/util.h"
#include "opscope_abi.h"
#include "tests/workloads/burn.h"

#define BOTH_MODES (OPSCOPE_COUNT_KERNEL | OPSCOPE_COUNT_USER)
#define REFUSED(call, code) MUST((call) == -1 && errno == (code))

struct check {
	const char *name;
	void (*run)(void);
};

struct mapped_ring {
	struct opscope_ring_page *page;
	char *data;
	size_t size;
};

static inline struct opscope_setup flat_setup(size_t ring_bytes)
{
	return (struct opscope_setup){ .version = OPSCOPE_ABI_VERSION,
				       .cgroup_fd = -1,
				       .ring_bytes = ring_bytes,
				       .watermark_bytes = ring_bytes / 2 };
}

/* @cpus is a bitmap. */
static inline struct opscope_encoding clock_encoding(uint64_t period, uint64_t cpus)
{
	return (struct opscope_encoding){ .flags = BOTH_MODES,
					  .type = PERF_TYPE_SOFTWARE,
					  .config = PERF_COUNT_SW_CPU_CLOCK,
					  .period = period,
					  .cpus = { cpus } };
}

static inline int device_open(const struct opscope_setup *setup,
			      const struct opscope_encoding *encoding)
{
	int fd = open("/dev/opscope", O_RDWR);

	MUST(fd >= 0);
	MUST(ioctl(fd, OPSCOPE_IOC_SETUP, setup) == 0);
	MUST(ioctl(fd, OPSCOPE_IOC_ADD, encoding) == 0);
	return fd;
}

static inline void *try_map(int fd, unsigned int cpu, size_t ring_bytes, int flags)
{
	return mmap(NULL, OPSCOPE_MAP_BYTES(getpagesize(), ring_bytes), PROT_READ | PROT_WRITE,
		    flags, fd, OPSCOPE_MAP_OFFSET(cpu, getpagesize()));
}

static inline struct mapped_ring ring_map(int fd, unsigned int cpu, size_t ring_bytes)
{
	char *base = try_map(fd, cpu, ring_bytes, MAP_SHARED);

	MUST(base != MAP_FAILED);
	return (struct mapped_ring){ (void *)base, base + getpagesize(), ring_bytes };
}

/* The sample at the tail, or NULL. It stays until ring_skip(). */
static inline const struct opscope_sample *ring_peek(const struct mapped_ring *ring)
{
	if (__atomic_load_n(&ring->page->head, __ATOMIC_ACQUIRE) == ring->page->tail)
		return NULL;
	return (void *)(ring->data + ring->page->tail % ring->size);
}

static inline const char *past_stack(const struct opscope_sample *sample)
{
	size_t words = sample->kernel_frames + sample->user_frames +
		       (sample->flags & OPSCOPE_SAMPLE_REGS ? OPSCOPE_USER_REGS : 0);

	return (const char *)(sample->data + words) + sample->stack_bytes;
}

/* Or NULL. */
static inline const struct opscope_chain *chain_of(const struct opscope_sample *sample)
{
	return sample->flags & OPSCOPE_SAMPLE_CHAIN ? (const void *)past_stack(sample) : NULL;
}

static inline void ring_skip(const struct mapped_ring *ring, const struct opscope_sample *sample)
{
	const struct opscope_chain *chain = chain_of(sample);
	const char *end = chain ? (const char *)(chain->links + chain->count) : past_stack(sample);

	MUST(sample->size % 8 == 0 && sample->counter < OPSCOPE_MAX_COUNTERS);
	MUST(end <= (const char *)sample + sample->size);
	MUST(sample->size <= ring->page->head - ring->page->tail);
	__atomic_store_n(&ring->page->tail, ring->page->tail + sample->size, __ATOMIC_RELEASE);
}

#define ring_for_each(sample, ring)                                           \
	for (const struct opscope_sample *sample; (sample = ring_peek(ring)); \
	     ring_skip(ring, sample))

static inline void run_on(unsigned int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(sched_setaffinity(0, sizeof(set), &set) == 0);
}

/* The main() of a program whose argument names one of its checks. */
static inline int run_check(const struct check *checks, size_t count, int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < count; i++) {
		if (strcmp(argv[1], checks[i].name) == 0) {
			checks[i].run();
			return 0;
		}
	}
	fprintf(stderr, "usage: %s NAME\n", argv[0]);
	return 2;
}

#endif
