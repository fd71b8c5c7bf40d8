/* What a profile suggests doing: the findings of opadvise. docs/advice.md describes the rules.
 *
 * A program that calls this links the library "disasm".
 */
#ifndef LIBPP_ADVICE_ADVICE_H
#define LIBPP_ADVICE_ADVICE_H

#include "libpp/query/json.h"
#include "libpp/view/openmp.h"

/* The least that a profile must be loaded with. */
#define PP_ADVICE_LOAD (PP_OPENMP_LOAD | PP_LOAD_WAITS)

struct pp_adviser;

struct pp_rule {
	const char *name; /* such as "hot-division"; kept for good */
	const char *title;
	/* The least share of the time, in percent, that earns a finding. */
	double threshold;
	bool is_flaw; /* of the profile, and not of the program */
	/* One of these is set: see advice_rules.h. They return 0 or -ENOMEM. */
	int (*check_profile)(struct pp_adviser *adviser);
	int (*check_function)(struct pp_adviser *adviser);
};

/* Its strings are the profile's, and hold users' text. */
struct pp_finding {
	const struct pp_rule *rule;
	/* The time that it concerns, which is the most that a cure can save: as a share of the CPU
	 * time plus the time spent waiting for locks, and in seconds (0 if no event tells).
	 */
	double percent;
	double seconds;
	const struct pp_symbol *symbol; /* NULL if it concerns no one function */
	struct sym_line line; /* zeroed if unknown */
	const char *evidence; /* sentences */
	const char *remedy;
};

struct pp_advice {
	struct pp_profile *profile;
	double seconds; /* what 100 percent stands for; 0 if no event tells */
	VEC(struct pp_finding) findings; /* the most time at stake first */
};

/* Every rule, then one whose name is NULL. */
extern const struct pp_rule pp_rules[];

/* --threshold, if the profile's options have it, replaces those of the rules. The caller frees
 * @advice, also after a failure.
 */
int pp_advise(struct pp_advice *advice, struct pp_profile *profile, struct error *err);
void pp_advice_free(struct pp_advice *advice);

void pp_advice_write_text(const struct pp_advice *advice, FILE *out);
/* Adds the array "findings" of docs/advice.md to the object @parent. */
void pp_advice_add_json(const struct pp_advice *advice, struct pp_json *json, json_object *parent);

#endif
