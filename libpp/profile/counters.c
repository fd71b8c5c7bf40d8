/* Adds a part's counters to the profile's samples, if the input chooses them. */
#include "libdb/label.h"
#include "libpp/profile/interpreter.h"
#include "libpp/profile/loader.h"
#include "libpp/profile/traced.h"

/* In format 1, all of one thread's waits for one object share a peak and their wakers. */
struct whole_wait {
	struct pp_sample sample; /* any one that was chosen */
	bool is_partly_left_out;
};

struct reader {
	struct pp_part *part;
	const struct db_part *records;
	bool keeps_time;
	bool has_whole_waits;
	bool reads_waits;
	bool is_resumed; /* its recording began in another part */
	bool is_in_trace; /* whose entries have been held against the time range already */
	struct pp_replay_place place; /* of the entry that is being replayed */
	struct intern whole_wait_keys;
	VEC(struct whole_wait) whole_waits;
};

static bool allows_task(const struct reader *reader, const struct db_context *context,
			const struct db_thread *thread)
{
	const struct pp_spec *spec = &reader->part->profile->input->spec;
	struct pp_loader *loader = reader->part->profile->loader;

	loader->lacks_tasks |= thread->tid == DB_ANY;
	loader->has_cpus |= context->cpu != DB_ANY;
	return context->event && reader->part->converted[context->event] &&
	       pp_spec_allows_number(spec, PP_TAG_CPU, context->cpu) &&
	       pp_spec_allows_number(spec, PP_TAG_TGID, thread->pid) &&
	       pp_spec_allows_number(spec, PP_TAG_TID, thread->tid);
}

static bool allows_images(const struct pp_profile *profile, const struct pp_image *image,
			  const struct pp_image *executable)
{
	const struct pp_loader *loader = profile->loader;
	const struct pp_words *values = profile->input->spec.values;
	const struct pp_image *application =
		pp_image_application(image, executable, loader->recorded_split);
	/* Which tags name the sampled image, the one that it is filed under, and the program. */
	unsigned int own = loader->image_tags.items[image->index];
	unsigned int filed = loader->image_tags.items[application->index];
	unsigned int ran = loader->image_tags.items[executable->index];

	if (profile->input->exclude_dependent && application->name != image->name)
		return false;
	return (!values[PP_TAG_IMAGE].count || (filed | ran) & PP_NAMED_BY(IMAGE)) &&
	       (!values[PP_TAG_LIB_IMAGE].count || own & PP_NAMED_BY(LIB_IMAGE)) &&
	       (!values[PP_TAG_PATH].count || (own | filed) & PP_NAMED_BY(PATH)) &&
	       !((own | filed) & PP_NAMED_BY(IMAGE_EXCLUDE));
}

/* When the counter's slice or tick begins, or 0. */
static uint64_t time_of(const struct reader *reader, const struct db_counter *counter)
{
	const struct pp_part *part = reader->part;
	uint32_t slice = db_part_get(reader->records, context, counter->subject)->slice;

	if (counter->head.type == DB_TICK)
		return part->start + db_tick_ns(counter->item);
	if (part->slice_ns && slice != DB_ANY)
		return part->start + slice * part->slice_ns;
	return 0;
}

/* In a part with no date, the first slice or tick begins at 0 too. */
static bool has_time(const struct reader *reader, const struct db_counter *counter)
{
	uint32_t slice = db_part_get(reader->records, context, counter->subject)->slice;

	return counter->head.type == DB_TICK || (reader->part->slice_ns && slice != DB_ANY);
}

static uint64_t row_time_of(const struct reader *reader, const struct db_counter *counter)
{
	const struct pp_part *part = reader->part;

	if (reader->place.time || !has_time(reader, counter))
		return reader->place.time;
	if (counter->head.type == DB_TICK)
		return pp_steps_tick_time(part, counter->item);
	return pp_steps_row_time(part, time_of(reader, counter) - part->start, part->slice_ns);
}

static bool is_in_range(const struct reader *reader, const struct db_counter *counter)
{
	const struct pp_loader *loader = reader->part->profile->loader;
	uint64_t time;

	if (!pp_loader_has_range(loader) || reader->is_in_trace || !has_time(reader, counter))
		return true;
	time = time_of(reader, counter);
	return time >= loader->since && time < loader->until;
}

/* Fills in the context and the frame, unless the input leaves the counter out. */
static bool choose(struct reader *reader, const struct db_counter *counter, db_id frame,
		   struct pp_sample *sample)
{
	struct pp_part *part = reader->part;
	const struct db_context *context = db_part_get(reader->records, context, counter->subject);
	const struct db_thread *thread = db_part_get(reader->records, thread, context->thread);
	db_id filed_under = pp_frame_leaf(part->profile, part->records, frame);
	const struct pp_image *image, *executable;
	struct pp_context given = { 0 };

