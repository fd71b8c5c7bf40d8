/* opreport --openmp=regions and --openmp=threads. */
#include "libpp/view/openmp.h"
#include "libpp/view/report.h"

struct lister {
	struct pp_table table;
	struct pp_profile *profile;
	struct pp_openmp openmp;
	struct pp_key_list keys;
	double unit; /* weight for each second; 1 if the event is not time */
};

static void add_time(struct lister *lister, double weight)
{
	pp_table_add_cell(&lister->table, PP_REAL(weight / lister->unit));
}

static void list_regions(struct lister *lister)
{
	static const struct pp_field fields[] = {
		{ "region", PP_FIELD_TEXT, false, false },
		{ "percent", PP_FIELD_SHARE, true, false },
		{ "threads", PP_FIELD_INTEGER, true, false },
		{ "min", PP_FIELD_REAL, true, false },
		{ "mean", PP_FIELD_REAL, true, false },
		{ "max", PP_FIELD_REAL, true, false },
		{ "saving", PP_FIELD_REAL, true, false },
		{ "idle", PP_FIELD_REAL, true, false },
		{ "runtime", PP_FIELD_REAL, true, false },
	};
	struct pp_table *table = &lister->table;

	table->view = "openmp-regions";
	pp_table_add_keys(table, &lister->keys);
	pp_table_add_fields(table, fields, ARRAY_SIZE(fields));
	vec_for_each(item, &lister->openmp.regions.groups) {
		const struct pp_region *region = *item;
		const struct pp_team *team = region->team;
		size_t threads = region->outlined ? team->threads : 1;

		if (!team->parallel)
			continue;
		pp_table_add_key_cells(table, &lister->keys, lister->profile, region->sample);
		pp_table_add_text(table, region->name);
		pp_table_add_cell(table,
				  PP_REAL(100.0 * region->most / (team->serial + team->parallel)));
		pp_table_add_cell(table, PP_INTEGER(threads));
		add_time(lister, region->least);
		add_time(lister, (double)region->work / threads);
		add_time(lister, region->most);
		add_time(lister, region->most - (double)region->work / threads);
		add_time(lister, (double)region->most * team->threads - region->work);
		add_time(lister, region->runtime);
	}
}

static void list_threads(struct lister *lister)
{
	static const struct pp_field fields[] = {
		{ "region", PP_FIELD_TEXT, false, false },
		{ "work", PP_FIELD_REAL, true, false },
		{ "idle", PP_FIELD_REAL, true, false },
		{ "runtime", PP_FIELD_REAL, true, false },
	};
	struct pp_table *table = &lister->table;

	table->view = "openmp-threads";
	pp_key_list_add(&lister->keys, PP_KEY_TID);
	pp_table_add_keys(table, &lister->keys);
	pp_table_add_fields(table, fields, ARRAY_SIZE(fields));
	vec_for_each(item, &lister->openmp.threads.groups) {
		const struct pp_region_thread *thread = *item;
		const struct pp_region *region = thread->region;

		if (!region->team->parallel)
			continue;
		pp_table_add_key_cells(table, &lister->keys, lister->profile, thread->sample);
		pp_table_add_text(table, region->name);
		add_time(lister, thread->work);
		add_time(lister, region->most - MIN(region->most, thread->work));
		add_time(lister, thread->runtime);
	}
}

static int report_with(struct pp_report *report, void (*list)(struct lister *), struct error *err)
{
	struct pp_profile *profile = report->profile;
	const struct pp_event *clock = pp_profile_clock(profile);
	struct lister lister = { .profile = profile,
				 .unit = clock && clock->flags & DB_EVENT_NANOSECONDS ? NS_PER_SEC :
											1 };

	if (profile->samples.items->context->rank != DB_ANY)
		pp_key_list_add(&lister.keys, PP_KEY_RANK);
	pp_key_list_add(&lister.keys, PP_KEY_PID);
	lister.table.failed = pp_openmp_build(&lister.openmp, profile);
	if (!lister.table.failed)
		list(&lister);
	pp_openmp_free(&lister.openmp);
	if (!lister.table.failed && !lister.table.cells.count) {
		pp_table_free(&lister.table);
		error_format(err, 0, "%s has no CPU time in an OpenMP region",
			     profile->sessions.items[0]);
		error_remedy(
			err,
			"Regions are found by their symbols, so the program must not be stripped.");
		return -ENODATA;
	}
	if (!profile->has_stacks)
		lister.table.failed |=
			pp_profile_note(
				profile,
				"without stacks, what a region calls counts as serial; record with `operf -g`") !=
			0;
	return pp_report_finish(report, &lister.table, err);
}

int pp_report_openmp_regions(struct pp_report *report, struct error *err)
{
	return report_with(report, list_regions, err);
}

int pp_report_openmp_threads(struct pp_report *report, struct error *err)
{
	return report_with(report, list_threads, err);
}
