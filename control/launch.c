/* Fork, hold, exec and wait, with signals passed on. */
#include "control/launch.h"

#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

#define STATUS_NOT_RUN 127
#define SIGNAL_STATUS_BASE 128
/* How often to look whether tasks that are not our children have ended. */
#define WATCH_NS (100 * NS_PER_MS)

static const int handled_signals[] = {
	SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2
};

static _Noreturn void run_child(int gate, const char *const *argv, const sigset_t *mask,
				sighandler_t on_child)
{
	int failure;
	char go;

	/* The end of the stream, with no byte, means that the tool gave up or died. */
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		signal(SIGCHLD, on_child);
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], (char *const *)argv);
		failure = errno;
		send(gate, &failure, sizeof(failure), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

static int pin(pid_t pid, const struct id_list *cpus, struct error *err)
{
	cpu_set_t set[(MAX_CPU_ID + 1) / CPU_SETSIZE] = { 0 };
	int ret;

	vec_for_each(cpu, cpus)
		CPU_SET_S(*cpu, sizeof(set), set);
	if (!sched_setaffinity(pid, sizeof(set), set))
		return 0;
	ret = error_sys(err, "cannot pin the command to those CPUs");
	error_remedy(err, "Choose among the CPUs that `taskset -cp $$` lists.");
	return ret;
}

/* Moving it there afterwards would wait for an RCU grace period: longer than all of our start. */
static pid_t fork_into(struct launch *launch, int cgroup)
{
	struct clone_args args = { .flags = CLONE_INTO_CGROUP,
				   .exit_signal = SIGCHLD,
				   .cgroup = cgroup };
	pid_t pid = cgroup < 0 ? -1 : (pid_t)syscall(SYS_clone3, &args, sizeof(args));

	launch->is_in_cgroup = pid >= 0;
	return launch->is_in_cgroup ? pid : fork();
}

int launch_prepare(struct launch *launch, const char *const *argv, const struct id_list *cpus,
		   struct error *err)
{
	return launch_prepare_in(launch, argv, cpus, -1, err);
}

int launch_prepare_in(struct launch *launch, const char *const *argv, const struct id_list *cpus,
		      int cgroup, struct error *err)
{
	/* An ignored SIGCHLD would throw the command's status away. */
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	sigset_t handled, previous;
	int gate[2], ret;

	*launch = (struct launch){ .gate = -1 };
	sigemptyset(&handled);
	for (size_t i = 0; i < ARRAY_SIZE(handled_signals); i++)
		sigaddset(&handled, handled_signals[i]);
	if (cli_is_under_nohup())
		sigdelset(&handled, SIGHUP);
	sigprocmask(SIG_BLOCK, &handled, &previous);
	launch->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
	if (launch->signals < 0)
		return error_sys(err, "cannot watch for signals");
	if (!argv)
		return 0;

	launch->name = argv[0];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return error_sys(err, "cannot start %s", argv[0]);
	launch->pid = fork_into(launch, cgroup);
	if (launch->pid < 0) {
		launch->pid = 0;
		return error_sys(err, "cannot start %s", argv[0]);
	}
	if (!launch->pid) {
		close(gate[0]);
		run_child(gate[1], argv, &previous, on_child);
	}
	close(gate[1]);
	launch->gate = gate[0];
	ret = cpus ? pin(launch->pid, cpus, err) : 0;
	if (ret)
		launch_abandon(launch);
	return ret;
}

void launch_abandon(struct launch *launch)
{
	if (launch->gate < 0)
		return;
	close(launch->gate);
	launch->gate = -1;
	launch->ended = waitpid(launch->pid, &launch->status, 0) == launch->pid;
}

static void explain_failure(const char *name, int cause, struct error *err)
{
	AUTO_FREE char *program = file_find_program(name);
	bool is_path = strchr(name, '/');

	error_format(err, cause, "cannot run %s", name);
	/* The kernel gives the same errno for the program and for what it needs to start. */
	if (cause == ENOENT && program) {
		error_format(err, 0, "cannot run %s: its interpreter is missing", name);
		error_remedy(err, "Check a script's #! line and its line ends, or the loader that "
				  "`readelf -l` shows for a binary.");
	} else if (cause == ENOENT && !is_path && !access(name, X_OK)) {
		error_remedy(err, "A program in this folder needs ./ before it.");
	} else if (cause == ENOENT) {
		error_remedy(err, is_path ? "Check the name." : "Check the name, and PATH.");
	} else if (cause == EACCES && is_path && file_is_folder(name)) {
		error_format(err, 0, "cannot run %s: it is a folder", name);
	} else if (cause == EACCES) {
		error_remedy(err, "Check its permissions (chmod +x), those of its folders, and "
				  "that its disk is not mounted noexec.");
	}
}

int launch_release(struct launch *launch, struct error *err)
{
	int failure;

	if (launch->gate < 0)
		return 0;
	send(launch->gate, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(launch->gate, &failure, sizeof(failure))) != sizeof(failure)) {
		close(launch->gate);
		launch->gate = -1;
		return 0;
	}
	launch_abandon(launch);
	explain_failure(launch->name, failure, err);
	return -failure;
}

