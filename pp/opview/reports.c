/* What the page shows as libpp gives it: opreport's tables and opadvise's findings. */
#include "libpp/view/view.h"
#include "pp/draw/advice.h"
#include "pp/opview/run.h"

#define MOST_ROWS 500

static const struct report {
	const char *name;
	const char *view;
	const char *argument;
	const char *keys; /* in place of the view's own */
} reports[] = {
	{ .name = "waits", .view = "waits" },
	{ .name = "waiters", .view = "waits", .keys = "wait,waiter" },
	{ .name = "thread_waits", .view = "waits", .keys = "thread,wait,tid" },
	{ .name = "wakers", .view = "wakers" },
	{ .name = "latency", .view = "latency" },
	{ .name = "cache_lines", .view = "cache-lines" },
	{ .name = "ranks", .view = "balance", .argument = "rank" },
	{ .name = "threads", .view = "balance", .argument = "thread" },
	{ .name = "regions", .view = "openmp-regions" },
	{ .name = "region_threads", .view = "openmp-threads" },
};

static const struct pp_view *view_of(const struct report *report, struct pp_keys *keys)
{
	const struct pp_view *view = pp_view_named(report->view, report->argument);

	*keys = pp_view_keys(view, report->keys);
	return view;
}

void view_reports_add_needs(struct pp_needs *needs)
{
	pp_advice_add_needs(needs);
	for (size_t i = 0; i < ARRAY_SIZE(reports); i++) {
		struct pp_keys keys;
		const struct pp_view *view = view_of(&reports[i], &keys);

		pp_view_add_needs(view, &keys, needs);
	}
}

static void add_table(json_object *object, struct pp_table table, const struct pp_notes *notes)
{
	json_object *list = json_add_array(object, "notes");

	for (size_t i = 0; i < pp_notes_count(notes); i++)
		json_add_text(list, NULL, pp_notes_at(notes, i));
	json_add_integer(object, "size", table.cells.count / table.fields.count);
	table.cells.count = MIN(table.cells.count, MOST_ROWS * table.fields.count);
	pp_json_add_table(object, &table);
}

/* A view that the profile has nothing for is left out. What a view notes stays beside its table. */
static void add_report(struct view_run *run, json_object *parent, const struct report *report)
{
	struct pp_selection selection = *run->selection;
	struct pp_question question = { .selection = &selection, .argument = report->argument };
	const struct pp_view *view = view_of(report, &question.keys);
	struct pp_table table = { 0 };
	struct pp_notes notes = { 0 };
	struct error why_not;

	selection.notes = &notes;
	if (!pp_view_make(view, &question, &table, &why_not))
		add_table(json_add_object(parent, report->name), table, &notes);
	pp_table_free(&table);
	pp_notes_free(&notes);
}

void view_add_reports(struct view_run *run)
{
	json_object *parent = json_add_object(run->root, "reports");
	struct pp_advice advice = pp_advise(run->selection, &(struct pp_advice_options){ 0 });

	pp_advice_add_json(&advice, run->root);
	pp_advice_free(&advice);
	for (size_t i = 0; i < ARRAY_SIZE(reports); i++)
		add_report(run, parent, &reports[i]);
}
