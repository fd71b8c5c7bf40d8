/* Folds the call tree, and any arcs that OProfile recorded, into the call graph. */
#include "libpp/query/graph.h"

#include "libpp/profile/function.h"
#include "libpp/query/startup.h"

/* A function on the path from the root, and the call that led to it, if any. */
struct step {
	struct pp_vertex *vertex;
	struct pp_arc *arc;
};

struct builder {
	struct pp_graph graph;
	const struct pp_selection *selection;
	enum pp_identity identity;
	struct pp_tree tree;
	bool *is_startup; /* by node */
	bool has_labels; /* the tree's first level is the executables */
	bool has_arcs;
	struct pp_count *twig_counts;
	struct pp_callees twig_callees;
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
						   builder->selection->profile->split);
		must(intern_add(&builder->applications, &application->name,
				sizeof(application->name), &number));
	}
	key = (uint64_t)number << 32 | function;
	vertex = map_get(&builder->vertices, key);
	if (vertex)
		return vertex;
	vertex = must(calloc(1, sizeof(*vertex) + 2 * width * sizeof(*vertex->counts)));
	vertex->symbol = symbol;
	vertex->application = application;
	vertex->total = vertex->counts + width;
	vertex->index = builder->graph.vertices.count;
	must_push(&builder->graph.vertices, vertex);
	must(map_put(&builder->vertices, key, vertex));
	return vertex;
}

static struct pp_arc *find_arc(struct builder *builder, struct pp_vertex *caller,
			       struct pp_vertex *callee)
{
	uint64_t key = (uint64_t)caller->index << 32 | callee->index;
	struct pp_arc *arc = map_get(&builder->arcs, key);

	if (arc)
		return arc;
	arc = must(calloc(1, sizeof(*arc) + builder->tree.width * sizeof(*arc->counts)));
	arc->caller = caller;
	arc->callee = callee;
	must_push(&builder->graph.arcs, arc);
	must_push(&caller->callees, arc);
	must_push(&callee->callers, arc);
	must(map_put(&builder->arcs, key, arc));
	return arc;
}

static bool is_label(const struct builder *builder, uint32_t node)
{
	return builder->has_labels && !builder->tree.nodes.items[node].parent;
}

/* Lengthens the path by a function, through which @total passes. */
static struct pp_vertex *step_into(struct builder *builder, const struct pp_symbol *symbol,
				   uint32_t function, const struct pp_count *total)
{
	struct step step = { .vertex = find_vertex(builder, symbol, function) };
	size_t width = builder->tree.width;

	/* The outermost occurrence already holds the samples of those within it. */
	if (!step.vertex->open)
		pp_counts_add(step.vertex->total, total, width);
	step.vertex->open++;
	if (builder->has_arcs && builder->path.count) {
		struct pp_vertex *caller = builder->path.items[builder->path.count - 1].vertex;

		step.arc = find_arc(builder, caller, step.vertex);
		if (!step.arc->open)
			pp_counts_add(step.arc->counts, total, width);
		step.arc->open++;
	}
	must_push(&builder->path, step);
	return step.vertex;
}

static void step_out(struct builder *builder)
{
	struct step step = builder->path.items[--builder->path.count];

	step.vertex->open--;
	if (step.arc)
		step.arc->open--;
}

static void walk_twig(struct builder *builder, const struct pp_twig *twig)
{
	const struct pp_tree *tree = &builder->tree;
	struct pp_count *counts = builder->twig_counts;
	struct pp_callees *callees = &builder->twig_callees;

	memset(counts, 0, tree->width * sizeof(*counts));
	pp_counts_add_sample(counts, builder->selection, twig->run, twig->sample);
	callees->count = 0;
	pp_twig_expand(tree, builder->selection, twig, callees);
	for (size_t i = callees->count; i--;) {
		struct pp_callee callee = callees->items[i];
		struct pp_vertex *vertex =
			step_into(builder, callee.symbol, callee.function, counts);

		vertex->is_past_startup = true;
		if (!i)
			pp_counts_add(vertex->counts, counts, tree->width);
	}
	for (size_t i = 0; i < callees->count; i++)
		step_out(builder);
}

static void enter_node(uint32_t index, void *ctx)
{
	struct builder *builder = ctx;
	const struct pp_tree *tree = &builder->tree;
	const struct pp_node *node = &tree->nodes.items[index];
	uint32_t twig = index < tree->first_twigs.count ? tree->first_twigs.items[index] : 0;
	struct pp_vertex *vertex;

	if (is_label(builder, index)) {
		builder->executable = node->symbol->image;
		return;
	}
	vertex = step_into(builder, node->symbol, node->function, pp_tree_total(tree, index));
	pp_counts_add(vertex->counts, pp_tree_self(tree, index), tree->width);
	vertex->is_past_startup |= !builder->is_startup[index];
	for (; twig; twig = tree->twigs.items[twig - 1].next)
		walk_twig(builder, &tree->twigs.items[twig - 1]);
}

