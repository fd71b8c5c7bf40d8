/* Which of a recording's events a record is from, and what a session calls each. */
#include <inttypes.h>

#include "libcollect/perfdata/format.h"

/* What perf puts after a name to choose privilege levels, precision and the like. */
#define MODIFIERS "ukhpPGHSDIWeb"
#define NAME_SIZE 256
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

/* The word of @record that holds its ID, or 0. perf keeps it in one place for all events. */
static size_t id_position(const struct perf_event_attr *attr,
			  const struct perf_event_header *record)
{
	uint64_t type = attr->sample_type;
	bool at_edge = type & PERF_SAMPLE_IDENTIFIER;
	size_t words = record->size / sizeof(uint64_t), position;

	if (!at_edge && !(type & PERF_SAMPLE_ID))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		position = 1 + (at_edge ? 0 : __builtin_popcountll(type & BEFORE_ID));
	else if (attr->sample_id_all)
		position = words - 1 - (at_edge ? 0 : __builtin_popcountll(type & AFTER_ID));
	else
		return 0;
	return position < words ? position : 0;
}

const struct perf_file_event *perf_file_event_of(const struct perf_file_header *header,
						 const struct perf_event_header *record)
{
	const struct perf_file_event *first, *event;
	size_t position;

	if (!header->events.count)
		return NULL;
	first = header->events.items[0];
	if (header->events.count == 1)
		return first;
	position = id_position(&first->attr, record);
	event = position ? map_get(&header->events_by_id, ((const uint64_t *)record)[position]) :
			   NULL;
	/* The records that perf makes up for running tasks have no ID, and the first event's layout. */
	return event ?: record->type == PERF_RECORD_SAMPLE ? NULL : first;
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

static uint32_t flags_of(const struct perf_event_attr *attr)
{
	bool is_software = attr->type == PERF_TYPE_SOFTWARE;
	bool is_exact = is_software || attr->type == PERF_TYPE_TRACEPOINT || attr->precise_ip >= 2;

	return (attr->exclude_kernel ? 0 : DB_EVENT_KERNEL) |
	       (attr->exclude_user ? 0 : DB_EVENT_USER) | (attr->freq ? DB_EVENT_FREQUENCY : 0) |
	       (is_exact ? 0 : DB_EVENT_SKID) |
	       (is_software && attr->config <= PERF_COUNT_SW_TASK_CLOCK ? DB_EVENT_NANOSECONDS : 0);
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
					 .flags = flags_of(attr) };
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
	return 0;
}
