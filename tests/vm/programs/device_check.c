/* device_check NAME: one check of the driver's ABI, on a guest with two CPUs or more.
 * Each works until it has enough samples, so a busy host makes it slower but no less true.
 */
#include <poll.h>
#include <pthread.h>

#include "device.h"

#define MS 1000000
#define BIG_RING (16 << 20)
#define SMALL_RING (1 << 16) /* one page, on POWER */
#define ENOUGH 100

#if defined(__x86_64__)
#define SP_REGISTER 7
#elif defined(__powerpc64__)
#define SP_REGISTER 1
#else
#define SP_REGISTER 31
#endif

#define SETUP_REFUSED(field, value, code)                          \
	do {                                                       \
		struct opscope_setup bad = setup;                  \
		bad.field = value;                                 \
		REFUSED(ioctl(fd, OPSCOPE_IOC_SETUP, &bad), code); \
	} while (0)
#define ADD_REFUSED(field, value, code)                          \
	do {                                                     \
		struct opscope_encoding bad = encoding;          \
		bad.field = value;                               \
		REFUSED(ioctl(fd, OPSCOPE_IOC_ADD, &bad), code); \
	} while (0)

static void check_refusals(void)
{
	struct opscope_setup setup = flat_setup(1 << 16);
	struct opscope_encoding encoding = clock_encoding(100 * MS, 1);
	int fd = open("/dev/opscope", O_RDWR);

	REFUSED(ioctl(fd, OPSCOPE_IOC_ADD, &encoding), EINVAL);
	REFUSED(ioctl(fd, OPSCOPE_IOC_START), EINVAL);
	REFUSED(ioctl(fd, OPSCOPE_IOC_SETUP, NULL), EFAULT);
	REFUSED(ioctl(fd, _IO(OPSCOPE_IOC_MAGIC, 99)), ENOTTY);
	SETUP_REFUSED(version, OPSCOPE_ABI_VERSION + 1, EPROTO);
	SETUP_REFUSED(ring_bytes, 3 << 16, EINVAL);
	SETUP_REFUSED(ring_bytes, 2 * OPSCOPE_MAX_RING_BYTES, EINVAL);
	SETUP_REFUSED(watermark_bytes, 1 << 16, EINVAL);
	SETUP_REFUSED(kernel_frames, OPSCOPE_MAX_KERNEL_FRAMES + 1, EINVAL);
	SETUP_REFUSED(user_frames, OPSCOPE_MAX_USER_FRAMES + 1, EINVAL);
	SETUP_REFUSED(stack_bytes, OPSCOPE_MAX_STACK_BYTES + 8, EINVAL);
	SETUP_REFUSED(stack_bytes, 12, EINVAL);
	SETUP_REFUSED(reserved, 1, EINVAL);
	SETUP_REFUSED(cgroup_fd, fd, EBADF);
	MUST(ioctl(fd, OPSCOPE_IOC_SETUP, &setup) == 0);
	SETUP_REFUSED(reserved, 0, EBUSY);

	ADD_REFUSED(counter, OPSCOPE_MAX_COUNTERS, EINVAL);
	ADD_REFUSED(flags, 0, EINVAL);
	ADD_REFUSED(flags, ~0U, EINVAL);
	ADD_REFUSED(flags, BOTH_MODES | OPSCOPE_COUNT_FREQUENCY, ERANGE);
	ADD_REFUSED(period, OPSCOPE_MIN_CLOCK_PERIOD - 1, ERANGE);
	ADD_REFUSED(period, 1ULL << 63, ERANGE);
	ADD_REFUSED(precise_ip, 4, EINVAL);
	ADD_REFUSED(type, PERF_TYPE_BREAKPOINT, EOPNOTSUPP);
	ADD_REFUSED(config, 9999, ENOENT);
	for (int i = 0; i < OPSCOPE_MAX_ENCODINGS; i++)
		MUST(ioctl(fd, OPSCOPE_IOC_ADD, &encoding) == 0);
	ADD_REFUSED(counter, 1, E2BIG);
	MUST(ioctl(fd, OPSCOPE_IOC_START) == 0);
	ADD_REFUSED(counter, 1, EBUSY);
	encoding.type = PERF_TYPE_HARDWARE;
	ADD_REFUSED(period, OPSCOPE_MIN_HARDWARE_PERIOD - 1, ERANGE);

	MUST(try_map(fd, 1, 1 << 16, MAP_SHARED) == MAP_FAILED && errno == ENODEV);
	MUST(try_map(fd, 1 << 20, 1 << 16, MAP_SHARED) == MAP_FAILED && errno == ENODEV);
	MUST(try_map(fd, 0, 1 << 17, MAP_SHARED) == MAP_FAILED && errno == EINVAL);
	MUST(try_map(fd, 0, 1 << 16, MAP_PRIVATE) == MAP_FAILED && errno == EINVAL);
}

