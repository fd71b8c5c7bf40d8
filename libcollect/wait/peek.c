/* Reads /proc/PID/task/TID/{syscall,fd,wchan,stat} and the thread's stack. */
#include "libcollect/wait/peek.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "libcollect/machine.h"
#include "libcollect/scope/enclosure.h"
#include "libcollect/wait/kind.h"
#include "libutil/proc.h"

#define STACK_BYTES (64 << 10)
#define NO_CALL (-1)
/* The call's number, its six arguments unless that is NO_CALL, and then SP and PC. */
#define MOST_WORDS 9

/* The caller frees it. NULL if the thread is gone or may not be read. */
static char *read_file(const struct peek_request *request, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "task/%u/%s", request->tid, name);
	return proc_read(request->pid, path, NULL);
}

static size_t read_words(const struct peek_request *request, uint64_t words[MOST_WORDS])
{
	AUTO_FREE char *text = read_file(request, "syscall");
	size_t count = 0;
	char *end;

	if (!text)
		return 0;
	for (char *at = text; count < MOST_WORDS; at = end, count++) {
		words[count] = strtoull(at, &end, 0);
		if (end == at)
			break;
	}
	return count;
}

/* Returns whether it is a pipe, which may have a name like any file's. */
static bool read_file_name(const struct peek_request *request, int fd, char name[PATH_MAX])
{
	struct statx status;
	char path[64];
	ssize_t length;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/fd/%d", request->pid, request->tid, fd);
	length = readlink(path, name, PATH_MAX - 1);
	name[MAX(length, 0)] = '\0';
	/* The thread may be waiting for a server that would keep us waiting too. */
	return *name == '/' && !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) &&
	       S_ISFIFO(status.stx_mode);
}

/* The auxiliary vector begins with a small type, and then a value that is not 0. A 32-bit task has
 * both in its first eight bytes.
 */
static bool is_narrow(uint32_t tid, uint64_t sp)
{
	AUTO_FREE char *vector = NULL;
	uint64_t first;
	size_t size;

	if (sp > UINT32_MAX)
		return false;
	vector = proc_read(tid, "auxv", &size);
	if (!vector || size < sizeof(first))
		return false;
	memcpy(&first, vector, sizeof(first));
	return first > UINT32_MAX;
}

/* Anyone may read a thread's state. */
static void glance(const struct peek_request *request, record_fn emit, void *ctx)
{
	struct record record = { .type = RECORD_PEEK,
				 .pid = request->pid,
				 .tid = request->tid,
				 .wait = { .since = machine_clock(), .file = "" } };
	AUTO_FREE char *status = NULL;
	const char *name_end;

	if (request->was_seen || !request->is_followed)
		return;
	status = read_file(request, "stat");
	name_end = status ? strrchr(status, ')') : NULL;
	if (!name_end || fnmatch(") [SDTt] *", name_end, 0))
		return;
	record.time = machine_clock();
	emit(ctx, &record);
}

static enum db_wait_kind kind_of(const struct peek_request *request, long call,
				 uint64_t first_argument, const char *file)
{
	enum db_wait_kind kind = wait_call_kind(call, first_argument, file);
	AUTO_FREE char *channel = kind == DB_WAIT_OTHER ? read_file(request, "wchan") : NULL;

	return channel ? wait_channel_kind(call, channel) : kind;
}

static void peek_thread(const struct peek_request *request, record_fn emit, void *ctx)
{
	struct record record = { .type = RECORD_PEEK, .pid = request->pid, .tid = request->tid };
	struct record_sample *sample = &record.wait.stack;
	struct record_registers registers = { 0 };
	char file[PATH_MAX] = "", stack[STACK_BYTES];
	uint64_t words[MOST_WORDS];
	bool is_pipe = false;
	size_t count;
	long call;

	record.wait.since = machine_clock();
	count = request->is_glance ? 0 : read_words(request, words);
	if (!count)
		glance(request, emit, ctx);
	/* A leader that has ended before its other threads has no registers. */
	if (count < 3 || !words[count - 1])
		return;
	call = (long)words[0];
	/* Its system calls have other numbers than those that we know. */
	if (is_narrow(request->tid, words[count - 2])) {
		sample->flags = RECORD_NARROW;
		call = NO_CALL;
	}
	if (wait_call_has_file(call))
		is_pipe = read_file_name(request, words[1], file);
	record.wait.file = file;
	record.wait.kind = is_pipe ? DB_WAIT_PIPE : kind_of(request, call, words[1], file);
	if (record.wait.kind == DB_WAIT_LOCK && wait_call_has_lock(call))
		sample->data_address = words[1];
	if (request->wants_stack) {
		struct iovec to = { .iov_base = stack, .iov_len = sizeof(stack) };
		struct iovec from = { .iov_base = (void *)words[count - 2],
				      .iov_len = sizeof(stack) };
		ssize_t size = process_vm_readv(request->tid, &to, 1, &from, 1, 0);

		registers.values[ARCH_SP] = words[count - 2];
		registers.values[ARCH_PC] = sample->ip = words[count - 1];
		sample->registers = &registers;
		sample->flags |= RECORD_ONLY_SP_AND_PC;
		sample->stack = stack;
		sample->stack_size = MAX(size, 0);
	}
	record.time = machine_clock();
	emit(ctx, &record);
}

static void say_outside(const struct peek_request *request, uint64_t since, record_fn emit,
			void *ctx)
{
	emit(ctx, &(struct record){ .type = RECORD_PEEK,
				    .time = machine_clock(),
				    .pid = request->pid,
				    .tid = request->tid,
				    .wait = { .since = since, .file = "", .is_outside = true } });
}

static void peek_in_cgroup(const struct peek_requests *requests, const char *cgroup, record_fn emit,
			   void *ctx)
{
	struct error ignored;
	AUTO_CLOSE int dir = machine_open_cgroup(cgroup, &ignored);
	uint64_t since = machine_clock();
	struct id_list members = { 0 };
	bool is_listed = dir >= 0 && enclosure_list_processes(dir, &members);

	vec_for_each(request, requests) {
		if (is_listed ? id_list_has(&members, request->pid) : request->was_seen)
			peek_thread(request, emit, ctx);
		else
			say_outside(request, since, emit, ctx);
	}
	vec_free(&members);
}

void peek_threads(const struct peek_requests *requests, const char *cgroup, record_fn emit,
		  void *ctx)
{
	if (cgroup && requests->count) {
		peek_in_cgroup(requests, cgroup, emit, ctx);
		return;
	}
	vec_for_each(request, requests)
		peek_thread(request, emit, ctx);
}
