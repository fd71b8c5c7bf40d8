/* The call graph: each function once, with its callers and callees. A sample counts once for a
 * function and once for a call, however often its stack repeats them.
 */
#ifndef LIBPP_QUERY_GRAPH_H
#define LIBPP_QUERY_GRAPH_H

#include "libpp/query/tree.h"

struct pp_arcs {
	struct pp_arc **items;
	size_t count;
	size_t capacity;
};

struct pp_vertex {
	const struct pp_symbol *symbol;
	const struct pp_image *application;
	struct pp_count *total; /* with those of its callees; from whole stacks only */
	struct pp_arcs callers; /* smallest first */
	struct pp_arcs callees; /* largest first */
	bool is_past_startup; /* it is on some stack other than as a start-up frame */
	uint32_t index;
	uint32_t open; /* while building: how often it is on the path */
	struct pp_count counts[]; /* its own samples */
};

struct pp_arc {
	struct pp_vertex *caller;
	struct pp_vertex *callee;
	uint32_t open;
	struct pp_count counts[];
};

/* Every array of counts has pp_selection_width() of them. */
struct pp_graph {
	VEC(struct pp_vertex *) vertices;
	struct pp_arcs arcs;
	struct pp_count *totals;
	struct pp_count *startup_total; /* of the stacks that begin with start-up frames */
};

/* By symbol, a library's function also has a vertex for each application that the profile's
 * split keeps apart.
 */
struct pp_graph pp_graph_build(const struct pp_selection *selection, enum pp_identity identity);
/* By function, and without the arcs of stacks. */
struct pp_graph pp_graph_build_totals(const struct pp_selection *selection);
void pp_graph_free(struct pp_graph *graph);

#endif
