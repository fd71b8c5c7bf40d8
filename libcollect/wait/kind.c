/* The tables of kernel functions and system calls. */
#include "libcollect/wait/kind.h"

#include <fnmatch.h>
#include <sys/syscall.h>

#include "libutil/text.h"

#define ROW(kind, glob)                     \
	{                                   \
		glob, DB_WAIT_##kind, false \
	}

static const struct wait_function functions[] = {
	ROW(UNKNOWN, "__schedule"),
	ROW(UNKNOWN, "schedule"),
	ROW(UNKNOWN, "schedule_*"),
	ROW(UNKNOWN, "prepare_task_switch*"),
	ROW(UNKNOWN, "perf_*"),
	{ "futex_wait_multiple*", DB_WAIT_LOCK, false },
	{ "*futex_wait*", DB_WAIT_LOCK, true },
	{ "futex_do_wait*", DB_WAIT_LOCK, true },
	{ "futex_lock_pi*", DB_WAIT_LOCK, true },
	ROW(LOCK, "*mutex_lock*"),
	ROW(LOCK, "rwsem_down*"),
	ROW(LOCK, "*locks_lock_inode_wait*"),
	ROW(LOCK, "*setlk*"),
	ROW(LOCK, "*semtimedop*"),
	ROW(DISK, "io_schedule*"),
	ROW(DISK, "folio_wait*"),
	ROW(DISK, "wait_for_completion_io*"),
	ROW(DISK, "submit_bio_wait*"),
	ROW(DISK, "blk_*"),
	ROW(DISK, "balance_dirty_pages*"),
	ROW(DISK, "jbd2_*"),
	ROW(DISK, "*fsync*"),
	ROW(DISK, "*sync_file*"),
	ROW(DISK, "ksys_sync"),
	ROW(DISK, "*io_getevents*"),
	ROW(DISK, "vfs_iter_*"),
	ROW(DISK, "p9_client_*"),
	ROW(DISK, "rpc_wait*"),
	ROW(DISK, "fuse_*request*"),
	ROW(PIPE, "*pipe_read*"),
	ROW(PIPE, "*pipe_write*"),
	ROW(PIPE, "pipe_wait*"),
	ROW(PIPE, "fifo_open*"),
	ROW(PIPE, "unix_*"),
	ROW(PIPE, "inet_*"),
	ROW(PIPE, "tcp_*"),
	ROW(PIPE, "sk_*wait*"),
	ROW(PIPE, "__skb_wait*"),
	ROW(PIPE, "sock_*"),
	ROW(PIPE, "*_sys_recv*"),
	ROW(PIPE, "*_sys_send*"),
	ROW(PIPE, "*epoll_*wait*"),
	ROW(PIPE, "do_select*"),
	ROW(PIPE, "do_sys_poll*"),
	ROW(PIPE, "eventfd_read*"),
	ROW(SLEEP, "*nanosleep*"),
	ROW(SLEEP, "msleep*"),
	ROW(SLEEP, "*sigtimedwait*"),
	ROW(SLEEP, "*sigsuspend*"),
	ROW(SLEEP, "*sys_pause"),
	ROW(SLEEP, "timerfd_read*"),
};

/* DB_WAIT_UNKNOWN: the file decides. */
static const struct call {
	long number;
	enum db_wait_kind kind;
	bool has_file;
} calls[] = {
	{ SYS_futex, DB_WAIT_LOCK, false },	     { SYS_flock, DB_WAIT_LOCK, true },
	{ SYS_read, DB_WAIT_UNKNOWN, true },	     { SYS_write, DB_WAIT_UNKNOWN, true },
	{ SYS_readv, DB_WAIT_UNKNOWN, true },	     { SYS_writev, DB_WAIT_UNKNOWN, true },
	{ SYS_pread64, DB_WAIT_UNKNOWN, true },	     { SYS_pwrite64, DB_WAIT_UNKNOWN, true },
	{ SYS_preadv, DB_WAIT_UNKNOWN, true },	     { SYS_pwritev, DB_WAIT_UNKNOWN, true },
	{ SYS_fsync, DB_WAIT_DISK, true },	     { SYS_fdatasync, DB_WAIT_DISK, true },
	{ SYS_sync, DB_WAIT_DISK, false },	     { SYS_io_getevents, DB_WAIT_DISK, false },
	{ SYS_recvfrom, DB_WAIT_PIPE, true },	     { SYS_recvmsg, DB_WAIT_PIPE, true },
	{ SYS_sendto, DB_WAIT_PIPE, true },	     { SYS_sendmsg, DB_WAIT_PIPE, true },
	{ SYS_accept, DB_WAIT_PIPE, true },	     { SYS_accept4, DB_WAIT_PIPE, true },
	{ SYS_connect, DB_WAIT_PIPE, true },	     { SYS_ppoll, DB_WAIT_PIPE, false },
	{ SYS_pselect6, DB_WAIT_PIPE, false },	     { SYS_epoll_pwait, DB_WAIT_PIPE, false },
	{ SYS_nanosleep, DB_WAIT_SLEEP, false },     { SYS_clock_nanosleep, DB_WAIT_SLEEP, false },
	{ SYS_rt_sigsuspend, DB_WAIT_SLEEP, false }, { SYS_rt_sigtimedwait, DB_WAIT_SLEEP, false },
#ifdef SYS_poll
	{ SYS_poll, DB_WAIT_PIPE, false },	     { SYS_select, DB_WAIT_PIPE, false },
	{ SYS_epoll_wait, DB_WAIT_PIPE, false },     { SYS_pause, DB_WAIT_SLEEP, false },
#endif
};

const struct wait_function *wait_function_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!fnmatch(functions[i].glob, name, 0))
			return &functions[i];
	return NULL;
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

enum db_wait_kind wait_call_kind(long number, const char *file)
{
	if (find_call(number)->kind)
		return find_call(number)->kind;
	if (text_starts_with(file, "pipe:") || text_starts_with(file, "socket:"))
		return DB_WAIT_PIPE;
	return *file == '/' && !text_starts_with(file, "/dev/") ? DB_WAIT_DISK : DB_WAIT_OTHER;
}
