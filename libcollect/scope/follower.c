/* A process escapes its counters in two ways, and no record tells of either. The kernel detaches
 * those of its threads at the exec() of a privileged program, which looks like an exit. And it may
 * move to a cgroup outside its enclosure.
 */
#include "libcollect/scope/follower.h"

#include <sys/stat.h>

#include "libcollect/log.h"
#include "libcollect/machine.h"
#include "libcollect/scope/enclosure.h"
#include "libcollect/source/snapshot.h"
#include "libcollect/task/tasks.h"
#include "libutil/proc.h"
#include "libutil/text.h"

/* A reading may have to list every process, so they come ever more seldom. */
#define FIRST_INTERVAL_NS NS_PER_SEC
#define LAST_INTERVAL_NS (60 * NS_PER_SEC)
/* So do the looks at a process's cgroup, until they are a second apart, or 20 a second in all. */
#define FIRST_LOOK_NS (10 * NS_PER_MS)
#define LAST_LOOK_NS NS_PER_SEC
#define NS_FOR_EACH_PROCESS (50 * NS_PER_MS)
/* Between looks at whether the recording's cgroup is a new one. */
#define CGROUP_LOOK_NS (100 * NS_PER_MS)

static bool follows_tasks(const struct collect_config *config)
{
	return config->source == COLLECT_PERF && config->pids.count;
}

static void tell_counters(struct follower *follower)
{
	enum account_counters counters = ACCOUNT_PER_CPU;

	if (!follower->is_sampling && !follower->has_reading)
		counters = ACCOUNT_STOPPED;
	else if (follows_tasks(follower->config) && !drain_is_enclosed(follower->drain))
		counters = ACCOUNT_PER_THREAD;
	pipeline_set_counters(follower->pipeline, counters);
}

/* 0 if there is no such cgroup. */
static uint64_t inode_of_cgroup(const char *name)
{
	struct error ignored;
	AUTO_CLOSE int dir = machine_open_cgroup(name, &ignored);
	struct stat status;

	return dir < 0 || fstat(dir, &status) ? 0 : status.st_ino;
}

/* The old cgroup's CPU time has gone with it. The new one's counts from its making, so what it used
 * before the counters came shows as not sampled.
 */
static bool move_to_new_cgroup(struct follower *follower)
{
	struct cpu_time *last = &follower->last;
	struct cpu_time old = { .online_mark = last->online_mark };

	drain_count(follower->drain, follower->event, &old);
	if (follower->is_sampling)
		cpu_time_advance(last, &old, &follower->growth);
	last->user_ns = last->system_ns = last->events = 0;
	return drain_renew_cgroup(follower->drain);
}

static void note_new_cgroup(struct follower *follower)
{
	const char *outcome =
		follower->has_lost_cgroup ?
			"the new one is not sampled. Start again; or record its parent, and report with --where cgroup=" :
			"the new one was sampled from up to a second later";
	AUTO_FREE char *note = text_format("the cgroup %s was removed and made again, and %s",
					   follower->config->cgroup, outcome);

	if (note)
		pipeline_add_note(follower->pipeline, note);
}

/* Counters stay with a cgroup that was removed. A service gets a new one at each restart. */
static void look_at_cgroup(struct follower *follower)
{
	uint64_t inode = follower->cgroup_inode ? inode_of_cgroup(follower->config->cgroup) : 0;
	bool is_new = inode && inode != follower->cgroup_inode;

	if (is_new) {
		follower->cgroup_inode = inode;
		follower->has_lost_cgroup = !move_to_new_cgroup(follower);
	}
	/* A loss is noted again and again, so that each sample file has it. */
	if (is_new || follower->has_lost_cgroup)
		note_new_cgroup(follower);
}

void follower_start(struct follower *follower, uint32_t event)
{
	follower->event = event;
	follower->is_sampling = true;
	follower->read_at = machine_clock();
	follower->interval = FIRST_INTERVAL_NS;
	if (follower->config->cgroup && !follower->cgroup_inode)
		follower->cgroup_inode = inode_of_cgroup(follower->config->cgroup);
	if (follower->config->start_on_exec)
		cpu_time_read_unstarted(follower->config, &follower->last);
	else
		cpu_time_read(follower->config, &follower->last);
	drain_count(follower->drain, event, &follower->last);
	tell_counters(follower);
}

void follower_stop(struct follower *follower)
{
	follower_read(follower);
	follower->is_sampling = false;
}

bool follower_is_due(const struct follower *follower)
{
	return follower->is_sampling && !follower->has_lost_cgroup &&
	       pipeline_needs_account(follower->pipeline) &&
	       machine_clock() > follower->read_at + follower->interval;
}

