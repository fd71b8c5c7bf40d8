/* The tables that come from stacks: --total, --tree, and --callgraph as CSV or JSON. */
#include "libpp/query/graph.h"
#include "libpp/query/startup.h"
#include "libpp/view/listing.h"

/* Percent. A whole tree has a row for nearly every sample. */
#define DEFAULT_TREE_THRESHOLD 0.5
#define UNLISTED_WORTH_A_NOTE 10
/* Percent. A start-up frame that has this much of its own keeps its row in --total. */
#define STARTUP_WORTH_A_ROW 1

static const struct pp_listed caller_fields[] = {
	{ .name = "caller_image", .type = PP_FIELD_PATH, .is_key = true },
	{ .name = "caller_inlined", .type = PP_FIELD_FLAG, .is_key = true },
	{ .name = "caller_symbol", .type = PP_FIELD_TEXT, .is_key = true },
};
static const struct pp_listed function_fields[] = {
	{ .name = "image", .type = PP_FIELD_PATH, .is_key = true },
	{ .name = "inlined", .type = PP_FIELD_FLAG, .is_key = true },
	{ .name = "symbol", .type = PP_FIELD_TEXT, .is_key = true },
};
static const struct pp_listed self_fields[] = {
	{ .name = "self_samples", .type = PP_FIELD_INTEGER, .twin = PP_DROPPED },
	{ .name = "self_percent", .type = PP_FIELD_SHARE, .twin = PP_DROPPED },
	{ .name = "self_weight", .type = PP_FIELD_INTEGER, .is_detail = true, .twin = PP_DROPPED },
};

static struct pp_item item_of(const struct pp_listing *listing, const void *subject,
			      const struct pp_symbol *symbol, struct pp_amount amount)
{
	return (struct pp_item){
		.subject = subject,
		.name = pp_selection_title(listing->question->selection, symbol),
		.amount = amount,
		.breaks_ties_by_name = true,
	};
}

static void describe_function(const struct pp_listing *listing, const struct pp_symbol *symbol,
			      struct pp_cells *cells)
{
	must_push(cells, PP_TEXT(symbol->image->name));
	must_push(cells, PP_INTEGER(symbol->inlined != NULL));
	must_push(cells, PP_TEXT(pp_selection_title(listing->question->selection, symbol)));
}

static void describe_vertex(const struct pp_listing *listing, const struct pp_item *item,
			    enum pp_run run, struct pp_cells *cells)
{
	const struct pp_vertex *vertex = item->subject;
	const struct pp_amount *amount = &item->amount;

	pp_describe_event(listing, amount->column, cells);
	describe_function(listing, vertex->symbol, cells);
	pp_describe_counts(amount->counts[run], amount->wholes[run], cells);
	pp_describe_counts(vertex->counts[amount->column], amount->wholes[PP_NOW], cells);
}

static bool is_only_startup(const struct pp_graph *graph, const struct pp_vertex *vertex,
			    size_t column)
{
	return !vertex->is_past_startup && vertex->total[column].weight &&
	       pp_share(vertex->counts[column], graph->totals[column]) < STARTUP_WORTH_A_ROW;
}

/* A vertex for all the functions that are only start-up frames in @column, with the image of the
 * heaviest; or NULL if they are too few. The caller frees it.
 */
static struct pp_vertex *fold_startup(const struct pp_selection *selection,
				      const struct pp_graph *graph, size_t column)
{
	const struct pp_vertex *heaviest = NULL;
	struct pp_count own = { 0 };
	struct pp_vertex *folded;
	size_t count = 0;

	vec_for_each(item, &graph->vertices) {
		const struct pp_vertex *vertex = *item;

		if (!is_only_startup(graph, vertex, column))
			continue;
		if (!heaviest || vertex->total[column].weight > heaviest->total[column].weight)
			heaviest = vertex;
		pp_count_add(&own, vertex->counts[column]);
		count++;
	}
	if (count < 2)
		return NULL;
	folded = must(calloc(1, sizeof(*folded) + pp_selection_width(selection) * sizeof(own)));
	folded->symbol = pp_startup_symbol(selection->profile, heaviest->symbol, count);
	folded->total = graph->startup_total;
	folded->counts[column] = own;
	return folded;
}

