/* The table of rules, and the running of them. */
#include "libpp/advice/rules.h"
#include "libpp/view/time_notes.h"
#include "libutil/text.h"

/* Functions with less of the time are not disassembled. */
#define LEAST_FUNCTION_PERCENT 0.25

const struct pp_rule pp_rules[] = {
	{ .name = "unoptimised",
	  .title = "Hot code was built without optimisation",
	  .threshold = 3,
	  .check = pp_check_unoptimised,
	  .suits_events = true },
	{ .name = "generic-cpu",
	  .title = "A vector loop was built for a generic CPU",
	  .threshold = 5,
	  .check = pp_check_generic_cpu,
	  .is_of_function = true },
	{ .name = "plt-call",
	  .title = "A small hot function is called through the PLT",
	  .threshold = 2,
	  .check = pp_check_plt },
	{ .name = "worth-inlining",
	  .title = "A small hot function is worth inlining",
	  .threshold = 5,
	  .check = pp_check_inlining,
	  .is_of_function = true },
	{ .name = "indirect-call",
	  .title = "A hot indirect call has one target",
	  .threshold = 5,
	  .check = pp_check_indirect_call },
	{ .name = "scalar-loop",
	  .title = "A hot floating-point loop is not vectorised",
	  .threshold = 5,
	  .check = pp_check_scalar_loop,
	  .is_of_function = true },
	{ .name = "hot-division",
	  .title = "A division or square root is hot",
	  .threshold = 5,
	  .check = pp_check_division,
	  .is_of_function = true },
	{ .name = "hot-atomic",
	  .title = "An atomic operation is hot",
	  .threshold = 5,
	  .check = pp_check_atomic,
	  .is_of_function = true },
	{ .name = "long-prologue",
	  .title = "A hot function saves many registers and then leaves early",
	  .threshold = 2,
	  .check = pp_check_prologue,
	  .is_of_function = true },
	{ .name = "branch-layout",
	  .title = "The usual path of a hot branch is out of line",
	  .threshold = 5,
	  .check = pp_check_branches,
	  .is_of_function = true },
	{ .name = "dependency-chain",
	  .title = "A hot loop waits on a chain of dependent instructions",
	  .threshold = 10,
	  .check = pp_check_chains,
	  .is_of_function = true },
	{ .name = "load-hit-store",
	  .title = "A hot loop loads what it has just stored",
	  .threshold = 10,
	  .check = pp_check_reloads,
	  .is_of_function = true },
	{ .name = "false-sharing",
	  .title = "Threads share a cache line but not its data",
	  .threshold = 3,
	  .check = pp_check_false_sharing,
	  .suits_events = true },
	{ .name = "allocator",
	  .title = "Much time goes to the allocator",
	  .title_of_events = "Many of the events are in the allocator",
	  .threshold = 10,
	  .check = pp_check_allocator,
	  .suits_events = true },
	{ .name = "memory-copies",
	  .title = "Much time goes to copying or filling memory",
	  .title_of_events = "Many of the events come from copying or filling memory",
	  .threshold = 10,
	  .check = pp_check_copies,
	  .is_of_function = true,
	  .suits_events = true },
	{ .name = "system-calls",
	  .title = "Much time goes to system calls",
	  .threshold = 20,
	  .check = pp_check_system_calls },
	{ .name = "small-io",
	  .title = "Data is read or written in many small pieces",
	  .threshold = 10,
	  .check = pp_check_small_transfers },
	{ .name = "page-faults",
	  .title = "Much time goes to page faults",
	  .title_of_events = "Many page faults come from one place",
	  .threshold = 10,
	  .check = pp_check_page_faults,
	  .suits_events = true },
	{ .name = "contended-lock",
	  .title = "A lock is contended",
	  .threshold = 5,
	  .check = pp_check_locks },
	{ .name = "fsync-wait",
	  .title = "Much time goes to waiting for fsync",
	  .threshold = 5,
	  .check = pp_check_syncs },
	{ .name = "disk-wait",
	  .title = "Much time goes to waiting for the disk",
	  .threshold = 5,
	  .check = pp_check_disk },
	{ .name = "wait-site",
	  .title = "Work is held up by a wait",
	  .threshold = 10,
	  .check = pp_check_wait_sites },
	{ .name = "thread-imbalance",
	  .title = "Threads are unevenly loaded",
	  .threshold = 10,
	  .check = pp_check_threads },
	{ .name = "rank-imbalance",
	  .title = "Ranks are unevenly loaded",
	  .threshold = 10,
	  .check = pp_check_ranks },
	{ .name = "high-ratio",
	  .title = "A hot function misses or stalls often",
	  .threshold = 3,
	  .check = pp_check_ratios,
	  .suits_events = true },
	{ .name = "port-generic-path",
	  .title = "Hot code has a fast path only for another architecture",
	  .threshold = 3,
	  .check = pp_check_ported,
	  .suits_events = true },
	{ .name = "leak",
	  .title = "Much memory is never freed",
	  .threshold = 10,
	  .check = pp_check_leaks,
	  .suits_heap = true },
	{ .name = "heap-churn",
	  .title = "Many blocks are freed as soon as they are allocated",
	  .threshold = 10,
	  .check = pp_check_churn,
	  .suits_heap = true },
	{ .name = "few-samples",
	  .title = "The profile has too few samples",
	  .threshold = 0,
	  .check = pp_check_sample_count,
	  .is_flaw = true },
	{ .name = "lost-samples",
	  .title = "Samples were lost",
	  .threshold = 1,
	  .check = pp_check_losses,
	  .is_flaw = true,
	  .suits_heap = true },
	{ .name = "unsampled-time",
	  .title = "Some of the CPU time was not sampled",
	  .threshold = 0,
	  .check = pp_check_coverage,
	  .is_flaw = true },
	{ .name = "throttled",
	  .title = "The kernel throttled sampling",
	  .threshold = 0,
	  .check = pp_check_throttling,
	  .is_flaw = true },
	{ .name = "unknown-waits",
	  .title = "Many waits have no stack",
	  .threshold = 20,
	  .check = pp_check_unknown_waits,
	  .is_flaw = true },
	{ .name = "heap-overhead",
	  .title = "Recording the heap took much of the time",
	  .threshold = 10,
	  .check = pp_check_heap_overhead,
	  .is_flaw = true },
	{ .name = "no-debug-info",
	  .title = "Hot code has no debug information",
	  .threshold = 10,
	  .check = pp_check_debug_info,
	  .is_flaw = true },
	{ .name = "cut-stacks",
	  .title = "Stacks are cut",
	  .threshold = 5,
	  .check = pp_check_cuts,
	  .is_flaw = true,
	  .suits_heap = true },
	{ 0 },
};

