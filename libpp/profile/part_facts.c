/* Merges what a part says of its recording: machine, view, time span, events and losses. */
#include "libpp/profile/part_facts.h"

#include <inttypes.h>

uint64_t pp_part_number(const struct db_part *part, const char *key, uint64_t otherwise)
{
	const char *text = db_part_meta(part, key);

	return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

static int merge_machine(struct pp_profile *profile, const struct db_part *part)
{
	struct pp_machine *machine = &profile->machine;
	const struct {
		const char *key;
		const char **field;
	} facts[] = {
		{ DB_META_HOST, &machine->host },
		{ DB_META_ARCH, &machine->arch },
		{ DB_META_KERNEL, &machine->kernel },
		{ DB_META_CPU_MODEL, &machine->cpu_model },
		{ DB_META_CPU_TYPE, &machine->cpu_type },
		{ DB_META_CPU_MHZ, &machine->cpu_mhz },
		{ DB_META_CPU_COUNT, &machine->cpu_count },
		{ DB_META_CPU_FEATURES, &machine->cpu_features },
		{ DB_META_COMMAND, &machine->command },
		{ DB_META_SOURCE, &machine->source },
		{ DB_META_STACK_DEPTH, &machine->stack_depth },
	};

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		if (*facts[i].field && **facts[i].field)
			continue;
		*facts[i].field = pp_store_string(profile, db_part_meta(part, facts[i].key));
		if (!*facts[i].field)
			return -ENOMEM;
	}
	profile->has_stacks = *machine->stack_depth;
	return 0;
}

/* The first part decides. Words that only a later release knows are passed over. */
static void choose_view(struct pp_profile *profile, const struct db_part *part)
{
	const struct pp_options *options = profile->options;
	unsigned int split = options->separate;
	struct error ignored;

	if (!options->has_separate)
		pp_split_parse(db_part_meta(part, DB_META_SEPARATE) ?: "kernel", &split, &ignored);
	if (profile->store->flags & PP_LOAD_EVENT_COLUMNS)
		split &= PP_SPLIT_LIBRARY | PP_SPLIT_KERNEL;
	profile->store->recorded_split = split;
	profile->split = (split | PP_SPLIT_UNIT_MASK) & ~options->merge;
}

/* A recording that is still running, or that crashed, ends with its last tick. */
static uint64_t duration_of(const struct db_part *part)
{
	uint64_t duration = pp_part_number(part, DB_META_DURATION, 0);

	if (duration)
		return duration;
	db_part_for_each(id, part, DB_TICK)
		duration = MAX(duration, db_tick_ns(db_part_get(part, counter, id)->item + 1));
	return duration;
}

static int merge_span(const struct pp_part_facts *facts, struct pp_profile *profile,
		      const struct db_part *part, struct error *err)
{
	struct pp_store *store = profile->store;
	uint64_t start = facts->start, end = start + duration_of(part);
	bool has_range = store->since || store->until != UINT64_MAX;

	if (has_range && !start) {
		error_format(err, 0, "%s does not say when it was recorded", db_part_name(part));
		error_remedy(err, "Leave out --since and --until.");
		return -ENOTSUP;
	}
	if (start >= store->until || (has_range && end <= store->since))
		return 0;
	if (facts->slice_ns || facts->reads_ticks) {
		end = MIN(end, store->until);
		start = MIN(MAX(start, store->since), end);
	} else if ((start < store->since || end > store->until) &&
		   pp_profile_note(
			   profile,
			   "a recording that reaches outside the time range is counted whole; "
			   "record with --time-slices=MS for an exact range")) {
		return error_nomem(err);
	}
	if (facts->start && (!profile->start || facts->start < profile->start))
		profile->start = facts->start;
	return vec_push(&store->spans, (struct pp_range){ start, end }) ? error_nomem(err) : 1;
}

static int merge_event(struct pp_part_facts *facts, struct pp_profile *profile,
		       const struct db_part *part, db_id id)
{
	const struct db_event *record = db_part_get(part, event, id);
	struct pp_words *names = &profile->store->event_names;
	bool keeps_mask = profile->split & PP_SPLIT_UNIT_MASK;
	const struct pp_event event = {
		.name = pp_store_string(profile, db_part_string(part, record->name)),
		.description = pp_store_string(profile, db_part_string(part, record->description)),
		.mask_description = pp_store_string(
			profile, keeps_mask ? db_part_string(part, record->mask_description) :
					      "all unit masks"),
		.count = record->count,
		.unit_mask = keeps_mask ? record->unit_mask : 0,
		.config = record->config,
		.flags = record->flags,
	};

	if (!event.name || !event.description || !event.mask_description ||
	    (!pp_words_has(names, event.name) && pp_words_add(names, event.name)))
		return -ENOMEM;
	if (!pp_spec_allows_name(profile->spec, PP_TAG_EVENT, event.name) ||
	    !pp_spec_allows_number(profile->spec, PP_TAG_COUNT, record->count) ||
	    !pp_spec_allows_number(profile->spec, PP_TAG_UNIT_MASK, record->unit_mask))
		return 0;
	facts->converted[id] = pp_store_event(profile, &event);
	return facts->converted[id] ? 0 : -ENOMEM;
}

