/* Reads one part: what it says of its machine, time span, events and losses, and then its counters. */
#include <inttypes.h>
#include <xxhash.h>

#include "libpp/profile/loader.h"
#include "libpp/profile/times.h"
#include "libutil/text.h"

static void merge_fact(const struct pp_part *part, const char *key, const char **fact)
{
	if (!*fact || !**fact)
		*fact = pp_string(part->profile, db_part_meta(part->records, key));
}

static void merge_counted_modes(const struct pp_part *part)
{
	const char *own = db_part_meta(part->records, DB_META_COUNTED_MODES);
	const char **merged = &part->profile->machine.counted_modes;

	merge_fact(part, DB_META_COUNTED_MODES, merged);
	if (own && strcmp(own, *merged))
		pp_note_spoiled(
			&part->profile->notes,
			"only some of these counts include the kernel; count all as one user");
}

static void merge_machine(const struct pp_part *part)
{
	struct pp_machine *machine = &part->profile->machine;

	merge_fact(part, DB_META_HOST, &machine->host);
	merge_fact(part, DB_META_ARCH, &machine->arch);
	merge_fact(part, DB_META_KERNEL, &machine->kernel);
	merge_fact(part, DB_META_CPU_MODEL, &machine->cpu_model);
	merge_fact(part, DB_META_CPU_TYPE, &machine->cpu_type);
	merge_fact(part, DB_META_CPU_MHZ, &machine->cpu_mhz);
	merge_fact(part, DB_META_CPU_COUNT, &machine->cpu_count);
	merge_fact(part, DB_META_CPU_FEATURES, &machine->cpu_features);
	merge_fact(part, DB_META_COMMAND, &machine->command);
	merge_fact(part, DB_META_COMMAND_SPLITS, &machine->command_splits);
	merge_fact(part, DB_META_STATUS, &machine->status);
	merge_fact(part, DB_META_DELAYED, &machine->delayed);
	merge_fact(part, DB_META_SOURCE, &machine->source);
	merge_fact(part, DB_META_STACK_DEPTH, &machine->stack_depth);
	merge_counted_modes(part);
	if (strcmp(db_part_meta(part->records, DB_META_SOURCE) ?: "", DB_SOURCE_COUNTS) != 0)
		part->profile->has_sampled_parts = true;
	machine->command = pp_load_command(part->profile, machine->command);
	if (!part->is_flat && !part->profile->has_stacks && part->profile->needs.stacks)
		pp_load_cut_flat_frames(part->profile);
	part->profile->has_stacks |= !part->is_flat;
}

/* The first part decides. Words that only a later release knows are passed over. */
static void choose_split(struct pp_profile *profile, const struct db_part *records)
{
	const struct pp_input *input = profile->input;
	unsigned int split = input->separate;
	struct error ignored;

	if (!input->has_separate)
		pp_separate_parse(db_part_meta(records, DB_META_SEPARATE) ?: "kernel", &split,
				  &ignored);
	if (profile->needs.columns == PP_COLUMNS_OF_EVENTS) {
		if (input->has_separate && split & (PP_SPLIT_TASKS | PP_SPLIT_CPU))
			pp_note(&profile->notes,
				"--separate gives threads and CPUs columns only in OProfile's layouts; "
				"here use --by=thread or --by=cpu, or choose with tid: or cpu:");
		split &= PP_SPLIT_IMAGES;
	}
	if (input->exclude_dependent && (split & PP_SPLIT_IMAGES) != PP_SPLIT_IMAGES)
		pp_note(&profile->notes,
			"-x leaves out only what --separate files under a program; add "
			"--separate=kernel for it to leave out libraries and the kernel");
	profile->loader->recorded_split = split;
	profile->split = (split | PP_SPLIT_UNIT_MASK) & ~input->merge;
}

/* A recording that is still running, or that crashed, ends with its last tick. */
static uint64_t duration_of(const struct db_part *records)
{
	uint64_t duration = 0;

	if (db_part_meta(records, DB_META_DURATION))
		return db_part_number(records, DB_META_DURATION, 0);
	db_part_for_each(id, records, DB_TICK)
		duration = MAX(duration, db_tick_ns(db_part_get(records, counter, id)->item + 1));
	return duration;
}

/* A time range takes whole slices or ticks. @moment is after the part's start. */
static uint64_t next_step(const struct pp_part *part, uint64_t moment)
{
	uint64_t elapsed = moment - part->start;

	if (part->reads_trace)
		return moment;
	if (part->reads_ticks)
		return part->start + db_tick_ns(db_tick_at(elapsed - 1) + 1);
	return part->start + ((elapsed - 1) / part->slice_ns + 1) * part->slice_ns;
}

