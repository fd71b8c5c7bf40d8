/* Builds call trees. Each frame and each address is converted once, however many stacks share it,
 * and nothing recurses, however deep they are.
 */
#include "libpp/query/tree.h"

#include "libpp/profile/stacks.h"

/* Where a location's functions are in the builder's calls. */
struct span {
	uint32_t first;
	uint32_t count;
};

/* The node that a frame last led to, which holds only beneath the same labels. */
struct placed {
	uint32_t root;
	uint32_t node;
};

struct builder {
	struct pp_tree *tree;
	const struct pp_key_list *roots;
	/* In a comparison, functions are numbered by their matched names. */
	bool compares;
	struct pp_matcher matcher;
	struct intern functions;
	VEC(const struct pp_frame *) pending;
	/* For the profile that is being added. */
	struct pp_profile *profile;
	struct pp_calls calls;
	struct span *spans;
	struct placed *placed;
	struct map numbers; /* a symbol's index to its function + 1 */
};

static int add_node(struct pp_tree *tree, struct pp_node node)
{
	size_t size = 2 * tree->width;

	if (tree->nodes.count == UINT32_MAX ||
	    vec_reserve(&tree->counts, tree->counts.count + size))
		return -ENOMEM;
	memset(tree->counts.items + tree->counts.count, 0, size * sizeof(*tree->counts.items));
	tree->counts.count += size;
	return vec_push(&tree->nodes, node);
}

/* Moves *@node to its child for @function, which is made if need be. */
static int descend(struct pp_tree *tree, uint32_t *node, const struct pp_symbol *symbol,
		   uint32_t function)
{
	uint64_t key = (uint64_t)*node << 32 | function;
	uintptr_t child = (uintptr_t)map_get(&tree->children, key);

	if (!child) {
		struct pp_node added = { symbol, function, *node, 0,
					 tree->nodes.items[*node].first_child };

		child = tree->nodes.count;
		if (add_node(tree, added) || map_put(&tree->children, key, (void *)child))
			return -ENOMEM;
		tree->nodes.items[*node].first_child = child;
	}
	*node = child;
	return 0;
}

static int match_function(struct builder *builder, const struct pp_symbol *symbol,
			  uint32_t *function)
{
	uintptr_t known = (uintptr_t)map_get(&builder->numbers, symbol->index);
	const char *names[2];

	*function = known - 1;
	if (known)
		return 0;
	names[0] = pp_matcher_image(&builder->matcher, symbol->image);
	names[1] = pp_matcher_symbol(&builder->matcher, symbol);
	if (!names[0] || !names[1] ||
	    intern_add(&builder->functions, names, sizeof(names), function) < 0)
		return -ENOMEM;
	return map_put(&builder->numbers, symbol->index, (void *)(uintptr_t)(*function + 1));
}

/* @symbol is NULL if there was no memory for it. */
static int enter_symbol(struct builder *builder, uint32_t *node, const struct pp_symbol *symbol)
{
	uint32_t function;

	if (!symbol)
		return -ENOMEM;
	function = symbol->index;
	if (builder->compares && match_function(builder, symbol, &function))
		return -ENOMEM;
	return descend(builder->tree, node, symbol, function);
}

static int enter_frame(struct builder *builder, uint32_t *node, const struct pp_frame *frame)
{
	struct span *span = &builder->spans[frame->location->index];

	if (!span->count) {
		span->first = builder->calls.count;
		if (pp_location_expand(builder->profile, frame->location, false, &builder->calls))
			return -ENOMEM;
		span->count = builder->calls.count - span->first;
	}
	if (frame->is_cut && enter_symbol(builder, node, pp_cut_symbol(builder->profile)))
		return -ENOMEM;
	for (uint32_t i = span->count; i--;)
		if (enter_symbol(builder, node, builder->calls.items[span->first + i].symbol))
			return -ENOMEM;
	return 0;
}

static int enter_labels(struct builder *builder, uint32_t *node, const struct pp_sample *sample)
{
	for (size_t i = 0; i < builder->roots->count; i++) {
		enum pp_key key = builder->roots->items[i];
		const struct pp_image *image =
			key == PP_KEY_APPLICATION ? sample->context->executable : NULL;
		const char *name = image ? image->name : pp_key_text(key, builder->profile, sample);

		if (!name ||
		    enter_symbol(builder, node, pp_label_symbol(builder->profile, image, name)))
			return -ENOMEM;
	}
	return 0;
}

