/* Parses opreport's options. Those that name a view come from the table of views. */
#include "libutil/text.h"
#include "pp/opreport/opreport.h"

/* An option that views share. */
struct view_option {
	const struct pp_view *first;
	char *values; /* for --help; NULL if it takes none */
	int is_given;
	char *value;
};

/* What popt fills in. The strings are ours to free. */
struct words {
	VEC(struct view_option) views;
	int no_header;
	int all;
	int long_filenames;
	int is_reversed;
	char *by;
	char *format;
	char *sort;
	char *basis;
	char *allowed_growth;
};

static bool has_option(const struct pp_view *view, const char *option)
{
	return view->option && !strcmp(view->option, option);
}

static char *values_of(const struct pp_view *first)
{
	struct pp_words values = { 0 };
	char *text = NULL;

	for (const struct pp_view *view = first; has_option(view, first->option); view++)
		if (view->value || view->any_value)
			pp_words_add(&values, view->value ?: view->any_value);
	if (values.count)
		text = pp_words_join(&values, "|");
	pp_words_free(&values);
	return text;
}

/* The caller frees the table. */
static struct poptOption *make_view_options(struct words *words)
{
	struct poptOption *table;

	for (const struct pp_view *view = pp_views; view->name; view++)
		if (view->option && (view == pp_views || !has_option(view - 1, view->option)))
			must_push(&words->views,
				  (struct view_option){ .first = view, .values = values_of(view) });
	table = must_allocate(struct poptOption, words->views.count + 1);
	for (size_t i = 0; i < words->views.count; i++) {
		struct view_option *option = &words->views.items[i];

		table[i] = (struct poptOption){
			.longName = option->first->option,
			.argInfo = option->values ? POPT_ARG_STRING : POPT_ARG_NONE,
			.arg = option->values ? (void *)&option->value : &option->is_given,
			.descrip = option->first->help,
			.argDescrip = option->values,
		};
	}
	return table;
}

static int read_words(struct request *request, struct words *words, int argc, const char **argv,
		      struct error *err)
{
	AUTO_FREE struct poptOption *views = make_view_options(words);
	AUTO_FREE char *key_names = pp_key_names();
	AUTO_FREE char *by_help = must(text_format("group by any of %s", key_names));
	unsigned int *given = &request->given;
	const struct poptOption table[] = {
		{ .longName = "symbols",
		  .shortName = 'l',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_SYMBOLS,
		  .descrip = "list symbols" },
		{ .longName = "details",
		  .shortName = 'd',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_DETAILS,
		  .descrip = "list each symbol's sampled addresses" },
		{ .longName = "callgraph",
		  .shortName = 'c',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_CALLGRAPH,
		  .descrip = "list each symbol's callers and callees" },
		{ .longName = "by",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &words->by,
		  .descrip = by_help,
		  .argDescrip = "KEYS" },
		{ .longName = "format",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &words->format,
		  .descrip = "text, csv, json or markdown",
		  .argDescrip = "FORMAT" },
		{ .longName = "xml",
		  .shortName = 'X',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_XML,
		  .descrip = "write OProfile's XML" },
		{ .longName = "output-file",
		  .shortName = 'o',
		  .argInfo = POPT_ARG_STRING,
		  .arg = &request->output_file,
		  .descrip = "write to FILE",
		  .argDescrip = "FILE" },
		{ .longName = "debug-info",
		  .shortName = 'g',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_DEBUG_INFO,
		  .descrip = "show source files and lines" },
		{ .longName = "show-address",
		  .shortName = 'w',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_SHOW_ADDRESS,
		  .descrip = "show each symbol's address" },
		{ .longName = "accumulated",
		  .shortName = 'a',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_ACCUMULATED,
		  .descrip = "show running totals" },
		{ .longName = "global-percent",
		  .shortName = '%',
		  .argInfo = POPT_BIT_SET,
		  .arg = given,
		  .val = GIVEN_GLOBAL_PERCENT,
		  .descrip = "give inner rows as shares of the whole" },
		{ .longName = "long-filenames",
		  .shortName = 'f',
		  .arg = &words->long_filenames,
		  .descrip = "show full paths, and shorten no name" },
		{ .longName = "no-header",
		  .shortName = 'n',
		  .arg = &words->no_header,
		  .descrip = "write only the rows" },
		{ .longName = "all",
		  .arg = &words->all,
		  .descrip =
			  "on a terminal, fold and add nothing: write the rows that a pipe gets" },
		{ .longName = "sort",
		  .shortName = 's',
		  .argInfo = POPT_ARG_STRING,
		  .arg = &words->sort,
		  .descrip = "sort by sample, image, app-name, symbol, debug or vma",
		  .argDescrip = "KEYS" },
		{ .longName = "reverse-sort",
		  .shortName = 'r',
		  .arg = &words->is_reversed,
		  .descrip = "turn the order around" },
		{ .longName = "compare",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &words->basis,
		  .descrip = "what { A } { B } is judged by",
		  .argDescrip = "events|share|rate" },
		{ .longName = "fail-on-regression",
		  .argInfo = POPT_ARG_STRING,
		  .arg = &words->allowed_growth,
		  .descrip = "exit with 2 if anything grew by more than PERCENT of A's total",
		  .argDescrip = "PERCENT" },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = views, .descrip = "Other views:" },
		POPT_TABLEEND
	};

	return options_parse(&request->options, argc, argv, table, ~0U, err);
}

static int view_of_option(const struct view_option *option, const struct pp_view **view,
			  struct error *err)
{
	const char *name = option->first->option;

