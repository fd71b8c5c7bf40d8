/* A document's frames. Those of a huge profile that are too thin to see are folded: a stack keeps
 * its thick callers and its sampled frame, and one frame stands for all between them.
 */
#include "libpp/query/graph.h"
#include "libpp/query/thickness.h"
#include "pp/opview/run.h"

/* A page of so many has about 3 MB, and is left whole. */
#define MOST_WHOLE_FRAMES 750000
/* What folding aims at. */
#define MOST_FRAMES 200000
#define MOST_CALLS 100000

/* Percent. The first that leaves few enough frames is taken; the last is a pixel of a wide screen. */
static const float least_shares[] = { 0, 0.001F, 0.01F, 0.05F };

/* The key of a row. */
struct folded_frame {
	int32_t caller; /* a row, VIEW_NONE or CUT */
	uint32_t location;
};

#define CUT (-2)

/* That of the frames that stand for others follows the profile's. */
static uint32_t folded_location(const struct view_run *run)
{
	return run->profile->locations.count;
}

static int32_t row_of(struct view_fold *fold, int32_t caller, uint32_t location)
{
	const struct folded_frame key = { .caller = caller, .location = location };
	uint32_t row;

	must(intern_add(&fold->frames, &key, sizeof(key), &row));
	return row;
}

/* The row of a frame that keeps all its callers. */
static int32_t keep(struct view_fold *fold, const struct pp_frame *stem)
{
	const struct pp_frame *frame = stem;
	int32_t row = stem->cut ? CUT : VIEW_NONE;

	for (; frame && !map_get(&fold->kept, frame->index); frame = frame->caller)
		must_push(&fold->pending, frame);
	if (frame)
		row = (uintptr_t)map_get(&fold->kept, frame->index) - 1;
	while (fold->pending.count) {
		frame = fold->pending.items[--fold->pending.count];
		row = row_of(fold, row, frame->location->index);
		must(map_put(&fold->kept, frame->index, (void *)((uintptr_t)row + 1)));
	}
	return row;
}

int64_t view_frame(struct view_run *run, const struct pp_frame *frame)
{
	struct view_fold *fold = &run->fold;
	const struct pp_frame *stem;
	int32_t row;

	if (!fold->thickness)
		return frame->index;
	stem = pp_thickness_stem(fold->thickness, frame, fold->least_share);
	row = keep(fold, stem);
	if (stem == frame)
		return row;
	if (stem != frame->caller)
		row = row_of(fold, row, folded_location(run));
	return row_of(fold, row, frame->location->index);
}

static bool leaves_few_frames(struct view_run *run)
{
	bool are_few = true;

	vec_for_each(sample, &run->selection->samples) {
		view_frame(run, sample->frame);
		are_few = intern_count(&run->fold.frames) <= MOST_FRAMES;
		if (!are_few)
			break;
	}
	intern_free(&run->fold.frames);
	map_free(&run->fold.kept);
	return are_few;
}

void view_fold_begin(struct view_run *run)
{
	if (run->profile->frames.count <= MOST_WHOLE_FRAMES || run->profile->arcs.count ||
	    !run->profile->has_stacks || run->content->is_brief)
		return;
	run->fold.thickness = pp_thickness_measure(run->selection);
	for (size_t i = 0; i < ARRAY_SIZE(least_shares); i++) {
		run->fold.least_share = least_shares[i];
		if (leaves_few_frames(run))
			break;
	}
}

void view_fold_free(struct view_fold *fold)
{
	free(fold->thickness);
	intern_free(&fold->frames);
	map_free(&fold->kept);
	vec_free(&fold->pending);
}

void view_add_frames(struct view_run *run)
{
	static const char *const names[] = { "location", "up", NULL };
	const struct view_fold *fold = &run->fold;
	struct view_table table;

	view_table_init(&table, names);
	for (size_t i = 0; !fold->thickness && i < run->profile->frames.count; i++) {
		const struct pp_frame *frame = run->profile->frames.items[i];
		int64_t up = frame->caller ? frame->index - frame->caller->index : 0;

		view_table_push(&table, frame->location->index,
				pp_frame_is_cut(frame) ? VIEW_NONE : up);
	}
	for (uint32_t row = 0; row < intern_count(&fold->frames); row++) {
		const struct folded_frame *frame = intern_key(&fold->frames, row);
		int64_t up = frame->caller >= 0 ? row - frame->caller : 0;

		view_table_push(&table, frame->location, frame->caller == CUT ? VIEW_NONE : up);
	}
	view_table_finish(&table, run->root, "frames");
}

static void add_totals(const struct pp_graph *graph, size_t column, json_object *parent)
{
	static const char *const names[] = { "function", "samples", "weight", NULL };
	struct view_table table;

	view_table_init(&table, names);
	vec_for_each(item, &graph->vertices) {
		const struct pp_vertex *vertex = *item;
		struct pp_count total = vertex->total[column];

		if (total.weight)
			view_table_push(&table, vertex->symbol->index, total.samples, total.weight);
	}
	view_table_finish(&table, parent, "totals");
}

/* One column's count of an arc. */
struct call {
	const struct pp_arc *arc;
	struct pp_count count;
};

static int compare_calls(const void *a, const void *b)
{
	const struct call *x = a, *y = b;

	return COMPARE(y->count.weight, x->count.weight);
}

static void add_calls(const struct pp_graph *graph, size_t column, json_object *parent)
{
	static const char *const names[] = { "caller", "callee", "samples", "weight", NULL };
	VEC(struct call) calls = { 0 };
	struct view_table table;

	vec_for_each(arc, &graph->arcs)
		if ((*arc)->counts[column].weight)
			must_push(&calls,
				  (struct call){ .arc = *arc, .count = (*arc)->counts[column] });
	vec_sort(&calls, compare_calls);
	json_add_flag(parent, "has_all_calls", calls.count <= MOST_CALLS);
	calls.count = MIN(calls.count, MOST_CALLS);
	view_table_init(&table, names);
	vec_for_each(call, &calls)
		view_table_push(&table, call->arc->caller->symbol->index,
				call->arc->callee->symbol->index, call->count.samples,
				call->count.weight);
	view_table_finish(&table, parent, "calls");
	vec_free(&calls);
}

void view_add_folded(struct view_run *run)
{
	const struct pp_selection *selection = run->selection;
	json_object *object, *events;
	struct pp_graph graph;

	if (!run->fold.least_share)
		return;
	object = json_add_object(run->root, "folded");
	json_add_real(object, "percent", run->fold.least_share);
	events = json_add_object(object, "events");
	graph = pp_graph_build(selection, PP_BY_FUNCTION);
	for (size_t column = 0; column < selection->columns.count; column++) {
		const struct pp_event *event = selection->columns.items[column].event;
		json_object *sums = json_add_object(events, event->label);

		add_totals(&graph, column, sums);
		add_calls(&graph, column, sums);
	}
	pp_graph_free(&graph);
}
