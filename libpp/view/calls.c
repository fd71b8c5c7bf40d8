/* The tables that come from stacks: --total, --tree, and --callgraph as CSV or JSON. */
#include "libpp/query/graph.h"
#include "libpp/view/listing.h"

/* Percent. A whole tree has a row for nearly every sample. */
#define DEFAULT_TREE_THRESHOLD 0.5

/* A vertex, an arc or a node, with what it is sorted by. */
struct ranked {
	double rank;
	const char *name;
	uint32_t index;
	uint32_t depth;
};

struct ranking {
	struct ranked *items;
	size_t count;
	size_t capacity;
};

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	return COMPARE(y->rank, x->rank) ?: strcmp(x->name, y->name) ?: COMPARE(x->index, y->index);
}

static int compare_reversed(const void *a, const void *b)
{
	return compare_ranked(b, a);
}

#define SYMBOL_FIELDS(prefix)                                      \
	{ prefix "image", PP_FIELD_PATH, false, false },           \
		{ prefix "inlined", PP_FIELD_FLAG, false, false }, \
	{                                                          \
		prefix "symbol", PP_FIELD_TEXT, false, false       \
	}
#define SYMBOL_CELLS(symbol) \
	PP_TEXT((symbol)->image->name), PP_INTEGER((symbol)->is_inlined), PP_TEXT((symbol)->name)

static int list_vertices(struct pp_listing *listing, const struct pp_graph *graph, size_t column,
			 struct ranking *ranking)
{
	vec_for_each(vertex, &graph->vertices) {
		const struct ranked ranked = { pp_listing_rank(listing, column, (*vertex)->total),
					       (*vertex)->entry.symbol->name, (*vertex)->index, 0 };

		if ((*vertex)->entry.symbol->is_selected && vec_push(ranking, ranked))
			return -ENOMEM;
	}
	vec_sort(ranking, compare_ranked);
	vec_for_each(ranked, ranking) {
		const struct pp_vertex *vertex = graph->vertices.items[ranked->index];
		const struct pp_cell cells[] = { SYMBOL_CELLS(vertex->entry.symbol) };

		pp_listing_add(listing, column, cells, vertex->total, vertex->counts, ranked->name);
	}
	return 0;
}

static int list_arcs(struct pp_listing *listing, const struct pp_graph *graph, size_t column,
		     struct ranking *ranking)
{
	for (uint32_t i = 0; i < graph->arcs.count; i++) {
		const struct pp_arc *arc = graph->arcs.items[i];
		const struct pp_symbol *callee = arc->callee->entry.symbol;
		const struct ranked ranked = { pp_listing_rank(listing, column, arc->counts),
					       callee->name, i, 0 };

		if ((arc->caller->entry.symbol->is_selected || callee->is_selected) &&
		    vec_push(ranking, ranked))
			return -ENOMEM;
	}
	vec_sort(ranking, compare_ranked);
	vec_for_each(ranked, ranking) {
		const struct pp_arc *arc = graph->arcs.items[ranked->index];
		const struct pp_cell cells[] = { SYMBOL_CELLS(arc->caller->entry.symbol),
						 SYMBOL_CELLS(arc->callee->entry.symbol) };

		pp_listing_add(listing, column, cells, arc->counts, NULL, ranked->name);
	}
	return 0;
}

static int report_graph(struct pp_report *report, bool lists_arcs, struct error *err)
{
	static const struct pp_field vertex_fields[] = { SYMBOL_FIELDS("") };
	static const struct pp_field arc_fields[] = { SYMBOL_FIELDS("caller_"), SYMBOL_FIELDS("") };
	struct pp_listing listing = { .report = report, .has_self = !lists_arcs };
	struct pp_graph graph = { 0 };
	int ret = pp_graph_build(&graph, report, false);

	listing.totals = graph.totals;
	listing.row_count = lists_arcs ? graph.arcs.count : graph.vertices.count;
	if (lists_arcs)
		pp_listing_begin(&listing, "calls", arc_fields, ARRAY_SIZE(arc_fields));
	else
		pp_listing_begin(&listing, "totals", vertex_fields, ARRAY_SIZE(vertex_fields));
	for (size_t column = 0; !ret && column < report->profile->columns.count; column++) {
		struct ranking ranking = { 0 };

		ret = (lists_arcs ? list_arcs : list_vertices)(&listing, &graph, column, &ranking);
		vec_free(&ranking);
	}
	ret = pp_listing_finish(&listing, ret, err);
	pp_graph_free(&graph);
	return ret;
}

