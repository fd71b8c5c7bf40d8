/* Tells which sample files, and which samples within a file, an archive's specification chooses.
 * Loading has matched the globs already, so an image and its program are chosen if the profile has
 * a sample of that pair.
 */
#include <inttypes.h>

#include "libdb/pack/narrow.h"
#include "libdb/oprofile/format.h"
#include "libpp/profile/identity.h"
#include "libpp/profile/interpreter.h"
#include "libpp/view/teams.h"
#include "pp/oparchive/archive.h"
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

static void add_pair(struct pp_choice *choice, const struct pp_sample *sample,
		     const struct pp_frame *frame)
{
	const struct pp_image *images[] = { sample->context->executable, frame->location->image };
	uint32_t key[2], index;

	for (size_t i = 0; i < ARRAY_SIZE(images); i++) {
		const char *name = name_of(&images[i]->record, images[i]->name);

		must(intern_add(&choice->names, name, strlen(name), &key[i]));
	}
	must(intern_add(&choice->pairs, key, sizeof(key), &index));
	key[1] = UINT32_MAX;
	must(intern_add(&choice->pairs, key, sizeof(key), &index));
}

struct counter_key {
	const char *part; /* the profile's copy of its name */
	uint64_t type;
	db_id subject;
	uint32_t item;
};

static struct counter_key key_of(const char *part, const struct db_counter *counter)
{
	return (struct counter_key){ .part = part,
				     .type = counter->head.type,
				     .subject = counter->subject,
				     .item = counter->item };
}

/* A condition may be on anything, so each counter is judged as the sample that it went into. */
static void apply_conditions(struct pp_choice *choice, const struct pp_selection *selection)
{
	const struct pp_profile *names = choice->selection->profile;
	struct pp_sieve *sieve = pp_sieve_create(selection->filter, selection->profile);
	bool knows_waits = pp_selection_knows_waits(selection, PP_KEYS(""));

	vec_for_each(origin, &selection->profile->origins) {
		const struct counter_key key =
			key_of(pp_string(names, origin->part), &origin->counter);
		struct pp_sample sample = origin->sample;

		if (key.type == DB_ARC)
			sample.frame = sample.frame->caller;
		if ((knows_waits || key.type == DB_SAMPLE || key.type == DB_ARC) &&
		    pp_sieve_passes(sieve, &sample))
			must(intern_add(&choice->counters, &key, sizeof(key), &(uint32_t){ 0 }));
	}
	pp_sieve_free(sieve);
}

/* Ticks are kept if the conditions are such as they can answer. */
static void apply_to_ticks(struct pp_choice *choice)
{
	const struct pp_selection *selection = choice->selection;
	struct pp_needs needs = { .origins = true };
	struct pp_selection *ticks;
	struct error why_not;

	pp_needs_add_label(&needs, "time");
	if (selection->profile->slice_ns || pp_selection_load(&ticks, selection->profile->input,
							      selection->filter, &needs, &why_not))
		return;
	apply_conditions(choice, ticks);
	pp_selection_free(ticks);
}

static bool meets_conditions(const struct pp_choice *choice, const struct db_part *part,
			     const struct db_counter *counter)
{
	const struct pp_selection *selection = choice->selection;
	const char *name;
	struct counter_key key;

	if (!selection->filter->where.count)
		return true;
	name = pp_string(selection->profile, basename(db_part_name(part)));
	key = key_of(name, counter);
	return intern_find(&choice->counters, &key, sizeof(key), &(uint32_t){ 0 });
}

static void note_later_origin(const struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;

	if (profile->start >= profile->origin + NS_PER_MS)
		pp_note(selection->notes,
			"what is chosen began %.3f s after its session did; in the copy, times such as +2s count from there",
			(double)(profile->start - profile->origin) / NS_PER_SEC);
}

int pp_choice_init(struct pp_choice *choice, const struct pp_selection *selection,
		   struct error *err)
{
	const struct pp_input *input = selection->profile->input;
	bool has_conditions = selection->filter->where.count;

	*choice = (struct pp_choice){ .selection = selection };
	if (has_conditions && *selection->profile->machine.cpu_type) {
		error_format(err, 0,
			     "--where cannot choose within the sample files that OProfile wrote");
		error_remedy(err, "Choose whole files, with a specification such as image:NAME.");
		return -ENOTSUP;
	}
	choice->narrows = input->exclude_dependent || has_conditions;
	for (enum pp_tag tag = PP_TAG_IMAGE; tag < PP_TAG_END; tag++)
		choice->narrows |= input->spec.values[tag].count != 0;
	if (!choice->narrows)
		return 0;
	note_later_origin(selection);
	vec_for_each(sample, &selection->samples)
		add_pair(choice, sample, sample->frame);
	vec_for_each(arc, &selection->arcs)
		add_pair(choice, arc, arc->frame->caller);
	if (has_conditions) {
		apply_conditions(choice, selection);
		apply_to_ticks(choice);
	}
	return 0;
}

void pp_choice_free(struct pp_choice *choice)
{
	intern_free(&choice->names);
	intern_free(&choice->pairs);
	intern_free(&choice->counters);
	intern_free(&choice->kept_images);
}

