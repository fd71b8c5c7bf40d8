/* Tells which sample files, and which samples within a file, an archive's specification chooses.
 * Loading has matched the globs already, so an image and its program are chosen if the profile has
 * a sample of that pair.
 */
#include "libdb/pack/narrow.h"
#include "libdb/oprofile/format.h"
#include "libpp/export/archive.h"
#include "libpp/profile/store.h"
#include "libutil/file.h"

/* A sample's facts, from either kind of file. An image is NULL for a tick or a count of waits. */
struct origin {
	const char *event;
	uint64_t count, unit_mask;
	uint32_t cpu, pid, tid;
	const char *executable, *image;
};

/* Code without a file is not told apart. */
static const char *name_of(const struct db_image *record, const char *name)
{
	return record->kind == DB_IMAGE_UNKNOWN || record->kind == DB_IMAGE_ANON ? "" : name;
}

/* With @image NULL, the key of the executable alone. Names are numbered to make it. */
static bool find_pair(const struct pp_choice *choice, const char *executable, const char *image)
{
	uint32_t key[2] = { 0, UINT32_MAX }, index;

	return intern_find(&choice->names, executable, strlen(executable), &key[0]) &&
	       (!image || intern_find(&choice->names, image, strlen(image), &key[1])) &&
	       intern_find(&choice->pairs, key, sizeof(key), &index);
}

static int add_pair(struct pp_choice *choice, const struct pp_sample *sample, bool is_arc)
{
	const struct pp_frame *frame = is_arc ? sample->frame->caller : sample->frame;
	const struct pp_image *images[] = { sample->context->executable, frame->location->image };
	uint32_t key[2], index;

	for (size_t i = 0; i < ARRAY_SIZE(images); i++) {
		const char *name = name_of(&images[i]->record, images[i]->name);

		if (intern_add(&choice->names, name, strlen(name), &key[i]) < 0)
			return -ENOMEM;
	}
	if (intern_add(&choice->pairs, key, sizeof(key), &index) < 0)
		return -ENOMEM;
	key[1] = UINT32_MAX;
	return intern_add(&choice->pairs, key, sizeof(key), &index) < 0 ? -ENOMEM : 0;
}

int pp_choice_init(struct pp_choice *choice, const struct pp_profile *profile)
{
	*choice = (struct pp_choice){ .spec = profile->spec };
	choice->narrows = profile->options->exclude_dependent;
	for (enum pp_tag tag = PP_TAG_IMAGE; tag < PP_TAG_END; tag++)
		choice->narrows |= profile->spec->values[tag].count != 0;
	if (!choice->narrows)
		return 0;
	vec_for_each(sample, &profile->samples)
		if (add_pair(choice, sample, false))
			return -ENOMEM;
	vec_for_each(arc, &profile->arcs)
		if (add_pair(choice, arc, true))
			return -ENOMEM;
	return 0;
}

void pp_choice_free(struct pp_choice *choice)
{
	intern_free(&choice->names);
	intern_free(&choice->pairs);
}

static bool is_chosen(const struct pp_choice *choice, const struct origin *origin)
{
	const struct pp_spec *spec = choice->spec;

	return pp_spec_allows_name(spec, PP_TAG_EVENT, origin->event) &&
	       pp_spec_allows_number(spec, PP_TAG_COUNT, origin->count) &&
	       pp_spec_allows_number(spec, PP_TAG_UNIT_MASK, origin->unit_mask) &&
	       pp_spec_allows_number(spec, PP_TAG_CPU, origin->cpu) &&
	       pp_spec_allows_number(spec, PP_TAG_TGID, origin->pid) &&
	       pp_spec_allows_number(spec, PP_TAG_TID, origin->tid) &&
	       find_pair(choice, origin->executable, origin->image);
}

static const char *oprofile_name_of(const struct db_oprofile_image *image)
{
	return image->kind == DB_OPROFILE_ANON ? "" : image->name;
}

bool pp_choice_has_file(const struct pp_choice *choice, const char *path)
{
	AUTO_FREE char *copy = choice->narrows ? strdup(path) : NULL;
	struct db_oprofile_name name;

	if (!copy || !db_oprofile_name_parse(&name, copy))
		return true;
	return is_chosen(choice,
			 &(struct origin){ name.event, name.count, name.unit_mask, name.cpu,
					   name.tgid, name.tid, oprofile_name_of(&name.application),
					   oprofile_name_of(&name.code) });
}

static const char *recorded_name_of(const struct db_part *part, db_id id)
{
	const struct db_image *image = db_part_get(part, image, id);

	return name_of(image, db_part_string(part, image->path));
}

static bool keeps_counter(const struct db_part *part, const struct db_counter *counter,
			  void *choice)
{
	const struct db_context *context = db_part_get(part, context, counter->subject);
	const struct db_thread *thread = db_part_get(part, thread, context->thread);
	const struct db_event *event = db_part_get(part, event, context->event);
	struct origin origin = {
		.event = db_part_string(part, event->name),
		.count = event->count,
		.unit_mask = event->unit_mask,
		.cpu = context->cpu,
		.pid = thread->pid,
		.tid = thread->tid,
		.executable = recorded_name_of(part, thread->application),
	};

	if (counter->head.type == DB_SAMPLE || counter->head.type == DB_ARC) {
		const struct db_frame *frame = db_part_get(part, frame, counter->item);

		if (counter->head.type == DB_ARC)
			frame = db_part_get(part, frame, frame->caller);
		origin.image = recorded_name_of(part, frame->image);
	}
	return is_chosen(choice, &origin);
}

static int write_part(const struct pp_choice *choice, const struct db_part *part,
		      const char *folder, struct error *err)
{
	AUTO_CLOSE int dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const struct db_narrowing narrowing = { .keep = choice->narrows ? keeps_counter : NULL,
						.ctx = (void *)choice,
						.hides_arguments = choice->hides_arguments };
	struct db_writer *writer = NULL;
	int ret;

	if (!pp_spec_allows_name(choice->spec, PP_TAG_HOST,
				 db_part_meta(part, DB_META_HOST) ?: "") ||
	    !pp_spec_allows_number(choice->spec, PP_TAG_RANK,
				   pp_part_number(part, DB_META_RANK, DB_ANY)))
		return 0;
	ret = db_writer_create(&writer, dir, err);
	if (!ret)
		ret = db_part_narrow(part, &narrowing, writer, err);
	db_writer_close(writer);
	return ret;
}

int pp_choice_narrow_part(const struct pp_choice *choice, const char *path, bool salvage,
			  const char *folder, struct error *err)
{
	struct db_part *part;
	int ret = db_part_open(&part, path, salvage ? DB_SALVAGE : 0, err);

	if (ret)
		return ret;
	ret = write_part(choice, part, folder, err);
	db_part_free(part);
	return ret;
}
