/* Groups each run by itself, and then joins the groups that stand for the same code. */
#include "libpp/query/groups.h"

struct joiner {
	struct pp_groups *groups;
	const struct pp_report *report;
	unsigned int keys;
	struct pp_matcher matcher;
	struct intern seen;
};

/* Like pp_key_value(), but equal across the two runs. */
static int matched_value(struct joiner *joiner, enum pp_key key, struct pp_profile *profile,
			 const struct pp_sample *sample, struct pp_key_value *value)
{
	struct pp_matcher *matcher = &joiner->matcher;
	const struct pp_location *location = sample->frame->location;
	bool is_source = key == PP_KEY_FILE || key == PP_KEY_LINE;

	if (pp_key_value(key, profile, sample, value))
		return -ENOMEM;
	if (key == PP_KEY_TIME)
		value->number -= profile->start;
	if (!value->text)
		return 0;
	if (key == PP_KEY_IMAGE)
		value->text = pp_matcher_image(matcher, location->image);
	else if (key == PP_KEY_APPLICATION)
		value->text = pp_matcher_image(matcher, sample->context->application);
	else if (key == PP_KEY_SYMBOL)
		value->text = pp_matcher_symbol(matcher, location->symbol);
	else
		value->text = intern_string(&matcher->names,
					    is_source ? basename(value->text) : value->text);
	return value->text ? 0 : -ENOMEM;
}

/* 1 if the group of @sample is new; otherwise 0 and its index, or -ENOMEM. */
static int find_group(struct joiner *joiner, struct pp_profile *profile,
		      const struct pp_sample *sample, uint32_t *index)
{
	struct pp_key_value values[PP_KEY_END] = { 0 };
	size_t count = 0;

	if (!joiner->report->baseline)
		return 1;
	for (unsigned int keys = joiner->keys; keys; keys &= keys - 1)
		if (matched_value(joiner, ffs(keys) - 1, profile, sample, &values[count++]))
			return -ENOMEM;
	return intern_add(&joiner->seen, values, count * sizeof(*values), index);
}

static int add_row(struct joiner *joiner, struct pp_profile *profile, const struct pp_row *row)
{
	size_t first = profile == joiner->report->baseline ? profile->columns.count : 0;
	struct pp_groups *groups = joiner->groups;
	uint32_t index = groups->list.count;
	int ret = find_group(joiner, profile, row->sample, &index);

	if (ret < 0)
		return ret;
	if (ret) {
		struct pp_group *group = calloc(
			1, sizeof(*group) + pp_report_width(joiner->report) * sizeof(*row->counts));

		if (!group || vec_push(&groups->list, group)) {
			free(group);
			return -ENOMEM;
		}
		group->profile = profile;
		group->sample = row->sample;
		group->order = index;
	}
	for (size_t i = 0; i < profile->columns.count; i++) {
		pp_count_add(&groups->list.items[index]->counts[first + i], row->counts[i]);
		pp_count_add(&groups->totals[first + i], row->counts[i]);
	}
	return 0;
}

static int add_profile(struct joiner *joiner, struct pp_profile *profile, struct error *err)
{
	const unsigned int levels[] = { joiner->keys ?: PP_BY(EVENT), 0 };
	struct pp_row *root;
	int ret = pp_rows_group(&root, profile, levels, err);

	if (ret)
		return ret;
	for (size_t i = 0; !ret && i < root->rows.count; i++)
		ret = add_row(joiner, profile, root->rows.items[i]);
	pp_row_free(root);
	return ret ? error_nomem(err) : 0;
}

int pp_groups_build(struct pp_groups *groups, struct pp_report *report, unsigned int keys,
		    struct error *err)
{
	struct joiner joiner = { .groups = groups, .report = report, .keys = keys & ~PP_BY(EVENT) };
	int ret;

	groups->totals = calloc(pp_report_width(report), sizeof(*groups->totals));
	if (!groups->totals || (report->baseline && pp_matcher_init(&joiner.matcher, report)))
		ret = error_nomem(err);
	else
		ret = add_profile(&joiner, report->profile, err);
	if (!ret && report->baseline)
		ret = add_profile(&joiner, report->baseline, err);
	pp_matcher_free(&joiner.matcher);
	intern_free(&joiner.seen);
	return ret;
}

void pp_groups_free(struct pp_groups *groups)
{
	vec_for_each(group, &groups->list)
		free(*group);
	vec_free(&groups->list);
	free(groups->totals);
}
