/* Messages, the version line, the output and the exit status. */
#include "libutil/cli.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

#include "libutil/file.h"
#include "libutil/text.h"

static char output_name[PATH_MAX] = "standard output";

void cli_note(const char *format, ...)
{
	AUTO_FREE char *printable = NULL;
	char line[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	printable = text_printable(line);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, printable ?: "out of memory");
}

int cli_fail(const struct error *err)
{
	cli_note("%s", err->text);
	if (err->remedy[0]) {
		fputs("  ", stderr);
		text_put(stderr, err->remedy);
		fputc('\n', stderr);
	}
	return EXIT_FAILURE;
}

/* Scripts look for "oprofile" and a version in this line. */
void cli_print_version(void)
{
	printf("%s: oprofile 1.5.0 (opscope %s) compiled on %s\n", program_invocation_short_name,
	       OPSCOPE_VERSION, __DATE__);
}

int cli_bad_option(poptContext options, int code, struct error *err)
{
	error_format(err, 0, "%s: %s", poptBadOption(options, POPT_BADOPTION_NOALIAS),
		     poptStrerror(code));
	error_remedy(err, "Run `%s --help` for the options.", program_invocation_short_name);
	return -EINVAL;
}

static void do_nothing(int signal_number)
{
}

bool cli_is_ignored(int signal_number)
{
	struct sigaction action;

	return !sigaction(signal_number, NULL, &action) && action.sa_handler == SIG_IGN;
}

void cli_survive_size_limit(void)
{
	if (!cli_is_ignored(SIGXFSZ))
		signal(SIGXFSZ, do_nothing);
}

bool cli_is_under_nohup(void)
{
	return cli_is_ignored(SIGHUP);
}

FILE *cli_named_stream(const char *path)
{
	if (text_matches(TEXT_GLOBS("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"), path))
		return stdout;
	if (text_matches(TEXT_GLOBS("/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"), path))
		return stderr;
	return NULL;
}

int cli_redirect_output(const char *path, struct error *err)
{
	FILE *stream;
	int ret;

	if (!path || !strcmp(path, "-"))
		return 0;
	stream = cli_named_stream(path);
	if (stream) {
		if (dup2(fileno(stream), STDOUT_FILENO) < 0)
			return error_sys(err, "cannot write %s", path);
		return 0;
	}
	ret = file_check_replaceable(path, err);
	if (ret)
		return ret;
	if (!freopen(path, "we", stdout))
		return error_sys(err, "cannot write %s", path);
	snprintf(output_name, sizeof(output_name), "%s", path);
	return 0;
}

int cli_exit_status(int ret, struct error *err)
{
	if (!ret && (fflush(stdout) || ferror(stdout))) {
		ret = error_sys(err, "cannot write to %s", output_name);
		error_remedy(
			err,
			"What was written is incomplete. Check the free space, and `ulimit -f`.");
	}
	return ret ? cli_fail(err) : EXIT_SUCCESS;
}
