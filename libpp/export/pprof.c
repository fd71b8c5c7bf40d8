/* pprof's gzipped protocol buffer. Messages in a row read as one, so each string, function,
 * location and sample is written as a small Profile of its own, and none is kept.
 */
#include <zlib.h>

#include "libpp/export/export.h"
#include "libpp/export/pprof.pb-c.h"
#include "libpp/profile/stacks.h"
#include "libpp/query/reach.h"
#include "libutil/text.h"

struct writer {
	ProtobufCBuffer buffer;
	gzFile file;
	const struct pp_export *export;
	const struct pp_profile *profile;
	bool *has_location; /* by index: it has been written */
	struct intern strings;
	struct intern functions;
	struct pp_calls calls;
	VEC(uint64_t) stack;
	bool has_cut; /* its location has been written */
	bool failed; /* to write */
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	struct writer *writer = (struct writer *)buffer;

	writer->failed |= gzfwrite(data, 1, size, writer->file) != size;
}

/* Writes a Profile whose repeated @field has the one @item. */
#define put_one(writer, field, item)                                         \
	do {                                                                 \
		Pprof__Profile message = PPROF__PROFILE__INIT;               \
		__typeof__(*message.field) only = (item);                    \
                                                                             \
		message.n_##field = 1;                                       \
		message.field = &only;                                       \
		pprof__profile__pack_to_buffer(&message, &(writer)->buffer); \
	} while (0)

/* Writes it too, if it is new. So do the others that give an id. */
static int64_t string_id(struct writer *writer, const char *text)
{
	uint32_t id;

	if (must(intern_add(&writer->strings, text, strlen(text) + 1, &id))) {
		AUTO_FREE char *printable = must(text_printable(text));

		put_one(writer, string_table, printable);
	}
	return id;
}

static uint64_t function_id(struct writer *writer, const struct pp_call *call)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	const struct pp_symbol *symbol = call->symbol;
	const void *key[] = { symbol, call->line.file };
	uint32_t index;

	if (!must(intern_add(&writer->functions, key, sizeof(key), &index)))
		return index + 1;
	function.id = index + 1;
	function.name = string_id(writer, pp_function_title(writer->profile, symbol));
	/* pprof strips anything in brackets from a name that equals its system name. */
	if (symbol->mangled != symbol->name && !symbol->scope)
		function.system_name = string_id(writer, symbol->mangled);
	function.filename = string_id(writer, call->line.file ?: "");
	function.start_line = pp_symbol_start_line(symbol);
	put_one(writer, function, &function);
	return function.id;
}

/* Gives @location the lines of writer->calls, and writes it. */
static void put_location(struct writer *writer, Pprof__Location *location)
{
	size_t count = writer->calls.count;
	AUTO_FREE Pprof__Line *lines = must_allocate(Pprof__Line, count);
	AUTO_FREE Pprof__Line **pointers = must_allocate(Pprof__Line *, count);

	for (size_t i = 0; i < count; i++) {
		pprof__line__init(&lines[i]);
		lines[i].function_id = function_id(writer, &writer->calls.items[i]);
		lines[i].line = writer->calls.items[i].line.line;
		pointers[i] = &lines[i];
	}
	location->n_line = count;
	location->line = pointers;
	put_one(writer, location, location);
	writer->calls.count = 0;
}

static uint64_t location_id(struct writer *writer, const struct pp_location *code)
{
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = code->index + 1;
	if (writer->has_location[code->index])
		return location.id;
	writer->has_location[code->index] = true;
	location.mapping_id = code->image->index + 1;
	location.address = pp_location_address(code);
	pp_location_expand(writer->profile, code, true, &writer->calls);
	put_location(writer, &location);
	return location.id;
}

static uint64_t cut_location_id(struct writer *writer)
{
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = writer->profile->locations.count + 1;
	if (writer->has_cut)
		return location.id;
	writer->has_cut = true;
	must_push(&writer->calls, (struct pp_call){ .symbol = pp_cut_symbol(writer->profile) });
	put_location(writer, &location);
	return location.id;
}

/* Everything is named already, so pprof must not look for the binary itself. */
static void put_mapping(struct writer *writer, const struct pp_image *image)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	char id[2 * DB_ID_MAX_SIZE + 1] = "";

	if (image->recorded.id.is_build_id)
		text_hex(id, image->recorded.id.bytes, image->recorded.id.size);
	mapping.id = image->index + 1;
	mapping.memory_limit = INT64_MAX;
	mapping.filename = string_id(writer, image->name);
	mapping.build_id = string_id(writer, id);
	mapping.has_functions = mapping.has_filenames = true;
	mapping.has_line_numbers = mapping.has_inline_frames = true;
	put_one(writer, mapping, &mapping);
}

