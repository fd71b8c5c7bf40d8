/* The processes and threads that are alive, or lately were. A zeroed table is empty. */
#ifndef LIBCOLLECT_TASK_TASKS_H
#define LIBCOLLECT_TASK_TASKS_H

#include <sys/queue.h>

#include "libcollect/runtime/runtime.h"
#include "libcollect/task/labels.h"
#include "libcollect/task/space.h"
#include "libutil/rest.h"

#define TASK_NAME_SIZE 16

struct jit;

enum process_request {
	ASKED_NOTHING,
	ASKED_TO_PAUSE,
	ASKED_TO_RESUME
};

struct process {
	uint32_t pid;
	char name[TASK_NAME_SIZE];
	struct space space;
	struct binary *program; /* NULL in a kernel thread, and while it is unknown */
	struct labels labels;
	uint32_t version; /* changes with the name, the program and the labels */
	uint64_t heap_start; /* 0 until it is read */
	LIST_HEAD(, thread) threads;
	unsigned int running; /* threads that have not exited */
	uint64_t born; /* with its parent's number: 0 if that was not seen */
	uint32_t parent_pid;
	uint64_t ended; /* when a thread last exited */
	bool known; /* the space has been followed since a fork, an exec or a snapshot */
	bool snapshot_requested;
	bool loading; /* between exec() and the mapping of the program */
	bool runs_user_code; /* as far as that was seen while it had no program */
	bool is_unstarted; /* since exec(), no stack has been taken outside it */
	bool selected;
	bool was_of_kernel; /* before the last gap */
	bool is_reattach_tried;
	bool is_reattached; /* it has counters again, after the kernel took its first away */
	bool awaits_exec; /* it is the recorder's child, and not yet the command */
	/* When to look next whether it is still in its enclosure, and how long after the last look. */
	uint64_t look_at;
	uint64_t look_after;
	enum process_request last_request;
	uint64_t paused_at; /* when it last stopped being recorded, or 0 */
	uint64_t paused_ns; /* in the pauses that have ended */
	struct rest splits; /* of its waits at pauses */
	struct jit *jit; /* or NULL */
	struct runtimes runtimes;
};

/* store.c's notes on a thread. */
struct thread_notes {
	uint32_t stored_in;
	uint32_t process_version;
	db_id stored;
	/* Of its last sample. Unless the context is 0, the file has that tick's counter. */
	db_id tick_context;
	uint32_t event;
	uint32_t tick;
	struct db_context last_context;
	db_id last_context_id; /* 0 if that says nothing */
};

enum wait_state {
	WAIT_NONE, /* it runs */
	WAIT_UNSEEN, /* it has not switched since the watch began, and may have waited all along */
	WAIT_BLOCKED,
	WAIT_READY, /* for a CPU */
};

/* waits.c's notes on a thread. */
struct thread_wait {
	enum wait_state state;
	enum db_wait_kind kind;
	uint64_t began;
	uint64_t stored_until;
	uint64_t paused_ns; /* its process's, when it began */
	uint32_t device; /* that it last gave work to, or 0 */
	db_id frame;
	db_id lock;
	db_id file;
	uint32_t first_slice; /* in which it was counted */
	bool is_counted;
	bool was_peeked;
	bool had_glance; /* see peek_request */
	bool has_short_copy; /* of its stack, which is cut for that reason */
	bool is_settled; /* its stack has told its class, whatever the system call is */
	bool is_carried_over; /* from the last sample file, within the present slice */
};

struct region {
	char *name;
	uint64_t began;
	uint64_t traced_at; /* as unfinished, or 0 */
};

struct thread {
	uint32_t tid;
	char name[TASK_NAME_SIZE];
	struct process *process;
	LIST_ENTRY(thread) siblings;
	uint64_t born; /* 0 if that was not seen */
	uint64_t expires; /* 0 while it runs */
	bool has_exited; /* by its record; it also expires after a gap */
	bool was_sampled; /* by the event of the account */
	bool is_accounted; /* account_thread() has had it */
	VEC(struct region) regions; /* innermost last */
	size_t regions_past_limit;
	struct thread_notes notes;
	struct thread_wait wait;
};

struct tasks {
	struct map processes;
	struct map threads;
	struct map cgroups; /* their paths, by id */
	VEC(uint32_t) exited;
	/* When the kernel first detached a process since the last gap, or 0. One that began later and
	 * whose fork was not seen is a stray: it has inherited no counters.
	 */
	uint64_t strays_since;
};

/* Creates what it does not know. NULL without memory. */
struct thread *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid);

/* These apply the record of their name, and return its thread, or NULL. */
struct thread *tasks_fork(struct tasks *tasks, const struct record *record);
struct thread *tasks_name(struct tasks *tasks, const struct record *record);
struct thread *tasks_exec(struct tasks *tasks, const struct record *record);
struct thread *tasks_exit(struct tasks *tasks, const struct record *record);
struct thread *tasks_snapshot(struct tasks *tasks, const struct record *record);
void tasks_labels(struct tasks *tasks, const struct record *record);
void tasks_cgroup(struct tasks *tasks, const struct record *record);
void tasks_gap(struct tasks *tasks, const struct record *record);

/* For a sample that gives the id of its cgroup. */
void tasks_set_cgroup(struct tasks *tasks, struct process *process, uint64_t id);
/* By the records of its threads. Its number may then be another's. */
bool process_has_ended(const struct process *process);
/* Whether it is one of the kernel's own threads. */
bool process_is_of_kernel(const struct process *process);
/* For a sample in user mode of a process whose program is not known. It is no kernel thread. */
void process_note_user_code(struct process *process);
/* For a process that runs on after its exit: the kernel has detached it at an exec(). */
void process_forget_program(struct process *process);
/* Adds a RECORD_MAP of @binary, whose reference it takes. */
void process_map(struct process *process, const struct record_map *map, struct binary *binary);

/* Forgets the threads that exited well before @now. */
void tasks_expire(struct tasks *tasks, uint64_t now);
void tasks_free(struct tasks *tasks);

#endif