static void leave_node(uint32_t index, void *ctx)
{
	struct builder *builder = ctx;

	if (!is_label(builder, index))
		step_out(builder);
}

static void add_recorded_arc(struct builder *builder, const struct pp_sample *recorded)
{
	const struct pp_symbol *from = recorded->frame->caller->location->symbol;
	const struct pp_symbol *to = recorded->frame->location->symbol;
	size_t column = pp_sample_column(builder->selection, recorded);
	struct pp_count total = builder->selection->columns.items[column].total;
	struct pp_count count = recorded->count;
	struct pp_vertex *caller, *callee;

	if (builder->identity == PP_BY_FUNCTION) {
		from = pp_function_of(builder->selection->profile, from);
		to = pp_function_of(builder->selection->profile, to);
	}
	builder->executable = recorded->context->executable;
	caller = find_vertex(builder, from, from->index);
	callee = find_vertex(builder, to, to->index);
	count.weight = count.samples * (total.weight / total.samples);
	pp_count_add(&find_arc(builder, caller, callee)->counts[column], count);
}

static int compare_callers(const void *a, const void *b)
{
	const struct pp_arc *x = *(struct pp_arc **)a, *y = *(struct pp_arc **)b;

	if (x->counts[0].weight != y->counts[0].weight)
		return COMPARE(x->counts[0].weight, y->counts[0].weight);
	return strcmp(x->caller->symbol->name, y->caller->symbol->name);
}

static int compare_callees(const void *a, const void *b)
{
	const struct pp_arc *x = *(struct pp_arc **)a, *y = *(struct pp_arc **)b;

	if (x->counts[0].weight != y->counts[0].weight)
		return COMPARE(y->counts[0].weight, x->counts[0].weight);
	return strcmp(x->callee->symbol->name, y->callee->symbol->name);
}

static void mark_startup(struct builder *builder)
{
	const struct pp_tree *tree = &builder->tree;
	const struct pp_node *nodes = tree->nodes.items;

	builder->is_startup = must_allocate(bool, tree->nodes.count);
	builder->graph.startup_total = must_allocate(struct pp_count, tree->width);
	for (uint32_t first = nodes[0].first_child; first; first = nodes[first].next_sibling) {
		struct pp_chain chain = pp_startup_find(tree, first);

		vec_for_each(node, &chain)
			builder->is_startup[*node] = true;
		if (chain.count)
			pp_counts_add(builder->graph.startup_total, pp_tree_total(tree, first),
				      tree->width);
		vec_free(&chain);
	}
}

static struct pp_graph build(const struct pp_selection *selection, enum pp_identity identity,
			     bool has_arcs)
{
	struct builder builder = {
		.selection = selection,
		.identity = identity,
		.has_arcs = has_arcs,
		.twig_counts = must_allocate(struct pp_count, pp_selection_width(selection)),
		.has_labels =
			identity == PP_BY_SYMBOL && selection->profile->split & PP_SPLIT_LIBRARY,
	};
	struct pp_graph *graph = &builder.graph;

	builder.tree = pp_tree_build_trunk(
		selection, PP_KEYS(builder.has_labels ? "application" : ""), identity);
	mark_startup(&builder);
	pp_tree_walk(&builder.tree, enter_node, leave_node, &builder);
	graph->totals = must_allocate(struct pp_count, builder.tree.width);
	pp_counts_add(graph->totals, pp_tree_total(&builder.tree, 0), builder.tree.width);
	for (size_t i = 0; !selection->baseline && i < selection->arcs.count; i++)
		add_recorded_arc(&builder, &selection->arcs.items[i]);
	vec_for_each(vertex, &graph->vertices) {
		vec_sort(&(*vertex)->callers, compare_callers);
		vec_sort(&(*vertex)->callees, compare_callees);
	}
	pp_tree_free(&builder.tree);
	free(builder.is_startup);
	free(builder.twig_counts);
	vec_free(&builder.twig_callees);
	intern_free(&builder.applications);
	map_free(&builder.vertices);
	map_free(&builder.arcs);
	vec_free(&builder.path);
	return builder.graph;
}

struct pp_graph pp_graph_build(const struct pp_selection *selection, enum pp_identity identity)
{
	return build(selection, identity, true);
}

struct pp_graph pp_graph_build_totals(const struct pp_selection *selection)
{
	return build(selection, PP_BY_FUNCTION, false);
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
	free(graph->startup_total);
}
