/* Parses the options that the post-processors share. */
#include "pp/options.h"

#include "libutil/cli.h"
#include "libutil/text.h"
#include "libutil/values.h"

struct shared_option {
	const char *name;
	char letter;
	const char *value_name; /* NULL for a flag */
	bool is_topics; /* the value may be left out, and means nothing */
	const char *help;
	/* Gets the option's value, or NULL, and the field at @offset of the options. */
	int (*set)(void *field, const char *value, struct error *err);
	size_t offset;
	unsigned int group; /* 0 for every program */
};

static int set_flag(void *field, const char *value, struct error *err)
{
	*(bool *)field = true;
	return 0;
}

static int set_text(void *field, const char *value, struct error *err)
{
	char **text = field;

	if (!*value)
		return error_set(err, EINVAL, "the value is empty");
	free(*text);
	*text = must(strdup(value));
	return 0;
}

static int set_words(void *field, const char *value, struct error *err)
{
	pp_words_split(field, value);
	return 0;
}

/* The depth of brackets after the character at @at of @text. */
static int depth_after(const char *text, const char *at, int depth)
{
	const char *word_end = at;

	while (word_end > text && strchr("<>=-", word_end[-1]))
		word_end--;
	if (strchr("<>", *at) && word_end - text >= (ptrdiff_t)strlen("operator") &&
	    text_starts_with(word_end - strlen("operator"), "operator"))
		return depth;
	if (strchr("(<[", *at))
		return depth + 1;
	return strchr(")>]", *at) && depth ? depth - 1 : depth;
}

/* The demangler puts a space after each comma. A pattern may end in a star with its brackets open. */
static bool is_within_name(const char *text, const char *comma, int depth)
{
	if (!depth || comma[1] == ' ')
		return depth;
	if (comma[-1] == '*')
		return false;
	for (const char *at = comma; *at && depth; at++)
		depth = depth_after(text, at, depth);
	return !depth;
}

/* "f(int, char),g" is two names, and so is "F[int,int],g". */
static int set_symbols(void *field, const char *value, struct error *err)
{
	AUTO_FREE char *escaped = must_allocate(char, 2 * strlen(value) + 1);
	char *to = escaped;
	int depth = 0;

	for (const char *at = value; *at; at++) {
		depth = depth_after(value, at, depth);
		if (*at == ',' && is_within_name(value, at, depth) && at[-1] != '\\')
			*to++ = '\\';
		*to++ = *at;
	}
	return set_words(field, escaped, err);
}

static int set_moment(void *field, const char *value, struct error *err)
{
	return pp_moment_parse(value, field, err);
}

static int set_demangle(void *field, const char *value, struct error *err)
{
	return sym_demangle_parse(value, field, err);
}

static int set_condition(void *field, const char *value, struct error *err)
{
	return pp_filter_add_condition(field, value, err);
}

static int set_hidden(void *field, const char *value, struct error *err)
{
	if (strcasecmp(value, "yes") && strcasecmp(value, "no"))
		return error_set(err, EINVAL, "the value must be yes or no, not '%s'", value);
	*(bool *)field = !strcasecmp(value, "no");
	return 0;
}

int options_parse_percent(const char *text, double max, const char *what, double *percent,
			  struct error *err)
{
	char *end;

	*percent = strtod(text, &end);
	if (end == text || (*end && strcmp(end, "%")) || !(*percent >= 0 && *percent <= max))
		return error_set(err, EINVAL, "%s must be a percentage from 0 to %g, not '%s'",
				 what, max, text);
	return 0;
}

static int set_threshold(void *field, const char *value, struct error *err)
{
	struct options *options = field;

	options->has_threshold = true;
	return options_parse_percent(value, 100, "the value", &options->threshold, err);
}

static int set_separate(void *field, const char *value, struct error *err)
{
	struct pp_input *input = field;

	input->has_separate = true;
	return pp_separate_parse(value, &input->separate, err);
}

static int set_merge(void *field, const char *value, struct error *err)
{
	struct options *options = field;

	pp_words_split(&options->merge_words, value);
	return pp_merge_parse(value, &options->input.merge, err);
}

