/* What the rules of advice.h work with. A rule is a row of pp_rules[] and a function. */
#ifndef LIBPP_ADVICE_RULES_H
#define LIBPP_ADVICE_RULES_H

#include "libpp/advice/advice.h"
#include "libpp/code/flow.h"

struct pp_adviser {
	struct pp_advice *advice;
	struct pp_profile *profile;
	const struct pp_rule *rule; /* the one that is running */
	/* The event that stands for CPU time, and its column; another event if none does; NULL if there are only waits. Rules
	 * state what is at stake as a weight of this event.
	 */
	const struct pp_event *clock;
	size_t column;
	double ns_per_weight; /* 0 if unknown */
	double total; /* the weight that is 100 percent */
	struct pp_row *root; /* its rows are functions, and theirs are addresses */
	/* For check_function, which sees each hot function whose code can be read. */
	struct pp_row *function;
	const struct pp_flow *flow;
};

static inline double pp_adviser_weight(const struct pp_adviser *adviser,
				       const struct pp_count *counts)
{
	return counts[adviser->column].weight;
}

/* Whether so much weight reaches the running rule's threshold. */
bool pp_adviser_matters(const struct pp_adviser *adviser, double weight);
/* Adds a finding of the running rule, if @weight matters. @finding gives the symbol, line, evidence
 * and remedy; the last two are literals or from pp_profile_string(), and may be its NULL. 0 or
 * -ENOMEM.
 */
int pp_adviser_add(struct pp_adviser *adviser, double weight, struct pp_finding finding);

/* advice_code.c */
int pp_check_unoptimised(struct pp_adviser *adviser);
int pp_check_generic_cpu(struct pp_adviser *adviser);
int pp_check_inlining(struct pp_adviser *adviser);
int pp_check_scalar_loop(struct pp_adviser *adviser);
int pp_check_division(struct pp_adviser *adviser);
int pp_check_atomic(struct pp_adviser *adviser);
int pp_check_copies(struct pp_adviser *adviser);
/* advice_calls.c */
int pp_check_indirect_call(struct pp_adviser *adviser);
/* advice_time.c */
int pp_check_plt(struct pp_adviser *adviser);
int pp_check_allocator(struct pp_adviser *adviser);
int pp_check_system_calls(struct pp_adviser *adviser);
int pp_check_page_faults(struct pp_adviser *adviser);
int pp_check_ratios(struct pp_adviser *adviser);
/* advice_parallel.c */
int pp_check_locks(struct pp_adviser *adviser);
int pp_check_threads(struct pp_adviser *adviser);
int pp_check_ranks(struct pp_adviser *adviser);
/* The time spent waiting for contended locks, as a weight of the clock. */
double pp_lock_weight(const struct pp_adviser *adviser);
/* advice_flaws.c */
int pp_check_sample_count(struct pp_adviser *adviser);
int pp_check_losses(struct pp_adviser *adviser);
int pp_check_coverage(struct pp_adviser *adviser);
int pp_check_throttling(struct pp_adviser *adviser);
int pp_check_debug_info(struct pp_adviser *adviser);

#endif
