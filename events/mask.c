/* Chooses and checks an event's unit masks, given by number or by name. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "events/provider.h"
#include "libutil/text.h"

#define NAME_SEPARATORS ".+"

struct choice {
	const struct event_info *info;
	VEC(const struct event_mask *) masks;
};

static int refuse(const struct event_info *info, const char *text, struct error *err)
{
	static const char *const rules[] = {
		[EVENT_MASK_MANDATORY] = "Its only mask is",
		[EVENT_MASK_EXCLUSIVE] = "Give one of",
		[EVENT_MASK_BITMASK] = "Give any combination of",
	};
	char list[320];
	size_t used = 0, shown = 0;

	error_format(err, 0, "%s has no unit mask %s", info->name, text);
	if (!info->masks.count) {
		error_remedy(err, "It takes none: give 0, or leave the field out.");
		return -EINVAL;
	}
	for (; shown < info->masks.count && used < sizeof(list) - 100; shown++)
		used += snprintf(list + used, sizeof(list) - used, " %.64s (0x%" PRIx64 ")",
				 info->masks.items[shown].name, info->masks.items[shown].value);
	error_remedy(err, "%s:%s%s", rules[info->rule], list,
		     shown < info->masks.count ? " and others that ophelp lists." : ".");
	return -EINVAL;
}

static int pick_defaults(struct choice *choice)
{
	vec_for_each(mask, &choice->info->masks)
		if (mask->is_default && vec_push(&choice->masks, mask))
			return -ENOMEM;
	return 0;
}

static int pick_by_value(struct choice *choice, uint64_t value)
{
	const struct event_info *info = choice->info;
	uint64_t covered = 0;

	if (value == info->default_mask)
		return pick_defaults(choice);
	vec_for_each(mask, &info->masks)
		if (mask->value == value)
			return vec_push(&choice->masks, mask);
	/* Scripts write 0 to reach the fields after the mask. */
	if (!value)
		return pick_defaults(choice);
	if (info->rule != EVENT_MASK_BITMASK)
		return -EINVAL;
	vec_for_each(mask, &info->masks) {
		if (__builtin_popcountll(mask->value) != 1 || !(mask->value & value & ~covered))
			continue;
		covered |= mask->value;
		if (vec_push(&choice->masks, mask))
			return -ENOMEM;
	}
	return covered == value ? 0 : -EINVAL;
}

static int pick_by_name(struct choice *choice, const char *text)
{
	do {
		size_t length = strcspn(text, NAME_SEPARATORS);
		const struct event_mask *named = NULL;

		vec_for_each(mask, &choice->info->masks)
			if (!strncasecmp(mask->name, text, length) && !mask->name[length])
				named = mask;
		if (!named)
			return -EINVAL;
		if (vec_push(&choice->masks, named))
			return -ENOMEM;
		text += length;
	} while (*text++);
	return 0;
}

static int pick(struct choice *choice, const char *text)
{
	struct error ignored;
	uint64_t value;

	if (!text)
		return pick_defaults(choice);
	/* Some names begin with a digit, such as 4K. */
	if (parse_u64(text, 0, 0, UINT64_MAX, "", &value, &ignored))
		return pick_by_name(choice, text);
	return pick_by_value(choice, value);
}

static char *join(const struct choice *choice, bool descriptions, const char *first,
		  const char *between)
{
	char *text = strdup("");

	for (size_t i = 0; text && i < choice->masks.count; i++) {
		const struct event_mask *mask = choice->masks.items[i];
		AUTO_FREE char *before = text;

		text = text_format("%s%s%s", before, i ? between : first,
				   descriptions ? mask->description : mask->name);
	}
	return text;
}

static bool number_gives_same(const struct choice *choice, uint64_t value)
{
	struct choice again = { .info = choice->info };
	bool same = !pick_by_value(&again, value) && again.masks.count == choice->masks.count;

	for (size_t i = 0; same && i < again.masks.count; i++)
		same = again.masks.items[i] == choice->masks.items[i];
	vec_free(&again.masks);
	return same;
}

static int apply(const struct choice *choice, struct event *event, char **names)
{
	vec_for_each(mask, &choice->masks)
		event->unit_mask |= (*mask)->value;
	*names = join(choice, false, ":", ":");
	if (!*names)
		return -ENOMEM;
	if (!choice->masks.count)
		return 0;
	event->mask_description = join(choice, true, "", "; ");
	if (!event->mask_description)
		return -ENOMEM;
	if (number_gives_same(choice, event->unit_mask))
		return 0;
	event->mask_name = join(choice, false, "", ".");
	return event->mask_name ? 0 : -ENOMEM;
}

int event_mask_choose(const struct event_info *info, const char *text, struct event *event,
		      char **names, struct error *err)
{
	struct choice choice = { .info = info };
	int ret = pick(&choice, text);

	if (!ret)
		ret = apply(&choice, event, names);
	vec_free(&choice.masks);
	if (ret == -ENOMEM)
		return error_nomem(err);
	return ret ? refuse(info, text, err) : 0;
}