#define SETS(field, function) .set = (function), .offset = offsetof(struct options, field)

static const struct shared_option shared[] = {
	{ .name = "session-dir",
	  .value_name = "DIR",
	  .help = "the folder that holds the sessions",
	  SETS(input.session_dir, set_text) },
	{ .name = "root",
	  .letter = 'R',
	  .value_name = "DIR",
	  .help = "seek each binary at DIR plus its recorded path",
	  SETS(input.root, set_text) },
	{ .name = "image-path",
	  .letter = 'p',
	  .value_name = "DIRS",
	  .help = "search these trees for missing binaries",
	  SETS(input.image_path, set_words) },
	{ .name = "since",
	  .value_name = "TIME",
	  .help = "leave out what was sampled before TIME",
	  SETS(input.since, set_moment) },
	{ .name = "until",
	  .value_name = "TIME",
	  .help = "leave out what was sampled from TIME on",
	  SETS(input.until, set_moment) },
	{ .name = "where",
	  .value_name = "KEY=GLOB",
	  .help = "keep only samples with such a value of a key of --by; or with KEY!=GLOB, another",
	  SETS(filter, set_condition) },
	{ .name = "runs",
	  .help = "take each session as a run, and compare the means of runs in place of sums",
	  SETS(input.sessions_are_runs, set_flag),
	  .group = OPTIONS_DIFFERENCE },
	{ .name = "salvage",
	  .help = "read what is intact in damaged sample files",
	  SETS(input.salvage, set_flag) },
	{ .name = "interpreter-frames",
	  .help = "show an interpreter's native frames beside those of its language",
	  SETS(input.interpreter_frames, set_flag) },
	{ .name = "include-symbols",
	  .letter = 'i',
	  .value_name = "NAMES",
	  .help = "show only these symbols",
	  SETS(filter.include_symbols, set_symbols),
	  .group = OPTIONS_SYMBOLS },
	{ .name = "exclude-symbols",
	  .letter = 'e',
	  .value_name = "NAMES",
	  .help = "leave these symbols out",
	  SETS(filter.exclude_symbols, set_symbols),
	  .group = OPTIONS_SYMBOLS },
	{ .name = "demangle",
	  .letter = 'D',
	  .value_name = "MODE",
	  .help = "none, normal (the default) or smart",
	  SETS(input.demangle, set_demangle),
	  .group = OPTIONS_SYMBOLS },
	{ .name = "exclude-dependent",
	  .letter = 'x',
	  .help = "leave out libraries and the kernel",
	  SETS(input.exclude_dependent, set_flag),
	  .group = OPTIONS_DEPENDENT },
	{ .name = "merge",
	  .letter = 'm',
	  .value_name = "LIST",
	  .help = "sum over cpu, tid, tgid, unitmask, lib or all",
	  .set = set_merge,
	  .group = OPTIONS_COLUMNS },
	{ .name = "separate",
	  .value_name = "LIST",
	  .help = "keep apart none, library, kernel, thread, cpu or all",
	  SETS(input, set_separate),
	  .group = OPTIONS_COLUMNS },
	{ .name = "threshold",
	  .letter = 't',
	  .value_name = "PERCENT",
	  .help = "hide what has a smaller share",
	  .set = set_threshold,
	  .group = OPTIONS_THRESHOLD },
	{ .name = "focus",
	  .value_name = "NAMES",
	  .help = "keep only stacks through these functions",
	  SETS(filter.focus, set_symbols),
	  .group = OPTIONS_STACKS },
	{ .name = "ignore",
	  .value_name = "NAMES",
	  .help = "drop stacks through these functions",
	  SETS(filter.ignore, set_symbols),
	  .group = OPTIONS_STACKS },
	{ .name = "no-inline",
	  .help = "do not expand inlined calls in stacks",
	  SETS(input.no_inline, set_flag),
	  .group = OPTIONS_STACKS },
	{ .name = "arguments",
	  .value_name = "yes|no",
	  .help = "with no, leave out the arguments of commands, which may hold secrets",
	  SETS(input.hides_arguments, set_hidden),
	  .group = OPTIONS_ARGUMENTS },
	{ .name = "verbose",
	  .letter = 'V',
	  .value_name = "TOPICS",
	  .is_topics = true,
	  .help = "list the sample files and binaries that are read",
	  SETS(input.notes_files, set_flag) },
	{ .name = "version", .letter = 'v', .help = "print the version", SETS(version, set_flag) },
};

