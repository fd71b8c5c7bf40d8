/* What the rules of advice.h work with. A rule is a row of pp_rules[] and a function. */
#ifndef LIBPP_ADVICE_RULES_H
#define LIBPP_ADVICE_RULES_H

#include "libpp/advice/advice.h"
#include "libpp/code/flow.h"
#include "libpp/profile/stacks.h"

struct pp_adviser {
	struct pp_advice advice;
	const struct pp_selection *selection;
	const struct pp_profile *profile;
	const struct pp_advice_options *options;
	const double *threshold;
	const struct pp_rule *rule; /* the one that is running */
	/* The event that stands for CPU time, or another if none does, and its column. It is NULL if
	 * there are only waits. Rules state what is at stake as a weight of this event.
	 */
	const struct pp_event *clock;
	size_t column;
	double ns_per_weight; /* 0 if unknown */
	double total; /* the weight that is 100 percent */
	struct pp_row *root; /* its rows are functions, and theirs are addresses */
	/* For a rule about one function. */
	struct pp_row *function;
	const struct pp_flow *flow;
};

static inline double pp_adviser_weight(const struct pp_adviser *adviser,
				       const struct pp_count *counts)
{
	return counts[adviser->column].weight;
}

/* Whether it is at a line of Python or Java, for which advice on native code is of no use. */
static inline bool pp_finding_is_in_language(const struct pp_finding *finding)
{
	return finding->symbol && finding->symbol->is_from_runtime;
}

/* The clock's samples and weight. */
struct pp_count pp_adviser_clock_count(const struct pp_adviser *adviser);
/* For struct pp_query, with the adviser as its context. */
bool pp_adviser_is_of_clock(const struct pp_selection *run, const struct pp_sample *sample,
			    void *adviser);
/* The running rule's, in percent. */
double pp_adviser_threshold(const struct pp_adviser *adviser);
/* Whether so much weight reaches the running rule's threshold. */
bool pp_adviser_matters(const struct pp_adviser *adviser, double weight);
/* Adds a finding of the running rule, if @weight matters. @finding gives the symbol, line, evidence
 * and remedy, which are literals or from pp_format(); and the seconds if they are not @weight's.
 */
void pp_adviser_add(struct pp_adviser *adviser, double weight, struct pp_finding finding);
/* A finding at the program's own line that has most of @row, whose rows are by "own-address". It
 * has no symbol if there is none. *@weight becomes that line's.
 */
struct pp_finding pp_finding_at_heaviest(const struct pp_row *row, double *weight);

/* code.c */
pp_check_fn pp_check_unoptimised, pp_check_generic_cpu, pp_check_inlining, pp_check_scalar_loop;
pp_check_fn pp_check_division, pp_check_atomic, pp_check_copies;
/* calls.c */
pp_check_fn pp_check_indirect_call;
/* time.c */
pp_check_fn pp_check_plt, pp_check_allocator, pp_check_system_calls, pp_check_page_faults;
pp_check_fn pp_check_ratios;
/* parallel.c */
pp_check_fn pp_check_locks, pp_check_threads, pp_check_ranks;
/* The time spent waiting for contended locks, as a weight of the clock. */
double pp_lock_weight(const struct pp_adviser *adviser);
/* heap.c */
pp_check_fn pp_check_leaks, pp_check_churn;
/* port/port.c */
pp_check_fn pp_check_ported;
/* flaws.c */
pp_check_fn pp_check_sample_count, pp_check_losses, pp_check_coverage, pp_check_throttling;
pp_check_fn pp_check_debug_info, pp_check_cuts;

#endif
