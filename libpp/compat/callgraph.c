/* opreport --callgraph, in OProfile's layout: a block of callers and callees for each symbol. */
#include "libpp/query/graph.h"

#define RULE "-------------------------------------------------------------------------------"

struct writer {
	struct pp_layout layout;
	struct pp_graph graph;
	struct pp_entries blocks;
	size_t columns;
	/* Each has a count for each column. */
	struct pp_count *whole;
	struct pp_count *inner_running;
	struct pp_count *running;
};

static void put_neighbour(struct writer *writer, const struct pp_vertex *vertex,
			  const struct pp_count *counts, const char *suffix)
{
	struct pp_layout *layout = &writer->layout;

	pp_layout_indent(layout);
	pp_layout_put_address(layout, vertex->entry.symbol->address);
	pp_layout_put_counts(layout, counts,
			     layout->report->global_percent ? writer->graph.totals : writer->whole,
			     writer->inner_running);
	pp_layout_end_entry(layout, &vertex->entry, suffix);
}

/* The shares that follow are of the sum of @arcs. */
static void start_neighbours(struct writer *writer, const struct pp_arcs *arcs)
{
	memset(writer->whole, 0, writer->columns * sizeof(*writer->whole));
	memset(writer->inner_running, 0, writer->columns * sizeof(*writer->inner_running));
	vec_for_each(arc, arcs)
		pp_counts_add(writer->whole, (*arc)->counts, writer->columns);
}

static void put_block(struct writer *writer, const struct pp_vertex *vertex)
{
	struct pp_layout *layout = &writer->layout;

	start_neighbours(writer, &vertex->callers);
	vec_for_each(arc, &vertex->callers)
		put_neighbour(writer, (*arc)->caller, (*arc)->counts, "");
	pp_layout_put_address(layout, vertex->entry.symbol->address);
	pp_layout_put_counts(layout, vertex->counts, writer->graph.totals, writer->running);
	pp_layout_end_entry(layout, &vertex->entry, "");
	start_neighbours(writer, &vertex->callees);
	pp_counts_add(writer->whole, vertex->counts, writer->columns);
	vec_for_each(arc, &vertex->callees)
		put_neighbour(writer, (*arc)->callee, (*arc)->counts, "");
	put_neighbour(writer, vertex, vertex->counts, " [self]");
}

static int choose_blocks(struct writer *writer, const struct pp_report *report)
{
	vec_for_each(item, &writer->graph.vertices) {
		const struct pp_vertex *vertex = *item;

		if (!vertex->entry.symbol->is_selected ||
		    !pp_counts_reach(vertex->counts, writer->graph.totals, writer->columns,
				     report->options->threshold))
			continue;
		if (vec_push(&writer->blocks, vertex->entry))
			return -ENOMEM;
		pp_layout_allow_for(&writer->layout, &vertex->entry);
		vec_for_each(arc, &vertex->callers)
			pp_layout_allow_for(&writer->layout, &(*arc)->caller->entry);
		vec_for_each(arc, &vertex->callees)
			pp_layout_allow_for(&writer->layout, &(*arc)->callee->entry);
	}
	pp_entries_sort(&writer->blocks, &report->sort);
	return 0;
}

int pp_report_callgraph(struct pp_report *report, struct error *err)
{
	size_t columns = report->profile->columns.count;
	AUTO_FREE struct pp_count *sums = calloc(3 * columns, sizeof(*sums));
	struct writer writer = { .layout.report = report, .columns = columns, .whole = sums };
	int ret = sums ? pp_graph_build(&writer.graph, report, true) : -ENOMEM;

	ret = ret ?: choose_blocks(&writer, report);
	if (!ret) {
		writer.inner_running = sums + columns;
		writer.running = sums + 2 * columns;
		pp_layout_put_headings(&writer.layout);
		fputs(RULE "\n", report->output.terminal.out);
		vec_for_each(entry, &writer.blocks) {
			put_block(&writer, entry->item);
			fputs(RULE "\n", report->output.terminal.out);
		}
	}
	vec_free(&writer.blocks);
	pp_graph_free(&writer.graph);
	return ret ? error_nomem(err) : 0;
}