static unsigned int popt_kind(const struct shared_option *option)
{
	if (option->is_topics)
		return POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL;
	return option->value_name ? POPT_ARG_STRING : POPT_ARG_NONE;
}

/* @table has room for every shared option and the zeroed row that ends it. */
static void fill_popt_table(struct poptOption *table, unsigned int groups)
{
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (!(shared[i].group & ~groups))
			*table++ = (struct poptOption){
				.longName = shared[i].name,
				.shortName = shared[i].letter,
				.argInfo = popt_kind(&shared[i]),
				.val = i + 1,
				.descrip = shared[i].help,
				.argDescrip = shared[i].value_name,
			};
}

static int read_options(struct options *options, poptContext popt, struct error *err)
{
	static const char *const no_words[] = { NULL };
	int code;

	for (code = poptGetNextOpt(popt); code > 0; code = poptGetNextOpt(popt)) {
		const struct shared_option *option = &shared[code - 1];
		AUTO_FREE char *value = poptGetOptArg(popt);
		int ret = option->set((char *)options + option->offset, value, err);

		if (option->is_topics)
			values_note_topics(popt, value);
		if (ret) {
			error_prefix(err, "--%s", option->name);
			return ret;
		}
	}
	if (code != -1)
		return cli_bad_option(popt, code, err);
	return pp_spec_parse(&options->input.spec, &options->baseline, &options->is_difference,
			     poptGetArgs(popt) ?: no_words, err);
}

static int check_options(const struct options *options, unsigned int groups, struct error *err)
{
	const struct pp_input *input = &options->input;

	if (options->is_difference && !(groups & OPTIONS_DIFFERENCE))
		return error_set(err, EINVAL, "only opreport compares two profiles");
	if (input->exclude_dependent && (pp_words_has(&options->merge_words, "lib") ||
					 pp_words_has(&options->merge_words, "library")))
		return error_set(err, EINVAL,
				 "--exclude-dependent drops the libraries that --merge=lib lists");
	if (input->since.kind && input->since.kind == input->until.kind &&
	    input->since.ns >= input->until.ns)
		return error_set(err, EINVAL, "--since is not before --until");
	return 0;
}

int options_parse(struct options *options, int argc, const char **argv,
		  const struct poptOption *own, unsigned int groups, struct error *err)
{
	struct poptOption shared_table[ARRAY_SIZE(shared) + 1] = { 0 };
	const struct poptOption table[] = { { .argInfo = POPT_ARG_INCLUDE_TABLE,
					      .arg = (void *)own },
					    { .argInfo = POPT_ARG_INCLUDE_TABLE,
					      .arg = shared_table,
					      .descrip = "Choosing samples:" },
					    POPT_AUTOHELP POPT_TABLEEND };
	poptContext popt;
	int ret;

	*options = (struct options){
		.input.demangle = SYM_DEMANGLE_NORMAL,
		.command_line = must(text_join(argv, " ")),
	};
	fill_popt_table(shared_table, groups);
	ret = values_check_given(argc, argv, table, err);
	if (ret)
		return ret;
	values_note_repeats(argc, argv, table);
	popt = must(poptGetContext(NULL, argc, argv, table, 0));
	poptSetOtherOptionHelp(popt, "[OPTION...] [SPECIFICATION...]");
	ret = read_options(options, popt, err);
	poptFreeContext(popt);
	if (ret)
		return ret;
	return check_options(options, groups, err);
}

void options_free(struct options *options)
{
	pp_spec_free(&options->input.spec);
	free(options->input.session_dir);
	free(options->input.root);
	pp_words_free(&options->input.image_path);
	pp_filter_free(&options->filter);
	pp_spec_free(&options->baseline);
	pp_words_free(&options->merge_words);
	free(options->command_line);
}
