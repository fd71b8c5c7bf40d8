/* Trace Event JSON, for Perfetto and Chromium. A thread's samples and waits become nested slices, its
 * regions a track of their own, and wakings arrows.
 */
#include "libpp/query/trace.h"

#include "libpp/export/export.h"
#include "libpp/profile/stacks.h"
#include "libutil/json.h"

/* What a sample is drawn as, if its event does not tell how long it stands for. */
#define USUAL_SAMPLE_NS NS_PER_MS

struct track {
	const struct pp_context *context;
	VEC(const char *) open; /* its slices, from the outermost */
	uint64_t until; /* the end of its last sample or wait */
};

struct writer {
	const struct pp_profile *profile;
	const struct pp_event *event; /* whose samples are drawn */
	FILE *out;
	size_t count;
	size_t processes;
	struct map tracks; /* by thread */
};

static json_object *new_event(const struct writer *writer, const char *phase, const char *name,
			      const struct pp_context *context, uint64_t time)
{
	json_object *event = must(json_object_new_object());

	json_add_text(event, "ph", phase);
	json_add_text(event, "name", name);
	json_add_integer(event, "pid", context->pid);
	json_add_integer(event, "tid", context->tid);
	json_add_integer(event, "ts", (time - MIN(time, writer->profile->start)) / NS_PER_US);
	return event;
}

static void put(struct writer *writer, json_object *event)
{
	if (writer->count)
		fputc(',', writer->out);
	writer->count++;
	json_write(event, writer->out, false);
}

static void put_name(struct writer *writer, const char *what, const struct pp_context *context,
		     const char *name)
{
	json_object *event = new_event(writer, "M", what, context, 0);

	json_add_text(json_add_object(event, "args"), "name", name);
	put(writer, event);
}

static struct track *track_of(struct writer *writer, const struct pp_context *context)
{
	struct track *track = map_get(&writer->tracks, context->tid);

	if (!track) {
		track = must_allocate(struct track, 1);
		must(map_put(&writer->tracks, context->tid, track));
	}
	track->context = context;
	return track;
}

static void close_slices(struct writer *writer, struct track *track, size_t kept)
{
	while (track->open.count > kept)
		put(writer, new_event(writer, "E", track->open.items[--track->open.count],
				      track->context, track->until));
}

/* From the outermost. A wait ends with its class. */
static void names_of(const struct writer *writer, const struct pp_traced *entry,
		     struct pp_words *names)
{
	const struct pp_profile *profile = writer->profile;
	struct pp_calls calls = { 0 };

	pp_stack_expand(profile, entry->sample.frame, false, &calls);
	while (calls.count)
		must_push(names,
			  (char *)pp_function_title(profile, calls.items[--calls.count].symbol));
	if (entry->kind == DB_TRACE_WAIT)
		must_push(names, (char *)pp_format(profile, "[wait: %s]",
						   pp_key_text(pp_key_find("wait"), profile,
							       &entry->sample)));
	vec_free(&calls);
}

/* Slices that go on from the last sample are not ended, unless the thread was unseen meanwhile. */
static void put_stack(struct writer *writer, const struct pp_traced *entry, uint64_t start,
		      uint64_t end, uint64_t longest_gap)
{
	struct track *track = track_of(writer, entry->sample.context);
	struct pp_words names = { 0 };
	size_t same = 0;

	names_of(writer, entry, &names);
	if (track->open.count && start <= track->until + longest_gap) {
		start = track->until;
		while (same < MIN(names.count, track->open.count) &&
		       names.items[same] == track->open.items[same])
			same++;
	}
	close_slices(writer, track, same);
	for (size_t i = same; i < names.count; i++) {
		must_push(&track->open, names.items[i]);
		put(writer, new_event(writer, "B", names.items[i], track->context, start));
	}
	track->until = MAX(start, end);
	vec_free(&names);
}

static void put_sample(struct writer *writer, const struct pp_traced *entry)
{
	bool is_time = writer->event->flags & DB_EVENT_NANOSECONDS;
	uint64_t length = is_time ? entry->sample.count.weight : USUAL_SAMPLE_NS;

	if (entry->sample.context->event == writer->event)
		put_stack(writer, entry, entry->start - MIN(length, entry->start), entry->start,
			  length / 2);
}

