/* A document's machine code, and the source around each line that it names. */
#include "libpp/code/flow.h"
#include "pp/opview/run.h"

/* How many lines on either side of a named one are included. */
#define SOURCE_MARGIN 100
/* Beside the hottest functions, the page has the code of a third as many of their callers. */
#define FUNCTIONS_PER_CALLER 3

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

/* @row is NULL if it has no samples of its own. */
static void add_function(struct view_run *run, const struct pp_symbol *symbol, struct pp_row *row,
			 json_object *list)
{
	json_object *object = json_add_object(list, NULL);
	struct pp_flow flow = { 0 };
	struct error problem;
	int ret;

	if (row)
		ret = pp_flow_build(&flow, run->selection, row, &problem);
	else
		ret = pp_flow_build_uncounted(&flow, run->selection, symbol, &problem);
	json_add_integer(object, "function", symbol->index);
	if (ret) {
		view_json_add_problem(object, &problem);
	} else {
		add_instructions(run, &flow, object);
		add_graph(run, &flow, object);
	}
	pp_flow_free(&flow);
}

/* A function with machine code, and its largest shares of any column. */
struct candidate {
	const struct pp_symbol *symbol;
	struct pp_row *row;
	double own;
	double calls; /* of what it calls, each time that it is on a stack */
};

static void weigh_callers(const struct pp_selection *selection, struct candidate *candidates)
{
	const struct pp_profile *profile = selection->profile;
	AUTO_FREE double *shares = must_allocate(double, profile->frames.count);

	vec_for_each(sample, &selection->samples)
		shares[sample->frame->index] += pp_share(
			sample->count,
			selection->columns.items[pp_sample_column(selection, sample)].total);
	for (size_t i = profile->frames.count; i-- > 0;) {
		const struct pp_frame *caller = profile->frames.items[i]->caller;

		if (!caller || !shares[i])
			continue;
		shares[caller->index] += shares[i];
		candidates[caller->location->symbol->index].symbol = caller->location->symbol;
		candidates[caller->location->symbol->index].calls += shares[i];
	}
}

static int compare_own(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)b)->own, ((const struct candidate *)a)->own);
}

static int compare_calls(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)b)->calls, ((const struct candidate *)a)->calls);
}

/* Adds the first of those that have not been added. */
static void add_first(struct view_run *run, struct candidate *candidates, size_t count, size_t most,
		      json_object *list)
{
	for (struct candidate *at = candidates; most && at < candidates + count; at++) {
		if (!at->symbol || at->symbol->is_from_runtime)
			continue;
		add_function(run, at->symbol, at->row, list);
		at->symbol = NULL;
		most--;
	}
}

void view_add_code(struct view_run *run)
{
	AUTO_ROWS struct pp_row *root = pp_group_by_address(run->selection);
	size_t count = run->profile->names->symbols.count, most = run->content->functions;
	AUTO_FREE struct candidate *candidates = must_allocate(struct candidate, count);
	json_object *list = json_add_array(run->root, "code");

	vec_for_each(row, &root->rows)
		candidates[pp_row_symbol(*row)->index] = (struct candidate){
			.symbol = pp_row_symbol(*row),
			.row = *row,
			.own = pp_largest_share((*row)->counts, root->counts,
						run->selection->columns.count),
		};
	weigh_callers(run->selection, candidates);
	qsort(candidates, count, sizeof(*candidates), compare_own);
	add_first(run, candidates, count, MIN(most, root->rows.count), list);
	qsort(candidates, count, sizeof(*candidates), compare_calls);
	add_first(run, candidates, count, most / FUNCTIONS_PER_CALLER, list);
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
		if ((*source)->found && !run->content->no_source)
			json_add_text(object, "found", (*source)->found);
		if ((*source)->warning)
			json_add_text(object, "warning", (*source)->warning);
		while (end < sites.count && sites.items[end].source == *source)
			end++;
		if (first < end)
			add_excerpt(run, sites.items + first, sites.items + end, object);
	}
	vec_free(&sites);
}
