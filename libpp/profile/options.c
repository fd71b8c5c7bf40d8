/* Parses the options that the post-processors share. */
#include "libpp/profile/options.h"

#include "libutil/cli.h"
#include "libutil/text.h"

/* A @set function gets the option's value, or NULL, and the field at @offset of the options. */
struct shared_option {
	unsigned int group; /* 0 for every program */
	const char *name;
	char letter;
	const char *value_name;
	const char *help;
	int (*set)(void *field, const char *value, struct error *err);
	size_t offset;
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
	*text = strdup(value);
	return *text ? 0 : error_nomem(err);
}

static int set_words(void *field, const char *value, struct error *err)
{
	return pp_words_split(field, value) ? error_nomem(err) : 0;
}

/* The demangler puts a space after each comma, so "f(int, char),g" is two names. */
static int set_symbols(void *field, const char *value, struct error *err)
{
	AUTO_FREE char *escaped = malloc(2 * strlen(value) + 1);
	char *to = escaped;
	int depth = 0;

	if (!escaped)
		return error_nomem(err);
	for (const char *at = value; *at; *to++ = *at++) {
		depth += strchr("(<", *at) ? 1 : strchr(")>", *at) && depth ? -1 : 0;
		if (depth && at[0] == ',' && at[1] == ' ' && at[-1] != '\\')
			*to++ = '\\';
	}
	*to = '\0';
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

int pp_percent_parse(const char *text, double max, const char *what, double *percent,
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
	struct pp_options *options = field;

	options->has_threshold = true;
	return pp_percent_parse(value, 100, "the value", &options->threshold, err);
}

#define SPLIT_IMAGES (PP_SPLIT_LIBRARY | PP_SPLIT_KERNEL)
#define SPLIT_TASKS (PP_SPLIT_PROCESS | PP_SPLIT_THREAD)

struct split_word {
	const char *word;
	unsigned int split;
};

static int parse_split_words(const struct split_word *known, const char *list, unsigned int *split,
			     struct error *err)
{
	struct pp_words words = { 0 };
	int ret = set_words(&words, list, err);

	for (size_t i = 0; !ret && i < words.count; i++) {
		const struct split_word *match = known;

		while (match->word && strcmp(match->word, words.items[i]))
			match++;
		*split |= match->split;
		if (!match->word)
			ret = error_set(err, EINVAL, "unknown word '%s'", words.items[i]);
	}
	pp_words_free(&words);
	return ret;
}

int pp_split_parse(const char *list, unsigned int *split, struct error *err)
{
	static const struct split_word known[] = {
		{ "none", 0 },
		{ "lib", PP_SPLIT_LIBRARY },
		{ "library", PP_SPLIT_LIBRARY },
		{ "kernel", SPLIT_IMAGES },
		{ "thread", SPLIT_TASKS },
		{ "cpu", PP_SPLIT_CPU },
		{ "all", SPLIT_IMAGES | SPLIT_TASKS | PP_SPLIT_CPU },
		{ 0 },
	};
	int ret = parse_split_words(known, list, split, err);

	if (ret == -EINVAL)
		error_remedy(err, "Choose among none, library, kernel, thread, cpu and all.");
	return ret;
}

static int set_separate(void *field, const char *value, struct error *err)
{
	struct pp_options *options = field;

	options->has_separate = true;
	return pp_split_parse(value, &options->separate, err);
}

static int set_merge(void *field, const char *value, struct error *err)
{
	static const struct split_word known[] = {
		{ "cpu", PP_SPLIT_CPU },
		{ "tid", PP_SPLIT_THREAD },
		{ "tgid", SPLIT_TASKS },
		{ "lib", SPLIT_IMAGES },
		{ "library", SPLIT_IMAGES },
		{ "all", ~0U },
		{ "unitmask", PP_SPLIT_UNIT_MASK },
		{ 0 },
	};
	struct pp_options *options = field;
	int ret = parse_split_words(known, value, &options->merge, err);

	if (ret == -EINVAL)
		error_remedy(err, "Choose among cpu, tid, tgid, unitmask, lib and all.");
	return ret ?: set_words(&options->merge_words, value, err);
}

#define FIELD(name) offsetof(struct pp_options, name)

static const struct shared_option shared[] = {
	{ 0, "session-dir", 0, "DIR", "the folder that holds the sessions", set_text,
	  FIELD(session_dir) },
	{ 0, "root", 'R', "DIR", "seek each binary at DIR plus its recorded path", set_text,
	  FIELD(root) },
	{ 0, "image-path", 'p', "DIRS", "search these trees for missing binaries", set_words,
	  FIELD(image_path) },
	{ 0, "since", 0, "TIME", "leave out what was sampled before TIME", set_moment,
	  FIELD(since) },
	{ 0, "until", 0, "TIME", "leave out what was sampled from TIME on", set_moment,
	  FIELD(until) },
	{ 0, "salvage", 0, NULL, "read what is intact in damaged sample files", set_flag,
	  FIELD(salvage) },
	{ PP_OPTIONS_SYMBOLS, "include-symbols", 'i', "NAMES", "show only these symbols",
	  set_symbols, FIELD(include_symbols) },
	{ PP_OPTIONS_SYMBOLS, "exclude-symbols", 'e', "NAMES", "leave these symbols out",
	  set_symbols, FIELD(exclude_symbols) },
	{ PP_OPTIONS_SYMBOLS, "demangle", 'D', "MODE", "none, normal (the default) or smart",
	  set_demangle, FIELD(demangle) },
	{ PP_OPTIONS_DEPENDENT, "exclude-dependent", 'x', NULL,
	  "leave out libraries and the kernel", set_flag, FIELD(exclude_dependent) },
	{ PP_OPTIONS_COLUMNS, "merge", 'm', "LIST", "sum over cpu, tid, tgid, unitmask, lib or all",
	  set_merge, 0 },
	{ PP_OPTIONS_COLUMNS, "separate", 0, "LIST",
	  "keep apart none, library, kernel, thread, cpu or all", set_separate, 0 },
	{ PP_OPTIONS_THRESHOLD, "threshold", 't', "PERCENT", "hide what has a smaller share",
	  set_threshold, 0 },
	{ PP_OPTIONS_STACKS, "focus", 0, "NAMES", "keep only stacks through these functions",
	  set_symbols, FIELD(focus) },
	{ PP_OPTIONS_STACKS, "ignore", 0, "NAMES", "drop stacks through these functions",
	  set_symbols, FIELD(ignore) },
	{ PP_OPTIONS_STACKS, "no-inline", 0, NULL, "do not expand inlined calls in stacks",
	  set_flag, FIELD(no_inline) },
	{ 0, "verbose", 'V', "TOPICS", "list the sample files and binaries that are read", set_flag,
	  FIELD(verbose) },
	{ 0, "version", 'v', NULL, "print the version", set_flag, FIELD(version) },
};

/* @table has room for every shared option and the zeroed row that ends it. */
static void fill_popt_table(struct poptOption *table, unsigned int groups)
{
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (!(shared[i].group & ~groups))
			*table++ = (struct poptOption){
				.longName = shared[i].name,
				.shortName = shared[i].letter,
				.argInfo = shared[i].value_name ? POPT_ARG_STRING : POPT_ARG_NONE,
				.val = i + 1,
				.descrip = shared[i].help,
				.argDescrip = shared[i].value_name,
			};
}

static int read_options(struct pp_options *options, poptContext popt, struct error *err)
{
	static const char *const no_words[] = { NULL };
	int code;

	while ((code = poptGetNextOpt(popt)) > 0) {
		const struct shared_option *option = &shared[code - 1];
		AUTO_FREE char *value = poptGetOptArg(popt);
		int ret = option->set((char *)options + option->offset, value, err);

		if (ret) {
			error_prefix(err, "--%s", option->name);
			return ret;
		}
	}
	if (code != -1)
		return cli_bad_option(popt, code, err);
	return pp_spec_parse(&options->spec, &options->baseline, &options->is_difference,
			     poptGetArgs(popt) ?: no_words, err);
}

static int check_options(const struct pp_options *options, unsigned int groups, struct error *err)
{
	if (options->is_difference && !(groups & PP_OPTIONS_DIFFERENCE))
		return error_set(err, EINVAL, "only opreport compares two profiles");
	if (options->exclude_dependent && (pp_words_has(&options->merge_words, "lib") ||
					   pp_words_has(&options->merge_words, "library")))
		return error_set(err, EINVAL,
				 "--exclude-dependent drops the libraries that --merge=lib lists");
	if (options->since.kind && options->since.kind == options->until.kind &&
	    options->since.ns >= options->until.ns)
		return error_set(err, EINVAL, "--since is not before --until");
	return 0;
}

int pp_options_parse(struct pp_options *options, int argc, const char **argv,
		     const struct poptOption *own, unsigned int groups, struct error *err)
{
	struct poptOption shared_table[ARRAY_SIZE(shared) + 1] = { 0 };
	const struct poptOption table[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)own, 0, NULL, NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, shared_table, 0, "Choosing samples:", NULL },
		POPT_AUTOHELP POPT_TABLEEND
	};
	poptContext popt;
	int ret;

	*options = (struct pp_options){ .demangle = SYM_DEMANGLE_NORMAL };
	options->command_line = text_join(argv, " ");
	fill_popt_table(shared_table, groups);
	popt = options->command_line ? poptGetContext(NULL, argc, argv, table, 0) : NULL;
	if (!popt)
		return error_nomem(err);
	poptSetOtherOptionHelp(popt, "[OPTION...] [SPECIFICATION...]");
	ret = read_options(options, popt, err);
	poptFreeContext(popt);
	return ret ?: check_options(options, groups, err);
}

void pp_options_free(struct pp_options *options)
{
	pp_spec_free(&options->spec);
	pp_spec_free(&options->baseline);
	free(options->command_line);
	free(options->session_dir);
	free(options->root);
	pp_words_free(&options->image_path);
	pp_words_free(&options->include_symbols);
	pp_words_free(&options->exclude_symbols);
	pp_words_free(&options->merge_words);
	pp_words_free(&options->focus);
	pp_words_free(&options->ignore);
}
