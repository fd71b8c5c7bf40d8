/* Builds call trees. Each frame and each address is converted once, however many stacks share it,
 * and nothing recurses, however deep they are.
 */
#include "libpp/query/tree.h"

#include "libpp/profile/progress.h"
#include "libpp/profile/stacks.h"
#include "libpp/query/match.h"
#include "libpp/query/thickness.h"

/* Percent. Start-up frames are found among the nodes, and have a hundred times as much. */
#define LEAST_IN_TRUNK 0.01F

/* Where a location's functions are in the tree's callees, innermost first. */
struct pp_span {
	uint32_t first;
	uint32_t count;
};

/* The node that a frame last led to, which holds only beneath the same labels. */
struct reached {
	uint32_t root;
	uint32_t node;
};

struct builder {
	struct pp_tree tree;
	const struct pp_keys *roots;
	enum pp_identity identity;
	bool allows_twigs;
	/* In a comparison, functions are numbered by their matched names. */
	struct pp_matcher *matcher;
	struct intern functions;
	VEC(const struct pp_frame *) pending;
	/* For the run that is being added. */
	const struct pp_profile *profile;
	struct pp_calls calls;
	struct pp_span *spans;
	struct reached *reached;
	float *thickness; /* NULL if it gets no twigs */
};

static void add_node(struct pp_tree *tree, struct pp_node node)
{
	if (tree->nodes.count == UINT32_MAX)
		must_stop();
	for (size_t i = 0; i < 2 * tree->width; i++)
		must_push(&tree->counts, (struct pp_count){ 0 });
	must_push(&tree->nodes, node);
}

/* The child of @parent for @function, which is made if need be. */
static uint32_t child_of(struct pp_tree *tree, uint32_t parent, const struct pp_symbol *symbol,
			 uint32_t function)
{
	uint64_t key = (uint64_t)parent << 32 | function;
	uintptr_t child = (uintptr_t)map_get(&tree->children, key);

	if (child)
		return child;
	child = tree->nodes.count;
	add_node(tree, (struct pp_node){ .symbol = symbol,
					 .function = function,
					 .parent = parent,
					 .next_sibling = tree->nodes.items[parent].first_child });
	must(map_put(&tree->children, key, (void *)child));
	tree->nodes.items[parent].first_child = child;
	return child;
}

static uint32_t function_of(struct builder *builder, const struct pp_symbol *symbol)
{
	uint32_t function = symbol->index;

	if (builder->matcher) {
		const char *names[] = { pp_match_home(builder->matcher, symbol),
					pp_match_function(builder->matcher, symbol) };

		must(intern_add(&builder->functions, names, sizeof(names), &function));
	} else if (builder->identity == PP_BY_FUNCTION) {
		function = pp_function_of(builder->profile, symbol)->index;
	}
	return function;
}

static uint32_t enter_symbol(struct builder *builder, uint32_t node, const struct pp_symbol *symbol)
{
	return child_of(&builder->tree, node, symbol, function_of(builder, symbol));
}

static struct pp_span expand(struct builder *builder, const struct pp_location *location)
{
	struct pp_tree *tree = &builder->tree;
	struct pp_span span = { .first = tree->callees.count };

	builder->calls.count = 0;
	pp_location_expand(builder->profile, location, false, &builder->calls);
	span.count = builder->calls.count;
	vec_for_each(call, &builder->calls)
		must_push(&tree->callees, (struct pp_callee){ .symbol = call->symbol });
	/* Outermost first, as the symbol that is met first stands for its function. */
	for (uint32_t i = span.count; i--;) {
		struct pp_callee *callee = &tree->callees.items[span.first + i];

		callee->function = function_of(builder, callee->symbol);
	}
	return span;
}

static struct pp_span span_of(struct builder *builder, uint32_t location)
{
	struct pp_span *span = &builder->spans[location];

	if (!span->count)
		*span = expand(builder, builder->profile->locations.items[location]);
	return *span;
}

static uint32_t enter_frame(struct builder *builder, uint32_t node, const struct pp_frame *frame)
{
	struct pp_span span = span_of(builder, frame->location->index);

	if (pp_frame_is_cut(frame))
		node = enter_symbol(builder, node, pp_cut_symbol(builder->profile));
	for (uint32_t i = span.count; i--;) {
		struct pp_callee callee = builder->tree.callees.items[span.first + i];

		node = child_of(&builder->tree, node, callee.symbol, callee.function);
	}
	return node;
}

