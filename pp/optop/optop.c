/* optop: browses a profile in the terminal, while it is recorded or afterwards. */
#include <fnmatch.h>
#include <malloc.h>
#include <signal.h>

#include "libdb/session.h"
#include "libutil/cli.h"
#include "libutil/parse.h"
#include "pp/front.h"
#include "pp/optop/top.h"

/* What a row can be narrowed to, and the waits. Other keys are read when they are chosen. */
#define USUAL_KEYS "pid,tid,command,cgroup,container,wait"
/* Each refresh frees what the next allocates again, so that much is not given back to the kernel. */
#define SPARE_HEAP (4 << 20)
#define SHORTEST_INTERVAL_NS (50 * NS_PER_MS)

static struct {
	struct recorder_options recording;
	struct pp_source_options sources;
	char *by;
	char *interval;
	char *window;
	char *count;
} own;

static const struct poptOption recording_table[] = {
	{ .longName = "system-wide",
	  .shortName = 's',
	  .argInfo = POPT_ARG_NONE,
	  .arg = &own.recording.system_wide,
	  .descrip = "record the whole system" },
	{ .longName = "pid",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.recording.pids,
	  .descrip = "record running processes, by number or name",
	  .argDescrip = "LIST" },
	{ .longName = "cgroup",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.recording.cgroup,
	  .descrip = "record a control group",
	  .argDescrip = "PATH" },
	{ .longName = "callgraph",
	  .shortName = 'g',
	  .argInfo = POPT_ARG_NONE,
	  .arg = &own.recording.callgraph,
	  .descrip = "record whole call stacks" },
	{ .longName = "off-cpu",
	  .argInfo = POPT_ARG_NONE,
	  .arg = &own.recording.off_cpu,
	  .descrip = "also record waits, with stacks" },
	{ .longName = "events",
	  .shortName = 'e',
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.recording.events,
	  .descrip = "the events to sample, as for operf",
	  .argDescrip = "SPEC" },
	{ .longName = "frequency",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.recording.frequency,
	  .descrip = "samples a second",
	  .argDescrip = "HZ" },
	POPT_TABLEEND
};

static const struct poptOption table[] = {
	{ .longName = "by",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.by,
	  .descrip = "group by these keys of opreport at first",
	  .argDescrip = "KEYS" },
	{ .longName = "interval",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.interval,
	  .descrip = "the time between refreshes (1)",
	  .argDescrip = "SECONDS" },
	{ .longName = "window",
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.window,
	  .descrip = "how far back a live profile is shown (3)",
	  .argDescrip = "SECONDS" },
	{ .longName = "count",
	  .shortName = 'n',
	  .argInfo = POPT_ARG_STRING,
	  .arg = &own.count,
	  .descrip = "print this many tables, also on a terminal, and end",
	  .argDescrip = "N" },
	{ .longName = "search-dirs",
	  .shortName = 'd',
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &own.sources.search_dirs,
	  .descrip = "where the sources are now",
	  .argDescrip = "DIRS" },
	{ .longName = "base-dirs",
	  .shortName = 'b',
	  .argInfo = POPT_ARG_ARGV,
	  .arg = &own.sources.base_dirs,
	  .descrip = "where they were when compiled",
	  .argDescrip = "DIRS" },
	{ .argInfo = POPT_ARG_INCLUDE_TABLE,
	  .arg = (void *)recording_table,
	  .descrip = "Recording, with one of the first three or with -- COMMAND [ARG...]:" },
	POPT_TABLEEND
};

static int count_targets(void)
{
	const struct recorder_options *recording = &own.recording;
	const bool targets[] = { recording->system_wide, recording->pids, recording->cgroup,
				 recording->command };
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (targets[i])
			count++;
	return count;
}

static int check_options(const struct options *options, struct error *err)
{
	const struct recorder_options *recording = &own.recording;
	const struct pp_input *input = &options->input;
	const struct pp_words *tags = input->spec.values;
	int targets = count_targets();
	const struct {
		bool is_broken;
		const char *text;
	} rules[] = {
		{ .is_broken = recording->command && !*recording->command,
		  .text = "name a command after --" },
		{ .is_broken = targets > 1,
		  .text = "choose one thing to record: -s, --pid, --cgroup or -- COMMAND" },
		{ .is_broken = !targets && (recording->callgraph || recording->off_cpu ||
					    recording->events || recording->frequency),
		  .text = "-g, -e, --off-cpu and --frequency are for recording: add -s, --pid, --cgroup or -- COMMAND" },
		{ .is_broken = targets && !recording->system_wide && !recording->callgraph &&
			       !recording->off_cpu &&
			       (options->filter.focus.count || options->filter.ignore.count),
		  .text = "--focus and --ignore need whole stacks: add -g" },
		{ .is_broken =
			  targets && (pp_input_has_time_range(input) ||
				      tags[PP_TAG_SESSION].count || tags[PP_TAG_ARCHIVE].count),
		  .text = "--since, --until, session: and archive: are for a saved profile, and not for a new recording" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].is_broken)
			return error_set(err, EINVAL, "%s", rules[i].text);
	return pp_source_options_check(&own.sources, err);
}