/* Where the time range's @moment cuts a part that was recorded from @start to @end. */
static uint64_t cut_at(const struct pp_part *part, uint64_t moment, uint64_t start, uint64_t end)
{
	struct pp_notes *notes = &part->profile->notes;
	uint64_t step;

	if (moment <= part->start)
		return start;
	if (moment >= end)
		return end;
	step = next_step(part, moment);
	if (step <= start)
		return start;
	if (step != moment && part->reads_ticks)
		pp_note(notes,
			"the time range takes the whole ticks, of 100 ms or more, that begin within it");
	else if (step != moment)
		pp_note(notes,
			"the time range takes the whole slices of %" PRIu64
			" ms that begin within it",
			(uint64_t)(part->slice_ns / NS_PER_MS));
	return MIN(step, end);
}

/* In both, 0 is unknown. */
static void lower_to(uint64_t *earliest, uint64_t time)
{
	if (time && (!*earliest || time < *earliest))
		*earliest = time;
}

static bool is_chosen_event(const struct pp_part *part, const struct db_event *event)
{
	const struct pp_spec *spec = &part->profile->input->spec;
	const char *name = db_part_string(part->records, event->name);

	return pp_spec_allows_name(spec, PP_TAG_EVENT, name) &&
	       pp_spec_allows_number(spec, PP_TAG_COUNT, event->count) &&
	       pp_spec_allows_number(spec, PP_TAG_UNIT_MASK, event->unit_mask);
}

static bool has_chosen_event(const struct pp_part *part)
{
	db_part_for_each(id, part->records, DB_EVENT)
		if (is_chosen_event(part, db_part_get(part->records, event, id)))
			return true;
	return false;
}

/* A rank that has no samples counts as idle, unless it could have none. */
static void add_rank(const struct pp_part *part, bool was_paused)
{
	const struct pp_rank rank = { .rank = part->rank, .repeat = part->repeat };
	struct pp_profile *profile = part->profile;

	if (!was_paused)
		must(intern_add(&profile->ranks, &rank, sizeof(rank), &(uint32_t){ 0 }));
	else if (pp_needs_label(&profile->needs, "rank"))
		pp_note(&profile->notes, "ranks that were paused throughout are left out");
}

static void add_span(const struct pp_part *part, uint64_t start, uint64_t end)
{
	struct pp_repeat *repeat = &part->profile->repeats.items[part->repeat];
	bool was_paused = false;

	if (has_chosen_event(part)) {
		uint64_t unpaused = pp_spans_add(part, start, end);

		was_paused = start < end && !unpaused;
		if (!part->start)
			repeat->undated_parts++;
		repeat->has_untimed_part |= pp_times_are_lacking(part->records);
	}
	if (part->rank != DB_ANY)
		add_rank(part, was_paused);
}

/* The daemon's session has no end to wait for, but a command and a saved run have. */
static bool lacks_its_end(const struct db_part *records)
{
	if (db_part_meta(records, DB_META_DURATION))
		return false;
	return db_part_meta(records, DB_META_LAUNCHED_PID) || db_part_meta(records, DB_META_RUN);
}

/* False if the time range passes over the whole part. */
static bool merge_span(struct pp_part *part)
{
	struct pp_profile *profile = part->profile;
	struct pp_loader *loader = profile->loader;
	uint64_t start = part->start + db_part_number(part->records, DB_META_RESUMED, 0);
	uint64_t end = MAX(start, part->start + duration_of(part->records));
	/* A trace has a wait or a region where it ends, which may be in a later part. */
	uint64_t earliest = profile->needs.traced ? part->start : start;
	bool is_unfinished = lacks_its_end(part->records) && loader->until > end;
	bool is_cut = false;

	if (earliest >= loader->until || (pp_loader_has_range(loader) && end <= loader->since))
		return false;
	if (part->slice_ns || part->reads_ticks || part->reads_trace) {
		uint64_t since = cut_at(part, loader->since, start, end);
		uint64_t until = cut_at(part, loader->until, start, end);

		is_cut = start < since || end > until;
		start = MIN(since, until);
		end = until;
	} else if (start < loader->since || end > loader->until) {
		pp_note(&profile->notes,
			"a sample file that reaches outside the time range is counted whole; "
			"record with --time-slices=MS or --trace for an exact range");
	}
	lower_to(&profile->start, part->start);
	lower_to(&profile->origin, part->start);
	part->repeat = pp_repeats_add(part);
	profile->repeats.items[part->repeat].is_cut |= is_cut;
	profile->repeats.items[part->repeat].is_unfinished |= is_unfinished;
	if (is_unfinished && db_part_meta(part->records, DB_META_RUN) &&
	    !profile->needs.is_compared)
		pp_note(&profile->notes,
			"a saved run was killed or still runs, and is shown so far");
	add_span(part, start, end);
	return true;
}