	if (!is_in_range(reader, counter) || !allows_task(reader, context, thread))
		return false;
	/* OProfile files an arc under the caller's image. */
	if (counter->head.type == DB_ARC)
		filed_under = db_part_caller(reader->records, filed_under);
	image = pp_convert_image(part, db_part_get(reader->records, frame, filed_under)->image);
	executable = pp_convert_image(part, thread->application);
	if (!allows_images(part->profile, image, executable))
		return false;
	given.application = pp_image_application(image, executable, part->profile->split);
	if (reader->keeps_time)
		given.time = row_time_of(reader, counter);
	given.window = reader->place.window;
	if (counter->head.type == DB_WAKER)
		given.waker = pp_convert_stack(part, counter->item);
	if (part->thickness && counter->head.type == DB_SAMPLE)
		sample->frame = pp_gaps_convert_stack(part, frame);
	else
		sample->frame = pp_convert_stack(part, frame);
	sample->context = pp_convert_context(part, counter->subject, &given);
	return true;
}

static void add(struct reader *reader, const struct db_counter *counter, struct pp_samples *list,
		const struct pp_sample *sample)
{
	struct pp_profile *profile = reader->part->profile;

	pp_load_sample(profile, list, sample);
	if (profile->needs.origins)
		must_push(&profile->origins,
			  (struct pp_origin){ .part = pp_string(profile, basename(db_part_name(
										 reader->records))),
					      .counter = *counter,
					      .sample = *sample });
}

static struct pp_count count_of(const struct db_counter *counter)
{
	return (struct pp_count){ .samples = counter->count,
				  .weight = counter->weight ?: counter->count };
}

static struct whole_wait *whole_wait_of(struct reader *reader, const struct db_counter *counter)
{
	const struct db_context *context = db_part_get(reader->records, context, counter->subject);
	const db_id key[] = { context->event, context->thread, context->detail };
	uint32_t index;

	if (must(intern_add(&reader->whole_wait_keys, key, sizeof(key), &index)))
		must_push(&reader->whole_waits, (struct whole_wait){ 0 });
	return &reader->whole_waits.items[index];
}

static void add_to_news(struct pp_loader *loader, const struct db_counter *counter,
			const struct pp_sample *sample)
{
	must_push(&loader->news->growth, (struct pp_growth){ .part_key = loader->part_key,
							     .context = counter->subject,
							     .frame = counter->item,
							     .count = counter->count,
							     .weight = counter->weight });
	pp_load_sample_through(&loader->news_index, &loader->news->samples, sample);
}

static bool is_of_taken_samples(const struct reader *reader, const struct db_counter *counter)
{
	db_id event = db_part_get(reader->records, context, counter->subject)->event;

	return !(db_part_get(reader->records, event, event)->flags &
		 (DB_EVENT_WAITS | DB_EVENT_LEVEL));
}

static void read_sample(struct reader *reader, const struct db_counter *counter)
{
	struct pp_profile *profile = reader->part->profile;
	struct pp_sample sample = { .count = count_of(counter) };
	bool is_chosen;

	if (!counter->count)
		return;
	profile->loader->samples_seen += counter->count;
	if (is_of_taken_samples(reader, counter))
		profile->loader->samples_taken += counter->count;
	if (is_in_range(reader, counter))
		profile->loader->samples_in_range += counter->count;
	is_chosen =
		choose(reader, counter, counter->head.type == DB_TICK ? 0 : counter->item, &sample);
	if (is_chosen && profile->loader->news)
		add_to_news(profile->loader, counter, &sample);
	else if (is_chosen)
		add(reader, counter, &profile->samples, &sample);
	if (reader->has_whole_waits && is_chosen)
		whole_wait_of(reader, counter)->sample = sample;
	else if (reader->has_whole_waits)
		whole_wait_of(reader, counter)->is_partly_left_out = true;
}

static void read_blocks(struct reader *reader, const struct db_counter *counter)
{
	struct pp_sample sample = { .count.blocks = counter->count };

	if (counter->count && choose(reader, counter, counter->item, &sample))
		add(reader, counter, &reader->part->profile->samples, &sample);
}

static void read_arc(struct reader *reader, const struct db_counter *counter)
{
	struct pp_sample arc = { .count = count_of(counter) };

	if (counter->count && db_part_caller(reader->records, counter->item) &&
	    choose(reader, counter, counter->item, &arc))
		add(reader, counter, &reader->part->profile->arcs, &arc);
}

