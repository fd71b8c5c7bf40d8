/* opreport --by. */
#include "libpp/query/groups.h"
#include "libpp/view/listing.h"

struct order {
	const struct pp_listing *listing;
	size_t column;
};

/* Since the start; 0 unless time is a key. */
static uint64_t time_of(const struct pp_group *group)
{
	uint64_t time = group->sample->context->time;

	return time ? time - group->profile->start : 0;
}

static int compare_groups(const void *a, const void *b, void *ctx)
{
	const struct pp_group *x = *(struct pp_group **)a, *y = *(struct pp_group **)b;
	const struct order *order = ctx;

	return COMPARE(time_of(x), time_of(y)) ?:
		       COMPARE(pp_listing_rank(order->listing, order->column, y->counts), pp_listing_rank(order->listing, order->column, x->counts)) ?:
		       COMPARE(x->order, y->order);
}

static int add_group(struct pp_listing *listing, size_t column, const struct pp_key_list *keys,
		     const struct pp_group *group)
{
	struct pp_cell cells[PP_KEY_END];
	const char *name = "the total";

	for (size_t i = 0; i < keys->count; i++)
		if (pp_key_cell(keys->items[i], group->profile, group->sample, &cells[i]))
			return -ENOMEM;
	if (keys->count && listing->report->checks_regression)
		name = pp_key_text(keys->set & PP_BY(SYMBOL) ? PP_KEY_SYMBOL : keys->items[0],
				   group->profile, group->sample);
	pp_listing_add(listing, column, cells, group->counts, NULL, name);
	return name ? 0 : -ENOMEM;
}

static int list_groups(struct pp_listing *listing, struct pp_groups *groups)
{
	const struct pp_report *report = listing->report;
	struct pp_field fields[PP_KEY_END];
	struct pp_key_list keys = { 0 };
	int ret = 0;

	for (size_t i = 0; i < report->keys.count; i++) {
		if (report->keys.items[i] == PP_KEY_EVENT)
			continue;
		fields[keys.count] = pp_key_field(report->keys.items[i]);
		pp_key_list_add(&keys, report->keys.items[i]);
	}
	pp_listing_begin(listing, "groups", fields, keys.count);
	for (size_t column = 0; groups->list.count && column < report->profile->columns.count;
	     column++) {
		qsort_r(groups->list.items, groups->list.count, sizeof(*groups->list.items),
			compare_groups, &(struct order){ listing, column });
		for (size_t i = 0; !ret && i < groups->list.count; i++)
			ret = add_group(listing, column, &keys, groups->list.items[i]);
	}
	return ret;
}

int pp_report_groups(struct pp_report *report, struct error *err)
{
	struct pp_groups groups = { 0 };
	int ret = pp_groups_build(&groups, report, report->keys.set, err);

	if (!ret) {
		struct pp_listing listing = { .report = report,
					      .totals = groups.totals,
					      .row_count = groups.list.count };

		ret = pp_listing_finish(&listing, list_groups(&listing, &groups), err);
	}
	pp_groups_free(&groups);
	return ret;
}