/* Returns whether the signal ends a run that has no command. */
static bool take_signal(struct launch *launch, const struct signalfd_siginfo *info)
{
	if (info->ssi_signo == SIGCHLD)
		return false;
	if (info->ssi_signo != SIGUSR1 && info->ssi_signo != SIGUSR2)
		launch->was_interrupted = true;
	/* The terminal signals its whole foreground group, and the command may signal its own. */
	if (launch->pid && !launch->ended && info->ssi_code != SI_KERNEL &&
	    (pid_t)info->ssi_pid != launch->pid)
		kill(launch->pid, info->ssi_signo);
	return !launch->pid;
}

static bool any_alive(const struct id_list *pids)
{
	vec_for_each(pid, pids)
		if (proc_is_alive(*pid))
			return true;
	return false;
}

bool launch_wait(struct launch *launch, const struct id_list *tasks, uint64_t deadline)
{
	struct pollfd watched = { .fd = launch->signals, .events = POLLIN };
	struct signalfd_siginfo info;

	for (;;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		uint64_t left = MIN(deadline - now, tasks ? WATCH_NS : UINT64_MAX);
		struct timespec timeout = { .tv_sec = left / NS_PER_SEC,
					    .tv_nsec = left % NS_PER_SEC };

		while (read(launch->signals, &info, sizeof(info)) == sizeof(info))
			if (take_signal(launch, &info))
				return false;
		if (launch->pid && !launch->ended)
			launch->ended =
				waitpid(launch->pid, &launch->status, WNOHANG) == launch->pid;
		if (launch->ended || (tasks && !any_alive(tasks)))
			return false;
		if (now >= deadline)
			return true;
		ppoll(&watched, 1, deadline == LAUNCH_NO_DEADLINE && !tasks ? NULL : &timeout,
		      NULL);
	}
}

off_t launch_mark_input(uint64_t runs)
{
	struct stat status;

	if (fstat(STDIN_FILENO, &status))
		return -1;
	if (S_ISFIFO(status.st_mode) && runs > 1)
		cli_note("standard input is a pipe: what one run reads, the next does not get");
	return S_ISREG(status.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
}

void launch_rewind_input(off_t mark)
{
	if (mark >= 0)
		lseek(STDIN_FILENO, mark, SEEK_SET);
}

int launch_shell_status(const struct launch *launch)
{
	return WIFSIGNALED(launch->status) ? SIGNAL_STATUS_BASE + WTERMSIG(launch->status) :
					     WEXITSTATUS(launch->status);
}

void launch_exit_likewise(const struct launch *launch)
{
	int number = WTERMSIG(launch->status);
	sigset_t only;

	if (!WIFSIGNALED(launch->status))
		exit(WEXITSTATUS(launch->status));
	fflush(NULL);
	/* Our core would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	exit(SIGNAL_STATUS_BASE + number);
}
