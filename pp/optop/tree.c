/* The page of the call tree, which is unfolded along the hot path until the user says otherwise. */
#include "libpp/query/startup.h"
#include "libutil/text.h"
#include "pp/optop/top.h"

/* The hot path ends where a callee has less than this share of its caller, in percent. */
#define HOT_PATH_SHARE 20
/* Callers are not followed further for less than this share of the whole. */
#define INVERTED_THRESHOLD 0.05
/* The values in the map of folds, which cannot hold NULL. */
static char folded, unfolded;

struct visit {
	uint32_t node;
	uint32_t depth;
	uint64_t parent_id;
	bool is_hot;
};

struct order {
	const struct pp_tree *tree;
	size_t column;
};

struct pp_tree top_build_tree(const struct top *top, const struct top_page *page)
{
	struct pp_tree tree = pp_tree_build(top->selection, PP_KEYS(""), PP_BY_FUNCTION);
	struct pp_tree inverted;

	if (!top->shows_startup)
		pp_startup_fold(&tree, top->feed.profile);
	if (!page->is_inverted)
		return tree;
	inverted = pp_tree_invert(&tree, INVERTED_THRESHOLD);
	pp_tree_free(&tree);
	return inverted;
}

static int compare_nodes(const void *left, const void *right, void *ctx)
{
	const struct order *order = ctx;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	uint64_t a_weight = pp_tree_total(order->tree, a)[order->column].weight;
	uint64_t b_weight = pp_tree_total(order->tree, b)[order->column].weight;

	if (a_weight != b_weight)
		return COMPARE(b_weight, a_weight);
	return strcmp(order->tree->nodes.items[a].symbol->name,
		      order->tree->nodes.items[b].symbol->name);
}

struct top_children top_children_of(const struct top *top, const struct pp_tree *tree,
				    uint32_t node)
{
	const struct pp_node *nodes = tree->nodes.items;
	struct top_children children = { 0 };

	for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
		if (pp_tree_total(tree, child)[top->column].weight)
			must_push(&children, child);
	if (children.count)
		qsort_r(children.items, children.count, sizeof(uint32_t), compare_nodes,
			&(struct order){ .tree = tree, .column = top->column });
	return children;
}

/* Deep rows are numbered, so that their names stay on the screen. */
static struct top_row *add_node(struct top *top, struct top_page *page, const struct pp_tree *tree,
				const struct visit *visit, char sign)
{
	uint32_t deepest = MAX(screen_width() / 4, 1);
	AUTO_FREE char *prefix = NULL;
	struct top_row *row;

	if (visit->depth > deepest)
		prefix = must(text_format("%*s(%u) %c ", deepest, "", visit->depth, sign));
	else
		prefix = must(text_format("%*s%c ", visit->depth, "", sign));
	row = top_add_function(top, &page->rows, prefix, tree->nodes.items[visit->node].symbol);
	row->depth = visit->depth;
	row->self = pp_tree_self(tree, visit->node)[top->column];
	row->total = pp_tree_total(tree, visit->node)[top->column];
	row->can_unfold = sign == '+';
	return row;
}

struct visits {
	struct visit *items;
	size_t count;
	size_t capacity;
};

/* The heaviest ends up on top. */
static void push_children(struct visits *stack, const struct top *top, const struct pp_tree *tree,
			  uint32_t parent, struct visit next)
{
	struct top_children children = top_children_of(top, tree, parent);
	bool is_parent_hot = next.is_hot;

	for (size_t i = children.count; i--;) {
		double share = pp_share(pp_tree_total(tree, children.items[i])[top->column],
					pp_tree_total(tree, parent)[top->column]);

		next.node = children.items[i];
		next.is_hot = is_parent_hot && !i && (!parent || share >= HOT_PATH_SHARE);
		must_push(stack, next);
	}
	vec_free(&children);
}

