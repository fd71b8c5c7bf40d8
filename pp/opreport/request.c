/* From opreport's options to a view. */
#include "libpp/view/openmp.h"
#include "pp/opreport/opreport.h"

#define CALLS (PP_LOAD_SYMBOLS | PP_LOAD_STACKS)

static const struct view summary = { pp_report_summary, 0, false };
static const struct view symbols = { pp_report_symbols, PP_LOAD_SYMBOLS, false };
static const struct view changes = { pp_report_symbol_changes, PP_LOAD_SYMBOLS, false };
static const struct view callgraph = { pp_report_callgraph, CALLS, false };
static const struct view xml = { pp_report_xml, PP_LOAD_SYMBOLS | PP_LOAD_XML_COLUMNS, false };
static const struct view groups = { pp_report_groups, PP_LOAD_EVENT_COLUMNS, false };
static const struct view metrics = { pp_report_metrics, PP_LOAD_EVENT_COLUMNS, false };
static const struct view arcs = { pp_report_arcs, CALLS | PP_LOAD_EVENT_COLUMNS, false };
static const struct view totals = { pp_report_totals, CALLS | PP_LOAD_EVENT_COLUMNS, true };
static const struct view tree = { pp_report_tree, CALLS | PP_LOAD_EVENT_COLUMNS | PP_LOAD_SELECTED,
				  true };

#define TABLE PP_LOAD_EVENT_COLUMNS

enum analysis {
	WAITS,
	WAKERS,
	LATENCY,
	CACHE_LINES,
	BALANCE,
	REGIONS,
	THREADS
};

/* The views that --by refines rather than replaces. */
static const struct {
	struct view view;
	const char *keys; /* unless --by is given */
} analyses[] = {
	[WAITS] = { { pp_report_waits, TABLE | CALLS | PP_LOAD_WAITS, false }, "wait,object" },
	[WAKERS] = { { pp_report_wakers, TABLE | CALLS | PP_LOAD_WAITS, false }, "object" },
	[LATENCY] = { { pp_report_latency, TABLE | PP_LOAD_LATENCY, false }, "event" },
	[CACHE_LINES] = { { pp_report_cache_lines, TABLE | PP_LOAD_LATENCY, false },
			  "variable,tid,address,symbol" },
	[BALANCE] = { { pp_report_balance, TABLE, false }, "activity,symbol" },
	[REGIONS] = { { pp_report_openmp_regions, PP_OPENMP_LOAD, false }, NULL },
	[THREADS] = { { pp_report_openmp_threads, PP_OPENMP_LOAD, false }, NULL },
};