static bool part_has_namesake(const struct pp_profile *profile, const struct pp_event *event)
{
	vec_for_each(item, &profile->events) {
		const struct pp_event *other = *item;

		if (other != event && other->name == event->name &&
		    other->unit_mask == event->unit_mask &&
		    other->last_part == profile->loader->part_count)
			return true;
	}
	return false;
}

static struct pp_event *find_event(const struct pp_part *part, const struct pp_event *wanted)
{
	struct pp_profile *profile = part->profile;
	const uint64_t key[] = { (uintptr_t)wanted->name, wanted->count, wanted->unit_mask,
				 wanted->flags & ~DB_EVENT_SKID };
	struct pp_event *event;
	uint32_t index;

	if (must(intern_add(&profile->loader->event_keys, key, sizeof(key), &index))) {
		event = must_allocate(struct pp_event, 1);
		*event = *wanted;
		event->index = index;
		must_push(&profile->events, event);
	}
	event = profile->events.items[index];
	event->flags |= wanted->flags;
	event->is_second_of_name |= part_has_namesake(profile, event);
	pp_repeats_add_event(part, event);
	if (event->last_part != profile->loader->part_count)
		event->parts_hash = XXH3_64bits_withSeed(&profile->loader->part_count,
							 sizeof(size_t), event->parts_hash);
	event->last_part = profile->loader->part_count;
	if (event->last_grid != part->grid_start)
		event->recordings++;
	else if (event->last_start != part->start)
		event->has_recordings_side_by_side = true;
	event->last_grid = part->grid_start;
	event->last_start = part->start;
	return event;
}

static void merge_event(const struct pp_part *part, db_id id)
{
	struct pp_profile *profile = part->profile;
	const struct db_event *record = db_part_get(part->records, event, id);
	struct pp_words *names = &profile->loader->event_names;
	struct pp_event event = {
		.name = pp_string(profile, db_part_string(part->records, record->name)),
		.description =
			pp_string(profile, db_part_string(part->records, record->description)),
		.mask_description = pp_string(profile, "all unit masks"),
		.count = record->count,
		.config = record->config,
		.flags = record->flags,
	};

	if (profile->split & PP_SPLIT_UNIT_MASK) {
		event.unit_mask = record->unit_mask;
		event.mask_description =
			pp_string(profile, db_part_string(part->records, record->mask_description));
	}
	if (!pp_words_has(names, event.name))
		pp_words_add(names, event.name);
	if (is_chosen_event(part, record))
		part->converted[id] = find_event(part, &event);
}

static void merge_losses(const struct pp_part *part)
{
	db_part_for_each(id, part->records, DB_LOSS) {
		const struct db_counter *loss = db_part_get(part->records, counter, id);
		struct pp_event *event = part->converted[loss->subject];
		uint64_t *losses = event ? event->losses : part->profile->losses;

		if (event || !loss->subject)
			losses[MIN(loss->item, DB_LOSS_END)] += loss->count;
	}
	db_part_for_each(id, part->records, DB_TOTAL) {
		const struct db_counter *total = db_part_get(part->records, counter, id);
		struct pp_event *event = part->converted[total->subject];

		if (event && total->item < DB_TOTAL_END)
			event->totals[total->item] += total->count;
	}
}

static void merge_notes(struct pp_profile *profile, const struct db_part *records)
{
	const char *narrowed = db_part_meta(records, DB_META_NARROWED);
	const char *name = db_part_name(records);

	/* Each note stands, though a later value replaces an earlier one for other keys. */
	db_part_for_each(id, records, DB_META) {
		const struct db_meta *meta = db_part_get(records, meta, id);

		if (!profile->input->omits_stored_notes &&
		    !strcmp(db_part_string(records, meta->key), DB_META_NOTE))
			pp_note(&profile->notes, "%s", db_part_string(records, meta->value));
	}
	if (narrowed) {
		profile->is_narrowed_copy = true;
		profile->lacks_threads |= strcmp(narrowed, DB_NARROWED_BY_PROCESS) != 0;
	}
	if (db_part_damage(records)) {
		profile->has_damage = true;
		pp_note_spoiled(&profile->notes, "%s is damaged: %" PRIu64 " bytes were left out",
				name, db_part_damage(records));
	}
	if (profile->input->notes_files)
		pp_note(&profile->notes, "read %s", name);
}

/* The last program that the launched process ran: a wrapper may have come before it. */
static void find_launched(struct pp_part *part)
{
	uint64_t pid = db_part_number(part->records, DB_META_LAUNCHED_PID, 0);
	db_id image = 0;

	db_part_for_each(id, part->records, DB_THREAD) {
		const struct db_thread *thread = db_part_get(part->records, thread, id);

		if (pid && thread->pid == pid && thread->application)
			image = thread->application;
	}
	if (image && !part->profile->launched)
		part->profile->launched = pp_convert_image(part, image);
}

