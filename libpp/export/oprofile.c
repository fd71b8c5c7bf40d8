/* A session folder that OProfile's own tools can read. */
#include "libdb/oprofile/oprofile.h"
#include "libpp/export/export.h"
#include "libpp/profile/names.h"

/* OProfile refuses an event that it cannot look up by CPU type and code. It knows this one on the
 * generic AMD64, and looks up nothing for its timer.
 */
#define CYCLES_NAME "CPU_CLK_UNHALTED"
#define CYCLES_CODE 0x76

/* What tells one sample file from another. Images go by name, as they do in its path. */
struct file_key {
	const char *application;
	const char *code;
	const char *callee;
	uint32_t event;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
};

struct file {
	const struct pp_context *context;
	const struct pp_image *application;
	const struct pp_image *code;
	const struct pp_image *callee;
	VEC(struct db_oprofile_entry) entries;
};

struct writer {
	const struct pp_selection *selection;
	const struct pp_profile *profile;
	const struct pp_event *only_event; /* NULL if OProfile recorded them, and knows them all */
	struct intern file_keys;
	VEC(struct file) files;
	struct intern entry_keys; /* a file's index and a key */
	VEC(uint32_t) entry_indexes; /* of each of those in its file's entries */
};

static int find_file(struct writer *writer, const struct pp_context *context,
		     const struct pp_image *code, const struct pp_image *callee, uint32_t *index,
		     struct error *err)
{
	const struct pp_image *application =
		pp_image_application(code, context->executable, writer->profile->split);
	const struct file_key key = {
		.application = application->name,
		.code = code->name,
		.callee = callee ? callee->name : NULL,
		.event = context->event->index,
		.pid = context->pid,
		.tid = context->tid,
		.cpu = context->cpu,
	};

	if (must(intern_add(&writer->file_keys, &key, sizeof(key), index)))
		must_push(&writer->files, (struct file){ .context = context,
							 .application = application,
							 .code = code,
							 .callee = callee });
	if (writer->files.items[*index].code == code || code->record.kind != DB_IMAGE_FILE)
		return 0;
	error_format(err, 0, "the profile has two builds of %s, and OProfile's format holds one",
		     code->name);
	error_remedy(err, "Export each session by itself, or leave it out with image-exclude:.");
	return -ENOTSUP;
}

/* Counts a sample at @code, or with @callee an arc from it. */
static int add_count(struct writer *writer, const struct pp_sample *sample,
		     const struct pp_location *code, const struct pp_location *callee,
		     struct error *err)
{
	uint64_t key[2] = { callee ? code->offset << 32 | callee->offset : code->offset };
	uint32_t file_index, index;
	struct file *file;
	int ret;

	if (!sample->count.samples || (callee && (code->offset | callee->offset) > UINT32_MAX))
		return 0;
	if (!pp_location_is_in_code(code))
		pp_note(writer->selection->notes,
			"OProfile's format has no names or lines, so the functions of Python and "
			"Java are summed by image; --to=callgrind and --to=pprof keep them");
	ret = find_file(writer, sample->context, code->image, callee ? callee->image : NULL,
			&file_index, err);
	if (ret)
		return ret;
	file = &writer->files.items[file_index];
	key[1] = file_index;
	if (must(intern_add(&writer->entry_keys, key, sizeof(key), &index))) {
		must_push(&writer->entry_indexes, file->entries.count);
		must_push(&file->entries, (struct db_oprofile_entry){ .key = key[0] });
	}
	file->entries.items[writer->entry_indexes.items[index]].count += sample->count.samples;
	return 0;
}

static int add_arcs(struct writer *writer, const struct pp_sample *sample, struct error *err)
{
	int ret = 0;

	for (const struct pp_frame *frame = sample->frame; !ret && frame->caller;
	     frame = frame->caller)
		ret = add_count(writer, sample, frame->caller->location, frame->location, err);
	return ret;
}

static bool is_exported(const struct writer *writer, const struct pp_sample *sample)
{
	return !writer->only_event || sample->context->event == writer->only_event;
}

