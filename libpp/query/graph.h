/* The call graph: each function once, with its callers and callees. A sample counts once for a
 * function and once for a call, however often its stack repeats them.
 */
#ifndef LIBPP_QUERY_GRAPH_H
#define LIBPP_QUERY_GRAPH_H

#include "libpp/compat/layout.h"
#include "libpp/query/tree.h"

struct pp_arc;

struct pp_arcs {
	struct pp_arc **items;
	size_t count;
	size_t capacity;
};

struct pp_vertex {
	/* Its counts are the vertex's own samples, and its item is the vertex. */
	struct pp_entry entry;
	struct pp_count *total; /* with those of its callees; from whole stacks only */
	struct pp_arcs callers; /* smallest first */
	struct pp_arcs callees; /* largest first */
	uint32_t index;
	uint32_t open; /* while building: how often it is on the path */
	struct pp_count counts[];
};

struct pp_arc {
	struct pp_vertex *caller;
	struct pp_vertex *callee;
	uint32_t open;
	struct pp_count counts[];
};

/* Every array of counts has pp_report_width() of them. */
struct pp_graph {
	VEC(struct pp_vertex *) vertices;
	struct pp_arcs arcs;
	struct pp_count *totals;
};

/* Fills a zeroed graph, which the caller frees also after a failure: 0 or -ENOMEM. With
 * @by_application, a library's function has a vertex for each application that the view keeps
 * apart.
 */
int pp_graph_build(struct pp_graph *graph, const struct pp_report *report, bool by_application);
void pp_graph_free(struct pp_graph *graph);

#endif
