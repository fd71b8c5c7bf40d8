/* /proc shows a process as it is now, and its records are some milliseconds old. By now it may have
 * called exec() again, or ended and left its number to another. The kernel writes the record of
 * either before /proc shows it. So a reading is of the program that the records know if, after it
 * was taken, no such record is on its way.
 */
#include "libcollect/source/label_reader.h"

#include "libcollect/machine.h"
#include "libcollect/scope/enclosure.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

/* However many processes are at work, at most 500 are read again in a second. */
#define NS_FOR_EACH_PROCESS (2 * NS_PER_MS)
#define CUT_MARK "..."

struct candidate {
	uint32_t pid;
	uint32_t tid; /* of its latest record */
	uint64_t turned_at; /* its last fork, exec or exit in this round; or 0 */
	bool is_void; /* that was an exit, or /proc may show a later one */
	char *command;
	char *cgroup;
	char *parent;
};

struct round {
	struct map candidates;
	bool has_gap;
};

/* Whether @record gives its process's number to another program, or ends it. */
static bool is_turn(const struct record *record)
{
	if (record->type == RECORD_FORK || record->type == RECORD_EXIT)
		return record->pid == record->tid;
	return record->type == RECORD_EXEC;
}

static struct candidate *get_candidate(struct round *round, uint32_t pid)
{
	struct candidate *candidate = map_get(&round->candidates, pid);

	if (candidate)
		return candidate;
	candidate = calloc(1, sizeof(*candidate));
	if (!candidate || map_put(&round->candidates, pid, candidate)) {
		free(candidate);
		return NULL;
	}
	candidate->pid = pid;
	return candidate;
}

static void note_record(void *ctx, const struct record *record)
{
	struct round *round = ctx;
	struct candidate *candidate;

	if (record->type == RECORD_GAP)
		round->has_gap = true;
	if (!record->pid || record->pid == DB_ANY || record->type == RECORD_LABELS)
		return;
	candidate = get_candidate(round, record->pid);
	if (!candidate) {
		round->has_gap = true;
		return;
	}
	candidate->tid = record->tid;
	if (is_turn(record) && record->time >= candidate->turned_at) {
		candidate->turned_at = record->time;
		candidate->is_void = record->type == RECORD_EXIT;
	}
}

static void note_later_record(void *ctx, const struct record *record)
{
	struct round *round = ctx;
	struct candidate *candidate =
		is_turn(record) ? map_get(&round->candidates, record->pid) : NULL;

	if (record->type == RECORD_GAP)
		round->has_gap = true;
	if (candidate)
		candidate->is_void = true;
}

static bool is_callers(int fd)
{
	struct stat status;

	return !geteuid() || (!fstat(fd, &status) && status.st_uid == geteuid());
}

/* NULL for a kernel thread, and in the middle of an exec() or an exit. */
static char *read_command(const struct collect_config *config, uint32_t pid, uint32_t tid)
{
	char text[LABEL_MAX_COMMAND + sizeof(CUT_MARK)], path[64];
	AUTO_CLOSE int fd = -1;
	ssize_t size;

	if (!collect_records_arguments(config))
		return NULL;
	snprintf(path, sizeof(path), "/proc/%u/task/%u/cmdline", pid, tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || !is_callers(fd))
		return NULL;
	size = read(fd, text, LABEL_MAX_COMMAND + 1);
	for (ssize_t at = 0; at < size; at++)
		if (!text[at])
			text[at] = ' ';
	/* A title that was written over the arguments is padded to their length. */
	while (size > 0 && text[size - 1] == ' ')
		size--;
	if (size <= 0)
		return NULL;
	text[size] = '\0';
	if (size > LABEL_MAX_COMMAND)
		memcpy(text + LABEL_MAX_COMMAND, CUT_MARK, sizeof(CUT_MARK));
	return strdup(text);
}