static uint64_t read_tally(const __u64 *tally)
{
	return __atomic_load_n(tally, __ATOMIC_RELAXED);
}

static KEEP void spin_until(const __u64 *tally, uint64_t goal)
{
	while (read_tally(tally) < goal)
		SPIN(10000);
}

/* One counter with an encoding for each CPU, as on a hybrid machine, beside seven others. */
static void check_counters(void)
{
	struct opscope_setup setup = flat_setup(BIG_RING);
	struct opscope_encoding encoding = clock_encoding(1ULL * MS, 1);
	int fd = device_open(&setup, &encoding);
	uint64_t start = clock_ns(CLOCK_MONOTONIC), end;
	struct opscope_status status;
	struct mapped_ring rings[2];

	encoding = clock_encoding(500, 2);
	encoding.flags |= OPSCOPE_COUNT_FREQUENCY;
	MUST(ioctl(fd, OPSCOPE_IOC_ADD, &encoding) == 0);
	for (int counter = 1; counter < OPSCOPE_MAX_COUNTERS; counter++) {
		encoding = clock_encoding((10ULL + counter) * MS, 3);
		encoding.counter = counter;
		MUST(ioctl(fd, OPSCOPE_IOC_ADD, &encoding) == 0);
	}
	MUST(ioctl(fd, OPSCOPE_IOC_RINGS) == 2 && ioctl(fd, OPSCOPE_IOC_START) == 0);
	for (int cpu = 0; cpu < 2; cpu++) {
		const __u64 *slowest;

		rings[cpu] = ring_map(fd, cpu, BIG_RING);
		slowest = &rings[cpu].page->tally[OPSCOPE_MAX_COUNTERS - 1].taken;
		run_on(cpu);
		spin_until(slowest, read_tally(slowest) + 10);
	}
	MUST(ioctl(fd, OPSCOPE_IOC_STOP) == 0 && ioctl(fd, OPSCOPE_IOC_STATUS, &status) == 0);
	end = clock_ns(CLOCK_MONOTONIC);

	for (uint64_t cpu = 0; cpu < 2; cpu++) {
		uint64_t seen[OPSCOPE_MAX_COUNTERS] = { 0 }, ours = 0;

		ring_for_each(sample, &rings[cpu]) {
			MUST(sample->period ==
			     (sample->counter ? 10ULL + sample->counter : 1 + cpu) * MS);
			MUST(sample->time > start && sample->time < end);
			ours += (pid_t)sample->pid == getpid() && (pid_t)sample->tid == gettid();
			seen[sample->counter]++;
		}
		MUST(ours >= 10);
		for (int i = 0; i < OPSCOPE_MAX_COUNTERS; i++)
			MUST(seen[i] && seen[i] == rings[cpu].page->tally[i].taken &&
			     status.running_ns[i]);
	}
}

static struct opscope_setup stack_setup(size_t ring_bytes)
{
	struct opscope_setup setup = flat_setup(ring_bytes);

	setup.kernel_frames = OPSCOPE_MAX_KERNEL_FRAMES;
	setup.user_frames = 64;
	setup.stack_bytes = 65536;
	return setup;
}

/* Samples of this thread hold its marker and its caller, but little beyond its live stack. */
static KEEP void *check_own_stack(void *unused)
{
	struct opscope_setup setup = stack_setup(BIG_RING);
	struct opscope_encoding encoding = clock_encoding(MS, 1);
	uint64_t caller = (uintptr_t)__builtin_return_address(0), checked = 0;
	volatile uint64_t marker = 0x1122334455667788;
	int fd = device_open(&setup, &encoding);
	struct mapped_ring ring = ring_map(fd, 0, BIG_RING);

	run_on(0);
	MUST(ioctl(fd, OPSCOPE_IOC_START) == 0);
	spin_until(&ring.page->tally[0].taken, ENOUGH);
	MUST(ioctl(fd, OPSCOPE_IOC_STOP) == 0);
	ring_for_each(sample, &ring) {
		const __u64 *user = sample->data + sample->kernel_frames;
		const __u64 *regs = user + sample->user_frames, *stack = regs + OPSCOPE_USER_REGS;
		uint64_t offset;

		if ((pid_t)sample->tid != gettid() || sample->flags & OPSCOPE_SAMPLE_KERNEL)
			continue;
		MUST(sample->flags == OPSCOPE_SAMPLE_REGS && !sample->kernel_frames);
		MUST(user[0] == sample->ip && regs[OPSCOPE_USER_REGS - 1] == sample->ip);
		offset = (uintptr_t)&marker - regs[SP_REGISTER];
		MUST(offset < sample->stack_bytes && stack[offset / 8] == marker);
		MUST(sample->stack_bytes < offset + 8192);
		checked += !!memmem(user, sample->user_frames * sizeof(*user), &caller,
				    sizeof(caller));
	}
	MUST(checked > ENOUGH / 4);
	return NULL;
}

