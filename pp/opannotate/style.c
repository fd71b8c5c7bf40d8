/* Reads --objdump-params. No objdump runs: these are the options of it that have a meaning here. */
#include <popt.h>

#include "pp/opannotate/annotate.h"
#include "libutil/text.h"

static void add_disassembler_option(struct pp_listing_style *style, const char *option)
{
	char *known = style->disassembler_options;

	if (*option == ',')
		option++;
	style->disassembler_options =
		must(text_format("%s%s%s", known ?: "", known ? "," : "", option));
	free(known);
}

static int refuse(const char *word, struct error *err)
{
	error_format(err, 0, "cannot use '%s' in --objdump-params", word);
	error_remedy(err, "opannotate disassembles by itself. It takes -M OPTIONS, -S, -l, -C and "
			  "--show-raw-insn.");
	return -EINVAL;
}

static int parse_words(struct pp_listing_style *style, int count, const char **words,
		       struct error *err)
{
	const struct poptOption table[] = {
		{ .longName = "disassembler-options",
		  .shortName = 'M',
		  .argInfo = POPT_ARG_STRING,
		  .val = 'M' },
		{ .longName = "source", .shortName = 'S', .arg = &style->source },
		{ .longName = "line-numbers", .shortName = 'l', .arg = &style->line_numbers },
		{ .longName = "demangle", .shortName = 'C', .arg = &style->demangle },
		{ .longName = "show-raw-insn",
		  .argInfo = POPT_ARG_VAL,
		  .arg = &style->raw_bytes,
		  .val = 1 },
		{ .longName = "no-show-raw-insn",
		  .argInfo = POPT_ARG_VAL,
		  .arg = &style->raw_bytes,
		  .val = 0 },
		/* These ask for what is done anyway. */
		{ .longName = "disassemble", .shortName = 'd' },
		{ .longName = "disassemble-zeroes", .shortName = 'z' },
		{ .longName = "wide", .shortName = 'w' },
		POPT_TABLEEND
	};
	poptContext popt = must(poptGetContext(NULL, count, words, table, POPT_CONTEXT_KEEP_FIRST));
	int code, ret = 0;

	for (code = poptGetNextOpt(popt); code > 0; code = poptGetNextOpt(popt)) {
		AUTO_FREE char *option = must(poptGetOptArg(popt));

		add_disassembler_option(style, option);
	}
	if (code < -1 || poptPeekArg(popt))
		ret = refuse(code < -1 ? poptBadOption(popt, 0) : poptPeekArg(popt), err);
	poptFreeContext(popt);
	return ret;
}

int pp_listing_style_parse(struct pp_listing_style *style, char *const *params, struct error *err)
{
	AUTO_FREE const char **words = NULL;
	AUTO_FREE char *text = NULL;
	int count;

	*style = (struct pp_listing_style){ 0 };
	text = must(text_join((const char *const *)params, " "));
	if (!text[strspn(text, " ")])
		return 0;
	/* Commas part objdump's arguments too, but also the values of one -M. */
	for (char *comma = strstr(text, ",-"); comma; comma = strstr(comma, ",-"))
		*comma = ' ';
	if (poptParseArgvString(text, &count, &words))
		return refuse(text, err);
	return parse_words(style, count, words, err);
}