struct pp_count pp_adviser_clock_count(const struct pp_adviser *adviser)
{
	if (!adviser->clock)
		return (struct pp_count){ 0 };
	return adviser->selection->columns.items[adviser->column].total;
}

bool pp_adviser_counts_faults(const struct pp_adviser *adviser)
{
	const struct pp_event *event = adviser->advice.event;

	return event &&
	       text_matches(TEXT_GLOBS("page-faults", "faults", "m??or-faults"), event->name);
}

bool pp_adviser_is_of_clock(const struct pp_selection *run, const struct pp_sample *sample,
			    void *adviser)
{
	return sample->context->event == ((const struct pp_adviser *)adviser)->clock;
}

double pp_adviser_threshold(const struct pp_adviser *adviser)
{
	const double *asked = adviser->options->threshold;

	return asked ? *asked : adviser->rule->threshold;
}

bool pp_adviser_matters(const struct pp_adviser *adviser, double weight)
{
	double threshold = pp_adviser_threshold(adviser);

	return 100 * weight >= threshold * adviser->total && (weight > 0 || adviser->rule->is_flaw);
}

static struct sym_line own_first_line(const struct pp_symbol *symbol)
{
	struct sym_line line = pp_symbol_line(symbol);

	if (!line.file || pp_image_is_runtime(symbol->image) || pp_source_is_system(line.file))
		return (struct sym_line){ 0 };
	return line;
}

void pp_adviser_add(struct pp_adviser *adviser, double weight, struct pp_finding finding)
{
	if (!pp_adviser_matters(adviser, weight) || pp_symbol_is_heap_overhead(finding.symbol))
		return;
	finding.rule = adviser->rule;
	if (adviser->total)
		finding.percent = 100 * weight / adviser->total;
	if (!finding.seconds)
		finding.seconds = weight * adviser->ns_per_weight / NS_PER_SEC;
	if (adviser->advice.event && !finding.events)
		finding.events = weight * pp_event_scale(adviser->advice.event);
	if (finding.symbol && !finding.line.file)
		finding.line = own_first_line(finding.symbol);
	must_push(&adviser->advice.findings, finding);
}

struct pp_finding pp_finding_at(const struct pp_sample *sample)
{
	const struct pp_location *own = pp_stack_own_location(sample);

	if (!own || pp_location_is_system(own))
		return (struct pp_finding){ 0 };
	return (struct pp_finding){ .symbol = own->symbol, .line = pp_location_own_line(own) };
}

struct pp_finding pp_finding_at_heaviest(const struct pp_row *row, double *weight)
{
	struct pp_finding finding = { 0 };

	*weight = 0;
	vec_for_each(inner, &row->rows) {
		struct pp_finding here;

		if ((*inner)->sums[PP_NOW].count.weight <= *weight)
			continue;
		here = pp_finding_at((*inner)->sample);
		if (here.symbol) {
			*weight = (*inner)->sums[PP_NOW].count.weight;
			finding = here;
		}
	}
	return finding;
}

bool pp_frame_is_in_jvm(const struct pp_frame *frame)
{
	return frame && !strcmp(frame->location->image->short_name, "libjvm.so");
}

