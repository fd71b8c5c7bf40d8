/* Which report the options ask for, and whether it takes them all. */
#include "pp/opreport/opreport.h"

#define ANY_TABLE                                                                               \
	(GIVEN_SYMBOL_LISTS | GIVEN_FORMAT | GIVEN_DATA_FORMAT | GIVEN_BASELINE | GIVEN_BASIS | \
	 GIVEN_GATE)
#define ANY_SYMBOLS                                                                   \
	(GIVEN_DEBUG_INFO | GIVEN_SHOW_ADDRESS | GIVEN_SORT | GIVEN_SORT_BY_ADDRESS | \
	 GIVEN_SYMBOL_LISTS)
#define TEXT_SYMBOLS (ANY_SYMBOLS | GIVEN_ACCUMULATED | GIVEN_FORMAT)

#define SYMBOLS .columns = PP_COLUMNS_AS_SPLIT, .symbols = true

/* Where no view's own option is given: the first whose options all are. */
static const struct choice choices[] = {
	{
		.title = "--xml --callgraph",
		.asked_by = GIVEN_XML | GIVEN_CALLGRAPH,
		.takes = ANY_SYMBOLS,
		.layout = pp_report_xml,
		.needs = { .columns = PP_COLUMNS_OF_XML, .symbols = true, .stacks = true },
	},
	{
		.title = "--xml",
		.asked_by = GIVEN_XML,
		.takes = ANY_SYMBOLS | GIVEN_DETAILS,
		.layout = pp_report_xml,
		.needs = { .columns = PP_COLUMNS_OF_XML, .symbols = true },
	},
	{
		.title = "--callgraph as a table",
		.asked_by = GIVEN_CALLGRAPH | GIVEN_DATA_FORMAT,
		.takes = ANY_TABLE,
		.view_name = "calls",
	},
	{
		.title = "--callgraph",
		.asked_by = GIVEN_CALLGRAPH,
		.takes = TEXT_SYMBOLS | GIVEN_GLOBAL_PERCENT,
		.layout = pp_report_callgraph,
		.needs = { SYMBOLS, .stacks = true, .only_graph = true },
	},
	{ .title = "--by", .asked_by = GIVEN_BY, .takes = ANY_TABLE, .view_name = "groups" },
	/* As data, a layout is a table with the same rows. */
	{
		.title = "a table",
		.asked_by = GIVEN_DATA_FORMAT | GIVEN_DETAILS | GIVEN_DEBUG_INFO,
		.takes = ANY_TABLE | GIVEN_SHOW_ADDRESS,
		.view_name = "groups",
		.keys = "image,symbol,address,line",
	},
	{
		.title = "a table",
		.asked_by = GIVEN_DATA_FORMAT | GIVEN_DETAILS,
		.takes = ANY_TABLE | GIVEN_SHOW_ADDRESS,
		.view_name = "groups",
		.keys = "image,symbol,address",
	},
	{
		.title = "a table",
		.asked_by = GIVEN_DATA_FORMAT | GIVEN_SYMBOLS,
		.takes = ANY_TABLE,
		.view_name = "groups",
		.keys = "image,symbol",
	},
	{ .title = "a table",
	  .asked_by = GIVEN_DATA_FORMAT,
	  .takes = ANY_TABLE,
	  .view_name = "groups" },
	{
		.title = "--details",
		.asked_by = GIVEN_DETAILS,
		.takes = TEXT_SYMBOLS | GIVEN_GLOBAL_PERCENT,
		.layout = pp_report_symbols,
		.needs = { SYMBOLS },
	},
	{
		.title = "--symbols",
		.asked_by = GIVEN_SYMBOLS | GIVEN_BASELINE,
		.takes = TEXT_SYMBOLS | GIVEN_BASIS | GIVEN_GATE,
		.layout = pp_report_changes,
		.needs = { SYMBOLS },
	},
	{
		.title = "--symbols",
		.asked_by = GIVEN_SYMBOLS,
		.takes = TEXT_SYMBOLS | GIVEN_BASIS | GIVEN_GATE,
		.layout = pp_report_symbols,
		.needs = { SYMBOLS },
	},
	{
		.title = "the summary of programs",
		.takes = GIVEN_GLOBAL_PERCENT | GIVEN_SORT | GIVEN_FORMAT,
		.layout = pp_report_summary,
		.needs.columns = PP_COLUMNS_AS_SPLIT,
	},
};

