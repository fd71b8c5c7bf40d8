/* What a thread waits for, told from the kernel's functions on its stack or from its system call. */
#ifndef LIBCOLLECT_WAIT_KIND_H
#define LIBCOLLECT_WAIT_KIND_H

#include "libdb/format.h"
#include "libutil/util.h"

struct wait_function {
	const char *glob;
	enum db_wait_kind kind; /* DB_WAIT_UNKNOWN: the scheduler's own, which every wait ends in */
	bool is_futex; /* the system call's first argument is the lock */
	bool is_select; /* that is the number of descriptors */
	bool has_no_device; /* the file system is not on a disk of this machine */
	bool is_timeout; /* on a waker's stack */
	bool is_in_program; /* and so knows better than the system call that it makes */
};

/* NULL if @name tells nothing. The innermost function that tells something decides. */
const struct wait_function *wait_function_find(const char *name);
/* The same for a function of a language's runtime. */
const struct wait_function *wait_runtime_function_find(const char *name);

/* Whether the first argument of the system call @number is the descriptor that it waits for. */
bool wait_call_has_file(long number);
/* Whether it is the lock's address, if the wait is for one. */
bool wait_call_has_lock(long number);
/* For a call that tells nothing: by the kernel's function that the thread's wchan in /proc names. */
enum db_wait_kind wait_channel_kind(long number, const char *channel);
/* @file is what that descriptor's link in /proc says, or "". */
enum db_wait_kind wait_call_kind(long number, uint64_t first_argument, const char *file);

/* Some programs sleep by calling select() with no descriptors. */
static inline bool wait_select_only_sleeps(uint64_t first_argument)
{
	return !(int)first_argument;
}

#endif
