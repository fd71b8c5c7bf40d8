/* Sorts parts into the separate measurements that users call runs. */
#include "libpp/profile/loader.h"

/* Archives rename parts, so the order of reading is not that of time. */
static void number_last(struct pp_profile *profile)
{
	struct pp_repeat *last = &profile->repeats.items[profile->repeats.count - 1];

	last->number = 1;
	for (struct pp_repeat *other = profile->repeats.items; other < last; other++) {
		if (other->start > last->start)
			other->number++;
		else
			last->number++;
	}
}

/* A recorded identity has no slash, so it is never taken for a session's path. */
static const char *identity_of(const struct pp_part *part)
{
	const char *recorded = db_part_meta(part->records, DB_META_RUN);
	const struct pp_profile *profile = part->profile;

	if (recorded)
		return recorded;
	return profile->input->sessions_are_runs ? profile->loader->session : "";
}

uint32_t pp_repeats_add(const struct pp_part *part)
{
	struct pp_profile *profile = part->profile;
	const char *identity = identity_of(part);
	struct pp_repeat *repeat;
	uint32_t index;

	if (must(intern_add(&profile->loader->repeat_keys, identity, strlen(identity) + 1,
			    &index))) {
		must_push(&profile->repeats,
			  (struct pp_repeat){ .identity = pp_string(profile, identity),
					      .start = part->start });
		number_last(profile);
	}
	repeat = &profile->repeats.items[index];
	if (part->start && part->start < repeat->start)
		repeat->start = part->start;
	if (!repeat->status || repeat->status == PP_STATUS_CANCELLED)
		repeat->status = db_part_number(part->records, DB_META_STATUS, 0) ?: repeat->status;
	return index;
}

void pp_repeats_add_event(const struct pp_part *part, const struct pp_event *event)
{
	const uint32_t key[] = { part->repeat, event->index };

	must(intern_add(&part->profile->events_of_repeats, key, sizeof(key), &(uint32_t){ 0 }));
}

bool pp_repeat_has_event(const struct pp_profile *profile, uint32_t repeat,
			 const struct pp_event *event)
{
	const uint32_t key[] = { repeat, event->index };

	return intern_find(&profile->events_of_repeats, key, sizeof(key), &(uint32_t){ 0 });
}

bool pp_repeats_sum_recordings(const struct pp_profile *profile, const struct pp_event *event)
{
	return event->recordings > profile->repeats.count &&
	       !profile->input->spec.values[PP_TAG_TGID].count;
}

void pp_repeats_pass_over(const struct pp_part *part)
{
	struct pp_loader *loader = part->profile->loader;
	const char *identity = pp_string(part->profile, identity_of(part));
	uint32_t index;

	if (must(intern_add(&loader->passed_repeat_keys, &identity, sizeof(identity), &index)))
		must_push(&loader->passed_repeats,
			  (struct pp_repeat){ .identity = identity, .start = part->start });
}

void pp_repeats_finish(struct pp_profile *profile)
{
	const struct pp_loader *loader = profile->loader;
	uint32_t index;

	vec_for_each(passed, &loader->passed_repeats) {
		if (intern_find(&loader->repeat_keys, passed->identity,
				strlen(passed->identity) + 1, &index))
			continue;
		if (profile->needs.is_compared)
			pp_note(&profile->notes,
				"the time range counts from the first run's start, and leaves out whole runs");
		vec_for_each(repeat, &profile->repeats)
			if (repeat->start > passed->start)
				repeat->number++;
	}
}