void follower_read(struct follower *follower)
{
	struct cpu_time now;

	if (!follower->is_sampling)
		return;
	look_at_cgroup(follower);
	if (follower->has_lost_cgroup)
		return;
	cpu_time_read(follower->config, &now);
	drain_count(follower->drain, follower->event, &now);
	cpu_time_advance(&follower->last, &now, &follower->growth);
	follower->has_reading = true;
	follower->read_at = machine_clock();
	follower->interval = MIN(2 * follower->interval, LAST_INTERVAL_NS);
}

void follower_account(struct follower *follower)
{
	if (follower->has_reading)
		pipeline_account(follower->pipeline, &follower->growth);
	follower->growth = (struct cpu_time){ 0 };
	follower->has_reading = false;
	tell_counters(follower);
}

static void note_detached(struct follower *follower, uint32_t pid)
{
	AUTO_FREE char *name = proc_read_name(pid);

	pipeline_note_detached(follower->pipeline, pid, name ?: "");
	/* The kernel does not count a process's time on some of the CPUs, so there is no figure. */
	if (name && follower->config->cpus.count && !follower->has_noted_detached) {
		AUTO_FREE char *note = text_format(
			"some of %s's CPU time was not sampled: the kernel detaches the counters at the exec of a setuid, setgid, privileged or unreadable program",
			name);

		if (note)
			pipeline_add_note(follower->pipeline, note);
		follower->has_noted_detached = true;
	}
}

void follower_note_barred(struct follower *follower, const struct id_list *pids)
{
	vec_for_each(pid, pids)
		note_detached(follower, *pid);
}

static bool runs_on(const struct process *process)
{
	uint64_t started;

	if (proc_is_exiting(process->pid))
		return false;
	/* Its number may be another's by now. */
	started = proc_stat(process->pid, PROC_STAT_START_TICKS);
	return started && machine_clock_at_boot_ticks(started) <= process->ended;
}

static bool reattach(struct follower *follower, struct process *process)
{
	process->is_reattach_tried = true;
	process->is_reattached = drain_reattach(follower->drain, process->pid);
	return process->is_reattached;
}

static void find_detached(struct follower *follower)
{
	struct tasks *tasks = pipeline_tasks(follower->pipeline);
	bool is_any_reattached = false;
	struct id_list exited;

	pipeline_take_exited(follower->pipeline, &exited);
	id_list_tidy(&exited);
	vec_for_each(pid, &exited) {
		struct process *process = map_get(&tasks->processes, *pid);

		if (!process || process->running || !runs_on(process))
			continue;
		note_detached(follower, *pid);
		if (!reattach(follower, process))
			continue;
		process_forget_program(process);
		snapshot_process(*pid, collect_needs_data_maps(follower->config), follower->emit,
				 follower->ctx);
		is_any_reattached = true;
	}
	if (is_any_reattached)
		pipeline_select_descendants(follower->pipeline);
	vec_free(&exited);
}

static bool is_stray(const struct tasks *tasks, const struct process *process)
{
	uint64_t started;

	if (!tasks->strays_since || process->born || process->is_reattach_tried ||
	    proc_is_exiting(process->pid))
		return false;
	/* The kernel rounds that time down. */
	started = proc_stat(process->pid, PROC_STAT_START_TICKS);
	return started && machine_clock_at_boot_ticks(started + 1) > tasks->strays_since;
}

void follower_adopt_strays(struct follower *follower, const struct id_list *pids)
{
	const struct tasks *tasks = pipeline_tasks(follower->pipeline);

	if (!drain_is_enclosed(follower->drain))
		return;
	vec_for_each(pid, pids) {
		struct process *process = map_get(&tasks->processes, *pid);

		if (process && is_stray(tasks, process) && !reattach(follower, process))
			note_detached(follower, *pid);
	}
}

static bool any_has_left(struct follower *follower, uint64_t now)
{
	const struct map *processes = &pipeline_tasks(follower->pipeline)->processes;
	uint64_t longest = MAX(LAST_LOOK_NS, processes->count * NS_FOR_EACH_PROCESS);

	map_for_each(slot, processes) {
		struct process *process = slot->value;

		if (!process->running || !process->known || !process->pid || now < process->look_at)
			continue;
		if (enclosure_was_left(follower->config->enclosure, process->pid))
			return true;
		process->look_after = MIN(MAX(2 * process->look_after, FIRST_LOOK_NS), longest);
		process->look_at = now + process->look_after;
	}
	return false;
}

void follower_end_round(struct follower *follower, uint64_t now)
{
	const struct collect_config *config = follower->config;
	const struct log log = log_of(config);

	find_detached(follower);
	if (now >= follower->cgroup_seen_at + CGROUP_LOOK_NS) {
		follower->cgroup_seen_at = now;
		look_at_cgroup(follower);
	}
	if (!config->enclosure)
		return;
	if (drain_is_enclosed(follower->drain) && any_has_left(follower, now)) {
		log_say(&log, COLLECT_DEBUG,
			"a process has left the cgroup %s: each thread has its own counters now",
			config->enclosure);
		drain_leave_enclosure(follower->drain);
	}
	tell_counters(follower);
}
