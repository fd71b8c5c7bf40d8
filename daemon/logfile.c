/* The daemon's log: two files of bounded size, the older replaced when the newer fills. */
#include "daemon/logfile.h"

#include <pthread.h>
#include <stdarg.h>

#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MAX_LOG_BYTES (1 << 20)
#define MAX_LINE 1024

static struct {
	pthread_mutex_t lock;
	const struct folder *folder;
	int fd;
	bool verbose;
	bool detached;
	char warning[MAX_LINE];
} state = { .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1 };

static int open_file(struct error *err)
{
	const struct folder *folder = state.folder;
	int fd = openat(folder->samples, FOLDER_LOG,
			O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat status;
	int ret;

	if (fd < 0 || fstat(fd, &status))
		ret = error_sys(err, "cannot open %s/samples/" FOLDER_LOG, folder->path);
	else if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
		ret = error_set(err, EINVAL, "%s/samples/" FOLDER_LOG " is not a file of its own",
				folder->path);
	else
		ret = folder_share(folder, fd, FOLDER_LOG, S_IROTH, err);
	if (ret) {
		cleanup_close(&fd);
		return ret;
	}
	cleanup_close(&state.fd);
	state.fd = fd;
	return 0;
}

int logfile_open(const struct folder *folder, bool verbose, struct error *err)
{
	state.folder = folder;
	state.verbose = verbose;
	return open_file(err);
}

void logfile_detach(void)
{
	pthread_mutex_lock(&state.lock);
	state.detached = true;
	pthread_mutex_unlock(&state.lock);
}

void logfile_reopen(void)
{
	struct error ignored;

	pthread_mutex_lock(&state.lock);
	open_file(&ignored);
	pthread_mutex_unlock(&state.lock);
}

static bool make_room(size_t bytes)
{
	struct error ignored;

	if (lseek(state.fd, 0, SEEK_END) + bytes <= MAX_LOG_BYTES)
		return true;
	renameat(state.folder->samples, FOLDER_LOG, state.folder->samples, FOLDER_OLD_LOG);
	return !open_file(&ignored) && lseek(state.fd, 0, SEEK_END) + bytes <= MAX_LOG_BYTES;
}

static void write_line(bool warning, const char *format, va_list args)
{
	AUTO_FREE char *printable = NULL;
	char line[MAX_LINE], stamp[32];
	time_t now = time(NULL);
	struct tm parts;

	vsnprintf(line, sizeof(line), format, args);
	printable = text_printable(line);
	strftime(stamp, sizeof(stamp), "%FT%TZ", gmtime_r(&now, &parts));

	pthread_mutex_lock(&state.lock);
	if (printable && make_room(strlen(stamp) + strlen(printable) + 2))
		dprintf(state.fd, "%s %s\n", stamp, printable);
	if (warning && state.detached)
		memcpy(state.warning, line, sizeof(line));
	else if (warning)
		cli_note("%s", line);
	pthread_mutex_unlock(&state.lock);
}

void logfile_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(false, format, args);
	va_end(args);
}

void logfile_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(true, format, args);
	va_end(args);
}

void logfile_from_collector(void *ctx, enum collect_log_level level, const char *message)
{
	if (level == COLLECT_NOTE)
		logfile_warning("%s", message);
	else if (state.verbose)
		logfile_line("%s", message);
}

void logfile_take_warning(char *out, size_t size)
{
	pthread_mutex_lock(&state.lock);
	snprintf(out, size, "%s", state.warning);
	state.warning[0] = '\0';
	pthread_mutex_unlock(&state.lock);
}