static uint32_t enter_labels(struct builder *builder, const struct pp_sample *sample)
{
	const struct pp_profile *profile = builder->profile;
	const struct pp_image *executable = sample->context->executable;
	uint32_t node = 0;

	for (size_t i = 0; i < builder->roots->count; i++) {
		const struct pp_key *key = builder->roots->items[i];
		const struct pp_symbol *label;

		if (!strcmp(key->name, "application"))
			label = pp_label_symbol(profile, executable, executable->name);
		else
			label = pp_label_symbol(profile, NULL, pp_key_phrase(key, profile, sample));
		node = enter_symbol(builder, node, label);
	}
	return node;
}

/* That of @stem, which is on the stack of @sample. */
static uint32_t find_node(struct builder *builder, const struct pp_sample *sample,
			  const struct pp_frame *stem)
{
	uint32_t root = enter_labels(builder, sample), node = root;

	for (const struct pp_frame *frame = stem; frame; frame = frame->caller) {
		struct reached reached = builder->reached[frame->index];

		if (reached.node && reached.root == root) {
			node = reached.node;
			break;
		}
		must_push(&builder->pending, frame);
	}
	while (builder->pending.count) {
		const struct pp_frame *frame = builder->pending.items[--builder->pending.count];

		node = enter_frame(builder, node, frame);
		builder->reached[frame->index] = (struct reached){ .root = root, .node = node };
	}
	return node;
}

static void add_twig(struct builder *builder, uint32_t node, struct pp_twig twig)
{
	struct pp_tree *tree = &builder->tree;

	for (const struct pp_frame *frame = twig.sample->frame; frame != twig.stem;
	     frame = frame->caller) {
		struct pp_gap gap = pp_frame_gap(builder->profile, frame);

		while (gap.count)
			span_of(builder, pp_gap_take(&gap));
		span_of(builder, frame->location->index);
	}
	while (tree->first_twigs.count <= node)
		must_push(&tree->first_twigs, 0);
	twig.next = tree->first_twigs.items[node];
	must_push(&tree->twigs, twig);
	tree->first_twigs.items[node] = tree->twigs.count;
}

static void add_sample(struct builder *builder, const struct pp_selection *selection,
		       enum pp_run run, const struct pp_sample *sample)
{
	const struct pp_frame *stem = sample->frame;
	uint32_t node;

	if (pp_frame_gap(builder->profile, stem).count)
		stem = stem->caller;
	if (builder->thickness)
		stem = pp_thickness_stem(builder->thickness, stem, LEAST_IN_TRUNK);
	node = find_node(builder, sample, stem);
	if (stem == sample->frame) {
		pp_counts_add_sample(pp_tree_self(&builder->tree, node), selection, run, sample);
	} else {
		pp_counts_add_sample(pp_tree_total(&builder->tree, node), selection, run, sample);
		add_twig(builder, node,
			 (struct pp_twig){ .sample = sample, .stem = stem, .run = run });
	}
}

static void add_run(struct builder *builder, const struct pp_selection *selection,
		    enum pp_run which)
{
	const struct pp_selection *run = pp_selection_run(selection, which);

	builder->profile = run->profile;
	builder->spans = must_allocate(struct pp_span, run->profile->locations.count);
	builder->reached = must_allocate(struct reached, run->profile->frames.count);
	if (builder->allows_twigs && run->profile->frames.count > PP_MANY_FRAMES)
		builder->thickness = pp_thickness_measure(run);
	vec_for_each(sample, &run->samples) {
		add_sample(builder, selection, which, sample);
		pp_progress(run->profile, "building the call tree", sample - run->samples.items + 1,
			    run->samples.count);
	}
	builder->tree.spans[which] = builder->spans;
	free(builder->reached);
	free(builder->thickness);
	builder->thickness = NULL;
}

static void sum_totals(struct pp_tree *tree)
{
	for (uint32_t node = tree->nodes.count; node--;) {
		struct pp_count *total = pp_tree_total(tree, node);

		pp_counts_add(total, pp_tree_self(tree, node), tree->width);
		if (node)
			pp_counts_add(pp_tree_total(tree, tree->nodes.items[node].parent), total,
				      tree->width);
	}
}

