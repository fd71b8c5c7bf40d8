/* A parsed event: its encodings, its spellings, and the attributes that the kernel is given. */
#include <inttypes.h>
#include <stdarg.h>

#include "events/provider.h"
#include "libutil/text.h"

int event_add_encoding(struct event *event, struct event_encoding encoding,
		       const struct event_pmu *pmu, struct error *err)
{
	struct event_encoding *added;

	if (vec_push(&event->encodings, encoding))
		return error_nomem(err);
	if (!pmu)
		return 0;
	added = &event->encodings.items[event->encodings.count - 1];
	added->precise = pmu->precise;
	added->is_uncore = pmu->is_uncore;
	added->core_kind = pmu->core_kind;
	event->core_kinds |= pmu->core_kind;
	vec_for_each(cpu, &pmu->cpus)
		if (vec_push(&added->cpus, *cpu))
			return error_nomem(err);
	return 0;
}

void event_drop_encoding(struct event *event, size_t index)
{
	struct event_encoding *dropped = &event->encodings.items[index];

	event->core_kinds &= ~dropped->core_kind;
	vec_free(&dropped->cpus);
	event->encodings.count--;
	memmove(dropped, dropped + 1, (event->encodings.count - index) * sizeof(*dropped));
}

int event_add_note(struct event *event, struct error *err, const char *format, ...)
{
	AUTO_FREE char *before = event->note;
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	event->note = before ? text_format("%s; %s", before, text) : strdup(text);
	return event->note ? 0 : error_nomem(err);
}

void event_free(struct event *event)
{
	vec_for_each(encoding, &event->encodings)
		vec_free(&encoding->cpus);
	vec_free(&event->encodings);
	free(event->name);
	free(event->description);
	free(event->mask_description);
	free(event->mask_name);
	free(event->note);
	*event = (struct event){ 0 };
}

void event_list_free(struct event_list *list)
{
	vec_for_each(event, list)
		event_free(event);
	vec_free(list);
}

char *event_spec(const struct event *event)
{
	char number[24];

	snprintf(number, sizeof(number), "%" PRIu64, event->unit_mask);
	return text_format("%s:%" PRIu64 ":%s:%d:%d", event->name, event->count,
			   event->mask_name ?: number, event->kernel, event->user);
}

char *event_label(const struct event *event)
{
	char number[24], levels[8];

	if (!event->qualifiers)
		return strdup(event->name);
	snprintf(number, sizeof(number), "0x%" PRIx64, event->unit_mask);
	snprintf(levels, sizeof(levels), ":%d:%d", event->kernel, event->user);
	return text_format("%s:%s%.*s", event->name, event->mask_name ?: number,
			   2 * (event->qualifiers - 1), levels);
}

void event_fill_attr(const struct event *event, const struct event_encoding *encoding,
		     struct perf_event_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	attr->size = sizeof(*attr);
	attr->type = encoding->type;
	attr->config = encoding->config;
	attr->config1 = encoding->config1;
	attr->config2 = encoding->config2;
	attr->exclude_kernel = !event->kernel;
	attr->exclude_user = !event->user;
	/* Many PMUs refuse any exclusion, so ask for none unless the user did. */
	attr->exclude_hv = !event->kernel || !event->user;
	attr->precise_ip = event->count ? encoding->precise : 0;
}

bool event_needs_leader(const struct event_encoding *encoding, const struct perf_event_attr *attr)
{
	if (encoding->leader == EVENT_LEADER_LOADS_AUX)
		return attr->sample_type & PERF_SAMPLE_DATA_SRC;
	return encoding->leader == EVENT_LEADER_SLOTS;
}

/* perf_event_open() wants a group's members alike in clock and inheritance, hence the copy. */
void event_fill_leader(const struct event_encoding *encoding, const struct perf_event_attr *member,
		       struct perf_event_attr *attr)
{
	*attr = *member;
	attr->config = encoding->leader_config;
	attr->config1 = 0;
	attr->config2 = 0;
	attr->sample_period = 0;
	attr->freq = false;
	attr->precise_ip = 0;
	attr->sample_type &= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
}

uint64_t event_period(const struct event *event, const struct event_encoding *encoding,
		      bool wants_addresses)
{
	if (wants_addresses && encoding->addresses == EVENT_ADDRESSES_THROUGH_IBS)
		return event->count - event->count % EVENT_IBS_PERIOD_STEP;
	return event->count;
}

bool event_gives_addresses(const struct event *event, bool is_precise)
{
	vec_for_each(encoding, &event->encodings) {
		if (encoding->addresses == EVENT_ADDRESSES_NEVER)
			return false;
		if (encoding->addresses != EVENT_ADDRESSES_POSSIBLE && !is_precise)
			return false;
	}
	return true;
}

bool event_is_schedulers(const struct event *event)
{
	return event->encodings.items->type == PERF_TYPE_SOFTWARE &&
	       text_matches(TEXT_GLOBS("*-switches", "cpu-migrations"), event->name);
}
