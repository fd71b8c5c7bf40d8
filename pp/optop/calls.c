/* The page of one function's callers and callees. */
#include "libpp/profile/function.h"
#include "libpp/query/graph.h"
#include "libutil/text.h"
#include "pp/optop/top.h"

/* A function may be both a caller and a callee, so their rows' ids have different seeds. */
#define CALLER_SEED 2
#define CALLEE_SEED 4

static int compare_totals(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return COMPARE(b->total.weight, a->total.weight) ?: strcmp(a->text, b->text);
}

static void add_heading(struct top_page *page, const char *text)
{
	top_add(&page->rows, "%s", text)->is_heading = true;
}

static void add_arcs(struct top *top, struct top_page *page, const struct pp_arcs *arcs,
		     bool of_callers)
{
	size_t first = page->rows.count;

	vec_for_each(item, arcs) {
		const struct pp_arc *arc = *item;
		const struct pp_vertex *other = of_callers ? arc->caller : arc->callee;
		struct top_row *row;

		if (!arc->counts[top->column].weight)
			continue;
		row = top_add_function(top, &page->rows, "  ", other->symbol);
		row->id =
			top_function_id(top, of_callers ? CALLER_SEED : CALLEE_SEED, other->symbol);
		row->total = arc->counts[top->column];
	}
	qsort(page->rows.items + first, page->rows.count - first, sizeof(struct top_row),
	      compare_totals);
	if (page->rows.count == first)
		add_heading(page, "  (none)");
}

static void add_vertex(struct top *top, struct top_page *page, const struct pp_vertex *vertex)
{
	struct top_row *row;

	add_heading(page, "Called by");
	add_arcs(top, page, &vertex->callers, true);
	add_heading(page, "Function");
	if (!page->is_placed)
		page->cursor = page->rows.count;
	row = top_add_function(top, &page->rows, "", vertex->symbol);
	row->self = vertex->counts[top->column];
	row->total = vertex->total[top->column];
	add_heading(page, "Calls");
	add_arcs(top, page, &vertex->callees, false);
}

static void build(struct top *top, struct top_page *page)
{
	const struct pp_symbol *function;
	struct pp_graph graph;

	page->title = must(text_format("callers and callees of %s", page->function.title));
	if (!top->selection->arcs.count && top_lacks_stacks(top, page))
		return;
	graph = pp_graph_build(top->selection, PP_BY_FUNCTION);
	function = top_find_function(top, &page->function);
	vec_for_each(vertex, &graph.vertices)
		if (pp_function_of(top->feed.profile, (*vertex)->symbol) == function)
			add_vertex(top, page, *vertex);
	if (!page->rows.count)
		add_heading(page, "It is on none of the stacks that are shown.");
	pp_graph_free(&graph);
}

const struct top_kind top_calls = {
	.name = "Callers and callees",
	.hints = "Enter code  c its calls  p process  i image  / find  ? help  q back",
	.build = build,
};
