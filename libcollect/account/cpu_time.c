/* Each kind of scope has its own source: /proc/PID/stat, the cgroup's cpu.stat, or /proc/stat. */
#include "libcollect/account/cpu_time.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "libcollect/machine.h"
#include "libutil/file.h"
#include "libutil/proc.h"

#define MARK_FACTOR 1000003

static uint64_t ticks_to_ns(uint64_t ticks)
{
	return ticks * (NS_PER_SEC / sysconf(_SC_CLK_TCK));
}

/* Interrupts are left out: on an idle CPU their samples are the idle task's. */
static struct cpu_time read_cpus(const struct id_list *chosen)
{
	AUTO_FCLOSE FILE *in = fopen("/proc/stat", "re");
	AUTO_FREE char *line = NULL;
	struct cpu_time sum = { .is_sum_over_cpus = true };
	size_t room;

	while (in && getline(&line, &room, in) > 0 && !strncmp(line, "cpu", 3)) {
		uint64_t user, nice, system, stolen;
		uint32_t cpu;

		if (!isdigit((unsigned char)line[3]) ||
		    sscanf(line,
			   "cpu%" SCNu32 " %" SCNu64 " %" SCNu64 " %" SCNu64
			   " %*s %*s %*s %*s %" SCNu64,
			   &cpu, &user, &nice, &system, &stolen) != 5)
			continue;
		if (chosen->count && !id_list_has(chosen, cpu))
			continue;
		sum.online_mark = sum.online_mark * MARK_FACTOR + cpu + 1;
		sum.user_ns += ticks_to_ns(user + nice);
		sum.system_ns += ticks_to_ns(system);
		sum.stolen_ns += ticks_to_ns(stolen);
	}
	return sum;
}

static uint64_t microseconds_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) * NS_PER_US : 0;
}

/* cgroup v1 has no such file. */
static void add_cgroup(const char *name, struct cpu_time *time)
{
	AUTO_FREE char *text = NULL;
	struct error ignored;
	AUTO_CLOSE int dir = machine_open_cgroup(name, &ignored);

	if (dir < 0 || file_read(dir, "cpu.stat", 1 << 16, &text, NULL, &ignored))
		return;
	time->user_ns += microseconds_after(text, "user_usec ");
	time->system_ns += microseconds_after(text, "system_usec ");
}

/* With the children that it has waited for. Its clock is finer than the ticks of its file. */
static void add_process(uint32_t pid, struct cpu_time *time)
{
	AUTO_FREE char *stat = proc_read(pid, "stat", NULL);
	struct timespec own;
	uint64_t own_ns, system_ns;
	clockid_t clock;

	if (!stat || clock_getcpuclockid((pid_t)pid, &clock) || clock_gettime(clock, &own))
		return;
	own_ns = own.tv_sec * NS_PER_SEC + own.tv_nsec;
	system_ns = MIN(own_ns, ticks_to_ns(proc_stat_field(stat, PROC_STAT_SYSTEM_TICKS)));
	time->user_ns += own_ns - system_ns;
	time->user_ns += ticks_to_ns(proc_stat_field(stat, PROC_STAT_CHILDREN_USER_TICKS));
	time->system_ns += system_ns;
	time->system_ns += ticks_to_ns(proc_stat_field(stat, PROC_STAT_CHILDREN_SYSTEM_TICKS));
}

/* Parents come first, so a child that is reaped meanwhile is missed, and not counted twice. */
static void add_families(const struct id_list *pids, struct cpu_time *time)
{
	struct id_list family = { 0 };
	struct error ignored;

	if (!proc_list_families(pids, &family, &ignored)) {
		vec_for_each(pid, &family)
			add_process(*pid, time);
	}
	vec_free(&family);
}

static void add_reaped_children(struct cpu_time *time)
{
	struct rusage usage;

	if (getrusage(RUSAGE_CHILDREN, &usage))
		return;
	time->user_ns += timeval_ns(usage.ru_utime);
	time->system_ns += timeval_ns(usage.ru_stime);
}

static bool is_unreaped_child(uint32_t pid)
{
	siginfo_t info;

	return !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
}

static void add_processes(const struct collect_config *config, struct cpu_time *time)
{
	if (config->launched)
		add_reaped_children(time);
	if (!config->launched || is_unreaped_child(config->pids.items[0]))
		add_families(&config->pids, time);
}

static struct cpu_time stolen_from(struct cpu_time cpus)
{
	return (struct cpu_time){ .stolen_ns = cpus.stolen_ns, .online_mark = cpus.online_mark };
}

void cpu_time_read(const struct collect_config *config, struct cpu_time *time)
{
	struct cpu_time cpus = read_cpus(&config->cpus);
	bool is_whole_system = !config->pids.count && !config->cgroup;

	/* The samples of another PID namespace's tasks cannot be told from those of idleness. */
	if (is_whole_system && machine_sees_all_pids()) {
		*time = cpus;
		return;
	}
	*time = stolen_from(cpus);
	/* The scheduler does not say on which CPUs a task spent its time. */
	if (config->cpus.count)
		return;
	if (config->cgroup && !config->pids.count)
		add_cgroup(config->cgroup, time);
	else if (config->pids.count && !config->cgroup)
		add_processes(config, time);
}

void cpu_time_read_unstarted(const struct collect_config *config, struct cpu_time *time)
{
	*time = stolen_from(read_cpus(&config->cpus));
	add_reaped_children(time);
}

static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t growth = now > *last ? now - *last : 0;

	*last += growth;
	return growth;
}

/* A CPU that comes online brings all its time since the boot, so that step is not known. */
static void skip_hotplug(struct cpu_time *last, const struct cpu_time *now)
{
	last->online_mark = now->online_mark;
	last->stolen_ns = now->stolen_ns;
	if (now->is_sum_over_cpus) {
		last->user_ns = now->user_ns;
		last->system_ns = now->system_ns;
	}
}

void cpu_time_advance(struct cpu_time *last, const struct cpu_time *now, struct cpu_time *growth)
{
	if (last->online_mark != now->online_mark)
		skip_hotplug(last, now);
	growth->user_ns += advance(&last->user_ns, now->user_ns);
	growth->system_ns += advance(&last->system_ns, now->system_ns);
	growth->stolen_ns += advance(&last->stolen_ns, now->stolen_ns);
	growth->followed_ns += advance(&last->followed_ns, now->followed_ns);
	growth->events += advance(&last->events, now->events);
}
