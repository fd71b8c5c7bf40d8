/* Opens counters, and finds out why the kernel refused one. */
#include "events/open.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "libutil/file.h"
#include "libutil/text.h"

#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define MAX_RATE_PATH "/proc/sys/kernel/perf_event_max_sample_rate"
/* For standard streams, sample files and the binaries being read. */
#define SPARE_DESCRIPTORS 48

static int open_once(struct perf_event_attr *attr, pid_t pid, int cpu, int group,
		     unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group, unsigned long flags)
{
	unsigned int wanted = attr->precise_ip;
	int fd = open_once(attr, pid, cpu, group, flags);

	while (attr->precise_ip && (fd == -EOPNOTSUPP || fd == -EINVAL || fd == -ENOENT)) {
		attr->precise_ip--;
		fd = open_once(attr, pid, cpu, group, flags);
	}
	/* Something else was at fault, which the caller may give up before it tries again. */
	if (fd < 0)
		attr->precise_ip = wanted;
	return fd;
}

int event_try_group(const struct event_encoding *const *encodings, size_t count)
{
	static const struct event user_code = { .user = true };
	int cpu = encodings[0]->cpus.count ? (int)encodings[0]->cpus.items[0] : -1;
	VEC(int) fds = { 0 };
	int ret = vec_reserve(&fds, count);

	for (size_t i = 0; i < count && !ret; i++) {
		struct perf_event_attr attr;
		int fd;

		event_fill_attr(&user_code, encodings[i], &attr);
		/* Arm's validate_event() counts only the members that are to run. */
		attr.disabled = i == 0;
		attr.enable_on_exec = i == 0;
		fd = open_once(&attr, 0, cpu, i ? fds.items[0] : -1, 0);
		if (fd < 0)
			ret = fd;
		else
			ret = vec_push(&fds, fd);
	}
	vec_for_each(fd, &fds)
		close(*fd);
	vec_free(&fds);
	return ret;
}

/* Whether the most harmless counter, on this thread, can be opened. */
static bool may_count(bool kernel)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = !kernel,
		.exclude_hv = 1,
	};
	AUTO_CLOSE int fd = open_once(&attr, 0, -1, -1, 0);

	return fd >= 0;
}

bool event_user_only(void)
{
	return file_read_long(PARANOID_PATH, 2) >= 2 && !may_count(true) && may_count(false);
}

static int too_few_descriptors(size_t counters, struct error *err)
{
	struct rlimit limit = { 0 };
	size_t needed;

	getrlimit(RLIMIT_NOFILE, &limit);
	needed = MAX(counters, 1) + SPARE_DESCRIPTORS;
	if (needed <= limit.rlim_cur)
		needed += limit.rlim_cur;
	error_format(err, 0, "the counters need %zu open files, and the limit is %ju", needed,
		     (uintmax_t)limit.rlim_max);
	error_remedy(err, "Raise it with `ulimit -n %zu`, or choose fewer events, threads or CPUs.",
		     needed);
	return -EMFILE;
}

int event_reserve_descriptors(size_t counters, struct error *err)
{
	if (file_lift_limit() < counters + SPARE_DESCRIPTORS)
		return too_few_descriptors(counters, err);
	return 0;
}

static bool is_exempt_from_paranoia(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };
	struct stat self;

	/* Capabilities count only in the first user namespace, which has this fixed inode. */
	if (!stat("/proc/self/ns/user", &self) && self.st_ino != 0xEFFFFFFDU)
		return false;
	syscall(SYS_capget, &header, data);
	return data[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON) ||
	       data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

/* The highest perf_event_paranoid at which anyone may make @attempt. */
static long level_needed(const struct event_attempt *attempt)
{
	if (attempt->pid == -1)
		return 0;
	return attempt->attr->exclude_kernel ? 2 : 1;
}

