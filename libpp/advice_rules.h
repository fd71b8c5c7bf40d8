/* What the rules of advice.h work with. A rule is a row of pp_rules[] and a function. */
#ifndef LIBPP_ADVICE_RULES_H
#define LIBPP_ADVICE_RULES_H

#include "libpp/advice.h"
#include "libpp/flow.h"

struct pp_adviser {
	struct pp_advice *advice;
	struct pp_profile *profile;
	const struct pp_rule *rule; /* the one that is running */
	/* The event that stands for CPU time, and its column; NULL if none was sampled. Rules
	 * state what is at stake as a weight of this event.
	 */
	const struct pp_event *clock;
	size_t column;
	double ns_per_weight; /* 0 if unknown */
	double total; /* the weight that is 100 percent */
	struct pp_row *root; /* its rows are functions, the busiest first, and theirs are addresses */
	/* For check_function, which sees each hot function whose code can be read. */
	struct pp_row *function;
	const struct pp_flow *flow;
};

/* Whether so much weight reaches the running rule's threshold. */
bool pp_adviser_matters(const struct pp_adviser *adviser, double weight);
/* Adds a finding of the running rule, if @weight matters. @finding gives the symbol, line, evidence
 * and remedy; the last two are literals or from pp_profile_string(), and may be its NULL. 0 or
 * -ENOMEM.
 */
int pp_adviser_add(struct pp_adviser *adviser, double weight, struct pp_finding finding);

#endif
