/* What the page shows as libpp gives it: opreport's analyses, opadvise's findings, and the facts. */
#include "libpp/advice/advice.h"
#include "libpp/view/report.h"
#include "pp/opview/run.h"

#define MOST_ROWS 500

static const struct analysis {
	const char *name;
	int (*write)(struct pp_report *report, struct error *err);
	const char *keys;
	const char *members;
} analyses[] = {
	{ "waits", pp_report_waits, "wait,object", NULL },
	{ "thread_waits", pp_report_waits, "thread,wait", NULL },
	{ "wakers", pp_report_wakers, "object", NULL },
	{ "latency", pp_report_latency, "event", NULL },
	{ "cache_lines", pp_report_cache_lines, "variable,tid,address,symbol", NULL },
	{ "ranks", pp_report_balance, "activity,symbol", "rank" },
	{ "threads", pp_report_balance, "activity,symbol", "host,tid" },
	{ "regions", pp_report_openmp_regions, NULL, NULL },
	{ "region_threads", pp_report_openmp_threads, NULL, NULL },
};

struct capture {
	struct pp_report report;
	struct pp_json *json;
	json_object *parent;
	const char *name;
};

static int capture_table(const struct pp_table *table, const struct pp_output *output)
{
	const struct capture *capture =
		(const void *)((const char *)output - offsetof(struct capture, report.output));
	json_object *object = pp_json_add(capture->json, capture->parent, capture->name,
					  json_object_new_object());
	struct pp_table head = *table;

	head.cells.count = MIN(head.cells.count, MOST_ROWS * head.fields.count);
	pp_json_add_table(capture->json, object, &head);
	pp_json_add(capture->json, object, "size",
		    json_object_new_uint64(table->cells.count / table->fields.count));
	return 0;
}

static int add_analysis(struct view_run *run, json_object *parent, const struct analysis *analysis,
			struct error *err)
{
	static const struct pp_format format = { "page", capture_table };
	struct capture capture = {
		{ .options = run->profile->options, .profile = run->profile, .format = &format },
		run->json,
		parent,
		analysis->name
	};
	int ret = analysis->keys ? pp_key_list_parse(&capture.report.keys, analysis->keys, err) : 0;

	if (!ret && analysis->members)
		ret = pp_key_list_parse(&capture.report.members, analysis->members, err);
	ret = ret ?: analysis->write(&capture.report, err);
	return ret == -ENODATA ? 0 : ret;
}

int view_add_reports(struct view_run *run, struct error *err)
{
	json_object *reports =
		pp_json_add(run->json, run->json->root, "reports", json_object_new_object());
	struct pp_advice advice;
	int ret = pp_advise(&advice, run->profile, err);

	pp_advice_add_json(&advice, run->json, run->json->root);
	pp_advice_free(&advice);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(analyses); i++)
		ret = add_analysis(run, reports, &analyses[i], err);
	return ret;
}

int view_add_facts(struct view_run *run, struct error *err)
{
	if (pp_profile_note_lookups(run->profile))
		return error_nomem(err);
	pp_json_add_profile(run->json, "profile", run->profile);
	return 0;
}
