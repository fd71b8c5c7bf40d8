/* opreport --waits and --wakers. */
#include "libpp/profile/places.h"
#include "libpp/view/report.h"
#include "libpp/profile/stacks.h"
#include "libpp/query/tally.h"

#define CONTEXT_KEYS                                                                            \
	(PP_BY(HOST) | PP_BY(RANK) | PP_BY(PROCESS) | PP_BY(PID) | PP_BY(THREAD) | PP_BY(TID) | \
	 PP_BY(WAIT) | PP_BY(OBJECT))

struct group {
	const struct pp_sample *sample;
	uint64_t ns;
	uint64_t waits;
	uint64_t longest;
	const struct pp_sample *heaviest;
	const struct pp_sample *waker;
};

static int compare_groups(const void *a, const void *b)
{
	const struct group *x = *(struct group **)a, *y = *(struct group **)b;

	return COMPARE(y->ns, x->ns) ?: COMPARE(x->sample, y->sample);
}

static void keep_heavier(const struct pp_sample **kept, const struct pp_sample *sample)
{
	if (!*kept || sample->count.weight > (*kept)->count.weight)
		*kept = sample;
}

static int check(const struct pp_report *report, struct error *err)
{
	if (report->keys.set & ~CONTEXT_KEYS)
		return error_set(
			err, EINVAL,
			"waits are listed by wait, object, host, rank, process, pid or thread; "
			"for their code, use --tree with event:off-cpu");
	if (pp_profile_event(report->profile, DB_EVENT_WAITS))
		return 0;
	error_format(err, 0, "%s has no waits", report->profile->sessions.items[0]);
	error_remedy(err, "Record with --off-cpu.");
	return -ENODATA;
}

static int add_waits(struct pp_tally *tally, uint64_t *total)
{
	const struct pp_profile *profile = tally->profile;
	const struct pp_event *clock = pp_profile_clock(profile);
	struct group *group;

	vec_for_each(sample, &profile->samples) {
		const struct pp_event *event = sample->context->event;

		if (!(event->flags & DB_EVENT_WAITS) && event != clock)
			continue;
		if (!(event->flags & DB_EVENT_NANOSECONDS))
			continue;
		group = pp_tally_group(tally, sample, NULL);
		if (!group)
			return -ENOMEM;
		group->ns += sample->count.weight;
		*total += sample->count.weight;
		if (event != clock)
			keep_heavier(&group->heaviest, sample);
	}
	vec_for_each(peak, &profile->peaks) {
		group = pp_tally_group(tally, peak, NULL);
		if (!group)
			return -ENOMEM;
		group->waits += peak->count.samples;
		group->longest = MAX(group->longest, peak->count.weight);
	}
	vec_for_each(waker, &profile->wakers) {
		group = pp_tally_group(tally, waker, NULL);
		if (!group)
			return -ENOMEM;
		keep_heavier(&group->waker, waker);
	}
	return 0;
}

static const char *caller_name(const struct pp_sample *sample)
{
	const struct pp_location *location = sample ? pp_stack_own_location(sample) : NULL;

	return location ? location->symbol->name : "";
}

int pp_report_waits(struct pp_report *report, struct error *err)
{
	static const struct pp_field fields[] = {
		{ "seconds", PP_FIELD_REAL, true, false },
		{ "percent", PP_FIELD_SHARE, true, false },
		{ "waits", PP_FIELD_INTEGER, true, false },
		{ "longest_ms", PP_FIELD_REAL, true, false },
		{ "waiter", PP_FIELD_TEXT, false, false },
		{ "waker", PP_FIELD_TEXT, false, false },
	};
	struct pp_tally tally = { report->profile, report->keys.set, .size = sizeof(struct group) };
	struct pp_table table = { .view = "waits" };
	uint64_t total = 0;
	int ret = check(report, err);

	if (ret)
		return ret;
	table.failed = add_waits(&tally, &total);
	vec_sort(&tally.groups, compare_groups);
	pp_table_add_keys(&table, &report->keys);
	pp_table_add_fields(&table, fields, ARRAY_SIZE(fields));
	vec_for_each(item, &tally.groups) {
		const struct group *group = *item;

		if (!group->ns || 100.0 * group->ns < report->options->threshold * total)
			continue;
		pp_table_add_key_cells(&table, &report->keys, report->profile, group->sample);
		pp_table_add_cell(&table, PP_REAL((double)group->ns / NS_PER_SEC));
		pp_table_add_cell(&table, PP_REAL(100.0 * group->ns / total));
		pp_table_add_cell(&table, group->waits ? PP_INTEGER(group->waits) : PP_NO_CELL);
		pp_table_add_cell(&table, group->longest ?
						  PP_REAL((double)group->longest / NS_PER_MS) :
						  PP_NO_CELL);
		pp_table_add_text(&table, caller_name(group->heaviest));
		pp_table_add_text(&table, caller_name(group->waker));
	}
	pp_tally_free(&tally);
	return pp_report_finish(report, &table, err);
}

int pp_report_wakers(struct pp_report *report, struct error *err)
{
	static const struct pp_field fields[] = {
		{ "seconds", PP_FIELD_REAL, true, false },
		{ "waits", PP_FIELD_INTEGER, true, false },
		{ "waker", PP_FIELD_TEXT, false, false },
	};
	struct pp_profile *profile = report->profile;
	struct pp_tally tally = { profile, report->keys.set, .size = sizeof(struct group) };
	struct pp_table table = { .view = "wakers" };
	int ret = check(report, err);

	if (ret)
		return ret;
	vec_for_each(waker, &profile->wakers) {
		const char *stack = pp_stack_text(profile, waker->frame);
		struct group *group = stack ? pp_tally_group(&tally, waker, stack) : NULL;

		table.failed |= !group;
		if (!group)
			break;
		group->ns += waker->count.weight;
		group->waits += waker->count.samples;
	}
	vec_sort(&tally.groups, compare_groups);
	pp_table_add_keys(&table, &report->keys);
	pp_table_add_fields(&table, fields, ARRAY_SIZE(fields));
	vec_for_each(item, &tally.groups) {
		const struct group *group = *item;

		pp_table_add_key_cells(&table, &report->keys, profile, group->sample);
		pp_table_add_cell(&table, PP_REAL((double)group->ns / NS_PER_SEC));
		pp_table_add_cell(&table, PP_INTEGER(group->waits));
		pp_table_add_text(&table, pp_stack_text(profile, group->sample->frame));
	}
	pp_tally_free(&tally);
	return pp_report_finish(report, &table, err);
}
