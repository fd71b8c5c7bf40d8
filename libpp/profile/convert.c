/* Converts a part's records to the profile's objects, each when a sample first needs it. */
#include "libdb/label.h"
#include "libpp/profile/interpreter.h"
#include "libpp/profile/loader.h"
#include "libpp/profile/memory.h"
#include "libutil/proc.h"

#define RECENT_BITS 13

/* A copy, as the records of a growing part move. */
struct recorded_symbol {
	struct db_symbol record;
	db_id id;
};

struct pp_converter {
	/* Which fields of a context are kept apart. */
	struct {
		bool host, repeat, rank, pid, tid, cpu, data, latency, wait;
	} keeps;
	VEC(struct recorded_symbol) symbols; /* by image and offset */
	struct map lines; /* the ids of those that name their own places, by offset */
	db_id last_listed; /* those two have every record up to here */
	VEC(db_id) pending; /* frames on the way up to one that is converted */
	/* Many frames share few locations. */
	struct recent {
		uint64_t offset;
		db_id image;
		db_id line;
		bool is_return;
		const struct pp_location *location;
	} recent[1 << RECENT_BITS];
};

const struct pp_image *pp_convert_image(struct pp_part *part, db_id id)
{
	if (!id)
		return part->profile->unknown_image;
	if (!part->converted[id])
		part->converted[id] = (void *)pp_load_image(part->profile, part->records, id);
	return part->converted[id];
}

static int compare_symbols(const void *a, const void *b)
{
	const struct recorded_symbol *x = a, *y = b;

	if (x->record.image != y->record.image)
		return COMPARE(x->record.image, y->record.image);
	if (x->record.offset != y->record.offset)
		return COMPARE(x->record.offset, y->record.offset);
	return COMPARE(x->id, y->id);
}

