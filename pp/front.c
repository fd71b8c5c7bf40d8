/* The common main(), progress, notes and the output file. */
#include "pp/front.h"

#include <stdio.h>

#include "libpp/query/terminal.h"
#include "libutil/cli.h"
#include "libutil/text.h"

#define QUIET_AT_FIRST_NS NS_PER_SEC
#define QUIET_BETWEEN_NS (100 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

void front_show_progress(const char *activity)
{
	static uint64_t next;
	static bool is_shown;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct pp_terminal terminal;

	next = next ?: now + QUIET_AT_FIRST_NS;
	if (activity && now < next)
		return;
	if (is_shown)
		fputs(ERASE_LINE, stderr);
	pp_terminal_init(&terminal, stderr);
	is_shown = activity && terminal.width;
	if (is_shown) {
		pp_terminal_format(&terminal, PP_PLAIN, 0, "%.*s", (int)terminal.width - 1,
				   activity);
		next = now + QUIET_BETWEEN_NS;
	}
}

void front_print_notes(struct pp_profile *profile)
{
	if (!profile)
		return;
	/* On a terminal they belong after the report. */
	fflush(stdout);
	if (pp_profile_note_lookups(profile))
		cli_note("out of memory: some warnings are missing");
	vec_for_each(note, &profile->notes)
		cli_note("%s", *note);
}

int front_redirect_output(const char *path, struct error *err)
{
	if (path && strcmp(path, "-") && !freopen(path, "we", stdout))
		return error_sys(err, "cannot write %s", path);
	return 0;
}

int front_main(int argc, const char **argv, const struct poptOption *own, unsigned int groups,
	       int (*run)(struct pp_options *options, struct error *err))
{
	struct pp_options options;
	struct error err;
	int ret = pp_options_parse(&options, argc, argv, own, groups, &err);

	options.progress = front_show_progress;
	if (!ret && options.version)
		cli_print_version();
	else if (!ret)
		ret = run(&options, &err);
	pp_options_free(&options);
	return cli_exit_status(ret, &err);
}
