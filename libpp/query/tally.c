/* Groups with room for a view's own sums, and their keys as cells. */
#include "libpp/query/tally.h"

void *pp_tally_group(struct pp_tally *tally, const struct pp_sample *sample, const void *within)
{
	struct pp_key_value key[PP_KEY_END + 1];
	const struct pp_sample **group;
	size_t count = 1;
	uint32_t index;

	key[0] = (struct pp_key_value){ .number = (uintptr_t)within };
	for (unsigned int keys = tally->keys; keys; keys &= keys - 1)
		if (pp_key_value(ffs(keys) - 1, tally->profile, sample, &key[count++]))
			return NULL;
	if (intern_find(&tally->seen, key, count * sizeof(*key), &index))
		return tally->groups.items[index];
	group = calloc(1, tally->size);
	if (!group || vec_reserve(&tally->groups, tally->groups.count + 1) ||
	    intern_add(&tally->seen, key, count * sizeof(*key), &index) < 0) {
		free(group);
		return NULL;
	}
	*group = sample;
	return tally->groups.items[tally->groups.count++] = group;
}

void pp_tally_free(struct pp_tally *tally)
{
	vec_for_each(group, &tally->groups)
		free(*group);
	vec_free(&tally->groups);
	intern_free(&tally->seen);
}

void pp_table_add_keys(struct pp_table *table, const struct pp_key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		pp_table_add_field(table, pp_key_field(keys->items[i]));
}

void pp_table_add_key_cells(struct pp_table *table, const struct pp_key_list *keys,
			    struct pp_profile *profile, const struct pp_sample *sample)
{
	for (size_t i = 0; i < keys->count; i++) {
		struct pp_cell cell = PP_NO_CELL;

		table->failed |= sample && pp_key_cell(keys->items[i], profile, sample, &cell);
		pp_table_add_cell(table, cell);
	}
}

void pp_table_add_fields(struct pp_table *table, const struct pp_field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pp_table_add_field(table, fields[i]);
}

void pp_table_add_text(struct pp_table *table, const char *text)
{
	table->failed |= !text;
	pp_table_add_cell(table, text && *text ? PP_TEXT(text) : PP_NO_CELL);
}
