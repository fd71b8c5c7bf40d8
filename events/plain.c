/* What a vendor's event counts when no unit mask is given. The order of its masks never decides:
 * it has a plain meaning, or a mask must be named.
 */
#include "events/provider.h"
#include "events/table.h"

enum {
	EVENT,
	MASKS,
	PLAIN_FIELDS
};

/* Vendors' names for the mask that takes in all the others. */
#define WHOLE_MASKS "ALL,ANY,ALL_P,ANY_P"

static struct event_mask *first_of(const struct event_info *info, const char *names)
{
	while (*names) {
		size_t length = strcspn(names, ",");
		struct event_mask *mask = event_mask_named(info, names, length);

		if (mask)
			return mask;
		names += length;
		names += strspn(names, ",");
	}
	return NULL;
}

/* @chosen may be NULL. */
static void mark_only(struct event_info *info, const struct event_mask *chosen)
{
	vec_for_each(mask, &info->masks)
		mask->is_default = mask == chosen;
}

static size_t count_marked(const struct event_info *info)
{
	size_t count = 0;

	vec_for_each(mask, &info->masks)
		if (mask->is_default)
			count++;
	return count;
}

/* Each bit of a bitmask is one sort of the event, so all of them are the event. */
static void mark_every_bit(struct event_info *info)
{
	uint64_t bits = 0, all = 0;

	vec_for_each(mask, &info->masks) {
		mask->is_default = __builtin_popcountll(mask->value) == 1 && !(bits & mask->value);
		if (mask->is_default)
			bits |= mask->value;
		all |= mask->value;
	}
	if (bits != all)
		mark_only(info, NULL);
}

static bool says_whole(const char *name)
{
	return !strncasecmp(name, "ALL", 3) || !strncasecmp(name, "ANY", 3);
}

static void mark_default(struct event_info *info)
{
	const char *colons = strstr(info->name, "::");
	const struct event_mask *plain = NULL, *whole = first_of(info, WHOLE_MASKS);
	struct event_row row;

	if (event_table_find(event_table_plain, PLAIN_FIELDS, colons ? colons + 2 : info->name,
			     &row)) {
		plain = first_of(info, row.field[MASKS]);
		if (plain || (info->masks.count > 1 && !strcmp(row.field[MASKS], "-"))) {
			mark_only(info, plain);
			return;
		}
	}
	if (info->masks.count == 1)
		mark_only(info, info->masks.items);
	if (count_marked(info) == 1) {
		vec_for_each(mask, &info->masks)
			if (mask->is_default)
				info->has_narrow_default = !says_whole(mask->name);
	}
	if (count_marked(info))
		return;
	if (whole)
		mark_only(info, whole);
	else if (info->rule == EVENT_MASK_BITMASK)
		mark_every_bit(info);
}

void event_mask_settle_default(struct event_info *info)
{
	if (!info->masks.count)
		return;
	mark_default(info);
	info->needs_mask = !count_marked(info);
	vec_for_each(mask, &info->masks)
		if (mask->is_default)
			info->default_mask |= mask->value;
}
