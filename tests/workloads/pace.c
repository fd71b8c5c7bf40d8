/* Prints how many microseconds pass for each 10,000 in which a loop runs undisturbed.
 *
 * A shared machine's speed drifts by more than a profiler costs, so the loop is its own yardstick.
 * Its pieces are far shorter than a sampling period, and their median holds no interrupt. A stretch
 * of them is long enough to hold several. The median stretch leaves other programs out.
 *
 * Given a period in ns, it has itself interrupted by a sampling clock that has nowhere to record.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

#define PIECES 8001
#define STRETCHES 31

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static long median(long *values, int count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static long run_stretch(void)
{
	static long times[PIECES];
	long start = now_ns(), last = start;

	for (int i = 0; i < PIECES; i++) {
		SPIN(3000);
		times[i] = now_ns() - last;
		last += times[i];
	}
	return (last - start) * 10000 / (median(times, PIECES) * PIECES);
}

static void start_clock(long period_ns)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = period_ns,
					.exclude_kernel = 1 };

	MUST(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0);
}

int main(int argc, char **argv)
{
	long stretches[STRETCHES];

	if (argc > 1)
		start_clock(atol(argv[1]));
	for (int i = 0; i < STRETCHES; i++)
		stretches[i] = run_stretch();
	printf("%ld\n", median(stretches, STRETCHES));
	return 0;
}
