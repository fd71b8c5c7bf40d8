/* A document's machine code, and the source around each line that it names. */
#include "libpp/code/flow.h"
#include "pp/opview/run.h"

/* How many lines on either side of a named one are included. */
#define SOURCE_MARGIN 100

static void add_instructions(struct view_run *run, const struct pp_flow *flow, json_object *parent)
{
	static const char *const names[] = { "offset", "text", "site", "target", NULL };
	struct pp_location location = { .has_address = true,
					.image = flow->symbol->image,
					.symbol = flow->symbol };
	struct view_table table;

	view_table_init(&table, names);
	vec_for_each(instruction, &flow->instructions) {
		bool jumps = instruction->control == ARCH_CONTROL_BRANCH ||
			     instruction->control == ARCH_CONTROL_JUMP;
		uint32_t target = jumps ? pp_flow_find(flow, instruction->target) : PP_FLOW_NONE;
		AUTO_FREE char *text = must(strdup(instruction->text));

		for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
			*tab = ' ';
		location.address = instruction->address;
		view_table_push(&table, instruction->address - flow->symbol->address,
				view_text(run, text), view_site(run, &location), (int32_t)target);
	}
	view_table_finish(&table, parent, "instructions");
}

static int64_t depth_of(const struct pp_flow *flow, const struct pp_block *block)
{
	if (block->is_padding)
		return VIEW_NONE;
	return block->loop == PP_FLOW_NONE ? 0 : flow->loops.items[block->loop].depth;
}

static void add_graph(struct view_run *run, const struct pp_flow *flow, json_object *parent)
{
	static const char *const block_names[] = { "first", "size", "depth", NULL };
	static const char *const edge_names[] = { "from", "to", "taken", NULL };
	struct view_table table;

	view_table_init(&table, block_names);
	vec_for_each(block, &flow->blocks)
		view_table_push(&table, block->first, block->size, depth_of(flow, block));
	view_table_finish(&table, parent, "blocks");
	view_table_init(&table, edge_names);
	vec_for_each(edge, &flow->edges)
		view_table_push(&table, edge->from, edge->to, edge->kind != PP_EDGE_NEXT);
	view_table_finish(&table, parent, "edges");
}

static void add_function(struct view_run *run, struct pp_row *row, json_object *list)
{
	json_object *object = json_add_object(list, NULL);
	struct pp_flow flow = { 0 };
	struct error problem;

	json_add_integer(object, "function", pp_row_symbol(row)->index);
	if (pp_flow_build(&flow, run->selection, row, &problem)) {
		view_json_add_problem(object, &problem);
	} else {
		add_instructions(run, &flow, object);
		add_graph(run, &flow, object);
	}
	pp_flow_free(&flow);
}

struct ranking {
	const struct pp_row *root;
	size_t columns;
};

static int compare_functions(const void *a, const void *b, void *ctx)
{
	const struct pp_row *x = *(struct pp_row **)a, *y = *(struct pp_row **)b;
	const struct ranking *ranking = ctx;

	return COMPARE(pp_largest_share(y->counts, ranking->root->counts, ranking->columns),
		       pp_largest_share(x->counts, ranking->root->counts, ranking->columns));
}

void view_add_code(struct view_run *run)
{
	AUTO_ROWS struct pp_row *root = pp_group_by_address(run->selection);
	json_object *list = json_add_array(run->root, "code");

	qsort_r(root->rows.items, root->rows.count, sizeof(void *), compare_functions,
		&(struct ranking){ .root = root, .columns = run->selection->columns.count });
	vec_for_each(row, &root->rows)
		if (json_object_array_length(list) < run->content->functions &&
		    !pp_row_symbol(*row)->is_from_runtime)
			add_function(run, *row, list);
}

static void add_line(struct view_run *run, const struct pp_source *source, size_t number,
		     json_object *lines)
{
	AUTO_FREE char *text = NULL;
	char name[24];
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	pp_source_put_line(out, source, number);
	snprintf(name, sizeof(name), "%zu", number);
	must(fclose(out));
	json_add(lines, name, json_object_new_string(text));
}

static int compare_sites(const void *a, const void *b)
{
	const struct view_site *x = a, *y = b;

	if (x->source != y->source)
		return COMPARE(x->source->index, y->source->index);
	return COMPARE(x->line, y->line);
}

/* @site and those after it, up to @end, are in one file and in order. */
static void add_excerpt(struct view_run *run, const struct view_site *site,
			const struct view_site *end, json_object *object)
{
	struct pp_source *source = site->source;
	json_object *lines;
	int64_t next = 1;

	if (!source->found)
		return;
	pp_source_load(&run->sources, source);
	if (!source->text)
		return;
	lines = json_add_object(object, "lines");
	for (; site < end; site++) {
		int64_t last = MIN((int64_t)site->line + SOURCE_MARGIN,
				   (int64_t)pp_source_line_count(source));

		for (next = MAX(next, (int64_t)site->line - SOURCE_MARGIN); next <= last; next++)
			add_line(run, source, next, lines);
	}
}

void view_add_sources(struct view_run *run)
{
	json_object *list = json_add_array(run->root, "sources");
	VEC(struct view_site) sites = { 0 };
	size_t end = 0;

	json_add_flag(run->root, "no_source", run->content->no_source);
	for (uint32_t i = 0; !run->content->no_source && i < intern_count(&run->sites); i++) {
		const struct view_site *site = intern_key(&run->sites, i);

		if (site->source)
			must_push(&sites, *site);
	}
	vec_sort(&sites, compare_sites);
	vec_for_each(source, &run->sources.files) {
		json_object *object = json_add_object(list, NULL);
		size_t first = end;

		json_add_text(object, "path", (*source)->path);
		while (end < sites.count && sites.items[end].source == *source)
			end++;
		if (first < end)
			add_excerpt(run, sites.items + first, sites.items + end, object);
	}
	vec_free(&sites);
}