int pp_report_totals(struct pp_report *report, struct error *err)
{
	return report_graph(report, false, err);
}

int pp_report_arcs(struct pp_report *report, struct error *err)
{
	return report_graph(report, true, err);
}

static double tree_threshold(const struct pp_report *report)
{
	return report->options->has_threshold ? report->options->threshold : DEFAULT_TREE_THRESHOLD;
}

static bool is_shown(const struct pp_listing *listing, const struct pp_count *counts, size_t column)
{
	const struct pp_report *report = listing->report;

	for (size_t i = column; i < pp_report_width(report); i += report->profile->columns.count)
		if (pp_counts_reach(&counts[i], &listing->totals[i], 1, tree_threshold(report)))
			return true;
	return false;
}

/* Pushes the children of @parent so that the first to be listed is on top. */
static int push_children(struct ranking *stack, const struct pp_listing *listing,
			 const struct pp_tree *tree, size_t column, struct ranked parent)
{
	size_t first = stack->count;

	for (uint32_t node = tree->nodes.items[parent.index].first_child; node;
	     node = tree->nodes.items[node].next_sibling) {
		const struct pp_count *counts = pp_tree_total(tree, node);
		const struct ranked ranked = { pp_listing_rank(listing, column, counts),
					       tree->nodes.items[node].symbol->name, node,
					       parent.index ? parent.depth + 1 : 0 };

		if (is_shown(listing, counts, column) && vec_push(stack, ranked))
			return -ENOMEM;
	}
	if (stack->count > first)
		qsort(stack->items + first, stack->count - first, sizeof(*stack->items),
		      compare_reversed);
	return 0;
}

static int list_nodes(struct pp_listing *listing, const struct pp_tree *tree, size_t column)
{
	struct ranking stack = { 0 };
	int ret = push_children(&stack, listing, tree, column, (struct ranked){ 0 });

	while (!ret && stack.count) {
		struct ranked top = stack.items[--stack.count];
		const struct pp_cell cells[] = {
			PP_INTEGER(top.depth), SYMBOL_CELLS(tree->nodes.items[top.index].symbol)
		};

		pp_listing_add(listing, column, cells, pp_tree_total(tree, top.index),
			       pp_tree_self(tree, top.index), top.name);
		ret = push_children(&stack, listing, tree, column, top);
	}
	vec_free(&stack);
	return ret;
}

int pp_report_tree(struct pp_report *report, struct error *err)
{
	static const struct pp_field fields[] = { { "depth", PP_FIELD_DEPTH, false, false },
						  SYMBOL_FIELDS("") };
	struct pp_listing listing = { .report = report,
				      .has_self = !report->is_bottom_up,
				      .is_pruned = true };
	struct pp_tree built = { 0 }, inverted = { 0 };
	const struct pp_tree *tree = report->is_bottom_up ? &inverted : &built;
	int ret = pp_tree_build(&built, report, &(struct pp_key_list){ 0 });

	if (!ret && report->is_bottom_up)
		ret = pp_tree_invert(&inverted, &built, tree_threshold(report));
	if (!ret) {
		listing.totals = pp_tree_total(tree, 0);
		listing.row_count = tree->nodes.count;
	}
	pp_listing_begin(&listing, report->is_bottom_up ? "bottom-up" : "top-down", fields,
			 ARRAY_SIZE(fields));
	for (size_t column = 0; !ret && column < report->profile->columns.count; column++)
		ret = list_nodes(&listing, tree, column);
	ret = pp_listing_finish(&listing, ret, err);
	pp_tree_free(&inverted);
	pp_tree_free(&built);
	return ret;
}