/* Gives @sample the context and frame of any one of the counter's waits. */
static bool choose_whole_wait(struct reader *reader, const struct db_counter *counter,
			      struct pp_sample *sample)
{
	struct pp_profile *profile = reader->part->profile;
	const struct whole_wait *wait = whole_wait_of(reader, counter);

	if (!wait->sample.context)
		return false;
	profile->wait_detail =
		MAX(profile->wait_detail,
		    wait->is_partly_left_out ? PP_WAITS_UNKNOWN : PP_WAITS_BY_THREAD);
	sample->context = wait->sample.context;
	sample->frame = wait->sample.frame;
	return true;
}

/* How much of the time range's slices comes before that which begins at @time. */
static uint64_t time_into_range(const struct pp_part *part, uint64_t time)
{
	uint64_t since = MAX(part->profile->loader->since, part->start);

	return (time - since) / part->slice_ns * part->slice_ns;
}

/* A wait that goes on in a new file has a peak there, of its whole length so far. */
static uint64_t longest_in_range(const struct reader *reader, const struct db_counter *counter)
{
	const struct pp_part *part = reader->part;
	uint64_t time = time_of(reader, counter);

	if (!time || !reader->is_resumed || reader->is_in_trace)
		return counter->weight;
	if (part->profile->loader->since <= part->start)
		return counter->weight;
	return MIN(counter->weight, time_into_range(part, time) + part->slice_ns);
}

static void read_peak(struct reader *reader, const struct db_counter *counter)
{
	struct pp_sample sample = { .waits.count = counter->count };
	bool is_chosen;

	if (reader->has_whole_waits)
		is_chosen = choose_whole_wait(reader, counter, &sample);
	else
		is_chosen = choose(reader, counter, counter->item, &sample);
	if (!is_chosen)
		return;
	sample.waits.longest = longest_in_range(reader, counter);
	add(reader, counter, &reader->part->profile->samples, &sample);
}

/* A wait that began before the range counts in its first slice, and lasts from there. */
static void read_carry(struct reader *reader, const struct db_counter *counter)
{
	const struct pp_part *part = reader->part;
	uint64_t time = time_of(reader, counter), into_range;
	struct pp_sample sample = { 0 };

	if (!time || !choose(reader, counter, counter->item, &sample))
		return;
	into_range = time_into_range(part, time);
	/* A slice may go on in another part, where nothing came before its first piece. */
	sample.waits.count = into_range || !counter->count ? 0 : 1;
	sample.waits.longest = MIN(counter->count, into_range) + counter->weight;
	add(reader, counter, &part->profile->samples, &sample);
}

static void read_waker(struct reader *reader, const struct db_counter *counter)
{
	struct pp_profile *profile = reader->part->profile;
	db_id waiter = db_label_find(reader->records, counter->subject, DB_LABEL_WAITER, DB_FRAME);
	struct pp_sample sample = { .count = count_of(counter) };

	if (reader->has_whole_waits) {
		struct pp_context context;

		if (!choose_whole_wait(reader, counter, &sample))
			return;
		memcpy(&context, sample.context, sizeof(context));
		context.index = 0;
		context.waker = pp_convert_stack(reader->part, counter->item);
		sample.context = pp_load_context(profile, &context);
	} else if (!choose(reader, counter, waiter, &sample)) {
		return;
	}
	add(reader, counter, &profile->wakers, &sample);
}

static void read_all(struct reader *reader, enum db_type type,
		     void (*read_one)(struct reader *, const struct db_counter *))
{
	db_part_for_each(id, reader->records, type)
		read_one(reader, db_part_get(reader->records, counter, id));
}

static bool has_whole_waits(const struct db_part *records)
{
	db_id peak = db_part_next(records, DB_WAIT_PEAK, 0);

	return peak && !db_part_get(records, counter, peak)->item;
}

/* Summed first, they are fewer; and in so short a loop their cache misses overlap. */
static void read_samples_as_news(struct reader *reader, const struct pp_samples *news)
{
	struct pp_profile *profile = reader->part->profile;
	size_t first = news->count;

	read_all(reader, DB_SAMPLE, read_sample);
	map_clear(&profile->loader->news_index);
	for (size_t i = first; i < news->count; i++)
		pp_load_sample(profile, &profile->samples, &news->items[i]);
}

