/* Follows fork, exec and exit. */
#include "libcollect/task/tasks.h"

#include <stdio.h>

#include "libcollect/runtime/jit/jit.h"

/* A task is still sampled after its exit record, as the kernel takes it apart. */
#define LINGER_NS (500 * NS_PER_MS)
/* After a gap, a task that no snapshot finds in this time is taken to have exited unseen. */
#define GAP_LINGER_NS (60 * NS_PER_SEC)

static void forget_space(struct process *process)
{
	runtimes_free(&process->runtimes);
	space_clear(&process->space);
	binary_put(process->program);
	process->program = NULL;
	process->loading = process->is_unstarted = false;
	process->heap_start = 0;
	process->version++;
}

static void forget_regions(struct thread *thread)
{
	vec_for_each(region, &thread->regions)
		free(region->name);
	vec_free(&thread->regions);
	thread->regions_past_limit = 0;
}

static void remove_if_empty(struct tasks *tasks, struct process *process)
{
	if (!LIST_EMPTY(&process->threads))
		return;
	map_remove(&tasks->processes, process->pid);
	jit_free(process->jit);
	forget_space(process);
	labels_forget(&process->labels);
	free(process);
}

/* The last thread takes its process with it. */
static void remove_thread(struct tasks *tasks, struct thread *thread)
{
	struct process *process = thread->process;

	map_remove(&tasks->threads, thread->tid);
	LIST_REMOVE(thread, siblings);
	if (!thread->expires)
		process->running--;
	forget_regions(thread);
	free(thread);
	remove_if_empty(tasks, process);
}

static void remove_threads_but(struct tasks *tasks, struct process *process,
			       const struct thread *spared)
{
	for (struct thread *thread = LIST_FIRST(&process->threads), *next; thread; thread = next) {
		next = LIST_NEXT(thread, siblings);
		if (thread != spared)
			remove_thread(tasks, thread);
	}
}

static struct process *get_process(struct tasks *tasks, uint32_t pid)
{
	struct process *process = map_get(&tasks->processes, pid);

	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (!process || map_put(&tasks->processes, pid, process)) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	/* The idle task, and a task so far into its exit that it has lost its number. */
	if (!pid || pid == DB_ANY) {
		snprintf(process->name, sizeof(process->name), pid ? "(exited)" : "swapper");
		process->known = true;
	}
	return process;
}

struct thread *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	/* A thread that has lost its number still tells its process's. */
	uint32_t key = tid == DB_ANY ? pid : tid;
	struct thread *thread = map_get(&tasks->threads, key);
	struct process *process;

	if (thread && thread->process->pid == pid)
		return thread;
	if (thread)
		remove_thread(tasks, thread);
	process = get_process(tasks, pid);
	if (!process)
		return NULL;
	thread = calloc(1, sizeof(*thread));
	if (!thread || map_put(&tasks->threads, key, thread)) {
		free(thread);
		remove_if_empty(tasks, process);
		return NULL;
	}
	thread->tid = key;
	thread->process = process;
	if (key == pid)
		memcpy(thread->name, process->name, sizeof(thread->name));
	LIST_INSERT_HEAD(&process->threads, thread, siblings);
	process->running++;
	return thread;
}

static void set_name(struct thread *thread, const char *name)
{
	struct process *process = thread->process;

	snprintf(thread->name, sizeof(thread->name), "%s", name);
	if (thread->tid == process->pid)
		memcpy(process->name, thread->name, sizeof(process->name));
	process->version++;
}

static void inherit(struct process *child, const struct process *parent, uint64_t time)
{
	child->jit = jit_fork(parent->jit, child->pid, time);
	space_copy(&child->space, &parent->space);
	child->program = binary_get(parent->program);
	child->known = parent->known;
	memcpy(child->labels.parent, parent->name, sizeof(child->labels.parent));
	child->selected = parent->selected;
	child->last_request = parent->last_request;
}

