/* opreport --by. */
#include "libpp/view/listing.h"

static void describe(const struct pp_listing *listing, const struct pp_item *item, enum pp_run run,
		     struct pp_cells *cells)
{
	pp_describe_event(listing, item->amount.column, cells);
	pp_describe_keys(listing, item->subject, cells);
	pp_describe_counts(item->amount.counts[run], item->amount.wholes[run], cells);
}

int pp_view_groups(const struct pp_question *question, struct pp_table *table, struct error *err)
{
	const struct pp_selection *selection = question->selection;
	const struct pp_keys keys = pp_keys_but_event(&question->keys);
	const struct pp_key *time = pp_keys_has(&keys, "time") ? pp_key_find("time") : NULL;
	AUTO_ROWS struct pp_row *root =
		pp_group(&(struct pp_query){ .selection = selection, .levels = { &keys } });
	struct pp_listing listing = {
		.question = question,
		.table = table,
		.describe = describe,
		.row_count = root->rows.count,
	};

	pp_listing_add_event(&listing);
	pp_listing_add_keys(&listing, &keys);
	pp_listing_add_counts(&listing);
	for (size_t column = 0; column < selection->columns.count; column++) {
		struct pp_items items = { 0 };

		vec_for_each(inner, &root->rows) {
			const struct pp_row *row = *inner;
			struct pp_item item = pp_item_in_column(&listing, row, root, column);

			if (time)
				item.section =
					pp_key_value(time, row->run->profile, row->sample).number;
			must_push(&items, item);
		}
		pp_listing_add_sorted(&listing, &items);
	}
	pp_listing_finish(&listing, root->counts);
	return 0;
}
