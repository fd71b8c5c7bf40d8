/* Starts workers, keeps them within their limits, and learns how they ended. */
#include "pp/listen/worker.h"

#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "libpp/profile/stretch.h"
#include "libutil/file.h"
#include "pp/listen/answer.h"

/* So many read and name at once. The others only sleep. */
#define TURNS 2
#define TURN_PAUSE_US 10000
#define LONGEST_TURN_SECONDS 60
#define MOST_HEAP_MB 1024
#define LARGEST_FILE_MB 128
/* The exit status of one that left a struct failure as its answer. */
#define STATUS_EXPLAINED 3

/* Where a worker has its files. */
enum {
	TURNS_FD = STDERR_FILENO + 1,
	ANSWER_FD,
	MARK_FD,
	EARLIER_FD,
	END_FD
};

struct failure {
	int code;
	struct error err;
};

/* A turn is the lock on one byte of this, so it ends with its process at the latest. */
static int turns = -1;

static int new_file(struct error *err)
{
	int fd = memfd_create("opexport", MFD_CLOEXEC);

	return fd < 0 ? error_sys(err, "cannot make a file in memory") : fd;
}

int worker_setup(struct error *err)
{
	turns = new_file(err);
	return MIN(turns, 0);
}

static void take_turn(void)
{
	for (;; usleep(TURN_PAUSE_US)) {
		for (int i = 0; i < TURNS; i++) {
			struct flock lock = { .l_type = F_WRLCK, .l_start = i, .l_len = 1 };

			if (!fcntl(TURNS_FD, F_SETLK, &lock)) {
				alarm(LONGEST_TURN_SECONDS);
				return;
			}
		}
	}
}

static void end_turn(void)
{
	alarm(0);
	fcntl(TURNS_FD, F_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

static void sleep_until(uint64_t due)
{
	struct timespec time = { .tv_sec = due / NS_PER_SEC, .tv_nsec = due % NS_PER_SEC };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
		;
}

static int work(const struct worker_source *source, const struct worker_order *order,
		struct error *err)
{
	AUTO_FCLOSE FILE *earlier = must(fdopen(EARLIER_FD, "r+"));
	AUTO_FCLOSE FILE *mark = must(fdopen(MARK_FD, "w"));
	AUTO_FCLOSE FILE *answer = must(fdopen(dup(ANSWER_FD), "w"));

	if (order->earlier < 0) {
		int ret;

		take_turn();
		ret = pp_stretch_begin(&source->options->input, earlier, err);
		end_turn();
		if (ret)
			return ret;
		malloc_trim(0);
	}
	sleep_until(order->due);
	take_turn();
	rewind(earlier);
	return answer_write(source, order, earlier, mark, answer, err);
}

static void lower_limit(int resource, rlim_t megabytes)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	limit.rlim_cur = MIN(limit.rlim_cur, megabytes << 20);
	setrlimit(resource, &limit);
}

/* The server's sockets must close when it closes them, so a worker keeps nothing but its own. */
static void keep_only(int fds[END_FD])
{
	for (int i = TURNS_FD; i < END_FD; i++)
		fds[i] = must(fcntl(fds[i], F_DUPFD, END_FD));
	for (int i = TURNS_FD; i < END_FD; i++)
		dup2(fds[i], i);
	closefrom(END_FD);
}

static _Noreturn void become_worker(const struct worker *worker, const struct worker_source *source,
				    const struct worker_order *order)
{
	struct failure failure = { 0 };
	int fds[END_FD] = {
		[TURNS_FD] = turns,
		[ANSWER_FD] = worker->answer,
		[MARK_FD] = worker->mark,
		[EARLIER_FD] = order->earlier < 0 ? new_file(&failure.err) : order->earlier,
	};
	sigset_t none;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	keep_only(fds);
	lower_limit(RLIMIT_DATA, MOST_HEAP_MB);
	signal(SIGXFSZ, SIG_DFL);
	lower_limit(RLIMIT_FSIZE, LARGEST_FILE_MB);
	lower_limit(RLIMIT_CORE, 0);
	failure.code = work(source, order, &failure.err);
	if (!failure.code)
		_exit(EXIT_SUCCESS);
	if (pwrite(ANSWER_FD, &failure, sizeof(failure), 0) != sizeof(failure))
		_exit(EXIT_FAILURE);
	_exit(STATUS_EXPLAINED);
}

int worker_start(struct worker *worker, const struct worker_source *source,
		 const struct worker_order *order, struct error *err)
{
	pid_t pid;

	worker->answer = new_file(err);
	if (worker->answer < 0)
		return worker->answer;
	worker->mark = new_file(err);
	if (worker->mark < 0)
		return worker->mark;
	pid = fork();
	if (pid < 0)
		return error_sys(err, "cannot start a process");
	if (!pid)
		become_worker(worker, source, order);
	worker->pid = pid;
	return 0;
}

static int explain_end(int status, struct error *err)
{
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	if (signal == SIGALRM)
		error_format(err, 0, "the profile took more than %d s to make",
			     LONGEST_TURN_SECONDS);
	else if (signal == SIGXFSZ)
		error_format(err, 0, "the profile, or the note of its end, is larger than %d MB",
			     LARGEST_FILE_MB);
	else if (signal)
		error_format(err, 0, "the process that made the profile ended: %s",
			     strsignal(signal));
	else
		error_format(err, 0,
			     "the profile needs more memory than it may have, %d MB at most",
			     MOST_HEAP_MB);
	error_remedy(err, "Scrape more often, or give the daemon a smaller --rotate-size.");
	return -E2BIG;
}

int worker_poll(struct worker *worker, struct error *err)
{
	struct failure failure;
	int status;

	if (waitpid(worker->pid, &status, WNOHANG) != worker->pid)
		return -EINPROGRESS;
	worker->pid = 0;
	if (!status)
		return 0;
	if (!WIFEXITED(status) || WEXITSTATUS(status) != STATUS_EXPLAINED ||
	    pread(worker->answer, &failure, sizeof(failure), 0) != sizeof(failure) ||
	    failure.code == -ENOMEM)
		return explain_end(status, err);
	*err = failure.err;
	return failure.code;
}

void worker_free(struct worker *worker)
{
	if (worker->pid) {
		kill(worker->pid, SIGKILL);
		waitpid(worker->pid, NULL, 0);
	}
	cleanup_close(&worker->answer);
	cleanup_close(&worker->mark);
	*worker = WORKER_NONE;
}
