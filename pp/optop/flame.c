/* The page of the flame graph. It hangs from the top, so that the outermost frames stay in place. */
#include <math.h>

#include "libutil/text.h"
#include "pp/optop/top.h"

struct frame {
	uint32_t node;
	uint32_t depth;
	uint64_t id;
	double left; /* in columns */
	double width;
};

struct frames {
	struct frame *items;
	size_t count;
	size_t capacity;
};

/* Whether each node is the zoomed one or above it. NULL if there is no such node. */
static bool *find_zoomed_path(const struct top *top, const struct pp_tree *tree, uint64_t zoom_id)
{
	AUTO_FREE uint64_t *ids = must_allocate(uint64_t, tree->nodes.count);
	const struct pp_node *nodes = tree->nodes.items;

	for (uint32_t node = 1; zoom_id && node < tree->nodes.count; node++) {
		bool *is_on_path;

		ids[node] = top_function_id(top, ids[nodes[node].parent], nodes[node].symbol);
		if (ids[node] != zoom_id)
			continue;
		is_on_path = must_allocate(bool, tree->nodes.count);
		for (; node; node = nodes[node].parent)
			is_on_path[node] = true;
		return is_on_path;
	}
	return NULL;
}

/* The leftmost ends up on top. A child on the zoomed path takes all of its parent's width. */
static void push_children(struct frames *stack, const struct top *top, const struct pp_tree *tree,
			  const bool *is_on_path, struct frame parent)
{
	struct top_children children = top_children_of(top, tree, parent.node);
	double scale = parent.width / pp_tree_total(tree, parent.node)[top->column].weight;
	double right = parent.left;

	vec_for_each(child, &children) {
		if (is_on_path && is_on_path[*child]) {
			scale = parent.width / pp_tree_total(tree, *child)[top->column].weight;
			children.items[0] = *child;
			children.count = 1;
		}
	}
	vec_for_each(child, &children)
		right += scale * pp_tree_total(tree, *child)[top->column].weight;
	while (children.count) {
		uint32_t child = children.items[--children.count];
		double width = scale * pp_tree_total(tree, child)[top->column].weight;

		right -= width;
		if (lround(right + width) > lround(right))
			must_push(stack,
				  (struct frame){
					  .node = child,
					  .depth = parent.node ? parent.depth + 1 : 0,
					  .id = top_function_id(top, parent.id,
								tree->nodes.items[child].symbol),
					  .left = right,
					  .width = width,
				  });
	}
	vec_free(&children);
}

static void build(struct top *top, struct top_page *page)
{
	AUTO_FREE bool *is_on_path = NULL;
	struct frames stack = { 0 };
	struct pp_tree tree;

	if (top_lacks_stacks(top, page))
		return;
	tree = top_build_tree(top, page);
	is_on_path = find_zoomed_path(top, &tree, page->zoom_id);
	push_children(&stack, top, &tree, is_on_path, (struct frame){ .width = screen_width() });
	while (stack.count) {
		struct frame frame = stack.items[--stack.count];
		struct top_row *row =
			top_add_function(top, &page->rows, "", tree.nodes.items[frame.node].symbol);

		row->id = frame.id;
		row->depth = frame.depth;
		row->left = (int)lround(frame.left);
		row->width = (int)lround(frame.left + frame.width) - row->left;
		row->self = pp_tree_self(&tree, frame.node)[top->column];
		row->total = pp_tree_total(&tree, frame.node)[top->column];
		push_children(&stack, top, &tree, is_on_path, frame);
	}
	vec_free(&stack);
	pp_tree_free(&tree);
}

static enum screen_style style_of(const struct top_row *row)
{
	if (row->symbol->image->is_kernel)
		return STYLE_KERNEL_FLAME;
	return top_hash(0, row->text) & 1 ? STYLE_FLAME : STYLE_OTHER_FLAME;
}

static void draw(struct top *top, struct top_page *page, struct top_area area)
{
	const struct top_row *chosen = top_row(top);
	size_t depths = MAX(area.height - 1, 1);
	AUTO_FREE char *title = NULL;

	if (chosen->is_heading) {
		top_draw_table(top, page, area, "flame graph");
		return;
	}
	title = must(text_format("flame graph: total %.2f%%, self %.2f%%: %s in %s",
				 top_share(top, chosen->total), top_share(top, chosen->self),
				 chosen->text, chosen->aside));
	screen_put(area.y, 0, area.width, STYLE_HEADING, title, 0);
	/* Here it is the depth at the top. */
	page->first = chosen->depth - MIN(chosen->depth, depths * 2 / 3);
	vec_for_each(row, &page->rows) {
		enum screen_style style = row == chosen ? STYLE_CURSOR : style_of(row);
		int y = area.y + 1 + (int)(row->depth - page->first);

		if (row->depth < page->first || row->depth >= page->first + depths)
			continue;
		screen_put(y, row->left, 1, style, row == chosen ? ">" : "|", 0);
		screen_put(y, row->left + 1, row->width - 1, style, row->text, 0);
	}
}

static void go_down(struct top *top)
{
	struct top_page *page = top_page(top);
	const struct top_row *row = top_row(top);

	if (page->cursor + 1 < page->rows.count && row[1].depth > row->depth)
		top_place(page, page->cursor + 1);
}

static void go_sideways(struct top *top, int step)
{
	struct top_page *page = top_page(top);

	for (size_t i = page->cursor + step; top_row(top) && i < page->rows.count; i += step) {
		if (page->rows.items[i].depth == top_row(top)->depth) {
			top_place(page, i);
			return;
		}
	}
}

static void go_left(struct top *top)
{
	go_sideways(top, -1);
}

static void go_right(struct top *top)
{
	go_sideways(top, 1);
}

static void zoom(struct top *top)
{
	struct top_page *page = top_page(top);

	top_place(page, page->cursor);
	page->zoom_id = page->zoom_id == page->cursor_id ? 0 : page->cursor_id;
	top_build(top);
}

const struct top_kind top_flame = {
	.name = "The flame graph",
	.hints = "Arrows move  z zoom  Enter code  r reverse  c calls  / find  ? help  q back",
	.build = build,
	.draw = draw,
	.bindings =
		(const struct top_binding[]){
			{ .keys = { SCREEN_UP, 'k' },
			  .run = top_go_to_parent,
			  .label = "Up Down",
			  .help = "to the caller, or the heaviest callee" },
			{ .keys = { SCREEN_DOWN, 'j' }, .run = go_down },
			{ .keys = { SCREEN_LEFT, 'h' },
			  .run = go_left,
			  .label = "Left Right",
			  .help = "to a neighbour" },
			{ .keys = { SCREEN_RIGHT, 'l' }, .run = go_right },
			{ .keys = { 'z' },
			  .run = zoom,
			  .label = "z",
			  .help = "zoom in on the frame, or out again" },
			{ .keys = { 'r' },
			  .run = top_invert,
			  .label = "r u",
			  .help = "as in the tree" },
			{ .keys = { 'u' }, .run = top_toggle_startup },
			{ .run = NULL },
		},
};