static bool is_chosen(const struct pp_choice *choice, const struct origin *origin)
{
	const struct pp_spec *spec = &choice->selection->profile->input->spec;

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
	AUTO_FREE char *copy = choice->narrows ? must(strdup(path)) : NULL;
	struct db_oprofile_name name;

	if (!copy || !db_oprofile_name_parse(&name, copy))
		return true;
	return is_chosen(choice,
			 &(struct origin){ .event = name.event,
					   .count = name.count,
					   .unit_mask = name.unit_mask,
					   .cpu = name.cpu,
					   .pid = name.tgid,
					   .tid = name.tid,
					   .executable = oprofile_name_of(&name.application),
					   .image = oprofile_name_of(&name.code) });
}

static const char *recorded_name_of(const struct db_part *part, db_id id)
{
	const struct db_image *image = db_part_get(part, image, id);

	return name_of(image, db_part_string(part, image->path));
}

static bool keeps_counter(const struct db_part *part, const struct db_counter *counter, void *ctx)
{
	const struct pp_choice *choice = ctx;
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

	if (!meets_conditions(choice, part, counter))
		return false;
	if (counter->head.type == DB_TICK &&
	    pp_input_splits_ticks(choice->selection->profile->input))
		return false;
	if (counter->head.type == DB_SAMPLE || counter->head.type == DB_BLOCKS ||
	    counter->head.type == DB_ARC) {
		const struct db_frame *frame =
			db_part_get(part, frame,
				    pp_frame_leaf(choice->selection->profile, part, counter->item));

		if (counter->head.type == DB_ARC)
			frame = db_part_get(part, frame, frame->caller);
		origin.image = recorded_name_of(part, frame->image);
	}
	return is_chosen(choice, &origin);
}

/* Left in, a run that --where has emptied would count as a measurement of nothing. */
static bool is_of_excluded_run(const struct pp_selection *selection, const struct db_part *part)
{
	const char *identity = db_part_meta(part, DB_META_RUN) ?: "";

	vec_for_each(repeat, &selection->profile->repeats)
		if (!strcmp(repeat->identity, identity))
			return !pp_filter_has_repeat(selection->filter, repeat);
	return false;
}

static int write_part(const struct pp_choice *choice, const struct db_part *part,
		      const char *folder, struct error *err)
{
	AUTO_CLOSE int dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const struct db_narrowing narrowing = {
		.keep = choice->narrows ? keeps_counter : NULL,
		.ctx = (void *)choice,
		.hides_arguments = choice->selection->profile->input->hides_arguments
	};
	struct db_writer *writer = NULL;
	int ret;

	if (dir < 0)
		return error_sys(err, "cannot open %s", folder);
	if (!pp_spec_allows_name(&choice->selection->profile->input->spec, PP_TAG_HOST,
				 db_part_meta(part, DB_META_HOST) ?: "") ||
	    !pp_spec_allows_number(&choice->selection->profile->input->spec, PP_TAG_RANK,
				   db_part_number(part, DB_META_RANK, DB_ANY)) ||
	    is_of_excluded_run(choice->selection, part))
		return 0;
	ret = db_writer_create(&writer, dir, err);
	if (!ret)
		ret = db_part_narrow(part, &narrowing, writer, err);
	if (!ret && choice->narrows && !pp_selection_is_of_all_code(choice->selection))
		db_writer_meta(writer, DB_META_NARROWED, "%s",
			       pp_teams_may_lack_threads(choice->selection) ?
				       DB_NARROWED_OTHERWISE :
				       DB_NARROWED_BY_PROCESS);
	if (!ret && db_part_damage(part))
		db_writer_meta(writer, DB_META_NOTE,
			       "this was salvaged from a damaged file: %" PRIu64
			       " bytes were left out",
			       db_part_damage(part));
	db_writer_close(writer);
	return ret;
}

int pp_choice_narrow_part(const struct pp_choice *choice, const char *path, const char *folder,
			  struct error *err)
{
	bool salvage = choice->selection->profile->input->salvage;
	struct db_part *part;
	int ret = db_part_open(&part, path, salvage ? DB_SALVAGE : 0, err);

	if (ret)
		return ret;
	ret = write_part(choice, part, folder, err);
	db_part_free(part);
	return ret;
}

/* Hosts may keep one binary in different folders, and two binaries may have one name. */
static uint64_t key_of_image(const struct db_image *record, const char *path)
{
	const char *name = name_of(record, path);

	return pp_identity_key(record, record->identity ? basename(name) : name);
}

int pp_choice_note_images(struct pp_choice *choice, const char *narrowed, struct error *err)
{
	struct db_part *part;
	int ret;

	if (!choice->selection->filter->where.count)
		return 0;
	ret = db_part_open(&part, narrowed, 0, err);
	if (ret)
		return ret;
	db_part_for_each(id, part, DB_IMAGE) {
		const struct db_image *record = db_part_get(part, image, id);
		uint64_t key = key_of_image(record, db_part_string(part, record->path));

		must(intern_add(&choice->kept_images, &key, sizeof(key), &(uint32_t){ 0 }));
	}
	db_part_free(part);
	return 0;
}

/* Loading has applied the specification. */
bool pp_choice_has_image(const struct pp_choice *choice, const struct pp_image *image)
{
	uint64_t key = key_of_image(&image->record, image->name);

	return !choice->selection->filter->where.count ||
	       intern_find(&choice->kept_images, &key, sizeof(key), &(uint32_t){ 0 });
}