#define ONE_VIEW "Choose one view."
#define ABOUT_SYMBOLS \
	"It is for lists of symbols in OProfile's layouts: use --symbols, without --format"

/* In the order in which they are refused. */
static const struct {
	unsigned int given;
	const char *name;
	const char *remedy;
} refusals[] = {
	{ .given = GIVEN_XML, .name = "--xml", .remedy = ONE_VIEW },
	{ .given = GIVEN_CALLGRAPH, .name = "--callgraph", .remedy = ONE_VIEW },
	{ .given = GIVEN_BY,
	  .name = "--by",
	  .remedy = "Choose one view; this one has its own rows." },
	{ .given = GIVEN_DETAILS, .name = "--details", .remedy = "In a table, use --by=address." },
	{ .given = GIVEN_FORMAT, .name = "--format", .remedy = "Choose one format." },
	{ .given = GIVEN_BASELINE,
	  .name = "a comparison",
	  .remedy =
		  "Use --symbols, --by or another table: --total and --tree compare call graphs, and so does -c with --format." },
	{ .given = GIVEN_GATE,
	  .name = "--fail-on-regression",
	  .remedy = "It needs a comparison that leaves no rows out, such as --total or --by." },
	{ .given = GIVEN_DEBUG_INFO,
	  .name = "--debug-info",
	  .remedy = ABOUT_SYMBOLS "; or in a table, use --by=line." },
	{ .given = GIVEN_SHOW_ADDRESS,
	  .name = "--show-address",
	  .remedy = ABOUT_SYMBOLS "; or in a table, use --by=address." },
	{ .given = GIVEN_ACCUMULATED, .name = "--accumulated", .remedy = ABOUT_SYMBOLS "." },
	{ .given = GIVEN_SYMBOL_LISTS,
	  .name = "a list of symbols",
	  .remedy = "-i and -e choose among symbols: add --symbols." },
	{ .given = GIVEN_GLOBAL_PERCENT,
	  .name = "--global-percent",
	  .remedy =
		  "It is for the inner rows of the summary, --details and --callgraph, in text." },
	{ .given = GIVEN_SORT,
	  .name = "--sort",
	  .remedy = "It is for OProfile's text layouts; a table has its heaviest rows first." },
	{ .given = GIVEN_SORT_BY_ADDRESS, .name = "--sort=vma", .remedy = ABOUT_SYMBOLS "." },
};

static struct choice choice_of_view(const struct pp_view *view)
{
	struct choice choice = { .title = view->option, .takes = ANY_TABLE, .view = view };

	if (view->keys)
		choice.takes |= GIVEN_BY;
	if (view->traced)
		choice.takes &= ~(GIVEN_BASELINE | GIVEN_BASIS | GIVEN_GATE);
	if (view->leaves_rows_out)
		choice.takes &= ~GIVEN_GATE;
	return choice;
}

static struct choice first_asked_for(unsigned int given)
{
	const struct choice *row = choices;
	struct choice choice;

	while (row->asked_by & ~given)
		row++;
	choice = *row;
	if (choice.view_name)
		choice.view = pp_view_named(choice.view_name, NULL);
	return choice;
}

int choose_report(struct choice *choice, const struct pp_view *view, unsigned int given,
		  struct error *err)
{
	if (given & (GIVEN_BASIS | GIVEN_GATE) && !(given & GIVEN_BASELINE))
		return error_set(
			err, EINVAL,
			"--compare and --fail-on-regression need two profiles: { A } { B }");
	*choice = view ? choice_of_view(view) : first_asked_for(given);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		if (!(given & refusals[i].given & ~(choice->asked_by | choice->takes)))
			continue;
		error_format(err, 0, "%s cannot go with %s%s", refusals[i].name, view ? "--" : "",
			     choice->title);
		error_remedy(err, "%s", refusals[i].remedy);
		return -EINVAL;
	}
	return 0;
}
