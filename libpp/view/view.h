/* The views. Each asks a query and returns a table; none prints. */
#ifndef LIBPP_VIEW_VIEW_H
#define LIBPP_VIEW_VIEW_H

#include "libpp/query/selection.h"

/* What a view is asked. */
struct pp_question {
	const struct pp_selection *selection;
	struct pp_keys keys;
	const char *argument; /* the value of the view's option, or NULL */
	double threshold; /* percent */
	bool has_threshold;
	bool is_reversed;
	bool folds_startup; /* in --total and the trees; not with a baseline */
};

typedef int pp_view_fn(const struct pp_question *question, struct pp_table *table,
		       struct error *err);

enum pp_view_stacks {
	PP_STACKS_UNUSED,
	PP_STACKS_HELP, /* it is right without them, if less exact */
	PP_STACKS_OR_ARCS, /* without either it is empty */
	PP_STACKS_REQUIRED,
};

struct pp_view {
	const char *name; /* of its table in JSON */
	pp_view_fn *make;
	/* opreport's option for it, or NULL. Views that share one differ in the value. */
	const char *option;
	const char *value; /* NULL if it takes none, or any that is described as @any_value */
	const char *any_value;
	const char *help;

	const char *keys; /* unless --by is given; NULL if it takes no keys */
	const char *other_keys; /* that it always uses, or NULL */
	enum pp_view_stacks stacks;
	bool only_graph; /* as in struct pp_needs, for a command that makes no other view */
	bool only_chosen_symbols;
	bool chooses_waiters;
	unsigned int traced; /* the kinds of entry that it lists. Such a view compares no runs */
	bool mixes_repeats; /* so it cannot compare their means */
	bool leaves_rows_out; /* so it cannot vouch that nothing grew */
};

/* Every view, then a row without a name. */
extern const struct pp_view pp_views[];

/* The first of that name and, unless it is NULL, that value. */
const struct pp_view *pp_view_named(const char *name, const char *value);
/* Those of our own list @names or, if that is NULL, the view's. */
struct pp_keys pp_view_keys(const struct pp_view *view, const char *names);
void pp_view_add_needs(const struct pp_view *view, const struct pp_keys *keys,
		       struct pp_needs *needs);
/* Fills a zeroed table, which the caller frees also after a failure. -ENODATA if the profile has
 * nothing of the kind.
 */
int pp_view_make(const struct pp_view *view, const struct pp_question *question,
		 struct pp_table *table, struct error *err);
/* Fails, or notes it, if @run lacks the stacks that are wanted. */
int pp_view_check_stacks(const struct pp_selection *run, enum pp_view_stacks wanted,
			 struct error *err);

#endif
