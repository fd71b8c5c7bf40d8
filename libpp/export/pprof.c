/* pprof's gzipped protocol buffer. Messages in a row read as one, so each string, function,
 * location and sample is written as a small Profile of its own, and none is kept.
 */
#include <zlib.h>

#include "libpp/export/export.h"
#include "libpp/export/pprof.pb-c.h"
#include "libpp/profile/stacks.h"
#include "libutil/text.h"

struct writer {
	ProtobufCBuffer buffer;
	gzFile file;
	const struct pp_export *export;
	struct intern strings;
	struct intern functions;
	struct pp_calls calls;
	VEC(uint64_t) stack;
	bool failed;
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

/* @text is NULL if there was no memory for it. */
static int64_t string_id(struct writer *writer, const char *text)
{
	uint32_t id = 0;
	int added = text ? intern_add(&writer->strings, text, strlen(text) + 1, &id) : -ENOMEM;
	AUTO_FREE char *printable = added > 0 ? text_printable(text) : NULL;

	if (printable)
		put_one(writer, string_table, printable);
	writer->failed |= added && !printable;
	return id;
}

static uint64_t function_id(struct writer *writer, const struct pp_call *call)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	const void *key[] = { call->symbol, call->line.file };
	uint32_t index = 0;
	int added = intern_add(&writer->functions, key, sizeof(key), &index);

	function.id = index + 1;
	writer->failed |= added < 0;
	if (added > 0) {
		function.name = string_id(writer, call->symbol->name);
		/* pprof strips anything in brackets from a name that equals its system name. */
		if (call->symbol->mangled != call->symbol->name)
			function.system_name = string_id(writer, call->symbol->mangled);
		function.filename = string_id(writer, call->line.file ?: "");
		put_one(writer, function, &function);
	}
	return function.id;
}

/* Gives @location the lines of writer->calls, and writes it. */
static void put_location(struct writer *writer, Pprof__Location *location)
{
	size_t count = writer->calls.count;
	AUTO_FREE Pprof__Line *lines = calloc(count + 1, sizeof(*lines));
	AUTO_FREE Pprof__Line **pointers = calloc(count + 1, sizeof(*pointers));

	writer->calls.count = 0;
	writer->failed |= !lines || !pointers;
	if (!lines || !pointers)
		return;
	for (size_t i = 0; i < count; i++) {
		pprof__line__init(pointers[i] = &lines[i]);
		lines[i].function_id = function_id(writer, &writer->calls.items[i]);
		lines[i].line = writer->calls.items[i].line.line;
	}
	location->n_line = count;
	location->line = pointers;
	put_one(writer, location, location);
}

static void put_code(struct writer *writer, const struct pp_location *code)
{
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = code->index + 1;
	location.mapping_id = code->image->index + 1;
	location.address = code->address - code->is_return;
	writer->failed |= pp_location_expand(writer->export->profile, code, true, &writer->calls);
	put_location(writer, &location);
}

static uint64_t cut_location_id(const struct pp_profile *profile)
{
	return profile->locations.count + 1;
}

static void put_cut(struct writer *writer, struct pp_profile *profile)
{
	const struct pp_call call = { .symbol = pp_cut_symbol(profile) };
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = cut_location_id(profile);
	writer->failed |= !call.symbol || vec_push(&writer->calls, call);
	put_location(writer, &location);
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
static void put_mappings(struct writer *writer, const struct pp_profile *profile)
{
	const struct pp_image *first =
		profile->launched ?: profile->samples.items[0].context->executable;

	put_mapping(writer, first);
	vec_for_each(image, &profile->images)
		if (*image != first)
			put_mapping(writer, *image);
}

/* @values are zeros, two for each event. */
static void put_sample(struct writer *writer, const struct pp_sample *recorded, int64_t *values)
{
	const struct pp_key_list *keys = &writer->export->keys;
	struct pp_profile *profile = writer->export->profile;
	Pprof__Label labels[PP_KEY_END], *pointers[PP_KEY_END];
	int64_t *own = &values[2 * recorded->context->column];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	writer->stack.count = 0;
	for (const struct pp_frame *frame = recorded->frame; frame; frame = frame->caller)
		writer->failed |=
			vec_push(&writer->stack, frame->location->index + 1) ||
			(frame->is_cut && vec_push(&writer->stack, cut_location_id(profile)));
	for (size_t i = 0; i < keys->count; i++) {
		pprof__label__init(pointers[i] = &labels[i]);
		labels[i].key = string_id(writer, pp_key_field(keys->items[i]).name);
		labels[i].str = string_id(writer, pp_key_text(keys->items[i], profile, recorded));
	}
	own[0] = recorded->count.samples;
	own[1] = recorded->count.weight;
	sample.n_location_id = writer->stack.count;
	sample.location_id = writer->stack.items;
	sample.n_value = 2 * profile->columns.count;
	sample.value = values;
	sample.n_label = keys->count;
	sample.label = pointers;
	put_one(writer, sample, &sample);
	own[0] = own[1] = 0;
}

static Pprof__ValueType value_type(struct writer *writer, const char *name, bool is_time)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = string_id(writer, name);
	type.unit = string_id(writer, is_time ? "nanoseconds" : "count");
	return type;
}

static void put_header(struct writer *writer, struct pp_profile *profile)
{
	const struct pp_column *first = profile->columns.items;
	Pprof__Profile header = PPROF__PROFILE__INIT;
	Pprof__ValueType type;

	string_id(writer, "");
	vec_for_each(column, &profile->columns) {
		const struct pp_event *event = column->event;

		type = value_type(writer,
				  profile->columns.count == 1 ?
					  "samples" :
					  pp_profile_string(profile, "%s_samples", event->label),
				  false);
		put_one(writer, sample_type, &type);
		type = value_type(writer, event->label, event->flags & DB_EVENT_NANOSECONDS);
		put_one(writer, sample_type, &type);
	}
	type = value_type(writer, first->event->label, first->event->flags & DB_EVENT_NANOSECONDS);
	header.period_type = &type;
	header.period = first->total.weight / first->total.samples;
	header.default_sample_type = type.type;
	header.time_nanos = profile->start;
	header.duration_nanos = profile->duration;
	pprof__profile__pack_to_buffer(&header, &writer->buffer);
	vec_for_each(note, &profile->notes)
		put_one(writer, comment, string_id(writer, *note));
}

int pp_export_pprof(const struct pp_export *export, struct error *err)
{
	struct pp_profile *profile = export->profile;
	struct writer writer = { .buffer.append = append, .export = export };
	AUTO_FREE int64_t *values = calloc(2 * profile->columns.count, sizeof(*values));

	if (!values)
		return error_nomem(err);
	writer.file = gzdopen(dup(fileno(export->out)), "wb");
	if (!writer.file)
		return error_sys(err, "cannot write the profile");
	put_header(&writer, profile);
	put_mappings(&writer, profile);
	vec_for_each(location, &profile->locations)
		put_code(&writer, *location);
	if (profile->cut.samples)
		put_cut(&writer, profile);
	vec_for_each(sample, &profile->samples)
		put_sample(&writer, sample, values);
	intern_free(&writer.strings);
	intern_free(&writer.functions);
	vec_free(&writer.calls);
	vec_free(&writer.stack);
	if (gzclose(writer.file) != Z_OK || writer.failed)
		return error_sys(err, "cannot write the profile");
	return 0;
}
