/* One row for each view. */
#include "libpp/query/match_keys.h"
#include "libpp/query/trace.h"
#include "libpp/view/listing.h"

#define BALANCE_HELP "show how evenly each function's time is shared"
#define BALANCE(member, member_keys)                                                \
	{                                                                           \
		.name = "balance", .make = pp_view_balance, .option = "balance",    \
		.value = (member), .help = BALANCE_HELP, .keys = "activity,symbol", \
		.other_keys = (member_keys)                                         \
	}
#define REGIONS PP_TRACED(DB_TRACE_REGION)
#define OPENMP_KEYS "host,rank,pid,tid,parallel-region,wait"

const struct pp_view pp_views[] = {
	{ .name = "groups", .make = pp_view_groups, .keys = "application,image" },
	{ .name = "calls", .make = pp_view_calls, .stacks = PP_STACKS_OR_ARCS, .only_graph = true },
	{
		.name = "totals",
		.make = pp_view_totals,
		.option = "total",
		.help = "list functions with the samples of their callees",
		.stacks = PP_STACKS_REQUIRED,
		.only_graph = true,
	},
	{
		.name = "top-down",
		.make = pp_view_top_down,
		.option = "tree",
		.value = "top-down",
		.help = "show the call tree",
		.stacks = PP_STACKS_REQUIRED,
		.only_chosen_symbols = true,
		.leaves_rows_out = true,
	},
	{
		.name = "bottom-up",
		.make = pp_view_bottom_up,
		.option = "tree",
		.value = "bottom-up",
		.stacks = PP_STACKS_REQUIRED,
		.only_chosen_symbols = true,
		.leaves_rows_out = true,
	},
	{
		.name = "waits",
		.make = pp_view_waits,
		.option = "waits",
		.help = "list what threads waited for, and how long",
		.keys = "wait,object",
		.other_keys = "waiter,waker",
		.chooses_waiters = true,
		.stacks = PP_STACKS_HELP,
	},
	{
		.name = "wakers",
		.make = pp_view_wakers,
		.option = "wakers",
		.help = "list the stacks that ended waits for locks",
		.keys = "object",
		.other_keys = "waker-stack",
		.chooses_waiters = true,
		.stacks = PP_STACKS_HELP,
	},
	{
		.name = "longest-regions",
		.make = pp_view_longest_regions,
		.option = "longest",
		.value = "regions",
		.help = "list the longest regions or waits of a trace",
		.keys = "region,thread,tid",
		.traced = REGIONS,
	},
	{
		.name = "longest-waits",
		.make = pp_view_longest_waits,
		.option = "longest",
		.value = "waits",
		.keys = "wait,object,waiter,thread,tid",
		.traced = PP_TRACED(DB_TRACE_WAIT),
		.chooses_waiters = true,
		.only_chosen_symbols = true,
	},
	{
		.name = "slowest",
		.make = pp_view_slowest,
		.option = "slowest",
		.any_value = "PERCENT",
		.help = "compare the slowest regions of a trace with the rest",
		.traced = REGIONS,
	},
	{
		.name = "latency",
		.make = pp_view_latency,
		.option = "latency",
		.help = "show a histogram of the latency of loads",
		.keys = "event",
		.other_keys = "latency",
	},
	{
		.name = "cache-lines",
		.make = pp_view_cache_lines,
		.option = "cache-lines",
		.help = "list the instructions and threads behind each cache line",
		.keys = "variable,tid,address,symbol,image",
		.other_keys = "cache-line,latency",
	},
	BALANCE("rank", "rank"),
	BALANCE("host", "host"),
	BALANCE("thread", "host,rank,pid,tid,activity"),
	BALANCE("cpu", "host,cpu"),
	{
		.name = "openmp-regions",
		.make = pp_view_openmp_regions,
		.option = "openmp",
		.value = "regions",
		.help = "list parallel regions, or each thread's part in them",
		.other_keys = OPENMP_KEYS,
		.mixes_repeats = true,
		.stacks = PP_STACKS_HELP,
	},
	{
		.name = "openmp-threads",
		.make = pp_view_openmp_threads,
		.option = "openmp",
		.value = "threads",
		.other_keys = OPENMP_KEYS,
		.mixes_repeats = true,
		.stacks = PP_STACKS_HELP,
	},
	{
		.name = "metrics",
		.make = pp_view_metrics,
		.option = "metrics",
		.any_value = "LIST",
		.help = "show ratios of events: all, names such as ipc, or NAME=FORMULA",
		.keys = "image,symbol",
	},
	{ 0 },
};

const struct pp_view *pp_view_named(const char *name, const char *value)
{
	for (const struct pp_view *view = pp_views; view->name; view++)
		if (!strcmp(view->name, name) && (!value || !strcmp(view->value, value)))
			return view;
	return NULL;
}

struct pp_keys pp_view_keys(const struct pp_view *view, const char *names)
{
	if (!names)
		names = view->keys ?: "";
	return *PP_KEYS(names);
}

void pp_view_add_needs(const struct pp_view *view, const struct pp_keys *keys,
		       struct pp_needs *needs)
{
	pp_keys_add_needs(keys, needs);
	pp_trace_add_needs(view->traced, needs);
	pp_keys_add_needs(PP_KEYS(view->other_keys ?: ""), needs);
	needs->symbols |= view->stacks != PP_STACKS_UNUSED;
	needs->stacks |= view->stacks != PP_STACKS_UNUSED;
	needs->only_chosen_symbols |= view->only_chosen_symbols;
	needs->chooses_waiters |= view->chooses_waiters;
}

int pp_view_check_stacks(const struct pp_selection *run, enum pp_view_stacks wanted,
			 struct error *err)
{
	bool has_arcs = run->profile->arcs.count;

	if (run->profile->has_stacks)
		return 0;
	if (wanted == PP_STACKS_OR_ARCS && !has_arcs)
		pp_note(run->notes, "no calls were recorded; use `operf -g` for a call graph");
	if (wanted != PP_STACKS_REQUIRED)
		return 0;
	error_format(err, 0, "%s has no whole stacks", pp_selection_name(run));
	if (has_arcs)
		error_remedy(err, "OProfile kept only single calls: --callgraph shows them.");
	else
		error_remedy(err, "Record with `operf -g` or `opctl --callgraph=DEPTH`.");
	return -ENOTSUP;
}

static void note_flat_key(const struct pp_selection *selection, const struct pp_key *key)
{
	if (pp_key_needs_callers(key) && !selection->profile->has_stacks)
		pp_note(selection->notes,
			"without stacks, the key %s sees no callers; record with `operf -g`",
			key->name);
}

int pp_view_make(const struct pp_view *view, const struct pp_question *question,
		 struct pp_table *table, struct error *err)
{
	const struct pp_selection *selection = question->selection;
	struct pp_question fitted = *question;

	if (selection->compared_repeats &&
	    (view->mixes_repeats || pp_keys_has(&question->keys, "run"))) {
		error_format(err, 0, "--%s cannot compare the means of several runs",
			     view->mixes_repeats ? view->option : "by=run");
		error_remedy(err,
			     "Compare one run of each side with --where run=1, or choose another "
			     "table, such as --total.");
		return -ENOTSUP;
	}
	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++) {
		int ret = pp_view_check_stacks(pp_selection_run(selection, run), view->stacks, err);

		if (ret)
			return ret;
	}
	for (size_t i = 0; i < question->keys.count; i++)
		note_flat_key(selection, question->keys.items[i]);
	table->view = view->name;
	if (selection->baseline)
		pp_match_keys(selection, &fitted.keys);
	return view->make(&fitted, table, err);
}