static void merge_counters(const struct pp_part_facts *facts, struct pp_profile *profile,
			   const struct db_part *part)
{
	db_part_for_each(id, part, DB_LOSS) {
		const struct db_counter *loss = db_part_get(part, counter, id);
		struct pp_event *event = facts->converted[loss->subject];
		uint64_t *losses = event ? event->losses : profile->losses;

		if (event || !loss->subject)
			losses[MIN(loss->item, DB_LOSS_END)] += loss->count;
	}
	db_part_for_each(id, part, DB_TOTAL) {
		const struct db_counter *total = db_part_get(part, counter, id);
		struct pp_event *event = facts->converted[total->subject];

		if (event && total->item < DB_TOTAL_END)
			event->totals[total->item] += total->count;
	}
}

static int merge_notes(struct pp_profile *profile, const struct db_part *part)
{
	const char *name = db_part_name(part);
	int ret = 0;

	/* Each note stands, though a later value replaces an earlier one for other keys. */
	db_part_for_each(id, part, DB_META) {
		const struct db_meta *meta = db_part_get(part, meta, id);

		if (!ret && !strcmp(db_part_string(part, meta->key), DB_META_NOTE))
			ret = pp_profile_note(profile, "%s", db_part_string(part, meta->value));
	}
	if (!ret && db_part_damage(part))
		ret = pp_profile_note(profile, "%s is damaged: %" PRIu64 " bytes were left out",
				      name, db_part_damage(part));
	if (!ret && profile->options->verbose)
		ret = pp_profile_note(profile, "read %s", name);
	return ret;
}

/* Ticks say when a thread ran, but not what. */
static int choose_time_source(struct pp_part_facts *facts, const struct pp_profile *profile,
			      const struct db_part *part, struct error *err)
{
	const struct pp_words *values = profile->spec->values;
	unsigned int flags = profile->store->flags;

	if (!(flags & PP_LOAD_TIME) || facts->slice_ns || flags & PP_LOAD_SLICES)
		return 0;
	facts->reads_ticks = true;
	if (flags & PP_LOAD_TICKS && !(flags & PP_LOAD_SYMBOLS) &&
	    !values[PP_TAG_LIB_IMAGE].count && !values[PP_TAG_IMAGE_EXCLUDE].count &&
	    !values[PP_TAG_PATH].count && !values[PP_TAG_CPU].count &&
	    !profile->options->exclude_dependent &&
	    (db_part_next(part, DB_TICK, 0) || !db_part_next(part, DB_SAMPLE, 0)))
		return 0;
	error_format(err, 0, "%s does not say when each address was sampled", db_part_name(part));
	error_remedy(err, "Record with --time-slices=MS.");
	return -ENOTSUP;
}

int pp_part_facts_read(struct pp_part_facts *facts, struct pp_profile *profile,
		       const struct db_part *part, struct error *err)
{
	struct pp_store *store = profile->store;
	int ret;

	*facts = (struct pp_part_facts){
		.host = pp_store_string(profile, db_part_meta(part, DB_META_HOST)),
		.rank = pp_part_number(part, DB_META_RANK, DB_ANY),
		.start = pp_part_number(part, DB_META_START, 0),
		.slice_ns = pp_part_number(part, DB_META_SLICE_MS, 0) * NS_PER_MS,
		.launched_pid = pp_part_number(part, DB_META_LAUNCHED_PID, 0),
	};
	if (!facts->host || pp_ranks_add(profile, part))
		return error_nomem(err);
	if (!store->part_count++)
		choose_view(profile, part);
	if (!pp_spec_allows_name(profile->spec, PP_TAG_HOST, facts->host) ||
	    !pp_spec_allows_number(profile->spec, PP_TAG_RANK, facts->rank))
		return 0;
	ret = choose_time_source(facts, profile, part, err) ?:
							      merge_span(facts, profile, part, err);
	if (ret <= 0)
		return ret;
	store->parts_in_range++;
	profile->slice_ns = MAX(profile->slice_ns, facts->slice_ns);
	facts->converted = calloc(db_part_id_limit(part) + 1, sizeof(*facts->converted));
	if (!facts->converted || merge_machine(profile, part) || merge_notes(profile, part))
		return error_nomem(err);
	db_part_for_each(id, part, DB_EVENT)
		if (merge_event(facts, profile, part, id))
			return error_nomem(err);
	merge_counters(facts, profile, part);
	db_coverage_add_part(&profile->coverage, part);
	return 1;
}