struct thread *tasks_fork(struct tasks *tasks, const struct record *record)
{
	struct process *reused =
		record->pid == record->tid ? map_get(&tasks->processes, record->pid) : NULL;
	const struct process *origin;
	struct thread *thread = map_get(&tasks->threads, record->tid), *parent;

	/* perf.data files announce the processes that were already running as their own children. */
	if (record->tid == record->parent.tid)
		return tasks_get(tasks, record->pid, record->tid);
	if (reused)
		remove_threads_but(tasks, reused, NULL);
	else if (thread)
		remove_thread(tasks, thread);

	thread = tasks_get(tasks, record->pid, record->tid);
	if (!thread)
		return NULL;
	thread->born = record->time;
	if (record->pid == record->tid) {
		thread->process->born = record->time;
		thread->process->parent_pid = record->parent.pid;
	}
	/* Just after an attach a process is known, but not yet its threads. */
	origin = map_get(&tasks->processes, record->parent.pid);
	if (record->pid == record->tid && origin && origin != thread->process)
		inherit(thread->process, origin, record->time);
	parent = map_get(&tasks->threads, record->parent.tid);
	if (parent && parent != thread && parent->process == origin)
		set_name(thread, parent->name);
	return thread;
}

struct thread *tasks_name(struct tasks *tasks, const struct record *record)
{
	struct thread *thread = tasks_get(tasks, record->pid, record->tid);

	if (!thread)
		return NULL;
	if (thread->expires)
		thread->process->running++;
	thread->expires = 0;
	thread->has_exited = false;
	set_name(thread, record->name);
	return thread;
}

struct thread *tasks_exec(struct tasks *tasks, const struct record *record)
{
	struct thread *thread = tasks_name(tasks, record);

	if (!thread)
		return NULL;
	/* A thread that calls exec() takes its leader's number, and its old one gets no exit. */
	remove_threads_but(tasks, thread->process, thread);
	forget_regions(thread);
	thread->process->jit = jit_exec(thread->process->jit, record->time);
	forget_space(thread->process);
	labels_forget(&thread->process->labels);
	thread->process->known = thread->process->loading = true;
	thread->process->is_unstarted = true;
	thread->process->awaits_exec = false;
	thread->process->look_at = thread->process->look_after = 0;
	return thread;
}

static void set_expiry(struct tasks *tasks, struct thread *thread, uint64_t when)
{
	if (!thread->expires) {
		if (vec_push(&tasks->exited, thread->tid))
			return;
		thread->process->running--;
	}
	thread->expires = when;
}

struct thread *tasks_exit(struct tasks *tasks, const struct record *record)
{
	struct thread *thread = map_get(&tasks->threads, record->tid);

	if (!thread)
		return NULL;
	set_expiry(tasks, thread, record->time + LINGER_NS);
	thread->has_exited = true;
	thread->process->ended = record->time;
	thread->process->awaits_exec = false;
	return thread;
}

bool process_has_ended(const struct process *process)
{
	const struct thread *thread;

	LIST_FOREACH(thread, &process->threads, siblings)
		if (!thread->has_exited)
			return false;
	return true;
}

bool process_is_of_kernel(const struct process *process)
{
	return process->known ? !process->program && !process->loading : process->was_of_kernel;
}

void process_forget_program(struct process *process)
{
	struct thread *thread;

	process->jit = jit_exec(process->jit, process->ended);
	forget_space(process);
	labels_forget(&process->labels);
	process->known = process->snapshot_requested = false;
	process->name[0] = '\0';
	LIST_FOREACH(thread, &process->threads, siblings) {
		thread->name[0] = '\0';
		thread->has_exited = false;
		forget_regions(thread);
	}
}

struct thread *tasks_snapshot(struct tasks *tasks, const struct record *record)
{
	struct thread *thread = tasks_get(tasks, record->pid, record->pid);

	if (thread) {
		forget_space(thread->process);
		thread->process->known = true;
	}
	return thread;
}

