/* The spread of each group over its members, and opreport --balance. */
#include "libpp/view/balance.h"

#include "libpp/view/report.h"

struct share {
	const struct pp_sample *sample;
	struct pp_spread *spread;
	uint64_t weight;
};

static int compare_spreads(const void *a, const void *b)
{
	const struct pp_spread *x = *(struct pp_spread **)a, *y = *(struct pp_spread **)b;

	return COMPARE(y->sum, x->sum) ?: COMPARE(x->sample, y->sample);
}

static void add_share(const struct share *share)
{
	struct pp_spread *spread = share->spread;

	spread->least = spread->present++ ? MIN(spread->least, share->weight) : share->weight;
	spread->sum += share->weight;
	if (share->weight > spread->most) {
		spread->most = share->weight;
		spread->slowest = share->sample;
	}
}

int pp_balance_build(struct pp_balance *balance, struct pp_profile *profile,
		     const struct pp_event *event, unsigned int keys, unsigned int member_keys)
{
	struct pp_tally members = { profile, member_keys, .size = sizeof(struct pp_sample *) };
	struct pp_tally shares = { profile, member_keys, .size = sizeof(struct share) };
	int ret = 0;

	*balance = (struct pp_balance){ { profile, keys, .size = sizeof(struct pp_spread) }, 0 };
	vec_for_each(sample, &profile->samples) {
		struct pp_spread *spread;
		struct share *share;

		if (sample->context->event != event)
			continue;
		spread = pp_tally_group(&balance->spreads, sample, NULL);
		share = spread ? pp_tally_group(&shares, sample, spread) : NULL;
		if (!share || !pp_tally_group(&members, sample, NULL)) {
			ret = -ENOMEM;
			break;
		}
		share->spread = spread;
		share->weight += sample->count.weight;
	}
	balance->members = members.groups.count;
	for (size_t i = 0; !ret && i < shares.groups.count; i++)
		add_share(shares.groups.items[i]);
	vec_sort(&balance->spreads.groups, compare_spreads);
	pp_tally_free(&members);
	pp_tally_free(&shares);
	return ret;
}

static void add_rows(struct pp_table *table, const struct pp_report *report,
		     const struct pp_event *event, unsigned int keys)
{
	double unit = event->flags & DB_EVENT_NANOSECONDS ? NS_PER_SEC : 1;
	struct pp_profile *profile = report->profile;
	struct pp_balance balance;

	table->failed |= pp_balance_build(&balance, profile, event, keys, report->members.set) != 0;
	for (size_t row = 0; !table->failed && row < balance.spreads.groups.count; row++) {
		const struct pp_spread *spread = balance.spreads.groups.items[row];
		double mean = (double)spread->sum / balance.members;

		if (!spread->slowest ||
		    100.0 * spread->sum < report->options->threshold * event->weight)
			continue;
		pp_table_add_text(table,
				  pp_key_text(report->members.items[report->members.count - 1],
					      profile, spread->slowest));
		if (profile->columns.count > 1)
			pp_table_add_text(table, event->label);
		for (size_t i = 0; i < report->keys.count; i++) {
			enum pp_key key = report->keys.items[i];
			struct pp_cell cell = pp_key_field(key).type == PP_FIELD_TEXT ?
						      PP_TEXT("[all]") :
						      PP_NO_CELL;

			table->failed |= keys & 1U << key &&
					 pp_key_cell(key, profile, spread->sample, &cell);
			pp_table_add_cell(table, cell);
		}
		pp_table_add_cell(table, PP_REAL(100.0 * spread->sum / event->weight));
		pp_table_add_cell(
			table,
			PP_REAL(spread->present < balance.members ? 0 : spread->least / unit));
		pp_table_add_cell(table, PP_REAL(mean / unit));
		pp_table_add_cell(table, PP_REAL(spread->most / unit));
		pp_table_add_cell(table, PP_REAL((spread->most - mean) / unit));
	}
	pp_tally_free(&balance.spreads);
}

int pp_report_balance(struct pp_report *report, struct error *err)
{
	static const struct pp_field fields[] = {
		{ "percent", PP_FIELD_SHARE, true, false }, { "min", PP_FIELD_REAL, true, false },
		{ "mean", PP_FIELD_REAL, true, false },	    { "max", PP_FIELD_REAL, true, false },
		{ "saving", PP_FIELD_REAL, true, false },
	};
	struct pp_profile *profile = report->profile;
	struct pp_table table = { .view = "balance" };

	if (report->members.set & PP_BY(RANK) && profile->samples.items->context->rank == DB_ANY) {
		error_format(err, 0, "%s has no ranks", profile->sessions.items[0]);
		error_remedy(
			err,
			"Record with `mpirun operf` or `srun operf`, or use --balance=thread.");
		return -ENODATA;
	}
	pp_table_add_field(&table, (struct pp_field){ .name = "slowest" });
	if (profile->columns.count > 1)
		pp_table_add_field(&table, pp_key_field(PP_KEY_EVENT));
	pp_table_add_keys(&table, &report->keys);
	pp_table_add_fields(&table, fields, ARRAY_SIZE(fields));
	vec_for_each(column, &profile->columns) {
		if (report->keys.set & PP_BY(ACTIVITY) && report->keys.count > 1)
			add_rows(&table, report, column->event, PP_BY(ACTIVITY));
		add_rows(&table, report, column->event, report->keys.set);
	}
	return pp_report_finish(report, &table, err);
}