static void build(struct top *top, struct top_page *page)
{
	struct visits stack = { 0 };
	struct pp_tree tree;

	page->title =
		must(strdup(page->is_inverted ? "call tree, bottom-up" : "call tree, top-down"));
	if (top_lacks_stacks(top, page))
		return;
	tree = top_build_tree(top, page);
	push_children(&stack, top, &tree, 0, (struct visit){ .is_hot = true });
	while (stack.count) {
		struct visit visit = stack.items[--stack.count];
		const struct pp_node *node = &tree.nodes.items[visit.node];
		uint64_t id = top_function_id(top, visit.parent_id, node->symbol);
		const char *fold = map_get(&page->folds, id);
		bool is_open = fold ? fold == &unfolded : visit.is_hot;
		char sign = is_open ? '-' : '+';

		add_node(top, page, &tree, &visit, node->first_child ? sign : ' ')->id = id;
		if (is_open)
			push_children(&stack, top, &tree, visit.node,
				      (struct visit){ .depth = visit.depth + 1,
						      .parent_id = id,
						      .is_hot = true });
	}
	vec_free(&stack);
	pp_tree_free(&tree);
}

/* Unfolds the path to the heaviest function that has the text in its name. */
static void reveal(struct top *top, struct top_page *page)
{
	struct pp_tree tree = top_build_tree(top, page);
	AUTO_FREE uint64_t *ids = must_allocate(uint64_t, tree.nodes.count);
	const struct pp_node *nodes = tree.nodes.items;
	uint64_t most = 0;
	uint32_t found = 0;

	for (uint32_t node = 1; node < tree.nodes.count; node++) {
		uint64_t weight = pp_tree_total(&tree, node)[top->column].weight;

		ids[node] = top_function_id(top, ids[nodes[node].parent], nodes[node].symbol);
		if (weight > most && strcasestr(nodes[node].symbol->name, page->search)) {
			most = weight;
			found = node;
		}
	}
	for (uint32_t node = nodes[found].parent; node; node = nodes[node].parent)
		must(map_put(&page->folds, ids[node], &unfolded));
	if (found) {
		page->cursor_id = ids[found];
		page->is_placed = true;
	}
	pp_tree_free(&tree);
	top_build(top);
}

static bool is_unfolded(const struct top_page *page)
{
	const struct top_row *row = &page->rows.items[page->cursor];

	return page->cursor + 1 < page->rows.count && row[1].depth > row->depth;
}

static void set_fold(struct top *top, char *fold)
{
	struct top_page *page = top_page(top);

	top_place(page, page->cursor);
	must(map_put(&page->folds, page->cursor_id, fold));
	top_build(top);
}

static void unfold(struct top *top)
{
	struct top_page *page = top_page(top);

	if (!top_row(top))
		return;
	if (top_row(top)->can_unfold)
		set_fold(top, &unfolded);
	else if (is_unfolded(page))
		top_place(page, page->cursor + 1);
}

static void fold(struct top *top)
{
	struct top_page *page = top_page(top);

	if (!top_row(top))
		return;
	if (is_unfolded(page))
		set_fold(top, &folded);
	else
		top_go_to_parent(top);
}

void top_go_to_parent(struct top *top)
{
	struct top_page *page = top_page(top);

	if (!top_row(top))
		return;
	for (size_t i = page->cursor; i--;) {
		if (page->rows.items[i].depth < top_row(top)->depth) {
			top_place(page, i);
			return;
		}
	}
}

void top_invert(struct top *top)
{
	struct top_page *page = top_page(top);

	page->is_inverted = !page->is_inverted;
	page->is_placed = false;
	page->cursor = 0;
	page->zoom_id = 0;
	map_free(&page->folds);
	top_build(top);
}

void top_toggle_startup(struct top *top)
{
	top->shows_startup = !top->shows_startup;
	top_page(top)->zoom_id = 0;
	top_build(top);
}

const struct top_kind top_tree = {
	.name = "The call tree",
	.hints = "Right unfold  Left fold  Enter code  r reverse  c calls  ? help  q back",
	.build = build,
	.reveal = reveal,
	.bindings =
		(const struct top_binding[]){
			{ .keys = { SCREEN_RIGHT, 'l', '+' },
			  .run = unfold,
			  .label = "Right l",
			  .help = "unfold the row, along its hot path" },
			{ .keys = { SCREEN_LEFT, 'h', '-' },
			  .run = fold,
			  .label = "Left h",
			  .help = "fold it, or go to its parent" },
			{ .keys = { 'r' },
			  .run = top_invert,
			  .label = "r",
			  .help = "reverse: top-down or bottom-up" },
			{ .keys = { 'u' },
			  .run = top_toggle_startup,
			  .label = "u",
			  .help = "show or fold the start-up frames" },
			{ .run = NULL },
		},
};