/* A machine may have several hierarchies, with the process in the root of some. */
static char *read_cgroup(uint32_t pid, const char *last)
{
	static const char *const hierarchies[] = { "", "perf_event", "name=systemd", "cpu" };
	AUTO_FREE char *list = proc_read(pid, "cgroup", NULL);

	if (!list)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++) {
		char *path = proc_cgroup_in(list, hierarchies[i]);

		if (path)
			enclosure_hide(path);
		if (path && strcmp(path, "/") != 0)
			return path;
		free(path);
	}
	/* Version 1 shows the root for any process that is exiting. */
	if ((!last || strcmp(last, "/") != 0) && proc_is_exiting(pid))
		return NULL;
	return strdup("/");
}

/* Only for a process whose fork was not seen. */
static char *read_parent(uint32_t pid)
{
	uint32_t parent = proc_stat(pid, PROC_STAT_PARENT);

	return parent ? proc_read_name(parent) : NULL;
}

static bool is_due(const struct label_reader *reader, const struct process *process, size_t at_work)
{
	const struct labels *labels;

	if (!process)
		return true;
	if (reader->only_selected && !process->selected)
		return false;
	labels = &process->labels;
	return !labels->first_read_at ||
	       machine_clock() >= labels->read_at + MAX(labels->read_after,
							(at_work - 1) * NS_FOR_EACH_PROCESS);
}

/* A process that is new in this round gets its parent from the record of its fork. */
static bool lacks_parent(const struct process *process, const struct candidate *candidate)
{
	if (!process)
		return !candidate->turned_at;
	return !process->labels.first_read_at && !*process->labels.parent;
}

/* Returns whether it has read anything. */
static bool read_candidate(const struct label_reader *reader, struct candidate *candidate,
			   size_t at_work)
{
	const struct process *process = map_get(&reader->tasks->processes, candidate->pid);
	const struct process *same = candidate->turned_at ? NULL : process;

	if (candidate->is_void || (same && (same->awaits_exec || process_has_ended(same))) ||
	    !is_due(reader, same, at_work))
		return false;
	candidate->command = read_command(reader->config, candidate->pid, candidate->pid);
	/* The leader may have ended before the other threads. */
	if (!candidate->command && candidate->tid != candidate->pid)
		candidate->command = read_command(reader->config, candidate->pid, candidate->tid);
	candidate->cgroup = read_cgroup(candidate->pid, same ? same->labels.last_cgroup : NULL);
	if (lacks_parent(process, candidate))
		candidate->parent = read_parent(candidate->pid);
	return true;
}

static void add_reading(const struct candidate *candidate, struct batch *batch, uint64_t since)
{
	const struct record record = {
		.time = candidate->turned_at ?: since,
		.pid = candidate->pid,
		.tid = candidate->pid,
		.type = RECORD_LABELS,
		.labels = { .command = candidate->command,
			    .cgroup = candidate->cgroup,
			    .parent = candidate->parent },
	};

	/* Without memory the labels stay unknown. */
	if (!candidate->is_void && (candidate->command || candidate->cgroup))
		batch_add(batch, &record);
}

static bool has_changed_title(const struct label_reader *reader, uint32_t pid)
{
	const struct process *process = map_get(&reader->tasks->processes, pid);

	return process && process->labels.earlier_command;
}

bool label_reader_run(const struct label_reader *reader, struct batch *batch,
		      const struct batch *held, uint64_t since)
{
	struct round round = { 0 };
	bool has_read = false, has_changing_title = false;

	batch_for_each(held, note_record, &round);
	batch_for_each(batch, note_record, &round);
	map_for_each(slot, &round.candidates)
		if (!round.has_gap && read_candidate(reader, slot->value, round.candidates.count))
			has_read = true;
	if (has_read)
		drain_look_ahead(reader->drain, note_later_record, &round);
	map_for_each(slot, &round.candidates) {
		struct candidate *candidate = slot->value;

		if (!round.has_gap)
			add_reading(candidate, batch, since);
		has_changing_title |= has_changed_title(reader, candidate->pid);
		free(candidate->command);
		free(candidate->cgroup);
		free(candidate->parent);
		free(candidate);
	}
	map_free(&round.candidates);
	return has_changing_title;
}
