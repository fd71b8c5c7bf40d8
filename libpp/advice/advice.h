/* What a profile suggests doing: the findings of opadvise. docs/advice.md describes the rules.
 *
 * A program that calls this links the library "disasm".
 */
#ifndef LIBPP_ADVICE_ADVICE_H
#define LIBPP_ADVICE_ADVICE_H

#include "libpp/profile/source.h"
#include "libpp/query/selection.h"

struct pp_adviser;

typedef void pp_check_fn(struct pp_adviser *adviser);

struct pp_rule {
	const char *name; /* such as "hot-division"; kept for good */
	const char *title;
	const char *title_of_events; /* if the title speaks of time: one for any other event */
	/* The least share of the time, in percent, that earns a finding. */
	double threshold;
	pp_check_fn *check; /* see rules.h */
	bool is_of_function; /* it is run for each hot function whose code can be read */
	bool is_flaw; /* of the profile, and not of the program */
	bool suits_events; /* it is run even if no event stands for time; flaws always are */
	bool suits_heap; /* it is run even if the profile has only the heap's events */
};

/* Its strings are the profile's, and hold users' text. */
struct pp_finding {
	const struct pp_rule *rule;
	/* The time that it concerns, which is the most that a cure can save: as a share of the CPU
	 * time plus the waits that held work up, and in seconds (0 if no event tells).
	 */
	double percent;
	double seconds;
	uint64_t events; /* in place of time, if pp_advice has an event */
	uint64_t bytes; /* in place of time, for the heap: the share is then of bytes too */
	const struct pp_symbol *symbol; /* NULL if it concerns no one function */
	struct sym_line line; /* the user's own; zeroed if there is none */
	const char *evidence; /* sentences */
	const char *remedy;
};

struct pp_advice {
	double seconds; /* what 100 percent stands for; 0 if no event tells */
	const struct pp_event *event; /* what shares are of, if that is not time; else NULL */
	VEC(struct pp_finding) findings; /* the most at stake first, and flaws after the rest */
};

struct pp_advice_options {
	const double *threshold; /* unless it is NULL, it replaces those of the rules */
	struct pp_source_options sources;
	/* Unless it is NULL, it is run in place of every rule but those of flaws. */
	pp_check_fn *instead;
	void *ctx; /* for that */
};

/* Every rule, then one whose name is NULL. */
extern const struct pp_rule pp_rules[];

void pp_advice_add_needs(struct pp_needs *needs);
struct pp_advice pp_advise(const struct pp_selection *selection,
			   const struct pp_advice_options *options);
void pp_advice_free(struct pp_advice *advice);

#endif
