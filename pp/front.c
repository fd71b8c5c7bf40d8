/* The common main(), progress, notes and the output file. */
#include "pp/front.h"

#include <stdio.h>

#include "libutil/terminal.h"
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
	struct terminal terminal;

	if (!next)
		next = now + QUIET_AT_FIRST_NS;
	if (activity && now < next)
		return;
	if (is_shown)
		fputs(ERASE_LINE, stderr);
	terminal_init(&terminal, stderr);
	is_shown = activity && terminal.width;
	if (is_shown) {
		terminal_format(&terminal, TERMINAL_PLAIN, 0, "%.*s", (int)terminal.width - 1,
				activity);
		next = now + QUIET_BETWEEN_NS;
	}
}

/* A recording's notes are only text. These are of one label, and of no use to a view without it. */
bool front_note_concerns(const char *note, const struct pp_needs *shown)
{
	static const struct {
		const char *words;
		const char *label;
	} subjects[] = {
		{ .words = "wakers are unknown", .label = "wait" },
		{ .words = "wakers and disk devices are unknown", .label = "wait" },
		{ .words = "gives no data addresses here", .label = "data" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		if (strstr(note, subjects[i].words))
			return pp_needs_label(shown, subjects[i].label);
	return true;
}

void front_print_notes_on(const struct pp_selection *selection, const struct pp_needs *shown)
{
	/* The two sides of a comparison often have the same to say. */
	static struct intern printed;

	/* On a terminal they belong after the report. */
	fflush(stdout);
	pp_selection_note_lookups(selection);
	for (size_t i = 0; i < pp_notes_count(selection->notes); i++) {
		const char *note = pp_notes_at(selection->notes, i);
		uint32_t index;

		if (shown && !front_note_concerns(note, shown))
			continue;
		if (must(intern_add(&printed, note, strlen(note), &index)))
			cli_note("%s", note);
	}
}

void front_print_notes(const struct pp_selection *selection)
{
	if (selection)
		front_print_notes_on(selection,
				     isatty(STDOUT_FILENO) ? &selection->profile->needs : NULL);
}

static bool asks_for_samples(const struct options *options)
{
	const struct pp_input *input = &options->input;

	return input->session_dir || input->spec.words.count || pp_input_has_time_range(input) ||
	       options->filter.where.count;
}

static int run(const struct front *front, struct options *options, struct error *err)
{
	struct pp_needs needs = front->needs;
	struct pp_selection *selection;
	int ret = front->prepare ? front->prepare(options, &needs, err) : 0;

	if (ret)
		return ret;
	options->input.progress = front_show_progress;
	ret = pp_selection_load(&selection, &options->input, &options->filter, &needs, err);
	if (ret == -ENODATA && front->write_without_profile && !asks_for_samples(options))
		return front->write_without_profile(options, err);
	if (ret)
		return ret;
	ret = front->write(options, selection, err);
	front_print_notes(selection);
	pp_selection_free(selection);
	return ret;
}

int front_main(const struct front *front, int argc, const char **argv)
{
	struct options options;
	struct error err;
	int ret = options_parse(&options, argc, argv, front->own_options, front->groups, &err);

	cli_survive_size_limit();
	if (!ret && options.version)
		cli_print_version();
	else if (!ret && front->answers_at_once && front->answers_at_once())
		ret = front->answer(&options, &err);
	else if (!ret)
		ret = run(front, &options, &err);
	options_free(&options);
	return cli_exit_status(ret, &err);
}