	for (*view = option->first; has_option(*view, name); (*view)++)
		if (!(*view)->value || !strcmp((*view)->value, option->value))
			return 0;
	return error_set(err, EINVAL, "--%s takes %s, not '%s'", name, option->values,
			 option->value);
}

/* *@view stays NULL if no view's option was given. */
static int find_view(struct request *request, const struct words *words,
		     const struct pp_view **view, struct error *err)
{
	vec_for_each(option, &words->views) {
		int ret;

		if (!option->is_given && !option->value)
			continue;
		if (*view)
			return error_set(err, EINVAL, "choose one view, and not both --%s and --%s",
					 (*view)->option, option->first->option);
		ret = view_of_option(option, view, err);
		if (ret)
			return ret;
		if (option->value)
			request->argument = must(strdup(option->value));
	}
	return 0;
}

static int parse_basis(const char *word, enum pp_basis *basis, struct error *err)
{
	static const struct {
		const char *word;
		enum pp_basis basis;
	} bases[] = {
		{ .word = "events", .basis = PP_BASIS_EVENTS },
		{ .word = "share", .basis = PP_BASIS_SHARE },
		{ .word = "rate", .basis = PP_BASIS_RATE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		if (!strcmp(word, bases[i].word)) {
			*basis = bases[i].basis;
			return 0;
		}
	}
	return error_set(err, EINVAL, "--compare takes events, share or rate, not '%s'", word);
}

static int parse_values(struct request *request, const struct words *words, struct error *err)
{
	int ret = pp_format_find(words->format ?: "text", &request->format, err);

	if (!ret && words->sort)
		ret = pp_sort_parse(&request->report.sort, words->sort, err);
	if (!ret && words->by)
		ret = pp_keys_parse(&request->question.keys, words->by, err);
	if (!ret && words->basis)
		ret = parse_basis(words->basis, &request->basis, err);
	if (!ret && words->allowed_growth)
		ret = options_parse_percent(words->allowed_growth, 1e6, "--fail-on-regression",
					    &request->allowed_growth, err);
	return ret;
}

static void note_given(struct request *request, const struct words *words)
{
	const struct pp_filter *filter = &request->options.filter;
	const struct {
		enum given what;
		bool is_given;
	} facts[] = {
		{ .what = GIVEN_SORT, .is_given = words->sort },
		{ .what = GIVEN_SORT_BY_ADDRESS,
		  .is_given = pp_sort_has(&request->report.sort, PP_SORT_ADDRESS) },
		{ .what = GIVEN_SYMBOL_LISTS,
		  .is_given = filter->include_symbols.count || filter->exclude_symbols.count },
		{ .what = GIVEN_BY, .is_given = words->by },
		{ .what = GIVEN_FORMAT, .is_given = words->format },
		{ .what = GIVEN_DATA_FORMAT, .is_given = !request->format->is_for_people },
		{ .what = GIVEN_BASELINE, .is_given = request->options.is_difference },
		{ .what = GIVEN_BASIS, .is_given = words->basis },
		{ .what = GIVEN_GATE, .is_given = words->allowed_growth },
	};

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (facts[i].is_given)
			request->given |= facts[i].what;
}

static void complete(struct request *request, const struct words *words)
{
	const struct options *options = &request->options;
	const struct choice *choice = &request->choice;
	struct pp_question *question = &request->question;
	struct pp_report *report = &request->report;

	if (choice->view && !words->by)
		question->keys = pp_view_keys(choice->view, choice->keys);
	question->argument = request->argument;
	question->threshold = options->threshold;
	question->has_threshold = options->has_threshold;
	question->is_reversed = words->is_reversed;
	request->is_brief = !words->all && !request->output_file && isatty(STDOUT_FILENO) &&
			    !(request->given & (GIVEN_XML | GIVEN_DATA_FORMAT));
	question->folds_startup = request->is_brief && !options->is_difference &&
				  !options->filter.include_symbols.count;

	report->output.no_header = words->no_header;
	report->output.long_filenames = words->long_filenames;
	report->sort.is_reversed = words->is_reversed;
	report->threshold = options->threshold;
	report->details = request->given & GIVEN_DETAILS;
	report->callgraph = request->given & GIVEN_CALLGRAPH;
	report->debug_info = request->given & GIVEN_DEBUG_INFO;
	report->show_address = request->given & (GIVEN_SHOW_ADDRESS | GIVEN_DETAILS);
	report->accumulated = request->given & GIVEN_ACCUMULATED;
	report->global_percent = request->given & GIVEN_GLOBAL_PERCENT;
	report->command_line = options->command_line;
	report->merge_words = &options->merge_words;
}

static int parse(struct request *request, struct words *words, int argc, const char **argv,
		 struct error *err)
{
	const struct pp_view *view = NULL;
	int ret = read_words(request, words, argc, argv, err);

	if (ret || request->options.version)
		return ret;
	ret = find_view(request, words, &view, err);
	if (ret)
		return ret;
	ret = parse_values(request, words, err);
	if (ret)
		return ret;
	note_given(request, words);
	ret = choose_report(&request->choice, view, request->given, err);
	if (!ret)
		complete(request, words);
	return ret;
}

int request_parse(struct request *request, int argc, const char **argv, struct error *err)
{
	struct words words = { 0 };
	int ret = parse(request, &words, argc, argv, err);

	vec_for_each(option, &words.views) {
		free(option->values);
		free(option->value);
	}
	vec_free(&words.views);
	free(words.by);
	free(words.format);
	free(words.sort);
	free(words.basis);
	free(words.allowed_growth);
	return ret;
}

void request_free(struct request *request)
{
	options_free(&request->options);
	free(request->output_file);
	free(request->argument);
}
