/* Finds a function's loops, and how they nest.
 *
 * An edge to an ancestor in a depth-first walk closes a loop. Its body is the descendants of that
 * header which lead to the edge. Unlike dominators, this also finds a loop that has two entrances.
 */
#include "libpp/code/flow.h"

struct node {
	uint32_t order; /* in which the walk met it, from 1 */
	uint32_t last; /* the highest order among its descendants */
	uint32_t next_edge; /* of its own, for the walk */
	uint32_t first_entry; /* the edges that lead to it, as a list; index + 1 */
	uint32_t heads; /* a loop, or PP_FLOW_NONE */
	uint32_t seen_for; /* the loop whose body was last sought here, + 1 */
};

struct finder {
	struct pp_flow *flow;
	struct node *nodes; /* by block */
	uint32_t *next_entry; /* by edge */
	uint32_t *by_order; /* blocks */
	uint32_t *stack; /* holds each block at most once */
	uint32_t met;
};

static void meet(struct finder *finder, uint32_t block)
{
	finder->by_order[finder->met++] = block;
	finder->nodes[block].order = finder->met;
}

static void walk_from(struct finder *finder, uint32_t root)
{
	size_t depth = 1;

	finder->stack[0] = root;
	meet(finder, root);
	while (depth) {
		const struct pp_block *block =
			&finder->flow->blocks.items[finder->stack[depth - 1]];
		struct node *node = &finder->nodes[finder->stack[depth - 1]];
		struct pp_edge *edge;

		if (node->next_edge == block->edge_count) {
			node->last = finder->met;
			depth--;
			continue;
		}
		edge = &finder->flow->edges.items[block->first_edge + node->next_edge++];
		if (finder->nodes[edge->to].order) {
			edge->is_back = !finder->nodes[edge->to].last;
		} else {
			meet(finder, edge->to);
			finder->stack[depth++] = edge->to;
		}
	}
}

/* Gives @block to @loop, or else the outermost loop around it that is known so far. */
static void claim(struct pp_flow *flow, uint32_t block, uint32_t loop)
{
	uint32_t *owner = &flow->blocks.items[block].loop;

	while (*owner != PP_FLOW_NONE && *owner != loop)
		owner = &flow->loops.items[*owner].parent;
	*owner = loop;
}

static void find_body(struct finder *finder, uint32_t loop)
{
	struct pp_flow *flow = finder->flow;
	struct node *header = &finder->nodes[flow->loops.items[loop].header];
	size_t depth = 1;

	finder->stack[0] = flow->loops.items[loop].header;
	header->seen_for = loop + 1;
	while (depth) {
		uint32_t block = finder->stack[--depth];

		claim(flow, block, loop);
		for (uint32_t at = finder->nodes[block].first_entry; at;
		     at = finder->next_entry[at - 1]) {
			uint32_t from = flow->edges.items[at - 1].from;
			struct node *node = &finder->nodes[from];

			if (node->seen_for == loop + 1 || node->order < header->order ||
			    node->order > header->last)
				continue;
			node->seen_for = loop + 1;
			finder->stack[depth++] = from;
		}
	}
}

static void add_headers(struct finder *finder)
{
	struct pp_flow *flow = finder->flow;

	for (uint32_t block = 0; block < flow->blocks.count; block++) {
		uint32_t at = finder->nodes[block].first_entry;

		while (at && !flow->edges.items[at - 1].is_back)
			at = finder->next_entry[at - 1];
		finder->nodes[block].heads = at ? flow->loops.count : PP_FLOW_NONE;
		if (at)
			must_push(&flow->loops, (struct pp_loop){ .header = block,
								  .parent = PP_FLOW_NONE,
								  .is_innermost = true });
	}
}

static void sum_loops(struct pp_flow *flow)
{
	struct pp_count *counts = pp_flow_new_counts(flow, 2 * flow->loops.count);
	struct pp_loop *loops = flow->loops.items;

	for (uint32_t i = 0; i < flow->loops.count; i++) {
		loops[i].counts = counts;
		loops[i].own = counts + flow->columns;
		counts += 2 * flow->columns;
		for (uint32_t at = i; at != PP_FLOW_NONE; at = loops[at].parent) {
			loops[i].depth++;
			if (at != i)
				loops[at].is_innermost = false;
		}
	}
	vec_for_each(block, &flow->blocks) {
		for (uint32_t at = block->loop; at != PP_FLOW_NONE; at = loops[at].parent) {
			loops[at].size += block->size;
			pp_counts_add(loops[at].counts, block->counts, flow->columns);
			if (at == block->loop)
				pp_counts_add(loops[at].own, block->counts, flow->columns);
		}
	}
}

void pp_flow_find_loops(struct pp_flow *flow)
{
	size_t count = flow->blocks.count;
	AUTO_FREE struct node *nodes = must_allocate(struct node, count);
	AUTO_FREE uint32_t *numbers = must_allocate(uint32_t, 2 * count + flow->edges.count);
	struct finder finder = { .flow = flow, .nodes = nodes, .by_order = numbers };

	finder.stack = numbers + count;
	finder.next_entry = numbers + 2 * count;
	for (uint32_t i = 0; i < flow->edges.count; i++) {
		finder.next_entry[i] = nodes[flow->edges.items[i].to].first_entry;
		nodes[flow->edges.items[i].to].first_entry = i + 1;
	}
	/* Exception handlers are not reached from the entry. */
	for (uint32_t block = 0; block < count; block++)
		if (!nodes[block].order)
			walk_from(&finder, block);
	add_headers(&finder);
	/* Inner loops first. */
	while (count--)
		if (nodes[finder.by_order[count]].heads != PP_FLOW_NONE)
			find_body(&finder, nodes[finder.by_order[count]].heads);
	sum_loops(flow);
}
