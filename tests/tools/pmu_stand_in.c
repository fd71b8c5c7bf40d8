/* A perf_event_open() for machines that we lack, to preload beside the sysfs that
 * tests/cli/stand_in.bash makes up. It refuses what their kernels would, and has software events do
 * the counting. STAND_IN names the machine. A hybrid one has CPU 0 as its first kind of core, and
 * CPU 1 as its second.
 *
 * An event counts at a fixed rate for each nanosecond. When groups outnumber the counters they take
 * turns, and each then sees a phase of the program with rates of its own.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MAX_FD 4096
#define SECOND_KIND_TYPE 8
#define IBS_TYPE 11
#define SLOTS 0x400
#define MEM_LOADS 0x1cd
#define MEM_LOADS_AUX 0x8203
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum vendor {
	INTEL,
	AMD,
	ARM
};

static const struct machine {
	const char *name;
	enum vendor vendor;
	bool is_hybrid;
	bool is_old; /* Linux 6.1 */
	bool ibs_filters; /* as from Linux 6.14 */
} machines[] = {
	{ .name = "sapphirerapids", .vendor = INTEL },
	{ .name = "alderlake", .vendor = INTEL, .is_hybrid = true },
	{ .name = "zen4", .vendor = AMD },
	{ .name = "zen4-filtering", .vendor = AMD, .ibs_filters = true },
	{ .name = "big-little", .vendor = ARM, .is_hybrid = true },
	{ .name = "big-little-old", .vendor = ARM, .is_hybrid = true, .is_old = true },
};

/* In hundredths, by code. Any other event's is 1. */
static const struct {
	uint64_t code;
	unsigned int rate;
} rates[] = {
	{ .code = 0x3c, .rate = 200 },	   { .code = 0xc0, .rate = 300 },
	{ .code = 0xc4, .rate = 50 },	   { .code = 0xc5, .rate = 2 },
	{ .code = 0x4f2e, .rate = 20 },	   { .code = 0x412e, .rate = 5 },
	{ .code = SLOTS, .rate = 1000 },   { .code = 0x8000, .rate = 400 },
	{ .code = 0x8100, .rate = 100 },   { .code = 0x8200, .rate = 200 },
	{ .code = 0x8300, .rate = 300 },   { .code = 0x10ad, .rate = 20 },
	{ .code = 0xc2, .rate = 400 },	   { .code = 0x73, .rate = 100 },
	{ .code = 0x71, .rate = 200 },	   { .code = 0x74, .rate = 300 },
	{ .code = 0x40004a3, .rate = 80 },
};

struct counter {
	bool is_open;
	int leader;
	int kind;
	int cpu;
	uint64_t code;
	bool is_ibs;
	bool samples;
};

static struct counter counters[MAX_FD];

static const struct machine *machine(void)
{
	for (size_t i = 0; i < sizeof(machines) / sizeof(*machines); i++)
		if (!strcmp(machines[i].name, getenv("STAND_IN") ?: ""))
			return &machines[i];
	abort();
}

static int setting(const char *name, int otherwise)
{
	const char *text = getenv(name);

	return text ? atoi(text) : otherwise;
}

static bool is_metric(uint64_t code)
{
	return machine()->vendor == INTEL && !(code & 0xff) && code >= 0x8000 && code <= 0x8700;
}

static bool takes_general_counter(const struct counter *counter)
{
	return !counter->is_ibs && !is_metric(counter->code) && counter->code != SLOTS;
}

/* Of the group that @leader leads, or with -1 of all groups. */
static int counters_taken(const struct counter *like, int leader)
{
	int taken = 0;

	for (int fd = 0; fd < MAX_FD; fd++) {
		const struct counter *other = &counters[fd];

		if (other->is_open && other->kind == like->kind && other->cpu == like->cpu &&
		    takes_general_counter(other) && (leader < 0 || other->leader == leader))
			taken++;
	}
	return taken;
}

static bool group_has(int leader, uint64_t code)
{
	for (int fd = 0; leader >= 0 && fd < MAX_FD; fd++)
		if (counters[fd].is_open && counters[fd].leader == leader &&
		    counters[fd].code == code)
			return true;
	return false;
}