int request_parse(struct pp_options *options, struct request *request, struct pp_report *report,
		  int argc, const char **argv, struct error *err)
{
	const struct poptOption table[] = {
		{ "symbols", 'l', POPT_ARG_NONE, &request->symbols, 0, "list symbols", NULL },
		{ "details", 'd', POPT_ARG_NONE, &report->details, 0,
		  "list each symbol's sampled addresses", NULL },
		{ "callgraph", 'c', POPT_ARG_NONE, &report->callgraph, 0,
		  "list each symbol's callers and callees", NULL },
		{ "total", 0, POPT_ARG_NONE, &request->total, 0,
		  "list functions with the samples of their callees", NULL },
		{ "tree", 0, POPT_ARG_STRING, &request->tree, 0, "show the call tree",
		  "top-down|bottom-up" },
		{ "by", 0, POPT_ARG_STRING, &request->by, 0,
		  "group by event, host, rank, process, pid, thread, tid, cpu, application, image, "
		  "symbol, file, line, address, region, time, activity, wait, object, data, "
		  "variable, cache-line, latency or level",
		  "KEYS" },
		{ "waits", 0, POPT_BIT_SET, &request->analyses, 1 << WAITS,
		  "list what threads waited for, and how long", NULL },
		{ "wakers", 0, POPT_BIT_SET, &request->analyses, 1 << WAKERS,
		  "list the stacks that ended waits for locks", NULL },
		{ "latency", 0, POPT_BIT_SET, &request->analyses, 1 << LATENCY,
		  "show a histogram of the latency of loads", NULL },
		{ "cache-lines", 0, POPT_BIT_SET, &request->analyses, 1 << CACHE_LINES,
		  "list the instructions and threads behind each cache line", NULL },
		{ "balance", 0, POPT_ARG_STRING, &request->balance, 0,
		  "show how evenly each function's time is shared", "rank|host|thread|cpu" },
		{ "openmp", 0, POPT_ARG_STRING, &request->openmp, 0,
		  "list parallel regions, or each thread's part in them", "regions|threads" },
		{ "metrics", 0, POPT_ARG_STRING, &request->metrics, 0,
		  "show ratios of events: all, names such as ipc, or NAME=FORMULA", "LIST" },
		{ "format", 0, POPT_ARG_STRING, &request->format, 0, "text, csv or json",
		  "FORMAT" },
		{ "xml", 'X', POPT_ARG_NONE, &request->xml, 0, "write OProfile's XML", NULL },
		{ "output-file", 'o', POPT_ARG_STRING, &request->output_file, 0, "write to FILE",
		  "FILE" },
		{ "debug-info", 'g', POPT_ARG_NONE, &report->debug_info, 0,
		  "show source files and lines", NULL },
		{ "show-address", 'w', POPT_ARG_NONE, &report->show_address, 0,
		  "show each symbol's address", NULL },
		{ "accumulated", 'a', POPT_ARG_NONE, &report->accumulated, 0, "show running totals",
		  NULL },
		{ "global-percent", '%', POPT_ARG_NONE, &report->global_percent, 0,
		  "give inner rows as shares of the whole", NULL },
		{ "long-filenames", 'f', POPT_ARG_NONE, &request->long_filenames, 0,
		  "show full paths, and shorten no name", NULL },
		{ "no-header", 'n', POPT_ARG_NONE, &request->no_header, 0, "write only the rows",
		  NULL },
		{ "sort", 's', POPT_ARG_STRING, &request->sort, 0,
		  "sort by sample, image, app-name, symbol, debug or vma", "KEYS" },
		{ "reverse-sort", 'r', POPT_ARG_NONE, &report->sort.is_reversed, 0,
		  "turn the order around", NULL },
		{ "compare", 0, POPT_ARG_STRING, &request->compare, 0,
		  "what { A } { B } is judged by", "events|share" },
		{ "fail-on-regression", 0, POPT_ARG_STRING, &request->allowed_growth, 0,
		  "exit with 2 if anything grew by more than PERCENT of A's total", "PERCENT" },
		POPT_TABLEEND
	};

	return pp_options_parse(options, argc, argv, table, ~0U, err);
}

/* 0 if @value is NULL, 1 for @first and 2 for @second. */
static int parse_choice(const char *option, const char *value, const char *first,
			const char *second, struct error *err)
{
	if (!value)
		return 0;
	if (!strcmp(value, first) || !strcmp(value, second))
		return strcmp(value, first) ? 2 : 1;
	return error_set(err, EINVAL, "%s takes %s or %s, not '%s'", option, first, second, value);
}

static int parse_analysis(struct request *request, struct pp_report *report, struct error *err)
{
	static const char *const members[][2] = { { "rank", "rank" },
						  { "host", "host" },
						  { "thread", "host,tid" },
						  { "cpu", "host,cpu" } };
	int ret = parse_choice("--openmp", request->openmp, "regions", "threads", err);
	const char *keys;

	if (ret < 0)
		return ret;
	request->analyses |=
		(ret == 1) << REGIONS | (ret == 2) << THREADS | !!request->balance << BALANCE;
	if (!request->analyses)
		return 0;
	for (size_t i = 0; request->balance && !report->members.count; i++) {
		if (i == ARRAY_SIZE(members))
			return error_set(err, EINVAL,
					 "--balance takes rank, host, thread or cpu, not '%s'",
					 request->balance);
		if (!strcmp(request->balance, members[i][0]) &&
		    pp_key_list_parse(&report->members, members[i][1], err))
			return -ENOMEM;
	}
	keys = analyses[ffs(request->analyses) - 1].keys;
	return keys && !request->by ? pp_key_list_parse(&report->keys, keys, err) : 0;
}

static int parse_values(struct request *request, struct pp_report *report, struct error *err)
{
	int ret = parse_choice("--tree", request->tree, "top-down", "bottom-up", err);

	if (ret < 0)
		return ret;
	report->is_bottom_up = ret == 2;
	ret = parse_choice("--compare", request->compare, "events", "share", err);
	if (ret < 0)
		return ret;
	report->basis = ret;
	report->metrics = request->metrics;
	report->checks_regression = request->allowed_growth;
	ret = pp_format_find(request->format ?: "text", &report->format, err) ?:
		      pp_sort_parse(&report->sort, request->sort ?: "", err);
	if (!ret && request->by)
		ret = pp_key_list_parse(&report->keys, request->by, err);
	ret = ret ?: parse_analysis(request, report, err);
	if (!ret && request->allowed_growth)
		ret = pp_percent_parse(request->allowed_growth, 1e6, "--fail-on-regression",
				       &report->allowed_growth, err);
	return ret;
}

