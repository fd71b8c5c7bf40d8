/* opreport --callgraph, in OProfile's layout: a block of callers and callees for each symbol. */
#include "libpp/compat/layout.h"

#define RULE "-------------------------------------------------------------------------------"

struct writer {
	struct pp_layout layout;
	struct pp_graph graph;
	struct pp_entries blocks;
	size_t columns;
	/* Each has a count for each column. */
	struct pp_count *chosen; /* the own samples of the chosen symbols */
	struct pp_count *whole;
	struct pp_count *inner_running;
	struct pp_count *running;
};

static void put_neighbour(struct writer *writer, const struct pp_vertex *vertex,
			  const struct pp_count *counts, const char *suffix)
{
	const struct pp_entry entry = pp_entry_of_vertex(vertex);
	struct pp_layout *layout = &writer->layout;

	pp_layout_indent(layout);
	pp_layout_put_address(layout, vertex->symbol->address);
	pp_layout_put_counts(layout, counts,
			     layout->report->global_percent ? writer->graph.totals : writer->whole,
			     writer->inner_running);
	pp_layout_end_entry(layout, &entry, suffix);
}

/* The shares that follow are of the sum of @arcs. */
static void start_neighbours(struct writer *writer, const struct pp_arcs *arcs)
{
	memset(writer->whole, 0, writer->columns * sizeof(*writer->whole));
	memset(writer->inner_running, 0, writer->columns * sizeof(*writer->inner_running));
	vec_for_each(arc, arcs)
		pp_counts_add(writer->whole, (*arc)->counts, writer->columns);
}

static void put_block(struct writer *writer, const struct pp_entry *entry)
{
	const struct pp_vertex *vertex = entry->item;
	struct pp_layout *layout = &writer->layout;

	start_neighbours(writer, &vertex->callers);
	vec_for_each(arc, &vertex->callers)
		put_neighbour(writer, (*arc)->caller, (*arc)->counts, "");
	pp_layout_put_address(layout, vertex->symbol->address);
	pp_layout_put_counts(layout, vertex->counts, writer->chosen, writer->running);
	pp_layout_end_entry(layout, entry, "");
	start_neighbours(writer, &vertex->callees);
	pp_counts_add(writer->whole, vertex->counts, writer->columns);
	vec_for_each(arc, &vertex->callees)
		put_neighbour(writer, (*arc)->callee, (*arc)->counts, "");
	put_neighbour(writer, vertex, vertex->counts, " [self]");
}

static void allow_for(struct writer *writer, const struct pp_vertex *vertex)
{
	const struct pp_entry entry = pp_entry_of_vertex(vertex);

	pp_layout_allow_for(&writer->layout, &entry);
}

static void choose_blocks(struct writer *writer, const struct pp_report *report)
{
	struct pp_entries chosen = pp_entries_of_graph(report, &writer->graph);

	vec_for_each(entry, &chosen)
		pp_counts_add(writer->chosen, entry->counts, writer->columns);
	vec_for_each(entry, &chosen) {
		const struct pp_vertex *vertex = entry->item;

		if (!pp_counts_reach(entry->counts, writer->chosen, writer->columns,
				     report->threshold))
			continue;
		must_push(&writer->blocks, *entry);
		allow_for(writer, vertex);
		vec_for_each(arc, &vertex->callers)
			allow_for(writer, (*arc)->caller);
		vec_for_each(arc, &vertex->callees)
			allow_for(writer, (*arc)->callee);
	}
	vec_free(&chosen);
	pp_entries_sort(&writer->blocks, &report->sort);
}

int pp_report_callgraph(struct pp_report *report, struct error *err)
{
	size_t columns = report->selection->columns.count;
	AUTO_FREE struct pp_count *sums = must_allocate(struct pp_count, 4 * columns);
	struct writer writer = {
		.layout.report = report,
		.graph = pp_graph_build(report->selection, PP_BY_SYMBOL),
		.columns = columns,
		.chosen = sums,
		.whole = sums + columns,
		.inner_running = sums + 2 * columns,
		.running = sums + 3 * columns,
	};

	choose_blocks(&writer, report);
	pp_layout_put_headings(&writer.layout);
	fputs(RULE "\n", report->output.terminal.out);
	vec_for_each(entry, &writer.blocks) {
		put_block(&writer, entry);
		fputs(RULE "\n", report->output.terminal.out);
	}
	vec_free(&writer.blocks);
	pp_graph_free(&writer.graph);
	return 0;
}
