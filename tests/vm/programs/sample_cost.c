/* sample_cost empty|module|perf|none BYTES: prints the instructions that one sample adds to a fixed
 * loop, on a guest whose clock counts instructions. The loop runs on a live stack of so many BYTES;
 * with 0, samples are flat. The rings are never drained.
 *
 * "none" takes no samples, and prints the time of a longer loop for another profiler to disturb.
 */
#include <alloca.h>
#include <string.h>
#include <sys/syscall.h>

#include "device.h"

#define PERIOD 100000
#define RING_BYTES (16 << 20) /* the daemon's, with stacks */
#define TURNS 10000000
#define LONG_TURNS 100000000
/* More than the loop's own frame takes. */
#define SLACK 256
/* The 17 of the module's record: all but the flags and the segments. */
#define X86_USER_REGS 0xff01ff

extern char *__libc_stack_end;
static size_t live_bytes;

static KEEP double time_turns(long turns)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	SPIN(turns);
	return (double)(clock_ns(CLOCK_MONOTONIC) - start);
}

static KEEP double time_loop(long turns)
{
	size_t used = __libc_stack_end - (char *)__builtin_frame_address(0);
	size_t more = live_bytes > used + SLACK ? live_bytes - used - SLACK : 1;
	char *filler = memset(alloca(more), 0, more);
	double time;

	__asm__ volatile("" ::"r"(filler) : "memory");
	time = time_turns(turns);
	NO_TAIL_CALL();
	return time;
}

static double time_empty_handler(void)
{
	int fd = open("/sys/module/test_load/parameters/empty_period", O_WRONLY);
	double time;

	MUST(dprintf(fd, "%d", PERIOD) > 0);
	time = time_loop(TURNS);
	MUST(dprintf(fd, "0") > 0);
	return time;
}

/* It asks for all that the daemon asks for. */
static int open_module(void)
{
	const struct opscope_extras extras = { .flags = OPSCOPE_EXTRA_NARROW,
					       .user_frames = 1024,
					       .plans = OPSCOPE_MAX_PLANS,
					       .links = OPSCOPE_MAX_LINKS };
	struct opscope_setup setup = flat_setup(RING_BYTES);
	struct opscope_encoding encoding = clock_encoding(PERIOD, 1);
	int fd = open("/dev/opscope", O_RDWR);

	if (live_bytes) {
		setup.kernel_frames = OPSCOPE_MAX_KERNEL_FRAMES;
		setup.stack_bytes = OPSCOPE_MAX_STACK_BYTES;
	}
	MUST(ioctl(fd, OPSCOPE_IOC_SETUP, &setup) == 0);
	MUST(!live_bytes || ioctl(fd, OPSCOPE_IOC_EXTEND, &extras) == 0);
	MUST(ioctl(fd, OPSCOPE_IOC_ADD, &encoding) == 0);
	return fd;
}

static double time_module(void)
{
	int fd = open_module();
	struct mapped_ring ring = ring_map(fd, 0, RING_BYTES);
	double time, good = 0;

	MUST(ioctl(fd, OPSCOPE_IOC_START) == 0);
	time = time_loop(TURNS);
	MUST(ioctl(fd, OPSCOPE_IOC_STOP) == 0);
	ring_for_each(sample, &ring)
		if (sample->stack_bytes + SLACK >= live_bytes && sample->stack_bytes <= live_bytes)
			good++;
	MUST(good > 0.98 * time / PERIOD);
	return time;
}

/* With the fields that the module's record has, less the CPU and the data address, and with a copy
 * that is just large enough.
 */
static double time_perf(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
	};
	struct perf_event_mmap_page *page;
	double time;
	int fd;

	if (live_bytes) {
		attr.sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.exclude_callchain_user = 1;
		attr.sample_regs_user = X86_USER_REGS;
		attr.sample_stack_user = live_bytes;
	}
	fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	page = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	MUST(page != MAP_FAILED);
	time = time_loop(TURNS);
	MUST((double)page->data_head > 0.98 * time / PERIOD * (40 + live_bytes));
	return time;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		double (*time)(void);
	} samplers[] = {
		{ "empty", time_empty_handler },
		{ "module", time_module },
		{ "perf", time_perf },
	};

	MUST(argc == 3);
	live_bytes = atol(argv[2]);
	run_on(0);
	if (strcmp(argv[1], "none") == 0) {
		printf("%.0f\n", time_loop(LONG_TURNS));
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		if (strcmp(argv[1], samplers[i].name) == 0) {
			/* The guest's own work now and then lengthens a run. */
			double first = time_loop(TURNS), second = time_loop(TURNS);
			double bare = first < second ? first : second;
			double sampled = samplers[i].time();

			printf("%.1f\n", (sampled - bare) / (sampled / PERIOD));
			return 0;
		}
	}
	fprintf(stderr, "usage: sample_cost empty|module|perf|none BYTES\n");
	return 2;
}
