/* Adds one part's chosen samples to a profile. Records are converted when a sample needs them. */
#include "libdb/label.h"
#include "libpp/profile/part_facts.h"
#include "libpp/profile/places.h"

/* The kernel keeps this much of a process's name. */
#define COMM_LENGTH 15
#define RECENT_BITS 13

struct merger {
	struct pp_profile *profile;
	const struct db_part *part;
	struct pp_part_facts facts;
	unsigned int flags; /* the store's, and those that the view implies */
	VEC(const struct db_symbol *) symbols; /* by image and offset */
	VEC(db_id) pending; /* frames on the way up to one that is converted */
	const struct pp_frame *no_frame; /* of the counters that have no code */
	/* Many frames share few locations. */
	struct recent {
		uint64_t offset;
		db_id image;
		const struct pp_location *location;
	} recent[1 << RECENT_BITS];
	/* Neighbouring samples often share their context. */
	struct {
		db_id id;
		const struct pp_image *application;
		uint64_t time;
		uint32_t index;
	} last;
};

static struct pp_image *convert_image(struct merger *merger, db_id id)
{
	void **converted = &merger->facts.converted[id];

	if (!id)
		return merger->profile->store->unknown_image;
	if (!*converted)
		*converted = pp_store_image(merger->profile, merger->part, id);
	return *converted;
}

static int compare_symbols(const void *a, const void *b)
{
	const struct db_symbol *x = *(const struct db_symbol **)a;
	const struct db_symbol *y = *(const struct db_symbol **)b;

	return COMPARE(x->image, y->image) ?: COMPARE(x->offset, y->offset) ?: COMPARE(x, y);
}

