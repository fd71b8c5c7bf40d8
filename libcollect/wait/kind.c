/* The tables of kernel functions and system calls. */
#include "libcollect/wait/kind.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/syscall.h>

#include "libutil/text.h"

static const struct wait_function functions[] = {
	{ .glob = "__schedule", .kind = DB_WAIT_UNKNOWN },
	{ .glob = "schedule", .kind = DB_WAIT_UNKNOWN },
	{ .glob = "schedule_*", .kind = DB_WAIT_UNKNOWN },
	{ .glob = "prepare_task_switch*", .kind = DB_WAIT_UNKNOWN },
	{ .glob = "perf_*", .kind = DB_WAIT_UNKNOWN },
	{ .glob = "futex_wait_multiple*", .kind = DB_WAIT_LOCK },
	{ .glob = "*futex_wait*", .kind = DB_WAIT_LOCK, .is_futex = true },
	{ .glob = "futex_do_wait*", .kind = DB_WAIT_LOCK, .is_futex = true },
	{ .glob = "futex_lock_pi*", .kind = DB_WAIT_LOCK, .is_futex = true },
	{ .glob = "*mutex_lock*", .kind = DB_WAIT_LOCK },
	{ .glob = "rwsem_down*", .kind = DB_WAIT_LOCK },
	{ .glob = "*locks_lock_inode_wait*", .kind = DB_WAIT_LOCK },
	{ .glob = "*setlk*", .kind = DB_WAIT_LOCK },
	{ .glob = "*semtimedop*", .kind = DB_WAIT_LOCK },
	{ .glob = "io_schedule*", .kind = DB_WAIT_DISK },
	{ .glob = "folio_wait*", .kind = DB_WAIT_DISK },
	{ .glob = "wait_for_completion_io*", .kind = DB_WAIT_DISK },
	{ .glob = "submit_bio_wait*", .kind = DB_WAIT_DISK },
	{ .glob = "blk_*", .kind = DB_WAIT_DISK },
	{ .glob = "balance_dirty_pages*", .kind = DB_WAIT_DISK },
	{ .glob = "jbd2_*", .kind = DB_WAIT_DISK },
	{ .glob = "*fsync*", .kind = DB_WAIT_DISK },
	{ .glob = "*sync_file*", .kind = DB_WAIT_DISK },
	{ .glob = "ksys_sync", .kind = DB_WAIT_DISK },
	{ .glob = "*io_getevents*", .kind = DB_WAIT_DISK },
	{ .glob = "vfs_iter_*", .kind = DB_WAIT_DISK },
	{ .glob = "p9_client_*", .kind = DB_WAIT_DISK, .has_no_device = true },
	{ .glob = "rpc_wait*", .kind = DB_WAIT_DISK, .has_no_device = true },
	{ .glob = "fuse_*request*", .kind = DB_WAIT_DISK, .has_no_device = true },
	{ .glob = "*pipe_read*", .kind = DB_WAIT_PIPE },
	{ .glob = "*pipe_write*", .kind = DB_WAIT_PIPE },
	{ .glob = "pipe_wait*", .kind = DB_WAIT_PIPE },
	{ .glob = "fifo_open*", .kind = DB_WAIT_PIPE },
	{ .glob = "wait_for_partner", .kind = DB_WAIT_PIPE },
	{ .glob = "unix_*", .kind = DB_WAIT_PIPE },
	{ .glob = "inet_*", .kind = DB_WAIT_PIPE },
	{ .glob = "tcp_*", .kind = DB_WAIT_PIPE },
	{ .glob = "sk_*wait*", .kind = DB_WAIT_PIPE },
	{ .glob = "__skb_wait*", .kind = DB_WAIT_PIPE },
	{ .glob = "sock_*", .kind = DB_WAIT_PIPE },
	{ .glob = "*_sys_recv*", .kind = DB_WAIT_PIPE },
	{ .glob = "*_sys_send*", .kind = DB_WAIT_PIPE },
	{ .glob = "*epoll_*wait*", .kind = DB_WAIT_PIPE },
	{ .glob = "do_select*", .kind = DB_WAIT_PIPE, .is_select = true },
	{ .glob = "do_sys_poll*", .kind = DB_WAIT_PIPE },
	{ .glob = "eventfd_read*", .kind = DB_WAIT_PIPE },
	{ .glob = "*nanosleep*", .kind = DB_WAIT_SLEEP },
	{ .glob = "hrtimer_wakeup", .kind = DB_WAIT_SLEEP, .is_timeout = true },
	{ .glob = "msleep*", .kind = DB_WAIT_SLEEP },
	{ .glob = "*sigtimedwait*", .kind = DB_WAIT_SLEEP },
	{ .glob = "*sigsuspend*", .kind = DB_WAIT_SLEEP },
	{ .glob = "*sys_pause", .kind = DB_WAIT_SLEEP },
	{ .glob = "timerfd_read*", .kind = DB_WAIT_SLEEP },
};