static int find_node(struct builder *builder, const struct pp_sample *sample, uint32_t *node)
{
	uint32_t root = 0;

	if (enter_labels(builder, &root, sample))
		return -ENOMEM;
	*node = root;
	for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller) {
		struct placed placed = builder->placed[frame->index];

		if (placed.node && placed.root == root) {
			*node = placed.node;
			break;
		}
		if (vec_push(&builder->pending, frame))
			return -ENOMEM;
	}
	while (builder->pending.count) {
		const struct pp_frame *frame = builder->pending.items[--builder->pending.count];

		if (enter_frame(builder, node, frame))
			return -ENOMEM;
		builder->placed[frame->index] = (struct placed){ root, *node };
	}
	return 0;
}

static int add_profile(struct builder *builder, struct pp_profile *profile, size_t first_column)
{
	AUTO_FREE struct span *spans = calloc(profile->locations.count, sizeof(*spans));
	AUTO_FREE struct placed *placed = calloc(profile->frames.count, sizeof(*placed));

	if (!spans || !placed)
		return -ENOMEM;
	builder->profile = profile;
	builder->spans = spans;
	builder->placed = placed;
	map_free(&builder->numbers);
	vec_for_each(sample, &profile->samples) {
		uint32_t node;

		if (find_node(builder, sample, &node))
			return -ENOMEM;
		pp_count_add(
			&pp_tree_self(builder->tree, node)[first_column + sample->context->column],
			sample->count);
	}
	return 0;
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

int pp_tree_build(struct pp_tree *tree, const struct pp_report *report,
		  const struct pp_key_list *roots)
{
	struct builder builder = { .tree = tree, .roots = roots, .compares = report->baseline };
	int ret;

	tree->width = pp_report_width(report);
	ret = add_node(tree, (struct pp_node){ 0 });
	if (!ret && report->baseline)
		ret = pp_matcher_init(&builder.matcher, report);
	ret = ret ?: add_profile(&builder, report->profile, 0);
	if (!ret && report->baseline)
		ret = add_profile(&builder, report->baseline, report->profile->columns.count);
	pp_matcher_free(&builder.matcher);
	intern_free(&builder.functions);
	vec_free(&builder.pending);
	vec_free(&builder.calls);
	map_free(&builder.numbers);
	map_free(&tree->children);
	if (!ret)
		sum_totals(tree);
	return ret;
}

/* A stack on its way outwards: its innermost node, how far it has come, and where that put it. */
struct cursor {
	uint32_t leaf;
	uint32_t source;
	uint32_t target;
};

static int advance(struct pp_tree *inverted, const struct pp_tree *tree, struct cursor *cursor)
{
	const struct pp_node *source = &tree->nodes.items[cursor->source];
	const struct pp_count *counts = pp_tree_self(tree, cursor->leaf);

	if (descend(inverted, &cursor->target, source->symbol, source->function))
		return -ENOMEM;
	pp_counts_add(pp_tree_total(inverted, cursor->target), counts, tree->width);
	cursor->source = source->parent;
	return 0;
}

int pp_tree_invert(struct pp_tree *inverted, const struct pp_tree *tree, double threshold)
{
	AUTO_FREE struct cursor *cursors = calloc(tree->nodes.count, sizeof(*cursors));
	const struct pp_count *totals = pp_tree_total(tree, 0);
	size_t count = 0;

	inverted->width = tree->width;
	if (!cursors || add_node(inverted, (struct pp_node){ 0 }))
		return -ENOMEM;
	pp_counts_add(pp_tree_total(inverted, 0), totals, tree->width);
	for (uint32_t node = 1; node < tree->nodes.count; node++)
		if (pp_counts_any(pp_tree_self(tree, node), tree->width))
			cursors[count++] = (struct cursor){ node, node, 0 };
	/* Level by level, so that a node's total is final before its stacks go on. */
	while (count) {
		size_t kept = 0;

		for (size_t i = 0; i < count; i++)
			if (advance(inverted, tree, &cursors[i]))
				return -ENOMEM;
		for (size_t i = 0; i < count; i++)
			if (cursors[i].source &&
			    pp_counts_reach(pp_tree_total(inverted, cursors[i].target), totals,
					    tree->width, threshold))
				cursors[kept++] = cursors[i];
		count = kept;
	}
	map_free(&inverted->children);
	return 0;
}

void pp_tree_free(struct pp_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->counts);
	map_free(&tree->children);
}

int pp_tree_walk(const struct pp_tree *tree, pp_node_fn enter, pp_node_fn leave, void *ctx)
{
	const struct pp_node *nodes = tree->nodes.items;
	uint32_t node = nodes[0].first_child;
	int ret = 0;

	while (node && !(ret = enter(node, ctx))) {
		uint32_t next = nodes[node].first_child;

		for (; node && !next; node = nodes[node].parent) {
			ret = leave(node, ctx);
			if (ret)
				return ret;
			next = nodes[node].next_sibling;
		}
		node = next;
	}
	return ret;
}
