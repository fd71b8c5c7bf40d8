/* Folds the call tree, and any arcs that OProfile recorded, into the call graph. */
#include "libpp/query/graph.h"

/* A function on the path from the root, and the call that led to it, if any. */
struct step {
	struct pp_vertex *vertex;
	struct pp_arc *arc;
};

struct builder {
	struct pp_graph *graph;
	const struct pp_profile *profile;
	struct pp_tree tree;
	bool has_labels; /* the tree's first level is the executables */
	const struct pp_image *executable;
	struct intern applications;
	struct map vertices;
	struct map arcs;
	VEC(struct step) path;
};

static struct pp_vertex *find_vertex(struct builder *builder, const struct pp_symbol *symbol,
				     uint32_t function)
{
	const struct pp_image *application = symbol->image;
	size_t width = builder->tree.width;
	struct pp_vertex *vertex;
	uint32_t number = 0;
	uint64_t key;

	if (builder->has_labels) {
		application = pp_image_application(symbol->image, builder->executable,
						   builder->profile->split);
		if (intern_add(&builder->applications, &application->name,
			       sizeof(application->name), &number) < 0)
			return NULL;
	}
	key = (uint64_t)number << 32 | function;
	vertex = map_get(&builder->vertices, key);
	if (vertex)
		return vertex;
	vertex = calloc(1, sizeof(*vertex) + 2 * width * sizeof(*vertex->counts));
	if (!vertex || vec_push(&builder->graph->vertices, vertex)) {
		free(vertex);
		return NULL;
	}
	vertex->entry =
		(struct pp_entry){ symbol, symbol->image, application, vertex->counts, vertex };
	vertex->total = vertex->counts + width;
	vertex->index = builder->graph->vertices.count - 1;
	return map_put(&builder->vertices, key, vertex) ? NULL : vertex;
}

static struct pp_arc *find_arc(struct builder *builder, struct pp_vertex *caller,
			       struct pp_vertex *callee)
{
	uint64_t key = (uint64_t)caller->index << 32 | callee->index;
	struct pp_arc *arc = map_get(&builder->arcs, key);

	if (arc)
		return arc;
	arc = calloc(1, sizeof(*arc) + builder->tree.width * sizeof(*arc->counts));
	if (!arc || vec_push(&builder->graph->arcs, arc)) {
		free(arc);
		return NULL;
	}
	arc->caller = caller;
	arc->callee = callee;
	if (vec_push(&caller->callees, arc) || vec_push(&callee->callers, arc) ||
	    map_put(&builder->arcs, key, arc))
		return NULL;
	return arc;
}

static bool is_label(const struct builder *builder, uint32_t node)
{
	return builder->has_labels && !builder->tree.nodes.items[node].parent;
}

static int enter_node(uint32_t index, void *ctx)
{
	struct builder *builder = ctx;
	const struct pp_tree *tree = &builder->tree;
	const struct pp_node *node = &tree->nodes.items[index];
	struct step step = { 0 };

	if (is_label(builder, index)) {
		builder->executable = node->symbol->image;
		return 0;
	}
	step.vertex = find_vertex(builder, node->symbol, node->function);
	if (!step.vertex)
		return -ENOMEM;
	pp_counts_add(step.vertex->counts, pp_tree_self(tree, index), tree->width);
	/* The outermost occurrence already holds the samples of those within it. */
	if (!step.vertex->open++)
		pp_counts_add(step.vertex->total, pp_tree_total(tree, index), tree->width);
	if (builder->path.count) {
		step.arc = find_arc(builder, builder->path.items[builder->path.count - 1].vertex,
				    step.vertex);
		if (!step.arc)
			return -ENOMEM;
		if (!step.arc->open++)
			pp_counts_add(step.arc->counts, pp_tree_total(tree, index), tree->width);
	}
	return vec_push(&builder->path, step);
}

static int leave_node(uint32_t index, void *ctx)
{
	struct builder *builder = ctx;
	struct step step;

	if (is_label(builder, index))
		return 0;
	step = builder->path.items[--builder->path.count];
	step.vertex->open--;
	if (step.arc)
		step.arc->open--;
	return 0;
}

static int add_recorded_arc(struct builder *builder, const struct pp_sample *recorded)
{
	const struct pp_symbol *from = recorded->frame->caller->location->symbol;
	const struct pp_symbol *to = recorded->frame->location->symbol;
	const struct pp_column *column =
		&builder->profile->columns.items[recorded->context->column];
	struct pp_count count = recorded->count;
	struct pp_vertex *caller, *callee;
	struct pp_arc *arc;

	builder->executable = recorded->context->executable;
	caller = find_vertex(builder, from, from->index);
	callee = find_vertex(builder, to, to->index);
	arc = caller && callee ? find_arc(builder, caller, callee) : NULL;
	if (!arc)
		return -ENOMEM;
	count.weight = count.samples * (column->total.weight / column->total.samples);
	pp_count_add(&arc->counts[recorded->context->column], count);
	return 0;
}

static int compare_callers(const void *a, const void *b)
{
	const struct pp_arc *x = *(struct pp_arc **)a, *y = *(struct pp_arc **)b;

	return COMPARE(x->counts[0].weight, y->counts[0].weight) ?:
		       strcmp(x->caller->entry.symbol->name, y->caller->entry.symbol->name);
}

static int compare_callees(const void *a, const void *b)
{
	const struct pp_arc *x = *(struct pp_arc **)a, *y = *(struct pp_arc **)b;

	return COMPARE(y->counts[0].weight, x->counts[0].weight) ?:
		       strcmp(x->callee->entry.symbol->name, y->callee->entry.symbol->name);
}

static int fold(struct builder *builder, const struct pp_report *report)
{
	struct pp_graph *graph = builder->graph;

	graph->totals = calloc(builder->tree.width, sizeof(*graph->totals));
	if (!graph->totals || pp_tree_walk(&builder->tree, enter_node, leave_node, builder))
		return -ENOMEM;
	pp_counts_add(graph->totals, pp_tree_total(&builder->tree, 0), builder->tree.width);
	for (size_t i = 0; !report->baseline && i < report->profile->arcs.count; i++)
		if (add_recorded_arc(builder, &report->profile->arcs.items[i]))
			return -ENOMEM;
	vec_for_each(vertex, &graph->vertices) {
		vec_sort(&(*vertex)->callers, compare_callers);
		vec_sort(&(*vertex)->callees, compare_callees);
	}
	return 0;
}

int pp_graph_build(struct pp_graph *graph, const struct pp_report *report, bool by_application)
{
	struct builder builder = {
		.graph = graph,
		.profile = report->profile,
		.has_labels = by_application && report->profile->split & PP_SPLIT_LIBRARY,
	};
	struct pp_key_list roots = { 0 };
	int ret;

	if (builder.has_labels)
		pp_key_list_add(&roots, PP_KEY_APPLICATION);
	ret = pp_tree_build(&builder.tree, report, &roots) ?: fold(&builder, report);
	pp_tree_free(&builder.tree);
	intern_free(&builder.applications);
	map_free(&builder.vertices);
	map_free(&builder.arcs);
	vec_free(&builder.path);
	return ret;
}

void pp_graph_free(struct pp_graph *graph)
{
	vec_for_each(vertex, &graph->vertices) {
		vec_free(&(*vertex)->callers);
		vec_free(&(*vertex)->callees);
		free(*vertex);
	}
	vec_for_each(arc, &graph->arcs)
		free(*arc);
	vec_free(&graph->vertices);
	vec_free(&graph->arcs);
	free(graph->totals);
}