static void read_stored(struct reader *reader)
{
	const struct pp_part *part = reader->part;
	const struct pp_news *news = part->profile->loader->news;
	bool needs_stacks = part->profile->needs.stacks;

	if (news)
		read_samples_as_news(reader, &news->samples);
	else
		read_all(reader, part->reads_ticks ? DB_TICK : DB_SAMPLE, read_sample);
	if (!part->reads_ticks)
		read_all(reader, DB_BLOCKS, read_blocks);
	if (reader->reads_waits) {
		read_all(reader, DB_WAIT_PEAK, read_peak);
		read_all(reader, DB_WAIT_CARRY, read_carry);
	}
	if (reader->reads_waits && needs_stacks)
		read_all(reader, DB_WAKER, read_waker);
	if (needs_stacks)
		read_all(reader, DB_ARC, read_arc);
}

/* The profile has these samples already. */
static void recall_news(struct reader *reader, struct pp_news *news)
{
	const struct db_part *records = reader->records;

	vec_for_each(growth, &news->growth) {
		const struct db_counter counter = { .head.type = DB_SAMPLE,
						    .subject = growth->context,
						    .item = growth->frame,
						    .count = growth->count,
						    .weight = growth->weight };
		struct pp_sample sample = { .count = count_of(&counter) };

		if (growth->part_key == reader->part->profile->loader->part_key &&
		    MAX(counter.subject, counter.item) < db_part_id_limit(records) &&
		    db_part_type(records, counter.subject) == DB_CONTEXT &&
		    db_part_type(records, counter.item) == DB_FRAME &&
		    choose(reader, &counter, counter.item, &sample))
			must_push(&news->samples, sample);
	}
}

static void read_replayed(const struct db_counter *counter, struct pp_replay_place place, void *ctx)
{
	struct reader *reader = ctx;

	reader->place = place;
	if (counter->head.type == DB_SAMPLE)
		read_sample(reader, counter);
	else if (reader->reads_waits && counter->head.type == DB_WAIT_PEAK)
		read_peak(reader, counter);
	else if (reader->reads_waits && reader->part->profile->needs.stacks)
		read_waker(reader, counter);
}

/* @own if the input chooses it, or else the first of the part's that it does; or NULL. */
static const struct pp_event *any_event(const struct pp_part *part, db_id own)
{
	if (own && part->converted[own])
		return part->converted[own];
	db_part_for_each(id, part->records, DB_EVENT)
		if (part->converted[id])
			return part->converted[id];
	return NULL;
}

/* A region or a process is of no one event, CPU or image, and a process of no one thread. */
static bool choose_span(struct reader *reader, enum db_trace_kind kind, db_id id,
			struct pp_sample *sample)
{
	struct pp_part *part = reader->part;
	const struct pp_spec *spec = &part->profile->input->spec;
	const struct db_context *context = db_part_get(reader->records, context, id);
	const struct db_thread *thread = db_part_get(reader->records, thread, context->thread);
	struct pp_context given = { .event = any_event(part, context->event) };

	if (!given.event || !pp_spec_allows_number(spec, PP_TAG_TGID, thread->pid))
		return false;
	if (kind == DB_TRACE_REGION && !pp_spec_allows_number(spec, PP_TAG_TID, thread->tid))
		return false;
	given.application = pp_convert_image(part, thread->application);
	sample->frame = pp_convert_stack(part, 0);
	sample->context = pp_convert_context(part, id, &given);
	return true;
}

static bool choose_traced(enum db_trace_kind kind, const struct db_counter *counter,
			  struct pp_replay_place place, struct pp_sample *sample, void *ctx)
{
	struct reader *reader = ctx;

	reader->place = place;
	if (kind == DB_TRACE_REGION || kind == DB_TRACE_PROCESS)
		return choose_span(reader, kind, counter->subject, sample);
	return choose(reader, counter, counter->item, sample);
}

void pp_counters_load(struct pp_part *part)
{
	const struct pp_recall *recall = part->profile->loader->recall;
	const struct pp_needs *needs = &part->profile->needs;
	bool reads_waits = pp_needs_label(needs, "wait") && !part->reads_ticks;
	struct reader reader = {
		.part = part,
		.records = part->records,
		.keeps_time = pp_needs_label(needs, "time"),
		.reads_waits = reads_waits,
		.has_whole_waits = reads_waits && has_whole_waits(part->records),
		.is_resumed = db_part_meta(part->records, DB_META_RESUMED),
		.is_in_trace = part->reads_trace,
	};

	if (part->reads_trace)
		pp_traced_replay(part, read_replayed, &reader);
	else if (!part->profile->input->windows)
		read_stored(&reader);
	for (size_t i = 0; recall && i < recall->count; i++)
		recall_news(&reader, &recall->items[i]);
	reader.is_in_trace = true;
	if (part->trace && needs->traced)
		pp_traced_keep(part, choose_traced, &reader);
	intern_free(&reader.whole_wait_keys);
	vec_free(&reader.whole_waits);
}