bool pp_row_is_of_mpi(const struct pp_row *function)
{
	const struct pp_frame *frame = function->sample->frame;

	return frame->activity == PP_MPI && !frame->location->image->is_system;
}

static bool has_only_heap(const struct pp_adviser *adviser)
{
	return adviser->clock && pp_event_is_heap(adviser->clock);
}

static bool applies(const struct pp_adviser *adviser, const struct pp_rule *rule)
{
	if (adviser->options->instead && !rule->is_flaw)
		return false;
	if (has_only_heap(adviser))
		return rule->suits_heap;
	return !adviser->advice.event || rule->suits_events || rule->suits_heap || rule->is_flaw;
}

static void run_rules(struct pp_adviser *adviser, bool of_function)
{
	for (adviser->rule = pp_rules; adviser->rule->name; adviser->rule++)
		if (adviser->rule->is_of_function == of_function && applies(adviser, adviser->rule))
			adviser->rule->check(adviser);
}

static void check_functions(struct pp_adviser *adviser)
{
	vec_for_each(function, &adviser->root->rows) {
		double weight = pp_adviser_weight(adviser, (*function)->counts);
		struct error ignored;
		struct pp_flow flow;

		if ((*function)->counts[adviser->column].samples < PP_LEAST_CODE_SAMPLES ||
		    100 * weight < LEAST_FUNCTION_PERCENT * adviser->total)
			continue;
		if (pp_row_is_of_mpi(*function))
			continue;
		adviser->function = *function;
		adviser->flow = &flow;
		if (!pp_flow_build(&flow, adviser->selection, *function, &ignored))
			run_rules(adviser, true);
		pp_flow_free(&flow);
		adviser->flow = NULL;
	}
}

static void choose_clock(struct pp_adviser *adviser)
{
	const struct pp_column *first = adviser->selection->columns.items;
	const struct pp_column *clock = pp_selection_clock(adviser->selection);
	double mhz = strtod(adviser->profile->machine.cpu_mhz, NULL);

	/* A program that only waited has no CPU time, and its locks are still worth a look. */
	if (!clock && pp_event_is_waits(first->event)) {
		adviser->ns_per_weight = 1;
		return;
	}
	pp_selection_note_clock(adviser->selection);
	if (pp_selection_waits(adviser->selection))
		pp_note_unsampled_kernel(adviser->selection);
	adviser->column = clock ? clock - first : 0;
	adviser->clock = first[adviser->column].event;
	if (!clock && !pp_event_is_heap(adviser->clock))
		adviser->advice.event = adviser->clock;
	if (clock && clock->event->flags & DB_EVENT_NANOSECONDS)
		adviser->ns_per_weight = 1;
	else if (clock && !(clock->event->flags & DB_EVENT_TIMER) && mhz > 0)
		adviser->ns_per_weight = pp_event_scale(clock->event) * 1000 / mhz;
}

static int compare_findings(const void *a, const void *b)
{
	const struct pp_finding *x = a, *y = b;

	if (x->rule->is_flaw != y->rule->is_flaw)
		return COMPARE(x->rule->is_flaw, y->rule->is_flaw);
	if (x->percent != y->percent)
		return COMPARE(y->percent, x->percent);
	if (x->rule != y->rule)
		return COMPARE(x->rule, y->rule);
	return strcmp(x->evidence, y->evidence);
}

void pp_advice_add_needs(struct pp_needs *needs)
{
	pp_keys_add_needs(PP_KEYS("host,rank,process,pid,tid,activity,object,waiter,lifetime"),
			  needs);
	pp_needs_add_label(needs, "latency");
}

struct pp_advice pp_advise(const struct pp_selection *selection,
			   const struct pp_advice_options *options)
{
	AUTO_ROWS struct pp_row *root = pp_group_by_address(selection);
	struct pp_adviser adviser = { .selection = selection,
				      .profile = selection->profile,
				      .options = options,
				      .root = root };

	adviser.rust_builds = must_allocate(uint8_t, selection->profile->images.count);
	choose_clock(&adviser);
	adviser.delays = pp_judge_waits(&adviser);
	adviser.total = pp_adviser_clock_count(&adviser).weight;
	for (enum pp_delay delay = PP_DELAY_LOCK; delay <= PP_DELAY_OTHER; delay++)
		adviser.total += pp_delay_weight(&adviser, delay);
	adviser.advice.seconds = adviser.total * adviser.ns_per_weight / NS_PER_SEC;
	run_rules(&adviser, false);
	if (options->instead)
		options->instead(&adviser);
	else if (adviser.clock && !has_only_heap(&adviser))
		check_functions(&adviser);
	vec_sort(&adviser.advice.findings, compare_findings);
	pp_routines_free(&adviser.routines);
	free(adviser.delays);
	free(adviser.rust_builds);
	return adviser.advice;
}

void pp_advice_free(struct pp_advice *advice)
{
	vec_free(&advice->findings);
}
