/* Which of a recording's events a record is from, and what a session calls each. */
#include <inttypes.h>

#include "libcollect/perfdata/format.h"
#include "libutil/text.h"

/* What perf puts after a name to choose privilege levels, precision and the like. */
#define MODIFIERS "ukhpPGHSDIWeb"
#define NAME_SIZE 256
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

/* The word of @record that holds its ID, or 0. perf keeps it in one position for all events. */
static size_t id_position(const struct perf_event_attr *attr,
			  const struct perf_event_header *record)
{
	size_t words = record->size / sizeof(uint64_t), before = 0, after = 0, position;
	uint64_t type = attr->sample_type;

	if (!(type & PERF_SAMPLE_IDENTIFIER)) {
		if (!(type & PERF_SAMPLE_ID))
			return 0;
		before = __builtin_popcountll(type & BEFORE_ID);
		after = __builtin_popcountll(type & AFTER_ID);
	}
	if (record->type == PERF_RECORD_SAMPLE)
		position = 1 + before;
	else if (attr->sample_id_all)
		position = words - 1 - after;
	else
		return 0;
	return position < words ? position : 0;
}

const struct perf_file_event *perf_file_event_of(const struct perf_file_header *header,
						 const struct perf_event_header *record)
{
	const struct perf_file_event *first, *event = NULL;
	size_t position;

	if (!header->events.count)
		return NULL;
	first = header->events.items[0];
	if (header->events.count == 1)
		return first;
	position = id_position(&first->attr, record);
	if (position)
		event = map_get(&header->events_by_id, ((const uint64_t *)record)[position]);
	/* The records that perf makes up for running tasks have no ID, and the first event's layout. */
	if (!event && record->type != PERF_RECORD_SAMPLE)
		return first;
	return event;
}

/* cycles:pp becomes cycles; cpu/event=1/u and cpu_core/cycles:ppp/ keep their slashes. */
static void drop_modifiers(char *name, bool is_tracepoint)
{
	char *colon = strrchr(name, ':'), *slash = strrchr(name, '/'), *after;

	if (slash && !slash[1 + strspn(slash + 1, MODIFIERS)])
		slash[1] = '\0';
	if (!colon || colon == name || (is_tracepoint && colon == strchr(name, ':')))
		return;
	after = colon + 1 + strspn(colon + 1, MODIFIERS);
	if (!*after || !strcmp(after, "/"))
		memmove(colon, after, strlen(after) + 1);
}

static const char *short_name(struct perf_file_header *header, const struct perf_file_event *event,
			      const struct event_generic *generic)
{
	char name[NAME_SIZE];

	if (event->name) {
		snprintf(name, sizeof(name), "%s", event->name);
		drop_modifiers(name, event->attr.type == PERF_TYPE_TRACEPOINT);
	} else if (generic) {
		snprintf(name, sizeof(name), "%s", generic->name);
	} else if (event->attr.type == PERF_TYPE_RAW) {
		snprintf(name, sizeof(name), "r%" PRIx64, (uint64_t)event->attr.config);
	} else {
		snprintf(name, sizeof(name), "pmu%" PRIu32 "/config=0x%" PRIx64 "/",
			 event->attr.type, (uint64_t)event->attr.config);
	}
	return intern_string(&header->strings, name);
}

/* Only x86 honours precise_ip; Arm's and POWER's drivers take any. IBS needs none. */
static bool has_skid(const struct perf_file_header *header, const struct perf_file_event *event)
{
	const char *arch = header->arch ?: "x86_64";

	if (event->attr.type == PERF_TYPE_SOFTWARE || event->attr.type == PERF_TYPE_TRACEPOINT)
		return false;
	if (event->name && text_starts_with(event->name, "ibs_"))
		return false;
	return event->attr.precise_ip < 2 || !strstr(arch, "86");
}

static uint32_t flags_of(const struct perf_file_header *header, const struct perf_file_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	uint32_t flags = 0;

	if (!attr->exclude_kernel)
		flags |= DB_EVENT_KERNEL;
	if (!attr->exclude_user)
		flags |= DB_EVENT_USER;
	if (attr->freq)
		flags |= DB_EVENT_FREQUENCY;
	if (has_skid(header, event))
		flags |= DB_EVENT_SKID;
	if (perf_file_is_clock(attr))
		flags |= DB_EVENT_NANOSECONDS;
	return flags;
}

static int describe(struct perf_file_header *header, const struct perf_file_event *event,
		    struct pipeline_event *out)
{
	const struct perf_event_attr *attr = &event->attr;
	struct event_generic generic;
	bool is_generic = event_generic_find(attr->type, attr->config, &generic);

	out->name = short_name(header, event, is_generic ? &generic : NULL);
	out->description = is_generic ? intern_string(&header->strings, generic.description) :
					"Recorded by perf";
	out->record = (struct db_event){ .count = attr->sample_period,
					 .config = attr->config,
					 .pmu_type = attr->type,
					 .flags = flags_of(header, event) };
	if (perf_file_is_clock(attr) && !attr->freq && attr->sample_period)
		out->record.count = MAX(out->record.count, PERF_FILE_LEAST_CLOCK_NS);
	return out->name && out->description ? 0 : -ENOMEM;
}

/* cycles:u and cycles:k must stay apart, so they get perf's whole names back. */
static void tell_apart(const struct perf_file_header *header, struct pipeline_event *events,
		       size_t count)
{
	bool is_shared[PERF_FILE_MAX_EVENTS] = { 0 };

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < i; j++)
			if (events[i].name == events[j].name)
				is_shared[i] = is_shared[j] = true;
	vec_for_each(event, &header->events)
		if ((*event)->index < count && is_shared[(*event)->index] && (*event)->name)
			events[(*event)->index].name = (*event)->name;
}

static bool are_equal(const struct pipeline_event *a, const struct pipeline_event *b)
{
	return !strcmp(a->name, b->name) && !memcmp(&a->record, &b->record, sizeof(a->record));
}

/* Each of several groups may have the same leader, and their sum would count its time twice. */
static int number_repeats(struct perf_file_header *header, struct pipeline_event *events,
			  size_t count)
{
	for (size_t i = count; i-- > 0;) {
		char name[NAME_SIZE];
		size_t earlier = 0;

		for (size_t j = 0; j < i; j++)
			if (are_equal(&events[i], &events[j]))
				earlier++;
		if (!earlier)
			continue;
		snprintf(name, sizeof(name), "%s#%zu", events[i].name, earlier + 1);
		events[i].name = intern_string(&header->strings, name);
		if (!events[i].name)
			return -ENOMEM;
	}
	return 0;
}

int perf_file_describe_events(struct perf_file_header *header, struct pipeline_config *config)
{
	struct pipeline_event *events = calloc(header->events.count + 1, sizeof(*events));

	config->events = events;
	if (!events)
		return -ENOMEM;
	vec_for_each(event, &header->events) {
		const struct perf_event_attr *attr = &(*event)->attr;

		/* It is there only for the records of tasks and mappings. */
		if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
			continue;
		(*event)->index = config->event_count++;
		if (describe(header, *event, &events[(*event)->index]))
			return -ENOMEM;
		if (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
			config->stack_depth = COLLECT_MAX_DEPTH;
	}
	tell_apart(header, events, config->event_count);
	return number_repeats(header, events, config->event_count);
}