static bool has_waits(const struct db_part *records)
{
	db_part_for_each(id, records, DB_EVENT)
		if (db_part_get(records, event, id)->flags & DB_EVENT_WAITS)
			return true;
	return false;
}

/* The same in any order. */
static uint64_t hash_items(const char *list)
{
	AUTO_FREE char *copy = must(strdup(list));
	uint64_t sum = 0;

	for (char *rest = copy; rest;) {
		const char *item = text_take_item(&rest);

		sum += XXH3_64bits(item, strlen(item));
	}
	return sum;
}

static void note_other_filter(const struct pp_part *part)
{
	struct pp_profile *profile = part->profile;
	const char *filter = db_part_meta(part->records, DB_META_IMAGE_FILTER);
	uint64_t hash;

	if (!filter)
		return;
	hash = hash_items(filter);
	if (profile->loader->image_filter && profile->loader->image_filter != hash)
		pp_note(&profile->notes,
			"the recordings kept different binaries with --image, so those that only some kept have too small a share");
	profile->loader->image_filter = hash;
}

/* Recordings of different kinds may have been appended, or be read together. */
static void note_kind(const struct pp_part *part)
{
	struct pp_profile *profile = part->profile;
	struct pp_loader *loader = profile->loader;

	if (!db_part_next(part->records, DB_SAMPLE, 0))
		return;
	loader->parts_with_samples++;
	note_other_filter(part);
	if (has_waits(part->records))
		loader->parts_with_waits++;
	profile->has_waits = loader->parts_with_waits;
	if (db_part_meta(part->records, DB_META_TRACE))
		loader->parts_with_trace++;
	if (pp_needs_label(&profile->needs, "wait") && loader->parts_with_waits &&
	    loader->parts_with_waits < loader->parts_with_samples)
		pp_note(&profile->notes,
			"some of the recordings have no waits, so running has too large a share of the time");
	if (profile->needs.traced && loader->parts_with_trace &&
	    loader->parts_with_trace < loader->parts_with_samples)
		pp_note(&profile->notes,
			"some of the recordings have no trace, so what is listed from it leaves them out");
}

static void merge(struct pp_part *part)
{
	struct pp_profile *profile = part->profile;
	struct pp_conversions own = { 0 };

	profile->loader->parts_in_range++;
	profile->has_ticks |= part->reads_ticks;
	note_kind(part);
	profile->slice_ns = MAX(profile->slice_ns, part->slice_ns);
	pp_convert_begin(part, profile->loader->conversions ?: &own);
	merge_machine(part);
	merge_notes(profile, part->records);
	db_part_for_each(id, part->records, DB_EVENT)
		merge_event(part, id);
	merge_losses(part);
	db_coverage_add_part(&profile->coverage, part->records);
	find_launched(part);
	part->thickness = pp_gaps_plan(part);
	pp_counters_load(part);
	free(part->thickness);
	vec_free(&part->thin);
	pp_conversions_free(&own);
}

int pp_part_load(const struct db_part *records, void *ctx, struct error *err)
{
	struct pp_profile *profile = ctx;
	struct pp_part part = {
		.profile = profile,
		.records = records,
		.host = pp_string(profile, db_part_meta(records, DB_META_HOST)),
		.rank = db_part_number(records, DB_META_RANK, DB_ANY),
		.is_flat = !db_part_meta(records, DB_META_STACK_DEPTH),
		.start = db_part_number(records, DB_META_START, 0),
		.slice_ns = db_part_number(records, DB_META_SLICE_MS, 0) * NS_PER_MS,
	};
	int ret;

	pp_load_progress(profile, db_part_name(records));
	pp_ranks_add(profile, records);
	if (!profile->loader->part_count)
		choose_split(profile, records);
	profile->loader->part_count++;
	pp_steps_join(&part, part.start + duration_of(records));
	/* After a date, there is nothing to paste a time into. */
	if (profile->input->since.kind != PP_MOMENT_ABSOLUTE)
		lower_to(&profile->origin, part.start);
	if (!pp_spec_allows_name(&profile->input->spec, PP_TAG_HOST, part.host) ||
	    !pp_spec_allows_number(&profile->input->spec, PP_TAG_RANK, part.rank))
		return 0;
	ret = pp_times_choose(&part, err);
	if (!ret && merge_span(&part))
		merge(&part);
	else if (!ret)
		pp_repeats_pass_over(&part);
	db_trace_close(part.trace);
	return ret;
}
