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
		AUTO_FREE char *text = strdup(instruction->text);

		for (char *tab = text; tab && (tab = strchr(tab, '\t'));)
			*tab = ' ';
		run->json->failed |= !text;
		location.address = instruction->address;
		view_table_push(&table, instruction->address - flow->symbol->address,
				view_text(run, text), view_site(run, &location), (int32_t)target);
	}
	view_table_finish(&table, run->json, parent, "instructions");
}

static void add_graph(struct view_run *run, const struct pp_flow *flow, json_object *parent)
{
	static const char *const block_names[] = { "first", "size", "depth", NULL };
	static const char *const edge_names[] = { "from", "to", "taken", NULL };
	struct view_table table;

	view_table_init(&table, block_names);
	vec_for_each(block, &flow->blocks)
		view_table_push(&table, block->first, block->size,
				block->is_padding ? VIEW_NONE :
				block->loop == PP_FLOW_NONE ?
						    0 :
						    (int64_t)flow->loops.items[block->loop].depth);
	view_table_finish(&table, run->json, parent, "blocks");
	view_table_init(&table, edge_names);
	vec_for_each(edge, &flow->edges)
		view_table_push(&table, edge->from, edge->to, edge->kind != PP_EDGE_NEXT);
	view_table_finish(&table, run->json, parent, "edges");
}

static void add_function(struct view_run *run, struct pp_row *row, json_object *list)
{
	json_object *object = pp_json_add(run->json, list, NULL, json_object_new_object());
	struct pp_flow flow = { 0 };
	struct error problem;

	pp_json_add(run->json, object, "function",
		    json_object_new_int64(pp_row_symbol(row)->index));
	if (pp_flow_build(&flow, run->profile, row, &problem)) {
		view_json_add_problem(run->json, object, &problem);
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

static double largest_share(const struct pp_row *row, const struct ranking *ranking)
{
	double share = 0;

	for (size_t i = 0; i < ranking->columns; i++)
		share = MAX(share, pp_share(row->counts[i], ranking->root->counts[i]));
	return share;
}

static int compare_functions(const void *a, const void *b, void *ranking)
{
	return COMPARE(largest_share(*(struct pp_row **)b, ranking),
		       largest_share(*(struct pp_row **)a, ranking));
}

int view_add_code(struct view_run *run, struct error *err)
{
	static const unsigned int levels[] = { PP_BY(FUNCTION), PP_BY(ADDRESS), 0 };
	json_object *list =
		pp_json_add(run->json, run->json->root, "code", json_object_new_array());
	struct pp_row *root;
	int ret = pp_rows_group(&root, run->profile, levels, err);

	if (ret)
		return ret;
	qsort_r(root->rows.items, root->rows.count, sizeof(void *), compare_functions,
		&(struct ranking){ root, run->profile->columns.count });
	for (size_t i = 0; i < MIN(root->rows.count, run->content->functions); i++)
		add_function(run, root->rows.items[i], list);
	pp_row_free(root);
	return 0;
}

static void add_line(struct view_run *run, const struct pp_source *source, size_t number,
		     json_object *lines)
{
	AUTO_FREE char *text = NULL;
	char name[24];
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out)
		pp_source_put_line(out, source, number);
	snprintf(name, sizeof(name), "%zu", number);
	pp_json_add(run->json, lines, name,
		    out && !fclose(out) ? json_object_new_string(text) : NULL);
}

static int compare_sites(const void *a, const void *b)
{
	const struct view_site *x = a, *y = b;

	return COMPARE(x->source->index, y->source->index) ?: COMPARE(x->line, y->line);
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
	run->json->failed |= pp_source_load(&run->sources, source) != 0;
	if (!source->text)
		return;
	lines = pp_json_add(run->json, object, "lines", json_object_new_object());
	for (; site < end; site++) {
		int64_t last = MIN((int64_t)site->line + SOURCE_MARGIN,
				   (int64_t)pp_source_line_count(source));

		for (next = MAX(next, (int64_t)site->line - SOURCE_MARGIN); next <= last; next++)
			add_line(run, source, next, lines);
	}
}

void view_add_sources(struct view_run *run)
{
	struct pp_json *json = run->json;
	json_object *list = pp_json_add(json, json->root, "sources", json_object_new_array());
	VEC(struct view_site) sites = { 0 };
	size_t end = 0;

	pp_json_add(json, json->root, "no_source",
		    json_object_new_boolean(run->content->no_source));
	for (uint32_t i = 0; !run->content->no_source && i < intern_count(&run->sites); i++) {
		const struct view_site *site = intern_key(&run->sites, i);

		json->failed |= site->source && vec_push(&sites, *site);
	}
	vec_sort(&sites, compare_sites);
	vec_for_each(source, &run->sources.files) {
		json_object *object = pp_json_add(json, list, NULL, json_object_new_object());
		size_t first = end;

		pp_json_add_text(json, object, "path", (*source)->path);
		while (end < sites.count && sites.items[end].source == *source)
			end++;
		if (first < end)
			add_excerpt(run, sites.items + first, sites.items + end, object);
	}
	vec_free(&sites);
}