/* perf_init_event(), and the first checks of x86_pmu_event_init() and armpmu_event_init(). */
static int choose_kind(const struct perf_event_attr *attr, int cpu, struct counter *counter)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint32_t first_type = machine()->vendor == ARM ? SECOND_KIND_TYPE - 1 : PERF_TYPE_RAW;
	uint32_t type = is_generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;

	if (is_generic && type && machine()->is_old)
		return -ENOENT;
	if (type == SECOND_KIND_TYPE && machine()->is_hybrid)
		counter->kind = 1;
	else if (type && type != PERF_TYPE_RAW && type != first_type)
		return -ENOENT;
	/* No PMU of Arm's has the raw type, so each is asked in turn. */
	if (machine()->vendor == ARM && (!type || type == PERF_TYPE_RAW) && cpu == 1)
		counter->kind = 1;
	if (machine()->is_hybrid && cpu >= 0 && cpu != counter->kind)
		return -ENOENT;
	return 0;
}

/* x86_setup_perfctr(). For their rates, all machines' generic events get Intel's codes. */
static int choose_code(const struct perf_event_attr *attr, struct counter *counter)
{
	static const uint64_t generic[] = { 0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5 };
	uint64_t config = attr->config & PERF_HW_EVENT_MASK;

	counter->code = attr->config;
	if (attr->type == PERF_TYPE_HARDWARE) {
		if (config >= sizeof(generic) / sizeof(*generic))
			return -ENOENT;
		counter->code = generic[config];
	} else if (attr->type == PERF_TYPE_HW_CACHE) {
		/* The small cores lack L1-dcache-load-misses, and no core has L1-icache-loads. */
		if (counter->kind == 1 && config == 0x10000)
			return -ENOENT;
		if (config == PERF_COUNT_HW_CACHE_L1I)
			return -EINVAL;
		counter->code = 0xd0 | config << 8;
	}
	return 0;
}

/* intel_pmu_hw_config() */
static int check_intel(const struct perf_event_attr *attr, int group, const struct counter *counter)
{
	if (counter->kind == 1)
		return 0;
	if (is_metric(counter->code) &&
	    (counter->samples || group < 0 || counters[group].code != SLOTS ||
	     counters[group].samples || group_has(group, counter->code)))
		return -EINVAL;
	if (counter->code == SLOTS && group_has(group, SLOTS))
		return -EINVAL;
	if (counter->code == MEM_LOADS && attr->sample_type & PERF_SAMPLE_DATA_SRC &&
	    !group_has(group, MEM_LOADS_AUX))
		return -ENODATA;
	return 0;
}

/* perf_ibs_init(), and PERF_PMU_CAP_NO_EXCLUDE in perf_try_init_event(). */
static int check_ibs(const struct perf_event_attr *attr, struct counter *counter)
{
	bool excludes = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;

	counter->is_ibs = true;
	if (!attr->sample_period || (!attr->freq && attr->sample_period & 0xf))
		return -EINVAL;
	if (excludes && !(machine()->ibs_filters && attr->config2 & 1))
		return -EINVAL;
	return 0;
}

static int check(const struct perf_event_attr *attr, int cpu, int group, struct counter *counter)
{
	int ret;

	if (attr->type == IBS_TYPE && machine()->vendor == AMD)
		return check_ibs(attr, counter);
	/* forward_event_to_ibs() */
	if (attr->precise_ip && machine()->vendor == AMD) {
		if (attr->type == PERF_TYPE_HARDWARE ? attr->config : attr->config != 0x76)
			return -ENOENT;
		return check_ibs(attr, counter);
	}
	ret = choose_kind(attr, cpu, counter);
	if (!ret)
		ret = choose_code(attr, counter);
	if (!ret && machine()->vendor == INTEL)
		ret = check_intel(attr, group, counter);
	if (ret)
		return ret;
	counter->cpu = machine()->is_hybrid ? counter->kind : cpu;
	/* validate_group(), which knows nothing of the watchdog. */
	if (group >= 0 && counters[group].is_open &&
	    (counters[group].kind != counter->kind ||
	     (takes_general_counter(counter) &&
	      counters_taken(counter, group) >= setting("STAND_IN_COUNTERS", 8))))
		return -EINVAL;
	return 0;
}