void tasks_labels(struct tasks *tasks, const struct record *record)
{
	struct process *process = map_get(&tasks->processes, record->pid);

	if (!process) {
		struct thread *leader = tasks_get(tasks, record->pid, record->pid);

		process = leader ? leader->process : NULL;
	}
	if (process && labels_apply(&process->labels, &record->labels, record->time))
		process->version++;
}

void tasks_cgroup(struct tasks *tasks, const struct record *record)
{
	char *path = strdup(record->cgroup.path);

	free(map_remove(&tasks->cgroups, record->cgroup.id));
	if (path && map_put(&tasks->cgroups, record->cgroup.id, path))
		free(path);
}

void tasks_set_cgroup(struct tasks *tasks, struct process *process, uint64_t id)
{
	if (labels_set_cgroup(&process->labels, map_get(&tasks->cgroups, id)))
		process->version++;
}

void tasks_gap(struct tasks *tasks, const struct record *record)
{
	tasks->strays_since = 0;
	map_for_each(slot, &tasks->threads) {
		struct thread *thread = slot->value;
		struct process *process = thread->process;

		if (!process->pid || process->pid == DB_ANY)
			continue;
		if (!thread->expires)
			set_expiry(tasks, thread, record->time + GAP_LINGER_NS);
		forget_regions(thread);
		process->was_of_kernel = process_is_of_kernel(process);
		forget_space(process);
		labels_forget(&process->labels);
		process->labels.parent[0] = '\0';
		process->known = process->snapshot_requested = process->awaits_exec = false;
	}
}

/* Huge-page loaders put an anonymous copy in place of the program's text. Only the program is
 * trusted so: a library's range may be free again, since the kernel reports no dlclose().
 */
static bool is_copy_of_text(const struct process *process, const struct record_map *map)
{
	const struct mapping *first = space_find(&process->space, map->start);
	const struct mapping *last = space_find(&process->space, map->end - 1);

	return first && last && first->binary == process->program &&
	       last->binary == process->program;
}

void process_note_user_code(struct process *process)
{
	if (!process->runs_user_code)
		process->version++;
	process->runs_user_code = true;
}

void process_map(struct process *process, const struct record_map *map, struct binary *binary)
{
	bool is_file = binary->kind == DB_IMAGE_FILE, is_code = !(map->flags & RECORD_MAP_DATA);

	if (binary->kind == DB_IMAGE_ANON && is_code && is_copy_of_text(process, map)) {
		binary_put(binary);
		return;
	}
	/* The kernel maps the program before its interpreter. */
	if (is_file && is_code &&
	    ((map->flags & RECORD_MAP_PROGRAM) || (process->known && !process->program))) {
		binary_put(process->program);
		process->program = binary_get(binary);
		process->loading = false;
		process->version++;
	}
	if (is_file && is_code)
		runtimes_note_code(&process->runtimes, map->start);
	space_add(&process->space,
		  (struct mapping){ .start = map->start,
				    .end = map->end,
				    .offset = is_file ? map->offset - binary->embedded_at : 0,
				    .binary = binary,
				    .is_data = !is_code });
}

void tasks_expire(struct tasks *tasks, uint64_t now)
{
	size_t kept = 0;

	vec_for_each(tid, &tasks->exited) {
		struct thread *thread = map_get(&tasks->threads, *tid);

		if (!thread || !thread->expires)
			continue;
		if (thread->expires <= now)
			remove_thread(tasks, thread);
		else
			tasks->exited.items[kept++] = *tid;
	}
	tasks->exited.count = kept;
}

void tasks_free(struct tasks *tasks)
{
	/* A removal may move a later entry into the same slot. */
	for (size_t at = 0; at < tasks->threads.capacity; at++)
		while (tasks->threads.slots[at].value)
			remove_thread(tasks, tasks->threads.slots[at].value);
	map_for_each(slot, &tasks->cgroups)
		free(slot->value);
	map_free(&tasks->cgroups);
	map_free(&tasks->threads);
	map_free(&tasks->processes);
	vec_free(&tasks->exited);
}