static void put_wait(struct writer *writer, const struct pp_traced *entry)
{
	struct track *track = track_of(writer, entry->sample.context);
	struct pp_time_span range = pp_profile_range(writer->profile);
	uint64_t start = MAX(entry->start, range.first);

	/* The time since the last sample was not spent in this wait. */
	if (track->until < start)
		close_slices(writer, track, 0);
	put_stack(writer, entry, start, MIN(entry->start + entry->length, range.last), 0);
}

static void put_pair(struct writer *writer, const char *category, json_object *first,
		     json_object *second)
{
	json_object *events[] = { first, second };
	size_t id = writer->count;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		json_add_text(events[i], "cat", category);
		json_add_integer(events[i], "id", id);
		put(writer, events[i]);
	}
}

static void put_region(struct writer *writer, const struct pp_traced *entry)
{
	const struct pp_context *context = entry->sample.context;
	const char *name = pp_context_label(writer->profile, context, DB_LABEL_REGION);

	put_pair(writer, "region", new_event(writer, "b", name, context, entry->start),
		 new_event(writer, "e", name, context, entry->start + entry->length));
}

static void put_waking(struct writer *writer, const struct pp_traced *entry)
{
	const struct track *waker = map_get(&writer->tracks, entry->detail);

	if (waker)
		put_pair(writer, "waking",
			 new_event(writer, "s", "wakes", waker->context, entry->start),
			 new_event(writer, "f", "wakes", entry->sample.context, entry->start));
}

static void put_process(struct writer *writer, const struct pp_traced *entry)
{
	const struct pp_context *context = entry->sample.context;
	const char *command = pp_context_label(writer->profile, context, DB_LABEL_COMMAND);
	json_object *order = new_event(writer, "M", "process_sort_index", context, 0);

	put_name(writer, "process_name", context, *command ? command : context->process_name);
	json_add_integer(json_add_object(order, "args"), "sort_index", writer->processes++);
	put(writer, order);
}

/* Waits are drawn beside the samples of one event. */
static const struct pp_event *choose_event(const struct pp_selection *selection)
{
	const struct pp_column *chosen = pp_selection_clock(selection) ?: selection->columns.items;

	vec_for_each(column, &selection->columns)
		if (column->event != chosen->event && !pp_event_is_waits(column->event))
			pp_note(selection->notes,
				"only the samples of %s are exported; --event chooses another",
				chosen->event->label);
	return chosen->event;
}

int pp_export_check_trace(const struct pp_export *export, struct error *err)
{
	struct pp_trace trace = { 0 };
	int ret = pp_trace_select(&trace, export->selection, err);

	vec_free(&trace);
	return ret;
}

int pp_export_trace(const struct pp_export *export, struct error *err)
{
	static void (*const putters[DB_TRACE_KIND_END])(struct writer *,
							const struct pp_traced *) = {
		[DB_TRACE_SAMPLE] = put_sample,	  [DB_TRACE_WAIT] = put_wait,
		[DB_TRACE_WAKING] = put_waking,	  [DB_TRACE_REGION] = put_region,
		[DB_TRACE_PROCESS] = put_process,
	};
	const struct pp_selection *selection = export->selection;
	struct writer writer = { .profile = selection->profile, .out = export->out };
	struct pp_trace trace = { 0 };
	int ret = pp_trace_select(&trace, selection, err);

	if (ret)
		return ret;
	writer.event = choose_event(selection);
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", writer.out);
	vec_for_each(entry, &trace)
		putters[(*entry)->kind](&writer, *entry);
	map_for_each(slot, &writer.tracks) {
		struct track *track = slot->value;

		close_slices(&writer, track, 0);
		put_name(&writer, "thread_name", track->context, track->context->thread_name);
		vec_free(&track->open);
		free(track);
	}
	fputs("]}\n", writer.out);
	map_free(&writer.tracks);
	vec_free(&trace);
	return 0;
}
