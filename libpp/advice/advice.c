/* The table of rules, and the running of them. */
#include "libpp/advice/rules.h"

/* Functions with less of the time are not disassembled. */
#define LEAST_FUNCTION_PERCENT 0.25

#define PROFILE(name, threshold, title, check)             \
	{                                                  \
		name, title, threshold, false, check, NULL \
	}
#define FUNCTION(name, threshold, title, check)            \
	{                                                  \
		name, title, threshold, false, NULL, check \
	}
#define FLAW(name, threshold, title, check)               \
	{                                                 \
		name, title, threshold, true, check, NULL \
	}

const struct pp_rule pp_rules[] = {
	FUNCTION("unoptimised", 3, "Hot code was built without optimisation", pp_check_unoptimised),
	FUNCTION("generic-cpu", 5, "A vector loop was built for a generic CPU",
		 pp_check_generic_cpu),
	PROFILE("plt-call", 2, "A small hot function is called through the PLT", pp_check_plt),
	FUNCTION("worth-inlining", 5, "A small hot function is worth inlining", pp_check_inlining),
	PROFILE("indirect-call", 5, "A hot indirect call has one target", pp_check_indirect_call),
	FUNCTION("scalar-loop", 5, "A hot floating-point loop is not vectorised",
		 pp_check_scalar_loop),
	FUNCTION("hot-division", 5, "A division or square root is hot", pp_check_division),
	FUNCTION("hot-atomic", 5, "An atomic operation is hot", pp_check_atomic),
	PROFILE("allocator", 10, "Much time goes to the allocator", pp_check_allocator),
	FUNCTION("memory-copies", 10, "Much time goes to copying or filling memory",
		 pp_check_copies),
	PROFILE("system-calls", 20, "Much time goes to system calls", pp_check_system_calls),
	PROFILE("page-faults", 10, "Much time goes to page faults", pp_check_page_faults),
	PROFILE("contended-lock", 5, "A lock is contended", pp_check_locks),
	PROFILE("thread-imbalance", 10, "Threads are unevenly loaded", pp_check_threads),
	PROFILE("rank-imbalance", 10, "Ranks are unevenly loaded", pp_check_ranks),
	PROFILE("high-ratio", 3, "A hot function misses or stalls often", pp_check_ratios),
	FLAW("few-samples", 0, "The profile has too few samples", pp_check_sample_count),
	FLAW("lost-samples", 1, "Samples were lost", pp_check_losses),
	FLAW("unsampled-time", 0, "Some of the CPU time was not sampled", pp_check_coverage),
	FLAW("throttled", 0, "The kernel throttled sampling", pp_check_throttling),
	FLAW("no-debug-info", 10, "Hot code has no debug information", pp_check_debug_info),
	{ 0 },
};

bool pp_adviser_matters(const struct pp_adviser *adviser, double weight)
{
	const struct pp_options *options = adviser->profile->options;

	return 100 * weight >=
		       (options->has_threshold ? options->threshold : adviser->rule->threshold) *
			       adviser->total &&
	       (weight > 0 || adviser->rule->is_flaw);
}

int pp_adviser_add(struct pp_adviser *adviser, double weight, struct pp_finding finding)
{
	if (!finding.evidence || !finding.remedy)
		return -ENOMEM;
	if (!pp_adviser_matters(adviser, weight))
		return 0;
	finding.rule = adviser->rule;
	finding.percent = adviser->total ? 100 * weight / adviser->total : 0;
	finding.seconds = weight * adviser->ns_per_weight / NS_PER_SEC;
	if (finding.symbol && !finding.line.file)
		finding.line = pp_symbol_line(finding.symbol);
	return vec_push(&adviser->advice->findings, finding);
}

static int run_rules(struct pp_adviser *adviser, bool of_function)
{
	int ret = 0;

	for (adviser->rule = pp_rules; !ret && adviser->rule->name; adviser->rule++) {
		int (*check)(struct pp_adviser *) =
			of_function ? adviser->rule->check_function : adviser->rule->check_profile;

		if (check)
			ret = check(adviser);
	}
	return ret;
}

static int check_functions(struct pp_adviser *adviser)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < adviser->root->rows.count; i++) {
		struct error ignored;
		struct pp_flow flow;

		adviser->function = adviser->root->rows.items[i];
		if (100 * pp_adviser_weight(adviser, adviser->function->counts) <
			    LEAST_FUNCTION_PERCENT * adviser->total ||
		    !adviser->function->counts[adviser->column].samples)
			continue;
		adviser->flow = &flow;
		ret = pp_flow_build(&flow, adviser->profile, adviser->function, &ignored);
		ret = !ret ? run_rules(adviser, true) : ret == -ENOMEM ? ret : 0;
		pp_flow_free(&flow);
		adviser->flow = NULL;
	}
	return ret;
}

static void choose_clock(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	double mhz = strtod(profile->machine.cpu_mhz, NULL);

	adviser->clock = pp_profile_clock(profile);
	if (adviser->clock && adviser->clock->flags & DB_EVENT_NANOSECONDS)
		adviser->ns_per_weight = 1;
	else if (adviser->clock && !(adviser->clock->flags & DB_EVENT_TIMER) && mhz > 0)
		adviser->ns_per_weight = pp_event_scale(adviser->clock) * 1000 / mhz;
	vec_for_each(column, &profile->columns)
		if (adviser->clock && column->event == adviser->clock)
			adviser->column = column - profile->columns.items;
	/* A program that only waited has no CPU time, and its locks are still worth a look. */
	if (!adviser->clock && profile->columns.items->event->flags & DB_EVENT_WAITS)
		adviser->ns_per_weight = 1;
	else
		adviser->clock = profile->columns.items[adviser->column].event;
	adviser->total = (adviser->clock ? adviser->clock->weight : 0) + pp_lock_weight(adviser);
}

static int compare_findings(const void *a, const void *b)
{
	const struct pp_finding *x = a, *y = b;

	return COMPARE(y->percent, x->percent)	 ?:
		       COMPARE(x->rule, y->rule) ?:
						   strcmp(x->evidence, y->evidence);
}

int pp_advise(struct pp_advice *advice, struct pp_profile *profile, struct error *err)
{
	static const unsigned int levels[] = { PP_BY(FUNCTION), PP_BY(ADDRESS), 0 };
	struct pp_adviser adviser = { .advice = advice, .profile = profile };
	int ret;

	*advice = (struct pp_advice){ .profile = profile };
	choose_clock(&adviser);
	advice->seconds = adviser.total * adviser.ns_per_weight / NS_PER_SEC;
	ret = pp_rows_group(&adviser.root, profile, levels, err);
	if (ret)
		return ret;
	ret = run_rules(&adviser, false) ?: adviser.clock ? check_functions(&adviser) : 0;
	pp_row_free(adviser.root);
	vec_sort(&advice->findings, compare_findings);
	return ret ? error_nomem(err) : 0;
}

void pp_advice_free(struct pp_advice *advice)
{
	vec_free(&advice->findings);
}