static void explain_denied(const struct event_attempt *attempt, struct error *err)
{
	static const char *const scopes[] = { "whole CPUs", "kernel code", "any code" };
	long level = file_read_long(PARANOID_PATH, 2), needed = level_needed(attempt);
	bool anything_works = may_count(false);

	if (level > needed && !is_exempt_from_paranoia() && (anything_works || level > 2)) {
		error_format(err, 0,
			     "kernel.perf_event_paranoid is %ld, which forbids measuring %s", level,
			     scopes[level > 2 ? 2 : needed]);
		error_remedy(err, "As root, run `sysctl kernel.perf_event_paranoid=%ld`%s.", needed,
			     needed == 1 && anything_works ?
				     "; or set the event's kernel field to 0" :
				     "");
	} else if (!anything_works && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0) {
		error_format(err, 0, "a seccomp filter denies perf_event_open");
		error_remedy(
			err,
			"Allow that call in the container's or service's seccomp profile; in Docker, add --cap-add=PERFMON.");
	} else if (anything_works && attempt->pid > 0) {
		error_format(err, 0, "permission to observe process %d is denied", attempt->pid);
		error_remedy(
			err,
			"Run as root; or as its owner, if its program is readable and not set-user-ID.");
	} else {
		error_format(
			err, 0,
			"permission to use perf_event_open is denied, although kernel.perf_event_paranoid (%ld) allows it",
			level);
		error_remedy(
			err,
			"Allow it in the security policy (seccomp, SELinux, AppArmor), or grant CAP_PERFMON.");
	}
}

static void explain_missing_call(const struct event_attempt *attempt, struct error *err)
{
	error_format(err, 0, "perf_event_open is not available");
	error_remedy(err,
		     "Allow it in the seccomp profile, or use a kernel with CONFIG_PERF_EVENTS.");
}

static void explain_unsupported(const struct event_attempt *attempt, struct error *err)
{
	bool sampling = attempt->attr->sample_period;

	error_format(err, 0, "this machine cannot %s it", sampling ? "sample" : "count");
	error_remedy(err, "Choose another event from `ophelp`; cpu-clock works everywhere.");
}

static void explain_invalid(const struct event_attempt *attempt, struct error *err)
{
	const struct perf_event_attr *attr = attempt->attr;
	long max_rate = file_read_long(MAX_RATE_PATH, LONG_MAX);

	if (attr->freq && attr->sample_freq > (uint64_t)max_rate) {
		error_format(err, 0, "%" PRIu64 " Hz is above the kernel's limit of %ld",
			     (uint64_t)attr->sample_freq, max_rate);
		error_remedy(err,
			     "Lower the frequency, or raise kernel.perf_event_max_sample_rate.");
		return;
	}
	error_format(err, 0, "the kernel does not accept it with these settings");
	if (text_starts_with(attempt->name, "ibs_") || !strcmp(attempt->name, "mem-ldst")) {
		error_remedy(
			err,
			"IBS follows a task only from Linux 6.2, and leaves out kernel or user code only from 6.14. As root, sample the whole system with both.");
		return;
	}
	error_remedy(
		err,
		"Some events cannot be sampled, follow a task or leave out the kernel. cpu-clock works everywhere.");
}

static void explain_offline(const struct event_attempt *attempt, struct error *err)
{
	if (attempt->cpu < 0)
		explain_unsupported(attempt, err);
	else
		error_format(err, 0, "CPU %d is offline or lacks the event", attempt->cpu);
}

static void explain_no_process(const struct event_attempt *attempt, struct error *err)
{
	error_format(err, 0, "process %d does not exist", attempt->pid);
}

static void explain_busy(const struct event_attempt *attempt, struct error *err)
{
	error_format(err, 0, "another program has the counters to itself");
	error_remedy(err, "Stop the other profiler, or use cpu-clock.");
}

static void explain_descriptors(const struct event_attempt *attempt, struct error *err)
{
	too_few_descriptors(attempt->descriptors, err);
}

static const struct {
	int code;
	void (*explain)(const struct event_attempt *attempt, struct error *err);
} causes[] = {
	{ .code = EACCES, .explain = explain_denied },
	{ .code = EPERM, .explain = explain_denied },
	{ .code = ENOSYS, .explain = explain_missing_call },
	{ .code = ENOENT, .explain = explain_unsupported },
	{ .code = EOPNOTSUPP, .explain = explain_unsupported },
	{ .code = EINVAL, .explain = explain_invalid },
	{ .code = ENODEV, .explain = explain_offline },
	{ .code = ESRCH, .explain = explain_no_process },
	{ .code = EBUSY, .explain = explain_busy },
	{ .code = EMFILE, .explain = explain_descriptors },
};

int event_open_explain(int code, const struct event_attempt *attempt, struct error *err)
{
	error_format(err, -code, "perf_event_open failed");
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (causes[i].code == -code)
			causes[i].explain(attempt, err);
	error_prefix(err, "cannot open event %s", attempt->name);
	return code;
}
