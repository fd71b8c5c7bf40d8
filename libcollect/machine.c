/* Reads /proc and /sys, and the kernel's messages about CPUs. */
#include "libcollect/machine.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <linux/netlink.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "libdb/session.h"
#include "libdb/writer.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define CPU_ONLINE_MESSAGE "online@/devices/system/cpu/cpu"
#define KERNEL_MESSAGES 1
#define FIRST_PID_NAMESPACE 0xeffffffcU /* PROC_PID_INIT_INO */

static int64_t clock_offset;

static void read_clock_offset(void)
{
	AUTO_FCLOSE FILE *in = fopen("/proc/self/timens_offsets", "re");
	int64_t seconds, ns;

	if (in && fscanf(in, "monotonic %" SCNd64 " %" SCNd64, &seconds, &ns) == 2)
		clock_offset = seconds * (int64_t)NS_PER_SEC + ns;
}

uint64_t machine_clock(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_clock_offset);
	return clock_ns(CLOCK_MONOTONIC) - clock_offset;
}

uint64_t machine_clock_at_boot_ticks(uint64_t ticks)
{
	uint64_t now = machine_clock(), since_boot = clock_ns(CLOCK_BOOTTIME);
	uint64_t age = since_boot - MIN(since_boot, ticks * (NS_PER_SEC / sysconf(_SC_CLK_TCK)));

	return now - MIN(now, age);
}

bool machine_sees_all_pids(void)
{
	struct stat own;

	return !stat("/proc/self/ns/pid", &own) && own.st_ino == FIRST_PID_NAMESPACE;
}

int machine_cpus(const char *state, struct id_list *cpus, struct error *err)
{
	AUTO_FREE char *list = NULL;
	char path[64];
	int ret;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/%s", state);
	ret = file_read(AT_FDCWD, path, 1 << 20, &list, NULL, err);
	if (ret)
		return ret;
	return parse_id_list(list, MAX_CPU_ID, path, cpus, err);
}

static int open_if_cgroup(const char *path)
{
	int fd = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	struct statfs system;

	if (fd >= 0 && !fstatfs(fd, &system) &&
	    (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC))
		return fd;
	cleanup_close(&fd);
	return -1;
}

int machine_open_cgroup(const char *name, struct error *err)
{
	AUTO_FREE char *within = text_format(CGROUP_ROOT "/%s", name);
	int fd = open_if_cgroup(within);

	if (fd < 0)
		fd = open_if_cgroup(name);
	if (fd >= 0)
		return fd;
	error_format(err, 0, "there is no cgroup %s", name);
	error_remedy(err,
		     "Name a folder under " CGROUP_ROOT ". /proc/PID/cgroup shows a process's.");
	return -ENOENT;
}

/* Only the first CPU's lines: the kernel takes a while to produce each CPU's. */
static void describe_cpu(struct db_writer *writer)
{
	static const struct {
		const char *label;
		const char *key;
		const char *prefix;
	} fields[] = {
		{ .label = "model name", .key = DB_META_CPU_MODEL, .prefix = "" },
		{ .label = "cpu", .key = DB_META_CPU_MODEL, .prefix = "" }, /* POWER */
		{ .label = "CPU part", .key = DB_META_CPU_MODEL, .prefix = "Arm part " },
		{ .label = "cpu MHz", .key = DB_META_CPU_MHZ, .prefix = "" },
		{ .label = "flags", .key = DB_META_CPU_FEATURES, .prefix = "" },
		{ .label = "Features", .key = DB_META_CPU_FEATURES, .prefix = "" }, /* Arm */
	};
	AUTO_FCLOSE FILE *in = fopen("/proc/cpuinfo", "re");
	AUTO_FREE char *line = NULL;
	char label[32], value[4096];
	size_t room;

	while (in && getline(&line, &room, in) > 1) {
		if (sscanf(line, "%31[^\t:] : %4095[^\n]", label, value) != 2)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			if (!strcmp(label, fields[i].label))
				db_writer_meta(writer, fields[i].key, "%s%s", fields[i].prefix,
					       value);
	}
}

void machine_describe(struct db_writer *writer, const struct db_job *job)
{
	struct utsname names;

	uname(&names);
	db_writer_meta(writer, DB_META_HOST, "%s", names.nodename);
	db_writer_meta(writer, DB_META_ARCH, "%s", names.machine);
	db_writer_meta(writer, DB_META_KERNEL, "%s", names.release);
	db_writer_meta(writer, DB_META_CPU_COUNT, "%ld", sysconf(_SC_NPROCESSORS_ONLN));
	describe_cpu(writer);
	if (!*job->name)
		return;
	db_writer_meta(writer, DB_META_JOB, "%s", job->name);
	db_writer_meta(writer, DB_META_RANK, "%u", job->rank);
	db_writer_meta(writer, DB_META_RANK_COUNT, "%u", job->count);
}

int machine_watch_cpus(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_MESSAGES };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || !bind(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	close(fd);
	return -1;
}

void machine_new_cpus(int watch, struct id_list *cpus)
{
	struct error ignored;
	char message[128];

	for (;;) {
		ssize_t size = recv(watch, message, sizeof(message) - 1, 0);

		if (size < 0 && errno != ENOBUFS)
			return;
		if (size < 0) {
			machine_cpus("online", cpus, &ignored);
			continue;
		}
		message[size] = '\0';
		if (text_starts_with(message, CPU_ONLINE_MESSAGE))
			parse_id_list(message + strlen(CPU_ONLINE_MESSAGE), MAX_CPU_ID, "CPU", cpus,
				      &ignored);
	}
}