static void check_live_stack(void)
{
	/* The thread gets the lower half, so that no fault ends the copy for the driver. */
	static char memory[1 << 19] __attribute__((aligned(4096)));
	pthread_attr_t attr;
	pthread_t thread;

	check_own_stack(NULL);
	memset(memory, 1, sizeof(memory));
	pthread_attr_init(&attr);
	MUST(pthread_attr_setstack(&attr, memory, sizeof(memory) / 2) == 0);
	MUST(pthread_create(&thread, &attr, check_own_stack, NULL) == 0);
	pthread_join(thread, NULL);
}

/* An unread ring takes stacks, then flat samples, then nothing; and it wakes its reader. */
static void check_pressure(void)
{
	struct opscope_setup setup = stack_setup(SMALL_RING);
	struct opscope_encoding encoding = clock_encoding(MS, 1);
	struct pollfd ready = { .fd = device_open(&setup, &encoding), .events = POLLIN };
	struct mapped_ring ring = ring_map(ready.fd, 0, setup.ring_bytes);
	uint64_t whole = 0, shed = 0, stored = 0;

	run_on(0);
	MUST(poll(&ready, 1, 0) == 0 && ioctl(ready.fd, OPSCOPE_IOC_START) == 0);
	MUST(poll(&ready, 1, -1) == 1);
	spin_until(&ring.page->tally[0].lost, 10);
	MUST(ioctl(ready.fd, OPSCOPE_IOC_STOP) == 0);
	ring_for_each(sample, &ring) {
		whole += sample->kernel_frames || sample->user_frames;
		shed += sample->flags & OPSCOPE_SAMPLE_SHED && sample->size == sizeof(*sample);
		stored++;
	}
	MUST(whole > 0 && shed >= setup.ring_bytes / 4 / sizeof(struct opscope_sample));
	MUST(stored + ring.page->tally[0].lost == ring.page->tally[0].taken);
	MUST(poll(&ready, 1, 0) == 0);
}

/* A faulty reader spoils its own samples, and the kernel carries on. */
static void check_scribbling(void)
{
	struct opscope_setup setup = stack_setup(SMALL_RING);
	struct opscope_encoding encoding = clock_encoding(MS, 3);
	int fd = device_open(&setup, &encoding);
	struct mapped_ring ring = ring_map(fd, 1, setup.ring_bytes);
	__u64 *taken = &ring.page->tally[0].taken;
	unsigned int seed = 1;

	run_on(0);
	MUST(ioctl(fd, OPSCOPE_IOC_START) == 0);
	while (read_tally(taken) < 5ULL * ENOUGH) {
		ring.page->tail = ring.page->head + rand_r(&seed) % (4 * ring.size) - 2 * ring.size;
		memset(ring.data, rand_r(&seed), ring.size);
	}
	memset(ring.page, 0xff, sizeof(*ring.page));
	*taken = 0;
	spin_until(taken, 10);
}

static void check_data_address(void)
{
	struct opscope_setup setup = stack_setup(BIG_RING);
	struct opscope_encoding encoding = clock_encoding(1, 1);
	size_t size = (size_t)ENOUGH * getpagesize(), inside = 0;
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct mapped_ring ring;
	int fd;

	encoding.config = PERF_COUNT_SW_PAGE_FAULTS;
	encoding.flags |= OPSCOPE_COUNT_ADDRESS;
	fd = device_open(&setup, &encoding);
	ring = ring_map(fd, 0, BIG_RING);
	run_on(0);
	MUST(ioctl(fd, OPSCOPE_IOC_START) == 0);
	for (size_t at = 0; at < size; at += getpagesize())
		((volatile char *)area)[at] = 1;
	MUST(ioctl(fd, OPSCOPE_IOC_STOP) == 0);
	ring_for_each(sample, &ring)
		inside += sample->address - (uintptr_t)area < size;
	MUST(inside == ENOUGH);
}

static void check_one_run(void)
{
	struct opscope_setup setup = stack_setup(BIG_RING);
	struct opscope_encoding encoding = clock_encoding(1000000, 3);
	int fd = device_open(&setup, &encoding);
	struct mapped_ring ring = ring_map(fd, 0, BIG_RING);

	run_on(0);
	MUST(ioctl(fd, OPSCOPE_IOC_START) == 0);
	BURN(20000);
	MUST(ioctl(fd, OPSCOPE_IOC_STOP) == 0);
	MUST(ring_peek(&ring));
}

int main(int argc, char **argv)
{
	static const struct check checks[] = {
		{ "refusals", check_refusals },	    { "counters", check_counters },
		{ "live-stack", check_live_stack }, { "pressure", check_pressure },
		{ "scribbling", check_scribbling }, { "data-address", check_data_address },
		{ "one-run", check_one_run },
	};

	return run_check(checks, ARRAY_SIZE(checks), argc, argv);
}