/* pprof takes the first mapping for the program. */
static void put_mappings(struct writer *writer, const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	const struct pp_image *first = profile->launched ?: profile->unknown_image;
	AUTO_FREE bool *is_reached = pp_reached_images(selection);

	if (!profile->launched && selection->samples.count)
		first = selection->samples.items[0].context->executable;
	put_mapping(writer, first);
	vec_for_each(image, &profile->images)
		if (*image != first && is_reached[(*image)->index])
			put_mapping(writer, *image);
}

/* @values are zeros, two for each event. */
static void put_sample(struct writer *writer, const struct pp_sample *recorded, int64_t *values)
{
	const struct pp_selection *selection = writer->export->selection;
	const struct pp_keys *keys = &writer->export->keys;
	Pprof__Label labels[ARRAY_SIZE(keys->items)], *pointers[ARRAY_SIZE(keys->items)];
	int64_t *own = &values[2 * pp_sample_column(selection, recorded)];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	writer->stack.count = 0;
	for (const struct pp_frame *frame = recorded->frame; frame; frame = frame->caller) {
		must_push(&writer->stack, location_id(writer, frame->location));
		if (pp_frame_is_cut(frame))
			must_push(&writer->stack, cut_location_id(writer));
	}
	for (size_t i = 0; i < keys->count; i++) {
		const struct pp_key *key = keys->items[i];

		pprof__label__init(&labels[i]);
		labels[i].key = string_id(writer, key->name);
		labels[i].str = string_id(writer, pp_key_phrase(key, writer->profile, recorded));
		pointers[i] = &labels[i];
	}
	own[0] = recorded->count.blocks ?: recorded->count.samples;
	own[1] = recorded->count.weight;
	sample.n_location_id = writer->stack.count;
	sample.location_id = writer->stack.items;
	sample.n_value = 2 * selection->columns.count;
	sample.value = values;
	sample.n_label = keys->count;
	sample.label = pointers;
	put_one(writer, sample, &sample);
	own[0] = own[1] = 0;
}

static Pprof__ValueType value_type(struct writer *writer, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = string_id(writer, name);
	type.unit = string_id(writer, unit);
	return type;
}

static void put_header(struct writer *writer, const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	const struct pp_column *first = selection->columns.items;
	Pprof__Profile header = PPROF__PROFILE__INIT;
	Pprof__ValueType type;

	string_id(writer, "");
	vec_for_each(column, &selection->columns) {
		const struct pp_event *event = column->event;
		const char *counted = pp_event_is_heap(event) ? "blocks" : "samples";

		if (selection->columns.count > 1)
			counted = pp_format(profile, "%s_%s", event->label, counted);
		type = value_type(writer, counted, "count");
		put_one(writer, sample_type, &type);
		type = value_type(writer, event->label, pp_export_unit(event, "count"));
		put_one(writer, sample_type, &type);
	}
	type = value_type(writer, first->event->label, pp_export_unit(first->event, "count"));
	header.period_type = &type;
	header.period = first->total.weight / MAX(first->total.samples, 1);
	header.default_sample_type = type.type;
	header.time_nanos = profile->start;
	if (profile->start && profile->sampled.count)
		header.time_nanos = MAX(profile->start, profile->sampled.items[0].first);
	header.duration_nanos = profile->unpaused_duration;
	pprof__profile__pack_to_buffer(&header, &writer->buffer);
	for (size_t i = 0; i < pp_notes_count(selection->notes); i++)
		put_one(writer, comment, string_id(writer, pp_notes_at(selection->notes, i)));
}

int pp_export_pprof(const struct pp_export *export, struct error *err)
{
	const struct pp_selection *selection = export->selection;
	AUTO_FREE int64_t *values = must_allocate(int64_t, 2 * selection->columns.count);
	AUTO_FREE bool *has_location = must_allocate(bool, selection->profile->locations.count);
	struct writer writer = {
		.buffer.append = append,
		.file = gzdopen(dup(fileno(export->out)), "wb"),
		.export = export,
		.profile = selection->profile,
		.has_location = has_location,
	};

	if (!writer.file)
		return error_sys(err, "cannot write the profile");
	pp_profile_meet_inlined(selection->profile);
	put_header(&writer, selection);
	put_mappings(&writer, selection);
	vec_for_each(sample, &selection->samples)
		put_sample(&writer, sample, values);
	intern_free(&writer.strings);
	intern_free(&writer.functions);
	vec_free(&writer.calls);
	vec_free(&writer.stack);
	if (gzclose(writer.file) != Z_OK || writer.failed)
		return error_sys(err, "cannot write the profile");
	return 0;
}