/* Page faults stand for the accesses whose addresses a PMU would give, and time for all else. */
static struct perf_event_attr substitute(struct perf_event_attr attr, const struct counter *counter)
{
	bool is_load = attr.precise_ip && (counter->code == MEM_LOADS || counter->code == 0x5d0);

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	attr.precise_ip = 0;
	if ((is_load || counter->is_ibs) && attr.sample_type & PERF_SAMPLE_ADDR) {
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
		attr.sample_period = 1;
		attr.freq = false;
	}
	return attr;
}

static long open_event(const struct perf_event_attr *attr, long pid, int cpu, int group, long flags)
{
	struct counter counter = { .is_open = true, .cpu = cpu, .samples = attr->sample_period };
	struct perf_event_attr software;
	int ret;
	long fd;

	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return NEXT(syscall)(SYS_perf_event_open, attr, pid, cpu, group, flags);
	ret = check(attr, cpu, group, &counter);
	if (ret) {
		errno = -ret;
		return -1;
	}
	software = substitute(*attr, &counter);
	fd = NEXT(syscall)(SYS_perf_event_open, &software, pid, counter.cpu, group, flags);
	counter.leader = group < 0 ? (int)fd : group;
	if (fd >= 0 && fd < MAX_FD)
		counters[fd] = counter;
	return fd;
}

long syscall(long number, ...)
{
	va_list list;
	long word[6];

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		word[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open)
		return open_event((void *)word[0], word[1], (int)word[2], (int)word[3], word[4]);
	return NEXT(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

static double rate_of(const struct counter *counter)
{
	for (size_t i = 0; i < sizeof(rates) / sizeof(*rates); i++)
		if (rates[i].code == counter->code)
			return rates[i].rate / 100.0;
	return 0.01;
}

/* The share of the time for which its group is on the counters. */
static double share_of(const struct counter *counter)
{
	int free_counters = setting("STAND_IN_COUNTERS", 8) - setting("STAND_IN_WATCHDOG", 0);
	int wanted = counters_taken(counter, -1), slots_users = 0;

	if (counters_taken(counter, counter->leader) > free_counters)
		return 0;
	for (int fd = 0; fd < MAX_FD; fd++)
		if (counters[fd].is_open && counters[fd].code == SLOTS &&
		    counters[fd].cpu == counter->cpu)
			slots_users++;
	if (slots_users > 1 && group_has(counter->leader, SLOTS))
		return 1.0 / slots_users;
	return wanted > free_counters ? (double)free_counters / wanted : 1;
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t got = NEXT(read)(fd, buffer, size);
	uint64_t *words = buffer; /* the count, the time enabled and the time running */
	double share, phase;

	if (got < 24 || fd >= MAX_FD || !counters[fd].is_open || counters[fd].samples)
		return got;
	share = share_of(&counters[fd]);
	phase = share < 1 ? 1 + counters[fd].leader % 5 / 4.0 : 1;
	words[0] = (uint64_t)((double)words[2] * rate_of(&counters[fd]) * share * phase);
	words[2] = (uint64_t)((double)words[2] * share);
	return got;
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_FD)
		counters[fd].is_open = false;
	return NEXT(close)(fd);
}

int openat(int dir, const char *path, int flags, ...)
{
	char made_up[4096];
	va_list list;
	int mode;

	va_start(list, flags);
	mode = va_arg(list, int);
	va_end(list);
	if (!strcmp(path, "/proc/sys/kernel/nmi_watchdog")) {
		snprintf(made_up, sizeof(made_up), "%s/watchdog-%d", getenv("SYSFS_PATH"),
			 setting("STAND_IN_WATCHDOG", 0));
		path = made_up;
	}
	return NEXT(openat)(dir, path, flags, mode);
}

int uname(struct utsname *system)
{
	int ret = NEXT(uname)(system);

	if (machine()->vendor == ARM)
		snprintf(system->release, sizeof(system->release),
			 machine()->is_old ? "6.1.0" : "6.12.0");
	return ret;
}