static const struct db_symbol *recorded_symbol(const struct merger *merger, db_id image,
					       uint64_t offset)
{
	size_t low = 0, high = merger->symbols.count;
	const struct db_symbol *symbol;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		symbol = merger->symbols.items[middle];
		if ((COMPARE(symbol->image, image) ?: COMPARE(symbol->offset, offset)) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	symbol = low ? merger->symbols.items[low - 1] : NULL;
	return symbol && symbol->image == image && offset - symbol->offset < symbol->size ? symbol :
											    NULL;
}

/* Names are bound here, part by part: offsets in JIT code mean nothing to another part. */
static const struct pp_location *convert_location(struct merger *merger, db_id image,
						  uint64_t offset, bool is_return, bool is_data)
{
	const struct db_symbol *named = recorded_symbol(merger, image, offset - is_return);
	struct pp_location location = {
		.image = convert_image(merger, image),
		.offset = offset,
		.is_return = is_return,
	};

	if (!location.image)
		return NULL;
	if (named) {
		const struct pp_symbol symbol = {
			.image = location.image,
			.mangled = db_part_string(merger->part, named->name),
			.address = named->offset,
			.size = named->size,
			.is_named = true,
		};

		location.symbol = pp_store_symbol(merger->profile, &symbol);
		if (!location.symbol)
			return NULL;
	}
	return pp_store_location(merger->profile, &location, is_data);
}

static const struct pp_frame *convert_frame(struct merger *merger, db_id id,
					    const struct pp_frame *caller)
{
	const struct db_frame *record = db_part_get(merger->part, frame, id);
	bool is_cut = merger->flags & PP_LOAD_STACKS && !caller && record->flags & DB_FRAME_CUT;
	bool is_return = record->flags & DB_FRAME_RETURN;
	struct recent *recent =
		&merger->recent[(record->offset + record->image) * 0x9e3779b97f4a7c15 >>
				(64 - RECENT_BITS)];
	const struct pp_location *location = recent->location;

	if (!location || recent->offset != record->offset || recent->image != record->image ||
	    location->is_return != is_return) {
		location =
			convert_location(merger, record->image, record->offset, is_return, false);
		*recent = (struct recent){ record->offset, record->image, location };
	}
	return location ? pp_store_frame(merger->profile, caller, location, is_cut) : NULL;
}

static const struct pp_frame *convert_stack(struct merger *merger, db_id id)
{
	void **converted = merger->facts.converted;
	const struct pp_frame *frame;

	if (!(merger->flags & PP_LOAD_STACKS))
		return convert_frame(merger, id, NULL);
	if (!id)
		return merger->no_frame = merger->no_frame ?: convert_frame(merger, 0, NULL);
	for (; id && !converted[id]; id = db_part_get(merger->part, frame, id)->caller)
		if (vec_push(&merger->pending, id))
			return NULL;
	frame = converted[id];
	while (merger->pending.count) {
		id = merger->pending.items[--merger->pending.count];
		frame = convert_frame(merger, id, frame);
		if (!frame)
			return NULL;
		converted[id] = (void *)frame;
	}
	return frame;
}

static const char *process_name(const struct merger *merger, const struct db_thread *thread,
				const struct pp_image *executable)
{
	const char *name = db_part_string(merger->part, thread->process_name);

	if (!*name ||
	    (strlen(name) == COMM_LENGTH && !strncmp(name, executable->short_name, COMM_LENGTH)))
		return executable->short_name;
	return pp_store_string(merger->profile, name);
}

static const char *kept_string(const struct merger *merger, unsigned int flag, db_id id)
{
	return pp_store_string(merger->profile,
			       merger->flags & flag ? db_part_string(merger->part, id) : "");
}

static int convert_detail(struct merger *merger, db_id id, struct pp_context *context)
{
	const struct db_part *part = merger->part;
	const struct db_data *data;

	if (db_part_type(part, id) == DB_WAIT && merger->flags & PP_LOAD_WAITS) {
		const struct db_wait *wait = db_part_get(part, wait, id);

		context->wait = wait->kind < DB_WAIT_END ? wait->kind : DB_WAIT_OTHER;
		if (wait->file && !(context->file = kept_string(merger, PP_LOAD_WAITS, wait->file)))
			return -ENOMEM;
		id = wait->lock;
	} else if (!(merger->flags & (PP_LOAD_DATA | PP_LOAD_LATENCY))) {
		return 0;
	}
	if (db_part_type(part, id) != DB_DATA)
		return 0;
	data = db_part_get(part, data, id);
	if (merger->flags & PP_LOAD_LATENCY) {
		context->latency = data->latency;
		context->level = pp_memory_level(data->source);
	}
	context->data = convert_location(merger, data->image, data->offset, false, true);
	return context->data ? 0 : -ENOMEM;
}

/* Fills in the rest of @context, which has its images and time. */
static int convert_context(struct merger *merger, db_id id, struct pp_context *context,
			   uint32_t *index)
{
	const struct db_context *record = db_part_get(merger->part, context, id);
	const struct db_thread *thread = db_part_get(merger->part, thread, record->thread);
	unsigned int flags = merger->flags;

	context->event = merger->facts.converted[record->event];
	context->host = flags & PP_LOAD_HOST ? merger->facts.host : kept_string(merger, 0, 0);
	context->process_name = process_name(merger, thread, context->executable);
	context->thread_name = kept_string(merger, PP_LOAD_THREAD, thread->name);
	context->region = kept_string(merger, PP_LOAD_REGION,
				      db_label_find(merger->part, id, DB_LABEL_REGION, DB_STRING));
	context->rank = flags & PP_LOAD_RANK ? merger->facts.rank : DB_ANY;
	context->pid = flags & PP_LOAD_PROCESS && record->thread ? thread->pid : DB_ANY;
	context->tid = flags & PP_LOAD_THREAD && record->thread ? thread->tid : DB_ANY;
	context->cpu = flags & PP_LOAD_CPU ? record->cpu : DB_ANY;
	if (convert_detail(merger, record->detail, context))
		return -ENOMEM;
	if (!context->host || !context->process_name || !context->thread_name || !context->region)
		return -ENOMEM;
	return pp_store_context(merger->profile, context, index);
}

static bool allows_task(const struct merger *merger, const struct db_context *context,
			const struct db_thread *thread)
{
	const struct pp_spec *spec = merger->profile->spec;
	struct pp_store *store = merger->profile->store;

	store->lacks_tasks |= thread->tid == DB_ANY;
	store->lacks_cpus |= context->cpu == DB_ANY;
	return merger->facts.converted[context->event] &&
	       pp_spec_allows_number(spec, PP_TAG_CPU, context->cpu) &&
	       pp_spec_allows_number(spec, PP_TAG_TGID, thread->pid) &&
	       pp_spec_allows_number(spec, PP_TAG_TID, thread->tid);
}

static bool allows_images(const struct pp_profile *profile, const struct pp_image *image,
			  const struct pp_image *executable)
{
	const struct pp_store *store = profile->store;
	const struct pp_words *values = profile->spec->values;
	const struct pp_image *application =
		pp_image_application(image, executable, store->recorded_split);
	unsigned int own = store->image_tags.items[image->index];
	unsigned int filed = store->image_tags.items[application->index];
	unsigned int ran = store->image_tags.items[executable->index];

	if (profile->options->exclude_dependent && application->name != image->name)
		return false;
	return (!values[PP_TAG_IMAGE].count || (filed | ran) & PP_NAMED_BY(IMAGE)) &&
	       (!values[PP_TAG_LIB_IMAGE].count || own & PP_NAMED_BY(LIB_IMAGE)) &&
	       (!values[PP_TAG_PATH].count || (own | filed) & PP_NAMED_BY(PATH)) &&
	       !((own | filed) & PP_NAMED_BY(IMAGE_EXCLUDE));
}

/* When the counter's samples were taken, or 0. */
static uint64_t time_of(const struct merger *merger, const struct db_counter *counter,
			const struct db_context *context)
{
	const struct pp_part_facts *facts = &merger->facts;

	if (counter->head.type == DB_TICK)
		return facts->start + db_tick_ns(counter->item);
	if (facts->slice_ns && context->slice != DB_ANY)
		return facts->start + context->slice * facts->slice_ns;
	return 0;
}

static db_id frame_of(const struct db_counter *counter)
{
	return counter->head.type == DB_TICK || counter->head.type == DB_WAIT_PEAK ? 0 :
										     counter->item;
}

static int add_counter(struct merger *merger, const struct db_counter *counter,
		       const struct pp_image *image, const struct pp_image *executable,
		       uint64_t time)
{
	const struct pp_image *application =
		pp_image_application(image, executable, merger->profile->split);
	const struct pp_frame *frame = convert_stack(merger, frame_of(counter));
	const struct pp_count count = { counter->count, counter->weight ?: counter->count };

	if (!frame)
		return -ENOMEM;
	if (merger->last.id != counter->subject || merger->last.application != application ||
	    merger->last.time != time) {
		struct pp_context context;

		memset(&context, 0, sizeof(context));
		context.application = merger->last.application = application;
		context.executable = executable;
		context.time = merger->last.time = time;
		merger->last.id = counter->subject;
		if (convert_context(merger, counter->subject, &context, &merger->last.index))
			return -ENOMEM;
	}
	return pp_store_count(merger->profile, counter->head.type, merger->last.index, frame,
			      count);
}

static int merge_counter(struct merger *merger, const struct db_counter *counter)
{
	const struct db_part *part = merger->part;
	const struct db_context *context = db_part_get(part, context, counter->subject);
	const struct db_thread *thread = db_part_get(part, thread, context->thread);
	const struct db_frame *frame = db_part_get(part, frame, frame_of(counter));
	struct pp_store *store = merger->profile->store;
	uint64_t time = time_of(merger, counter, context);
	bool is_sampled = counter->head.type != DB_WAIT_PEAK && counter->head.type != DB_WAKER;
	const struct pp_image *image, *executable;

	/* OProfile files an arc under the caller's image. */
	if (counter->head.type == DB_ARC) {
		if (!frame->caller)
			return 0;
		frame = db_part_get(part, frame, frame->caller);
	}
	store->samples_seen += is_sampled ? counter->count : 0;
	if (!(is_sampled ? counter->count : counter->weight) ||
	    (time && (time < store->since || time >= store->until)))
		return 0;
	store->samples_in_range += counter->count;
	if (!allows_task(merger, context, thread))
		return 0;
	image = convert_image(merger, frame->image);
	executable = convert_image(merger, thread->application);
	if (!image || !executable)
		return -ENOMEM;
	if (!allows_images(merger->profile, image, executable))
		return 0;
	return add_counter(merger, counter, image, executable,
			   merger->flags & PP_LOAD_TIME ? time : 0);
}

static int merge_counters(struct merger *merger, enum db_type type)
{
	db_part_for_each(id, merger->part, type)
		if (merge_counter(merger, db_part_get(merger->part, counter, id)))
			return -ENOMEM;
	return 0;
}

/* The last program that the launched process ran: a wrapper may have come before it. */
static int find_launched(struct merger *merger)
{
	db_id image = 0;

	db_part_for_each(id, merger->part, DB_THREAD) {
		const struct db_thread *thread = db_part_get(merger->part, thread, id);

		if (thread->pid && thread->pid == merger->facts.launched_pid)
			image = thread->application ?: image;
	}
	if (!image)
		return 0;
	merger->profile->launched = convert_image(merger, image);
	return merger->profile->launched ? 0 : -ENOMEM;
}

static int merge(struct merger *merger)
{
	unsigned int split = merger->profile->split;
	int ret;

	merger->flags = merger->profile->store->flags |
			(split & PP_SPLIT_PROCESS ? PP_LOAD_PROCESS : 0) |
			(split & PP_SPLIT_THREAD ? PP_LOAD_THREAD : 0) |
			(split & PP_SPLIT_CPU ? PP_LOAD_CPU : 0);
	db_part_for_each(id, merger->part, DB_SYMBOL)
		if (vec_push(&merger->symbols, db_part_get(merger->part, symbol, id)))
			return -ENOMEM;
	vec_sort(&merger->symbols, compare_symbols);
	ret = find_launched(merger) ?:
		      merge_counters(merger, merger->facts.reads_ticks ? DB_TICK : DB_SAMPLE);
	/* These have no times, so they cannot be cut to a range. */
	if (!ret && merger->flags & PP_LOAD_WAITS && !merger->profile->store->since &&
	    merger->profile->store->until == UINT64_MAX)
		ret = merge_counters(merger, DB_WAIT_PEAK) ?: merge_counters(merger, DB_WAKER);
	return !ret && merger->flags & PP_LOAD_STACKS ? merge_counters(merger, DB_ARC) : ret;
}

int pp_merge_part(const struct db_part *part, void *profile, struct error *err)
{
	struct merger merger = { .profile = profile, .part = part };
	int ret = pp_part_facts_read(&merger.facts, profile, part, err);

	pp_store_progress(profile, "reading %s", db_part_name(part));
	if (ret > 0)
		ret = merge(&merger) ? error_nomem(err) : 0;
	free(merger.facts.converted);
	vec_free(&merger.symbols);
	vec_free(&merger.pending);
	return ret;
}
