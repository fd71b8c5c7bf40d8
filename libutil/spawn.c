/* Runs a program through posix_spawn(), with the signals as it expects to find them. */
#include "libutil/spawn.h"

#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "libutil/file.h"

#define MAX_OUTPUT (64 << 20)

int spawn_start(const char *const *argv, const int streams[3], pid_t *pid, struct error *err)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int failure = 0;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; !failure && fd < 3; fd++) {
		if (streams[fd] < 0)
			failure = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null",
								   O_RDWR, 0);
		else
			failure = posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	}
	if (!failure)
		failure = posix_spawnp(pid, argv[0], &actions, &attributes, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = failure;
	return failure ? error_sys(err, "cannot run %s", argv[0]) : 0;
}

int spawn_finish(pid_t pid, const char *name, int *status, struct error *err)
{
	if (TEMP_FAILURE_RETRY(waitpid(pid, status, 0)) < 0)
		return error_sys(err, "cannot run %s", name);
	return 0;
}

int spawn_wait(const char *const *argv, const int streams[3], int *status, struct error *err)
{
	pid_t pid = 0;
	int ret = spawn_start(argv, streams, &pid, err);

	if (ret)
		return ret;
	return spawn_finish(pid, argv[0], status, err);
}

int spawn_read_back(int fd, char **text, size_t *size, struct error *err)
{
	return file_read(AT_FDCWD, FILE_FD_PATH(fd), MAX_OUTPUT, text, size, err);
}

char *spawn_output(const char *const *argv, int *status)
{
	AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);
	struct error ignored;
	char *text;

	if (out < 0 || spawn_wait(argv, (const int[]){ -1, out, -1 }, status, &ignored))
		return NULL;
	return spawn_read_back(out, &text, NULL, &ignored) ? NULL : text;
}
