/* Chooses and checks an event's unit masks, given by number or by name. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "events/provider.h"
#include "libutil/text.h"

#define NAME_SEPARATORS ".+"

enum refusal {
	ACCEPTED,
	NO_SUCH_MASK,
	NO_DEFAULT,
	AMBIGUOUS,
	NO_MEMORY,
};

struct choice {
	const struct event_info *info;
	VEC(const struct event_mask *) masks;
	bool is_default;
	uint64_t value; /* the number that was given, if one was */
};

/* Lists the masks, or for an ambiguous number those that have it. */
static void list_masks(const struct choice *choice, enum refusal refusal, struct error *err)
{
	static const char *const rules[] = {
		[EVENT_MASK_MANDATORY] = "Its only mask is",
		[EVENT_MASK_EXCLUSIVE] = "Give one of",
		[EVENT_MASK_BITMASK] = "Give any combination of",
	};
	const char *ending = ".";
	char list[440] = "";
	size_t used = 0;

	vec_for_each(mask, &choice->info->masks) {
		if (refusal == AMBIGUOUS && mask->value != choice->value)
			continue;
		if (used >= sizeof(list) - 90) {
			ending = " and others that ophelp lists.";
			break;
		}
		used += snprintf(list + used, sizeof(list) - used, " %.64s (0x%" PRIx64 ")",
				 mask->name, mask->value);
	}
	error_remedy(err, "%s:%s%s",
		     refusal == AMBIGUOUS ? "Give a name" : rules[choice->info->rule], list,
		     ending);
}

static int refuse(const struct choice *choice, enum refusal refusal, const char *text,
		  struct error *err)
{
	const char *name = choice->info->name;

	if (refusal == NO_MEMORY)
		return error_nomem(err);
	if (refusal == NO_DEFAULT)
		error_format(err, 0, "%s needs a unit mask, as its masks count different things",
			     name);
	else if (refusal == AMBIGUOUS)
		error_format(err, 0, "%s has several unit masks with the number %s", name, text);
	else
		error_format(err, 0, "%s has no unit mask %s", name, text);
	if (choice->info->masks.count)
		list_masks(choice, refusal, err);
	else
		error_remedy(err, "It takes none: give 0, or leave the field out.");
	return -EINVAL;
}

static enum refusal take(struct choice *choice, const struct event_mask *mask)
{
	return vec_push(&choice->masks, mask) ? NO_MEMORY : ACCEPTED;
}

static enum refusal pick_defaults(struct choice *choice)
{
	if (choice->info->needs_mask)
		return NO_DEFAULT;
	choice->is_default = true;
	vec_for_each(mask, &choice->info->masks)
		if (mask->is_default && take(choice, mask) != ACCEPTED)
			return NO_MEMORY;
	return ACCEPTED;
}

static enum refusal pick_one_value(struct choice *choice, uint64_t value)
{
	const struct event_mask *found = NULL, *former = NULL;

	vec_for_each(mask, &choice->info->masks) {
		if (value && mask->former_value == value)
			former = mask;
		if (mask->value != value)
			continue;
		if (!found)
			found = mask;
		else if (mask->config != found->config || mask->config1 != found->config1)
			return AMBIGUOUS;
	}
	if (!found && !former)
		return NO_SUCH_MASK;
	return take(choice, found ?: former);
}

static enum refusal pick_bits(struct choice *choice, uint64_t value)
{
	uint64_t covered = 0;

	vec_for_each(mask, &choice->info->masks) {
		if (__builtin_popcountll(mask->value) != 1 || !(mask->value & value & ~covered))
			continue;
		covered |= mask->value;
		if (take(choice, mask) != ACCEPTED)
			return NO_MEMORY;
	}
	return covered == value ? ACCEPTED : NO_SUCH_MASK;
}

static enum refusal pick_by_value(struct choice *choice, uint64_t value)
{
	const struct event_info *info = choice->info;
	enum refusal refusal;

	choice->value = value;
	if (value == info->default_mask && !info->needs_mask)
		return pick_defaults(choice);
	refusal = pick_one_value(choice, value);
	if (refusal != NO_SUCH_MASK)
		return refusal;
	/* Scripts write 0 to reach the fields after the mask. */
	if (!value)
		return pick_defaults(choice);
	if (info->rule != EVENT_MASK_BITMASK)
		return NO_SUCH_MASK;
	return pick_bits(choice, value);
}

/* libpfm4 has an underscore where Intel's name has a second dot. */
static int fold(char c)
{
	return c == '.' ? '_' : tolower((unsigned char)c);
}

struct event_mask *event_mask_named(const struct event_info *info, const char *name, size_t length)
{
	vec_for_each(mask, &info->masks) {
		size_t same = 0;

		while (same < length && fold(mask->name[same]) == fold(name[same]))
			same++;
		if (same == length && !mask->name[length])
			return mask;
	}
	return NULL;
}

static enum refusal pick_by_name(struct choice *choice, const char *text)
{
	for (;;) {
		size_t length = strcspn(text, "+");
		const struct event_mask *mask = event_mask_named(choice->info, text, length);

		if (!mask) {
			length = strcspn(text, NAME_SEPARATORS);
			mask = event_mask_named(choice->info, text, length);
		}
		if (!mask)
			return NO_SUCH_MASK;
		if (take(choice, mask) != ACCEPTED)
			return NO_MEMORY;
		if (!text[length])
			return ACCEPTED;
		text += length + 1;
	}
}

static enum refusal pick(struct choice *choice, const char *text)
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
	bool same = pick_by_value(&again, value) == ACCEPTED &&
		    again.masks.count == choice->masks.count;

	for (size_t i = 0; same && i < again.masks.count; i++)
		same = again.masks.items[i] == choice->masks.items[i];
	vec_free(&again.masks);
	return same;
}

static int apply(const struct choice *choice, struct event_mask_request *request,
		 struct event *event, struct error *err)
{
	vec_for_each(mask, &choice->masks)
		event->unit_mask |= (*mask)->value;
	request->is_default = choice->is_default;
	request->names = join(choice, false, ":", ":");
	if (!request->names)
		return error_nomem(err);
	if (!choice->masks.count)
		return 0;
	event->mask_description = join(choice, true, "", "; ");
	if (!event->mask_description)
		return error_nomem(err);
	if (request->keeps_name || !number_gives_same(choice, event->unit_mask)) {
		event->mask_name = join(choice, false, "", ".");
		if (!event->mask_name)
			return error_nomem(err);
	}
	if (choice->is_default && choice->info->has_narrow_default && !choice->value)
		return event_add_note(event, err, "%s with no unit mask is %s.%s", event->name,
				      event->name, choice->masks.items[0]->name);
	return 0;
}

int event_mask_choose(const struct event_info *info, struct event_mask_request *request,
		      struct event *event, struct error *err)
{
	struct choice choice = { .info = info };
	enum refusal refusal = pick(&choice, request->text);
	int ret;

	if (refusal == ACCEPTED)
		ret = apply(&choice, request, event, err);
	else
		ret = refuse(&choice, refusal, request->text, err);
	vec_free(&choice.masks);
	return ret;
}