static struct pp_tree build(const struct pp_selection *selection, struct builder builder)
{
	builder.tree.width = pp_selection_width(selection);
	add_node(&builder.tree, (struct pp_node){ 0 });
	pp_profile_meet_inlined(selection->profile);
	if (selection->baseline) {
		pp_profile_meet_inlined(selection->baseline->profile);
		builder.matcher = pp_matcher_create(selection);
	}
	for (enum pp_run run = PP_NOW; run < pp_selection_run_count(selection); run++)
		add_run(&builder, selection, run);
	pp_matcher_free(builder.matcher);
	intern_free(&builder.functions);
	vec_free(&builder.pending);
	vec_free(&builder.calls);
	map_free(&builder.tree.children);
	sum_totals(&builder.tree);
	return builder.tree;
}

struct pp_tree pp_tree_build(const struct pp_selection *selection, const struct pp_keys *roots,
			     enum pp_identity identity)
{
	return build(selection, (struct builder){ .roots = roots, .identity = identity });
}

struct pp_tree pp_tree_build_trunk(const struct pp_selection *selection,
				   const struct pp_keys *roots, enum pp_identity identity)
{
	return build(
		selection,
		(struct builder){ .roots = roots, .identity = identity, .allows_twigs = true });
}

static void push_callees(const struct pp_tree *tree, struct pp_span span,
			 struct pp_callees *callees)
{
	for (uint32_t i = 0; i < span.count; i++)
		must_push(callees, tree->callees.items[span.first + i]);
}

void pp_twig_expand(const struct pp_tree *tree, const struct pp_selection *selection,
		    const struct pp_twig *twig, struct pp_callees *callees)
{
	const struct pp_profile *profile = pp_selection_run(selection, twig->run)->profile;
	const struct pp_span *spans = tree->spans[twig->run];

	for (const struct pp_frame *frame = twig->sample->frame; frame != twig->stem;
	     frame = frame->caller) {
		struct pp_gap gap = pp_frame_gap(profile, frame);

		push_callees(tree, spans[frame->location->index], callees);
		while (gap.count)
			push_callees(tree, spans[pp_gap_take(&gap)], callees);
	}
}

/* A stack on its way outwards: its innermost node, how far it has come, and where that put it. */
struct cursor {
	uint32_t leaf;
	uint32_t from;
	uint32_t to;
};

static void advance(struct pp_tree *inverted, const struct pp_tree *tree, struct cursor *cursor)
{
	const struct pp_node *from = &tree->nodes.items[cursor->from];

	cursor->to = child_of(inverted, cursor->to, from->symbol, from->function);
	pp_counts_add(pp_tree_total(inverted, cursor->to), pp_tree_self(tree, cursor->leaf),
		      tree->width);
	cursor->from = from->parent;
}

struct pp_tree pp_tree_invert(const struct pp_tree *tree, double threshold)
{
	AUTO_FREE struct cursor *cursors = must_allocate(struct cursor, tree->nodes.count);
	const struct pp_count *totals = pp_tree_total(tree, 0);
	struct pp_tree inverted = { .width = tree->width };
	size_t count = 0;

	add_node(&inverted, (struct pp_node){ 0 });
	pp_counts_add(pp_tree_total(&inverted, 0), totals, tree->width);
	for (uint32_t node = 1; node < tree->nodes.count; node++)
		if (pp_counts_any(pp_tree_self(tree, node), tree->width))
			cursors[count++] = (struct cursor){ .leaf = node, .from = node };
	/* Level by level, so that a node's total is final before its stacks go on. */
	while (count) {
		size_t kept = 0;

		for (size_t i = 0; i < count; i++)
			advance(&inverted, tree, &cursors[i]);
		for (size_t i = 0; i < count; i++)
			if (cursors[i].from &&
			    pp_counts_reach(pp_tree_total(&inverted, cursors[i].to), totals,
					    tree->width, threshold))
				cursors[kept++] = cursors[i];
		count = kept;
	}
	map_free(&inverted.children);
	return inverted;
}

void pp_tree_free(struct pp_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->counts);
	vec_free(&tree->twigs);
	vec_free(&tree->first_twigs);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		free(tree->spans[run]);
		tree->spans[run] = NULL;
	}
	vec_free(&tree->callees);
}

void pp_tree_walk(const struct pp_tree *tree, pp_node_fn enter, pp_node_fn leave, void *ctx)
{
	const struct pp_node *nodes = tree->nodes.items;
	uint32_t node = nodes[0].first_child;

	while (node) {
		uint32_t next = nodes[node].first_child;

		enter(node, ctx);
		for (; node && !next; node = nodes[node].parent) {
			leave(node, ctx);
			next = nodes[node].next_sibling;
		}
		node = next;
	}
}