static int add_samples(struct writer *writer, struct error *err)
{
	const struct pp_selection *selection = writer->selection;
	struct pp_evener evener = { 0 };
	int ret = 0;

	if (writer->only_event)
		evener.total = selection->event_counts[writer->only_event->index];
	for (size_t i = 0; !ret && i < selection->samples.count; i++) {
		struct pp_sample sample = selection->samples.items[i];

		if (!is_exported(writer, &sample))
			continue;
		if (writer->only_event)
			sample.count.samples = pp_evener_take(&evener, sample.count);
		ret = add_count(writer, &sample, sample.frame->location, NULL, err);
		if (!ret)
			ret = add_arcs(writer, &sample, err);
	}
	for (size_t i = 0; !ret && i < selection->arcs.count; i++)
		if (is_exported(writer, &selection->arcs.items[i]))
			ret = add_arcs(writer, &selection->arcs.items[i], err);
	return ret;
}

static struct db_oprofile_image name_image(const struct pp_profile *profile,
					   const struct pp_image *image, bool is_application)
{
	const struct db_image *record = &image->record;
	const char *suffix = strstr(image->name, " (tgid:") ?: strchr(image->name, '\0');

	if (image->name[0] == '/' && record->kind != DB_IMAGE_ANON)
		return (struct db_oprofile_image){ .kind = DB_OPROFILE_ROOT, .name = image->name };
	/* An application cannot be anonymous there. */
	if (image->is_kernel || is_application)
		return (struct db_oprofile_image){ .kind = DB_OPROFILE_KERN, .name = image->name };
	return (struct db_oprofile_image){
		.kind = DB_OPROFILE_ANON,
		.name = pp_format(profile, "%.*s", (int)(suffix - image->name), image->name),
		.tgid = record->pid,
		.start = record->start,
		.end = record->end,
	};
}

static bool is_cycles(const struct pp_event *event)
{
	static const char *const names[] = { CYCLES_NAME, "cycles", "cpu-cycles", "CPU_CYCLES" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(event->name, names[i]))
			return true;
	return false;
}

static void name_event(const struct writer *writer, const struct pp_event *event,
		       struct db_oprofile_name *name, struct db_oprofile_header *header)
{
	if (!writer->only_event) {
		header->cpu_type = strtoul(writer->profile->machine.cpu_type, NULL, 10);
		header->event_code = event->config;
		name->event = event->name;
		name->count = event->count;
		name->unit_mask = event->unit_mask;
	} else if (is_cycles(event)) {
		struct pp_count total = writer->selection->event_counts[event->index];

		header->cpu_type = DB_OPROFILE_CPU_AMD64;
		header->event_code = CYCLES_CODE;
		name->event = CYCLES_NAME;
		name->count = MIN(total.weight / total.samples, UINT32_MAX);
	} else {
		header->cpu_type = DB_OPROFILE_CPU_TIMER;
		name->event = DB_OPROFILE_TIMER;
	}
}

static int write_file(struct writer *writer, const char *folder, const struct file *file,
		      struct error *err)
{
	const struct pp_profile *profile = writer->profile;
	struct db_oprofile_name name = {
		.application = name_image(profile, file->application, true),
		.code = name_image(profile, file->code, false),
		.tgid = file->context->pid,
		.tid = file->context->tid,
		.cpu = file->context->cpu,
	};
	struct db_oprofile_header header = {
		.is_kernel = file->code->is_kernel,
		.cpu_mhz = strtod(profile->machine.cpu_mhz, NULL),
		.mtime = file->code->record.mtime,
	};

	if (file->callee) {
		name.callee = name_image(profile, file->callee, false);
		header.callee_is_kernel = file->callee->is_kernel;
	}
	name_event(writer, file->context->event, &name, &header);
	return db_oprofile_write(folder, &name, &header, file->entries.items, file->entries.count,
				 err);
}

static void choose_event(struct writer *writer)
{
	if (*writer->profile->machine.cpu_type)
		return;
	writer->only_event = pp_export_one_event(writer->selection)->event;
	if (!is_cycles(writer->only_event))
		pp_note(writer->selection->notes, "%s is written as OProfile's timer",
			writer->only_event->label);
}

int pp_export_oprofile(const struct pp_export *export, struct error *err)
{
	struct writer writer = { .selection = export->selection,
				 .profile = export->selection->profile };
	int ret;

	choose_event(&writer);
	ret = add_samples(&writer, err);
	if (!ret)
		ret = db_oprofile_create(export->folder, err);
	vec_for_each(file, &writer.files) {
		if (!ret)
			ret = write_file(&writer, export->folder, file, err);
		vec_free(&file->entries);
	}
	intern_free(&writer.file_keys);
	vec_free(&writer.files);
	intern_free(&writer.entry_keys);
	vec_free(&writer.entry_indexes);
	return ret;
}
