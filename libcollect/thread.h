/* Within libcollect: starting its threads. */
#ifndef LIBCOLLECT_THREAD_H
#define LIBCOLLECT_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "libutil/error.h"

/* The thread blocks every signal, since those are the program's to handle. */
static inline int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg,
			       struct error *err)
{
	sigset_t all, previous;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	errno = pthread_create(thread, NULL, run, arg);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (errno) {
		int ret = error_sys(err, "cannot start the %s thread", name);

		error_remedy(err, "Check `ulimit -u`, `ulimit -v`, and the cgroup's pids.max.");
		return ret;
	}
	pthread_setname_np(*thread, name);
	return 0;
}

#endif