static void push_vertex(struct pp_items *items, const struct pp_listing *listing,
			const struct pp_graph *graph, const struct pp_vertex *vertex, size_t column)
{
	const struct pp_selection *selection = listing->question->selection;
	struct pp_amount amount = pp_amount_of(selection, column, vertex->total, graph->totals);

	if (pp_selection_has_symbol(selection, vertex->symbol))
		must_push(items, item_of(listing, vertex, vertex->symbol, amount));
}

static void list_vertices(struct pp_listing *listing, const struct pp_graph *graph, size_t column)
{
	AUTO_FREE struct pp_vertex *folded = NULL;
	struct pp_items items = { 0 };

	if (listing->question->folds_startup)
		folded = fold_startup(listing->question->selection, graph, column);
	vec_for_each(vertex, &graph->vertices)
		if (!folded || !is_only_startup(graph, *vertex, column))
			push_vertex(&items, listing, graph, *vertex, column);
	if (folded)
		push_vertex(&items, listing, graph, folded, column);
	pp_listing_add_sorted(listing, &items);
}

int pp_view_totals(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	const struct pp_selection *selection = question->selection;
	struct pp_graph graph = pp_graph_build_totals(selection);
	struct pp_listing listing = {
		.question = question,
		.table = table,
		.describe = describe_vertex,
		.row_count = graph.vertices.count,
	};

	pp_listing_add_event(&listing);
	pp_listing_add_fields(&listing, function_fields, ARRAY_SIZE(function_fields));
	pp_listing_add_counts(&listing);
	pp_listing_add_fields(&listing, self_fields, ARRAY_SIZE(self_fields));
	for (size_t column = 0; column < selection->columns.count; column++)
		list_vertices(&listing, &graph, column);
	pp_listing_finish(&listing, graph.totals);
	pp_graph_free(&graph);
	return 0;
}

static void describe_arc(const struct pp_listing *listing, const struct pp_item *item,
			 enum pp_run run, struct pp_cells *cells)
{
	const struct pp_arc *arc = item->subject;

	pp_describe_event(listing, item->amount.column, cells);
	describe_function(listing, arc->caller->symbol, cells);
	describe_function(listing, arc->callee->symbol, cells);
	pp_describe_counts(item->amount.counts[run], item->amount.wholes[run], cells);
}

int pp_view_calls(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	const struct pp_selection *selection = question->selection;
	struct pp_listing listing = { .question = question,
				      .table = table,
				      .describe = describe_arc };
	struct pp_graph graph;

	if (selection->baseline && (selection->arcs.count || selection->baseline->arcs.count)) {
		error_format(err, 0, "the single calls that OProfile kept cannot be compared");
		error_remedy(err, "Compare the functions, with --symbols.");
		return -ENOTSUP;
	}
	graph = pp_graph_build(selection, PP_BY_FUNCTION);
	listing.row_count = graph.arcs.count;
	pp_listing_add_event(&listing);
	pp_listing_add_fields(&listing, caller_fields, ARRAY_SIZE(caller_fields));
	pp_listing_add_fields(&listing, function_fields, ARRAY_SIZE(function_fields));
	pp_listing_add_counts(&listing);
	for (size_t column = 0; column < selection->columns.count; column++) {
		struct pp_items items = { 0 };

		vec_for_each(at, &graph.arcs) {
			const struct pp_arc *arc = *at;
			struct pp_amount amount =
				pp_amount_of(selection, column, arc->counts, graph.totals);

			if (pp_selection_has_symbol(selection, arc->caller->symbol) ||
			    pp_selection_has_symbol(selection, arc->callee->symbol))
				must_push(&items,
					  item_of(&listing, arc, arc->callee->symbol, amount));
		}
		pp_listing_add_sorted(&listing, &items);
	}
	pp_listing_finish(&listing, graph.totals);
	pp_graph_free(&graph);
	return 0;
}

struct shown_tree {
	struct pp_tree tree;
	bool has_self;
};

static double tree_threshold(const struct pp_question *question)
{
	return question->has_threshold ? question->threshold : DEFAULT_TREE_THRESHOLD;
}

static void describe_node(const struct pp_listing *listing, const struct pp_item *item,
			  enum pp_run run, struct pp_cells *cells)
{
	const struct shown_tree *shown = listing->ctx;
	const struct pp_node *node = item->subject;
	const struct pp_count *self = pp_tree_self(&shown->tree, node - shown->tree.nodes.items);
	const struct pp_amount *amount = &item->amount;