bool request_writes_text(const struct pp_report *report)
{
	return !strcmp(report->format->name, "text");
}

static const struct view *choose_view(const struct request *request, const struct pp_report *report)
{
	if (request->xml)
		return &xml;
	if (request->analyses)
		return &analyses[ffs(request->analyses) - 1].view;
	if (request->tree || request->total)
		return request->tree ? &tree : &totals;
	if (report->callgraph)
		return request_writes_text(report) ? &callgraph : &arcs;
	if (request->metrics)
		return &metrics;
	if (request->by || !request_writes_text(report))
		return &groups;
	if (!request->symbols && !report->details)
		return &summary;
	return report->options->is_difference ? &changes : &symbols;
}

static int refuse(const struct request *request, const struct pp_report *report,
		  const struct view *view, struct error *err)
{
	const struct pp_options *options = report->options;
	bool is_table = view->flags & PP_LOAD_EVENT_COLUMNS;
	int new_views = !!request->tree + request->total + __builtin_popcount(request->analyses) +
			((request->by && !request->analyses) || request->metrics);
	const struct {
		bool applies;
		const char *reason;
	} refusals[] = {
		{ report->callgraph && report->details, "--callgraph cannot go with --details" },
		{ new_views + (report->callgraph || request->xml) > 1,
		  "choose one view: --by, --total, --tree, --waits, --wakers, --latency, --cache-lines, "
		  "--balance, --openmp, or --callgraph and --xml" },
		{ request->openmp && request->by,
		  "--openmp has its own rows, and cannot go with --by" },
		{ request->analyses && options->is_difference,
		  "only -l, --by, --total and --tree compare two profiles" },
		{ request->xml && request->format, "--xml cannot go with --format" },
		{ request->xml && (report->accumulated || report->global_percent),
		  "--xml has no percentages for --accumulated or --global-percent" },
		{ view == &summary &&
			  (report->debug_info || report->show_address || report->accumulated ||
			   options->include_symbols.count || options->exclude_symbols.count ||
			   pp_sort_has(&report->sort, PP_SORT_ADDRESS)),
		  "-g, -w, -a, -i, -e and --sort=vma are about symbols: add --symbols" },
		{ view == &summary && options->is_difference,
		  "a comparison is of symbols or groups: add --symbols or --by" },
		{ options->is_difference && (report->callgraph || report->details || request->xml ||
					     request->metrics),
		  "a comparison cannot go with -c, -d, -X or --metrics; --total and --tree compare "
		  "call graphs" },
		{ report->global_percent && !report->details &&
			  (view == &symbols || view == &changes),
		  "--global-percent is about inner rows, which plain --symbols does not have" },
		{ is_table && (report->accumulated || report->global_percent || request->sort),
		  "-a, -% and --sort apply only to OProfile's text layouts" },
		{ is_table && (report->details ? new_views :
						 report->debug_info || report->show_address),
		  "in a table, use --by=line or --by=address in place of -d, -g or -w" },
		{ !options->is_difference && (request->compare || request->allowed_growth),
		  "--compare and --fail-on-regression need two profiles: { A } { B }" },
		{ request->tree && request->allowed_growth,
		  "--fail-on-regression cannot go with --tree, which leaves rows out; use --total" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (refusals[i].applies)
			return error_set(err, EINVAL, "%s", refusals[i].reason);
	return 0;
}

/* Without --by, a table has the rows of the layout that the other options ask for. */
static void choose_keys(const struct request *request, struct pp_report *report)
{
	bool has_symbols = request->symbols || report->details || request->metrics;

	if (!has_symbols)
		pp_key_list_add(&report->keys, PP_KEY_APPLICATION);
	pp_key_list_add(&report->keys, PP_KEY_IMAGE);
	if (has_symbols)
		pp_key_list_add(&report->keys, PP_KEY_SYMBOL);
	if (report->details)
		pp_key_list_add(&report->keys, PP_KEY_ADDRESS);
	if (report->details && report->debug_info)
		pp_key_list_add(&report->keys, PP_KEY_LINE);
}

int request_choose_view(struct request *request, struct pp_report *report, struct view *chosen,
			struct error *err)
{
	const struct view *view;
	int ret = parse_values(request, report, err);

	if (ret)
		return ret;
	view = choose_view(request, report);
	ret = refuse(request, report, view, err);
	if (ret)
		return ret;
	if (!request->by && (view == &groups || view == &metrics))
		choose_keys(request, report);
	report->show_address |= report->details;
	*chosen = *view;
	chosen->flags |= (report->callgraph ? CALLS : 0) | pp_key_list_flags(&report->keys) |
			 pp_key_list_flags(&report->members);
	return 0;
}