static int prepare(struct top *top, uint64_t *count, struct error *err)
{
	struct pp_keys *keys = &top_push(top, &top_list)->keys;
	struct pp_needs *needs = &top->feed.needs;
	int ret = pp_keys_parse(keys, own.by ?: "image,symbol", err);

	if (!ret)
		ret = parse_seconds(own.interval ?: "1", "--interval", &top->interval_ns, err);
	if (!ret)
		ret = parse_seconds(own.window ?: "3", "--window", &top->feed.window_ns, err);
	if (!ret && own.count)
		ret = parse_u64(own.count, 10, 1, UINT32_MAX, "--count", count, err);
	if (ret)
		return ret;
	if (top->interval_ns < SHORTEST_INTERVAL_NS)
		return error_set(err, EINVAL, "--interval must be at least 0.05 seconds");
	*needs = (struct pp_needs){ .symbols = true, .stacks = true };
	pp_keys_add_needs(PP_KEYS(USUAL_KEYS), needs);
	pp_keys_add_needs(keys, needs);
	pp_filter_add_needs(top->filter, needs);
	return 0;
}

static bool names_profile(const struct pp_input *input)
{
	const struct pp_words *tags = input->spec.values;

	return input->session_dir || tags[PP_TAG_SESSION].count || tags[PP_TAG_ARCHIVE].count;
}

static bool has_image(const struct pp_profile *profile, const char *word)
{
	vec_for_each(image, &profile->images)
		if (!fnmatch(basename(word), (*image)->short_name, 0))
			return true;
	return false;
}

/* operf and ocount need no -- before a command. */
static void note_command_as_images(const struct pp_profile *profile)
{
	const struct pp_input *input = profile->input;

	if (count_targets() || names_profile(input))
		return;
	vec_for_each(word, &input->spec.values[PP_TAG_PATH]) {
		if (has_image(profile, *word))
			continue;
		cli_note("this is a saved profile, and has no image '%s'; to run a command, "
			 "type `optop -- %s ...`",
			 *word, input->spec.words.items[0]);
		return;
	}
}

static int show(struct top *top, struct pp_input *input, bool may_browse, unsigned int count,
		struct error *err)
{
	int ret;

	input->progress = front_show_progress;
	ret = feed_open(&top->feed, top->recorder, err);
	input->progress = NULL;
	if (ret == -ENODATA && !names_profile(input))
		error_remedy(
			err,
			"Record with `optop -- COMMAND`, `optop --pid=LIST` or `optop -s`, or name a saved profile with --session-dir=DIR. `opimport FILE` makes one of a perf.data or a pack.");
	if (ret)
		return ret;
	note_command_as_images(top->feed.profile);
	top_catch_signals();
	if (!may_browse || !screen_open())
		return top_print(top, count, err);
	input->progress = top_show_progress;
	ret = top_browse(top, err);
	screen_close();
	return ret;
}

static int run(struct options *options, int *status, struct error *err)
{
	struct pp_input input = options->input;
	struct top top = { .feed.input = &input,
			   .filter = &options->filter,
			   .sources = &own.sources,
			   .save_dir = input.session_dir ?: DB_LOCAL_DIR };
	bool may_browse = !own.count && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	struct recorder recorder;
	uint64_t count = 0;
	int ret = check_options(options, err);

	if (!ret)
		ret = prepare(&top, &count, err);
	if (!ret && count_targets()) {
		top_catch_signals();
		top.recorder = &recorder;
		ret = recorder_start(&recorder, &own.recording, may_browse, err);
		input.session_dir = recorder.session_dir;
		input.omits_stored_notes = !may_browse && !recorder.is_delegated;
		/* Addresses are then read when they are wanted, so nobody may delete the session. */
		top.feed.extent.only_functions = !recorder.is_delegated &&
						 top_lists_functions(top_page(&top)) &&
						 pp_filter_is_empty(top.filter);
	}
	if (!ret)
		ret = show(&top, &input, may_browse, count, err);
	top_free(&top);
	if (top.recorder) {
		recorder_stop(&recorder);
		*status = recorder.status;
	}
	return ret;
}

static void free_own_options(void)
{
	char *texts[] = { own.by,
			  own.interval,
			  own.window,
			  own.count,
			  own.recording.pids,
			  own.recording.cgroup,
			  own.recording.events,
			  own.recording.frequency };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
	pp_source_options_free(&own.sources);
}

int main(int argc, const char **argv)
{
	struct options options;
	struct error err;
	int ret, status = 0, own_words = 1;

	mallopt(M_TRIM_THRESHOLD, SPARE_HEAP);
	mallopt(M_MMAP_THRESHOLD, SPARE_HEAP / 4);
	while (own_words < argc && strcmp(argv[own_words], "--"))
		own_words++;
	if (own_words < argc) {
		own.recording.command = argv + own_words + 1;
		argv[own_words] = NULL;
	}
	ret = options_parse(&options, own_words, argv, table, OPTIONS_STACKS, &err);
	if (!ret && options.version)
		cli_print_version();
	else if (!ret)
		ret = run(&options, &status, &err);
	options_free(&options);
	free_own_options();
	if (top_stop_signal()) {
		signal(top_stop_signal(), SIG_DFL);
		raise(top_stop_signal());
	}
	return cli_exit_status(ret, &err) ?: status;
}