static const struct db_symbol *recorded_symbol(const struct pp_converter *converter, db_id image,
					       uint64_t offset)
{
	size_t low = 0, high = converter->symbols.count;
	const struct db_symbol *symbol;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		symbol = &converter->symbols.items[middle].record;
		if (symbol->image < image || (symbol->image == image && symbol->offset <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	symbol = &converter->symbols.items[low - 1].record;
	return symbol->image == image && offset - symbol->offset < symbol->size ? symbol : NULL;
}

/* @offset lies within the frame's instruction. Its file is 0 if there is none. */
static const struct db_line *recorded_line(const struct pp_part *part, const struct db_frame *frame,
					   uint64_t offset)
{
	db_id id = (uintptr_t)map_get(&part->converter->lines, offset);
	const struct db_line *placed = db_part_get(part->records, line, id);

	if (!frame->line && id && placed->image == frame->image)
		return placed;
	return db_part_get(part->records, line, frame->line);
}

static bool is_from_runtime(const struct pp_location *location)
{
	uint8_t kind = location->image->record.kind;

	return kind == DB_IMAGE_SOURCE ||
	       (kind == DB_IMAGE_JIT && location->offset >= DB_FIRST_NAMED_OFFSET);
}

static void name_location(struct pp_part *part, struct pp_location *location,
			  const struct db_symbol *record)
{
	struct pp_profile *profile = part->profile;
	struct pp_symbol wanted = {
		.image = location->image,
		.mangled = db_part_string(part->records, record->name),
		.is_from_runtime = is_from_runtime(location),
		.is_named = true,
	};
	struct sym_line line = location->recorded_line, *lowest;

	if (!wanted.is_from_runtime) {
		wanted.address = record->offset;
		wanted.size = record->size;
	}
	location->symbol = pp_symbol_of(profile, &wanted);
	lowest = &profile->names->symbols.items[location->symbol->index]->recorded_line;
	if (!lowest->file ||
	    (line.file == lowest->file && line.line && (!lowest->line || line.line < lowest->line)))
		*lowest = line;
}

static bool may_be_described_later(const struct pp_location *location)
{
	if (location->image->record.kind == DB_IMAGE_JIT && !is_from_runtime(location))
		return true;
	return !location->symbol && (location->image->is_kernel || is_from_runtime(location));
}

/* Names are bound here, part by part: offsets in JIT code mean nothing to another part. */
static const struct pp_location *convert_location(struct pp_part *part,
						  const struct db_frame *frame, bool is_data)
{
	struct pp_location location = {
		.image = pp_convert_image(part, frame->image),
		.offset = frame->offset,
		.is_return = frame->flags & DB_FRAME_RETURN,
	};
	uint64_t within = location.is_return ? frame->offset - 1 : frame->offset;
	const struct db_symbol *named = recorded_symbol(part->converter, frame->image, within);
	const struct db_line *line = recorded_line(part, frame, within);

	if (line->file) {
		location.recorded_line.file =
			pp_string(part->profile, db_part_string(part->records, line->file));
		location.recorded_line.line = line->number;
	}
	if (named)
		name_location(part, &location, named);
	if (part->profile->loader->conversions && may_be_described_later(&location))
		part->profile->loader->conversions->may_change = true;
	if (is_from_runtime(&location)) {
		location.offset = 0;
		location.is_return = false;
	}
	if (part->profile->needs.only_functions && !is_data)
		return pp_load_function_location(part->profile, &location);
	return pp_load_location(part->profile, &location, is_data);
}

const struct pp_location *pp_convert_place(struct pp_part *part, db_id id)
{
	const struct db_frame *record = db_part_get(part->records, frame, id);
	bool is_return = record->flags & DB_FRAME_RETURN;
	uint64_t hash = (record->offset + record->image) * 0x9e3779b97f4a7c15;
	struct recent *recent = &part->converter->recent[hash >> (64 - RECENT_BITS)];

	/* No two frames of a flat profile share a location. */
	if (!part->profile->has_stacks)
		return convert_location(part, record, false);
	if (!recent->location || recent->offset != record->offset ||
	    recent->image != record->image || recent->line != record->line ||
	    recent->is_return != is_return)
		*recent = (struct recent){ .offset = record->offset,
					   .image = record->image,
					   .line = record->line,
					   .is_return = is_return,
					   .location = convert_location(part, record, false) };
	return recent->location;
}

static const struct pp_frame *convert_frame(struct pp_part *part, db_id id,
					    const struct pp_frame *caller, uint16_t cut)
{
	return pp_load_frame(part->profile, caller, pp_convert_place(part, id), cut);
}

/* For pp_frame.cut. The outermost frame says it, even if that is left out. */
static uint16_t convert_cut(struct pp_part *part, db_id id)
{
	const struct db_frame *frame;

	while (db_part_caller(part->records, id))
		id = db_part_caller(part->records, id);
	frame = db_part_get(part->records, frame, id);
	if (part->is_flat && part->profile->has_stacks)
		return pp_load_cut(part->profile, DB_CUT_FLAT,
				   pp_convert_image(part, frame->image));
	if (!(frame->flags & DB_FRAME_CUT))
		return 0;
	return pp_load_cut(part->profile, db_frame_cut_cause(frame->flags),
			   pp_convert_image(part, frame->image));
}

/* One such frame stands for any number of functions, so a second beneath it says nothing. */
static bool repeats_unconfirmed(struct pp_part *part, db_id id, const struct pp_frame *caller)
{
	const struct pp_symbol *symbol = caller ? caller->location->symbol : NULL;

	return symbol && pp_symbol_is_unconfirmed(symbol) &&
	       pp_convert_place(part, id)->symbol == symbol;
}

/* What the frame @id becomes beneath @caller: if it is left out, that itself, which may be NULL. */
static const struct pp_frame *convert_callee(struct pp_part *part, db_id id,
					     const struct pp_frame *caller)
{
	struct pp_profile *profile = part->profile;

	if (!pp_frame_is_left_out(profile, part->records, id) &&
	    !repeats_unconfirmed(part, id, caller))
		return convert_frame(part, id, caller,
				     caller ? caller->cut : convert_cut(part, id));
	profile->loader->stacks_may_repeat = true;
	if (profile->needs.all_binaries)
		convert_location(part, db_part_get(part->records, frame, id), false);
	return caller;
}

/* Without its callers. With stacks, few leaves come twice, and their ids lie far apart. */
static const struct pp_frame *convert_leaf(struct pp_part *part, db_id id)
{
	bool is_noted = id && !part->profile->has_stacks;
	const struct pp_frame *frame;

	if (is_noted && part->converted[id])
		return part->converted[id];
	frame = convert_frame(part, pp_frame_leaf(part->profile, part->records, id), NULL, 0);
	if (is_noted)
		part->converted[id] = (void *)frame;
	return frame;
}

const struct pp_frame *pp_convert_stack(struct pp_part *part, db_id leaf)
{
	struct pp_converter *converter = part->converter;
	const struct pp_frame *frame;
	db_id id = leaf;

	if (!part->profile->needs.stacks || !leaf)
		return convert_leaf(part, leaf);
	for (; id && !part->converted[id]; id = db_part_caller(part->records, id))
		must_push(&converter->pending, id);
	frame = part->converted[id];
	while (converter->pending.count) {
		id = converter->pending.items[--converter->pending.count];
		frame = convert_callee(part, id, frame);
		part->converted[id] = (void *)frame;
	}
	if (frame)
		return frame;
	return convert_frame(part, leaf, NULL, convert_cut(part, leaf));
}

static const char *convert_string(const struct pp_part *part, db_id id)
{
	return pp_string(part->profile, db_part_string(part->records, id));
}

static const char *process_name(const struct pp_part *part, const struct db_thread *thread,
				const struct pp_image *executable)
{
	const char *name = convert_string(part, thread->process_name);

	if (!*name || (strlen(name) == PROC_NAME_LENGTH &&
		       !strncmp(name, executable->short_name, PROC_NAME_LENGTH)))
		return executable->short_name;
	return name;
}

static void convert_detail(struct pp_part *part, db_id id, struct pp_context *context)
{
	const struct pp_converter *converter = part->converter;
	const struct db_data *data;

	if (db_part_type(part->records, id) == DB_WAIT && converter->keeps.wait) {
		const struct db_wait *wait = db_part_get(part->records, wait, id);

		context->wait = wait->kind < DB_WAIT_END ? wait->kind : DB_WAIT_OTHER;
		if (wait->file)
			context->file = convert_string(part, wait->file);
		id = wait->lock;
	} else if (!converter->keeps.data && !converter->keeps.latency) {
		return;
	}
	if (db_part_type(part->records, id) != DB_DATA)
		return;
	data = db_part_get(part->records, data, id);
	if (converter->keeps.latency) {
		context->latency = data->latency;
		context->level = pp_memory_level(data->source);
	}
	context->data = convert_location(
		part, &(struct db_frame){ .image = data->image, .offset = data->offset }, true);
}

static const char *convert_label(const struct pp_part *part, db_id context, const char *key)
{
	return convert_string(part, db_label_find(part->records, context, key, DB_STRING));
}

static const struct pp_runtime *convert_runtime(const struct pp_part *part, db_id context)
{
	struct pp_runtime runtime = { .name = convert_label(part, context, DB_LABEL_RUNTIME) };

	if (!*runtime.name)
		return NULL;
	runtime.flags_for_names = convert_label(part, context, DB_LABEL_FLAGS_FOR_NAMES);
	runtime.flags_for_stacks = convert_label(part, context, DB_LABEL_FLAGS_FOR_STACKS);
	return pp_load_runtime(part->profile, &runtime);
}

/* A value for each label that is needed, "" for those that are fields. */
static const char *const *convert_labels(const struct pp_part *part, db_id context)
{
	const struct pp_profile *profile = part->profile;
	struct intern *sets = &profile->loader->label_sets;
	const char *values[PP_MOST_LABELS];
	uint32_t index;

	for (size_t i = 0; i < profile->needs.label_count; i++) {
		const char *key = profile->needs.labels[i];

		values[i] = convert_label(part, context, key);
		if (!strcmp(key, DB_LABEL_COMMAND))
			values[i] = pp_load_command(profile, values[i]);
	}
	must(intern_add(sets, values, profile->needs.label_count * sizeof(*values), &index));
	return intern_key(sets, index);
}

const struct pp_context *pp_convert_context(struct pp_part *part, db_id id,
					    const struct pp_context *given)
{
	const struct pp_converter *converter = part->converter;
	const struct db_context *record = db_part_get(part->records, context, id);
	const struct db_thread *thread = db_part_get(part->records, thread, record->thread);
	const struct pp_context *last = part->converted[id];
	struct pp_context context;

	if (last && last->application == given->application && last->time == given->time &&
	    last->window == given->window && last->waker == given->waker)
		return last;
	memset(&context, 0, sizeof(context));
	context.application = given->application;
	context.time = given->time;
	context.window = given->window;
	context.waker = given->waker;
	context.event = given->event ?: part->converted[record->event];
	context.executable = pp_convert_image(part, thread->application);
	context.host = converter->keeps.host ? part->host : pp_string(part->profile, "");
	context.process_name = process_name(part, thread, context.executable);
	context.thread_name = convert_string(part, converter->keeps.tid ? thread->name : 0);
	context.repeat = converter->keeps.repeat ? part->repeat : 0;
	context.rank = converter->keeps.rank ? part->rank : DB_ANY;
	context.pid = converter->keeps.pid && record->thread ? thread->pid : DB_ANY;
	context.tid = converter->keeps.tid && record->thread ? thread->tid : DB_ANY;
	context.cpu = converter->keeps.cpu ? record->cpu : DB_ANY;
	if (part->profile->needs.label_count)
		context.labels = convert_labels(part, id);
	context.runtime = convert_runtime(part, id);
	convert_detail(part, record->detail, &context);
	part->converted[id] = (void *)pp_load_context(part->profile, &context);
	return part->converted[id];
}

static struct pp_converter *make_converter(const struct pp_part *part)
{
	struct pp_converter *converter = must_allocate(struct pp_converter, 1);
	const struct pp_needs *needs = &part->profile->needs;
	unsigned int split = part->profile->split;

	converter->keeps.host = pp_needs_label(needs, "host");
	converter->keeps.repeat = pp_needs_label(needs, "run");
	converter->keeps.rank = pp_needs_label(needs, "rank");
	converter->keeps.pid = pp_needs_label(needs, "pid") || split & PP_SPLIT_PROCESS;
	converter->keeps.tid = pp_needs_label(needs, "tid") || split & PP_SPLIT_THREAD;
	converter->keeps.cpu = pp_needs_label(needs, "cpu") || split & PP_SPLIT_CPU;
	converter->keeps.data = pp_needs_label(needs, "data");
	converter->keeps.latency = pp_needs_label(needs, "latency");
	converter->keeps.wait = pp_needs_label(needs, "wait");
	return converter;
}

static void list_names(struct pp_converter *converter, const struct db_part *records)
{
	size_t sorted = converter->symbols.count;

	db_part_for_each_after(id, records, DB_SYMBOL, converter->last_listed)
		must_push(&converter->symbols,
			  (struct recorded_symbol){ .record = *db_part_get(records, symbol, id),
						    .id = id });
	if (converter->symbols.count > sorted)
		vec_sort(&converter->symbols, compare_symbols);
	db_part_for_each_after(id, records, DB_LINE, converter->last_listed) {
		const struct db_line *line = db_part_get(records, line, id);

		if (line->image)
			must(map_put(&converter->lines, line->offset, (void *)(uintptr_t)id));
	}
	converter->last_listed = db_part_id_limit(records) - 1;
}

static void cover_ids(struct pp_conversions *conversions, size_t count)
{
	size_t known = conversions->by_id.count;

	if (known) {
		must(vec_reserve(&conversions->by_id, count));
		memset(conversions->by_id.items + known, 0, (count - known) * sizeof(void *));
	} else {
		conversions->by_id.items = must_allocate(void *, count);
		conversions->by_id.capacity = count;
	}
	conversions->by_id.count = count;
}

void pp_convert_begin(struct pp_part *part, struct pp_conversions *conversions)
{
	if (conversions->may_change)
		pp_conversions_free(conversions);
	if (!conversions->converter)
		conversions->converter = make_converter(part);
	list_names(conversions->converter, part->records);
	cover_ids(conversions, db_part_id_limit(part->records));
	part->converted = conversions->by_id.items;
	part->converter = conversions->converter;
}

void pp_conversions_free(struct pp_conversions *conversions)
{
	struct pp_converter *converter = conversions->converter;

	if (converter) {
		vec_free(&converter->symbols);
		map_free(&converter->lines);
		vec_free(&converter->pending);
		free(converter);
	}
	vec_free(&conversions->by_id);
	*conversions = (struct pp_conversions){ 0 };
}