	pp_describe_event(listing, amount->column, cells);
	must_push(cells, PP_INTEGER(item->depth));
	describe_function(listing, node->symbol, cells);
	pp_describe_counts(amount->counts[run], amount->wholes[run], cells);
	if (shown->has_self)
		pp_describe_counts(self[amount->column], amount->wholes[PP_NOW], cells);
}

/* Pushes the children of @parent so that the first to be listed is on top. */
static void push_children(struct pp_items *stack, const struct pp_listing *listing,
			  const struct pp_node *parent, size_t column, uint32_t depth)
{
	const struct pp_selection *selection = listing->question->selection;
	const struct pp_tree *tree = &((const struct shown_tree *)listing->ctx)->tree;
	struct pp_items children = { 0 };

	for (uint32_t at = parent->first_child; at; at = tree->nodes.items[at].next_sibling) {
		const struct pp_node *node = &tree->nodes.items[at];
		struct pp_amount amount = pp_amount_of(selection, column, pp_tree_total(tree, at),
						       pp_tree_total(tree, 0));

		if (pp_counts_reach(amount.counts, amount.wholes, pp_selection_run_count(selection),
				    tree_threshold(listing->question)))
			must_push(&children, item_of(listing, node, node->symbol, amount));
	}
	pp_listing_sort(listing, children.items, children.count);
	while (children.count) {
		struct pp_item child = children.items[--children.count];

		child.depth = depth;
		must_push(stack, child);
	}
	vec_free(&children);
}

/* The weight whose innermost function has this row. */
static uint64_t own_weight(const struct shown_tree *shown, const struct pp_item *item)
{
	const struct pp_node *node = item->subject;

	if (shown->has_self)
		return pp_tree_self(&shown->tree,
				    node - shown->tree.nodes.items)[item->amount.column]
			.weight;
	return item->depth ? 0 : item->amount.counts[PP_NOW].weight;
}

static void note_unlisted(const struct pp_question *question, uint64_t listed, uint64_t all)
{
	if (!question->has_threshold &&
	    100.0 * (all - listed) > UNLISTED_WORTH_A_NOTE * (double)all)
		pp_note(question->selection->notes,
			"much of the profile is in rows under %g%%, which a tree has only with --threshold=0",
			DEFAULT_TREE_THRESHOLD);
}

static void list_tree(const struct pp_question *question, struct pp_table *table,
		      struct shown_tree shown)
{
	static const struct pp_listed depth = { .name = "depth",
						.type = PP_FIELD_DEPTH,
						.is_key = true };
	struct pp_listing listing = {
		.question = question,
		.table = table,
		.describe = describe_node,
		.ctx = &shown,
		.row_count = shown.tree.nodes.count,
		.is_pruned = true,
	};
	struct pp_items stack = { 0 };

	pp_listing_add_event(&listing);
	pp_listing_add_fields(&listing, &depth, 1);
	pp_listing_add_fields(&listing, function_fields, ARRAY_SIZE(function_fields));
	pp_listing_add_counts(&listing);
	if (shown.has_self)
		pp_listing_add_fields(&listing, self_fields, ARRAY_SIZE(self_fields));
	for (size_t column = 0; column < question->selection->columns.count; column++) {
		uint64_t listed = 0;

		push_children(&stack, &listing, shown.tree.nodes.items, column, 0);
		while (stack.count) {
			struct pp_item top = stack.items[--stack.count];

			pp_listing_add(&listing, &top);
			push_children(&stack, &listing, top.subject, column, top.depth + 1);
			listed += own_weight(&shown, &top);
		}
		note_unlisted(question, listed, pp_tree_total(&shown.tree, 0)[column].weight);
	}
	vec_free(&stack);
	pp_listing_finish(&listing, pp_tree_total(&shown.tree, 0));
	pp_tree_free(&shown.tree);
}

static struct pp_tree build_tree(const struct pp_question *question)
{
	struct pp_tree tree = pp_tree_build(question->selection, PP_KEYS(""), PP_BY_FUNCTION);

	if (question->folds_startup)
		pp_startup_fold(&tree, question->selection->profile);
	return tree;
}

int pp_view_top_down(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	struct pp_tree tree = build_tree(question);

	list_tree(question, table, (struct shown_tree){ .tree = tree, .has_self = true });
	return 0;
}

int pp_view_bottom_up(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	struct pp_tree tree = build_tree(question);
	struct pp_tree inverted = pp_tree_invert(&tree, tree_threshold(question));

	pp_tree_free(&tree);
	list_tree(question, table, (struct shown_tree){ .tree = inverted });
	return 0;
}
