/* sample_cost empty|module|perf flat|chain: prints the instructions that one sample adds to a
 * fixed loop, on a guest whose clock counts instructions. The rings are never drained.
 */
#include <string.h>
#include <sys/syscall.h>

#include "device.h"

#define PERIOD 100000
#define RING_BYTES (4 << 20)
#define CALL_DEPTH 8
#define CHAIN_LIMIT 127 /* perf's default */

static KEEP void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		SPIN(20000000);
	NO_TAIL_CALL();
}

static double time_loop(void)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	descend(CALL_DEPTH);
	return (double)(clock_ns(CLOCK_MONOTONIC) - start);
}

static double time_empty_handler(bool chain)
{
	int fd = open("/sys/module/test_load/parameters/empty_period", O_WRONLY);
	double time;

	MUST(dprintf(fd, "%d", PERIOD) > 0);
	time = time_loop();
	MUST(dprintf(fd, "0") > 0);
	return time;
}

static double time_module(bool chain)
{
	struct opscope_setup setup = flat_setup(RING_BYTES);
	struct opscope_encoding encoding = clock_encoding(PERIOD, 1);
	struct mapped_ring ring;
	double time, good = 0;
	int fd;

	setup.kernel_frames = setup.user_frames = chain ? CHAIN_LIMIT : 0;
	fd = device_open(&setup, &encoding);
	ring = ring_map(fd, 0, RING_BYTES);
	MUST(ioctl(fd, OPSCOPE_IOC_START) == 0);
	time = time_loop();
	MUST(ioctl(fd, OPSCOPE_IOC_STOP) == 0);
	ring_for_each(sample, &ring)
		good += !chain || sample->user_frames >= CALL_DEPTH;
	MUST(good > 0.98 * time / PERIOD);
	return time;
}

/* With the fields that the module's record has, less the CPU and the data address. */
static double time_perf(bool chain)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | (chain ? PERF_SAMPLE_CALLCHAIN : 0),
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	struct perf_event_mmap_page *page =
		mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	double time, record_bytes = 40 + (chain ? 8 * CALL_DEPTH : 0);

	MUST(page != MAP_FAILED);
	time = time_loop();
	MUST((double)page->data_head > 0.98 * time / PERIOD * record_bytes);
	return time;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		double (*time)(bool chain);
	} samplers[] = {
		{ "empty", time_empty_handler },
		{ "module", time_module },
		{ "perf", time_perf },
	};

	run_on(0);
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(samplers); i++) {
		if (strcmp(argv[1], samplers[i].name) == 0) {
			double bare = time_loop();
			double sampled = samplers[i].time(strcmp(argv[2], "chain") == 0);

			printf("%.1f\n", (sampled - bare) / (sampled / PERIOD));
			return 0;
		}
	}
	fprintf(stderr, "usage: sample_cost empty|module|perf flat|chain\n");
	return 2;
}
