/* Chooses the event and its samples, and hands them to the pprof writer. */
#include "pp/listen/answer.h"

#include "libpp/export/export.h"
#include "libpp/profile/stretch.h"

/* The stores file a profile under the names of its sample types. These two never vary. */
#define TYPE_OF_CLOCK "cpu"
#define TYPE_OF_WAITS "off_cpu"

/* With no @name, the clock, or else the first. */
static struct pp_event *choose_event(const struct pp_profile *profile, bool of_waits,
				     const char *name)
{
	struct pp_event *chosen = NULL;

	vec_for_each(item, &profile->events) {
		struct pp_event *event = *item;

		if (pp_event_is_waits(event) != of_waits || (name && strcmp(event->name, name)))
			continue;
		if (!chosen || (pp_event_is_clock(event) && !pp_event_is_clock(chosen)))
			chosen = event;
	}
	return chosen;
}

static int explain_lack(bool of_waits, const char *name, struct error *err)
{
	const char *event = name ?: "samples";

	error_format(err, 0, "the daemon does not record %s", of_waits ? "waits" : event);
	error_remedy(err, "Start it with %s.", of_waits ? "--off-cpu" : "--event=NAME");
	return -ENODATA;
}

/* A daemon may come back with another period. That is another event to a profile, but not here.
 * Two that ran side by side have measured the same work, so only one is served.
 */
static struct pp_samples gather(struct pp_profile *profile, struct pp_event *event)
{
	struct pp_samples samples = { 0 };

	vec_for_each(context, &profile->contexts)
		if ((*context)->event->name == event->name &&
		    (*context)->event->unit_mask == event->unit_mask &&
		    !(*context)->event->is_second_of_name)
			(*context)->event = event;
	vec_for_each(sample, &profile->samples)
		if (sample->context->event == event)
			must_push(&samples, *sample);
	if (pp_event_is_waits(event))
		event->label = TYPE_OF_WAITS;
	else
		event->label = pp_event_is_clock(event) ? TYPE_OF_CLOCK : event->name;
	return samples;
}

static bool was_recorded_with(const struct pp_profile *profile, const struct pp_event *other,
			      const struct pp_event *served)
{
	vec_for_each(event, &profile->events)
		if ((*event)->name == served->name && (*event)->parts_hash == other->parts_hash)
			return true;
	return false;
}

/* A daemon may also come back with another event altogether. */
static void note_other_events(struct pp_profile *profile, const struct pp_event *served)
{
	vec_for_each(item, &profile->events) {
		const struct pp_event *other = *item;

		if (pp_event_is_waits(other) == pp_event_is_waits(served) &&
		    !was_recorded_with(profile, other, served))
			pp_note(&profile->notes,
				"the events changed within this profile: it has %s, and lacks the samples of %s",
				served->name, other->name);
	}
}

static int write_empty(struct pp_export export, struct pp_profile *profile,
		       const struct pp_event *event, struct error *err)
{
	struct pp_column column = { .event = event };
	const struct pp_selection nothing = {
		.profile = profile,
		.columns = { .items = &column, .count = 1 },
		.notes = &profile->notes,
	};

	export.selection = &nothing;
	return pp_export_pprof(&export, err);
}

static int write_event(const struct worker_source *source, struct pp_profile *profile,
		       struct pp_event *event, FILE *out, struct error *err)
{
	struct pp_export export = { .keys = source->keys, .out = out };
	struct pp_samples samples = gather(profile, event);
	struct pp_selection *selection = NULL;
	int ret;

	note_other_events(profile, event);
	ret = pp_selection_create(&selection, profile, &samples, &source->options->filter, err);
	export.selection = selection;
	if (!ret)
		ret = pp_export_pprof(&export, err);
	else if (ret == -ENODATA)
		ret = write_empty(export, profile, event, err);
	pp_selection_free(selection);
	vec_free(&samples);
	return ret;
}

int answer_write(const struct worker_source *source, const struct worker_order *order,
		 FILE *earlier, FILE *mark, FILE *out, struct error *err)
{
	const char *name = order->of_waits ? NULL : order->event ?: source->event;
	struct pp_needs needs = { .stacks = true, .symbols = true, .only_chosen_symbols = true };
	struct worker_source own = *source;
	struct pp_profile *profile;
	struct pp_event *event;
	int ret;

	if (order->of_waits)
		pp_keys_append(&own.keys, "wait");
	pp_keys_add_needs(&own.keys, &needs);
	pp_filter_add_needs(&own.options->filter, &needs);
	ret = pp_stretch_load(&profile, &own.options->input, &needs, earlier, mark, err);
	if (ret)
		return ret;
	event = choose_event(profile, order->of_waits, name);
	if (event)
		ret = write_event(&own, profile, event, out, err);
	else
		ret = explain_lack(order->of_waits, name, err);
	pp_profile_free(profile);
	return ret;
}