/* DB_WAIT_UNKNOWN: the file decides. */
static const struct call {
	long number;
	enum db_wait_kind kind;
	bool has_file;
	bool has_lock;
	bool is_select;
} calls[] = {
	{ .number = SYS_futex, .kind = DB_WAIT_LOCK, .has_lock = true },
	/* It goes on with a timed futex, a poll or a sleep, after the thread was stopped. */
	{ .number = SYS_restart_syscall, .kind = DB_WAIT_OTHER, .has_lock = true },
	{ .number = SYS_flock, .kind = DB_WAIT_LOCK, .has_file = true },
	{ .number = SYS_fcntl, .kind = DB_WAIT_LOCK, .has_file = true },
	{ .number = SYS_read, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_write, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_readv, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_writev, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_pread64, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_pwrite64, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_preadv, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_pwritev, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_preadv2, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_pwritev2, .kind = DB_WAIT_UNKNOWN, .has_file = true },
	{ .number = SYS_syncfs, .kind = DB_WAIT_DISK, .has_file = true },
	{ .number = SYS_msync, .kind = DB_WAIT_DISK },
	{ .number = SYS_fsync, .kind = DB_WAIT_DISK, .has_file = true },
	{ .number = SYS_fdatasync, .kind = DB_WAIT_DISK, .has_file = true },
	{ .number = SYS_sync, .kind = DB_WAIT_DISK },
	{ .number = SYS_io_getevents, .kind = DB_WAIT_DISK },
	{ .number = SYS_recvfrom, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_recvmsg, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_recvmmsg, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_sendmmsg, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_sendto, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_sendmsg, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_accept, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_accept4, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_connect, .kind = DB_WAIT_PIPE, .has_file = true },
	{ .number = SYS_ppoll, .kind = DB_WAIT_PIPE },
	{ .number = SYS_pselect6, .kind = DB_WAIT_PIPE, .is_select = true },
	{ .number = SYS_epoll_pwait, .kind = DB_WAIT_PIPE },
	{ .number = SYS_epoll_pwait2, .kind = DB_WAIT_PIPE },
	{ .number = SYS_nanosleep, .kind = DB_WAIT_SLEEP },
	{ .number = SYS_clock_nanosleep, .kind = DB_WAIT_SLEEP },
	{ .number = SYS_rt_sigsuspend, .kind = DB_WAIT_SLEEP },
	{ .number = SYS_rt_sigtimedwait, .kind = DB_WAIT_SLEEP },
#ifdef SYS_poll
	{ .number = SYS_poll, .kind = DB_WAIT_PIPE },
	{ .number = SYS_select, .kind = DB_WAIT_PIPE, .is_select = true },
	{ .number = SYS_epoll_wait, .kind = DB_WAIT_PIPE },
	{ .number = SYS_pause, .kind = DB_WAIT_SLEEP },
#endif
};

const struct wait_function *wait_function_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!fnmatch(functions[i].glob, name, 0))
			return &functions[i];
	return NULL;
}

const struct wait_function *wait_runtime_function_find(const char *name)
{
	static const struct wait_function java_sleep = { .glob = "void java.lang.Thread.sleep*",
							 .kind = DB_WAIT_SLEEP,
							 .is_in_program = true };

	return fnmatch(java_sleep.glob, name, 0) ? NULL : &java_sleep;
}

static const struct call *find_call(long number)
{
	static const struct call other = { .kind = DB_WAIT_OTHER };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (calls[i].number == number)
			return &calls[i];
	return &other;
}

bool wait_call_has_file(long number)
{
	return find_call(number)->has_file;
}

bool wait_call_has_lock(long number)
{
	return find_call(number)->has_lock;
}

enum db_wait_kind wait_channel_kind(long number, const char *channel)
{
	const struct wait_function *function = wait_function_find(channel);

	if (function && function->kind != DB_WAIT_UNKNOWN)
		return function->kind;
	if (number != SYS_restart_syscall)
		return DB_WAIT_OTHER;
	if (text_starts_with(channel, "poll_"))
		return DB_WAIT_PIPE;
	/* wchan passes over the scheduler's functions, and a sleep that goes on has no others. */
	return strstr(channel, "syscall") ? DB_WAIT_SLEEP : DB_WAIT_OTHER;
}

enum db_wait_kind wait_call_kind(long number, uint64_t first_argument, const char *file)
{
	const struct call *call = find_call(number);

	if (call->is_select && wait_select_only_sleeps(first_argument))
		return DB_WAIT_SLEEP;
	if (call->kind != DB_WAIT_UNKNOWN)
		return call->kind;
	if (text_starts_with(file, "pipe:") || text_starts_with(file, "socket:") ||
	    !strcmp(file, "anon_inode:[eventfd]"))
		return DB_WAIT_PIPE;
	if (!strcmp(file, "anon_inode:[timerfd]"))
		return DB_WAIT_SLEEP;
	return *file == '/' && !text_starts_with(file, "/dev/") ? DB_WAIT_DISK : DB_WAIT_OTHER;
}
