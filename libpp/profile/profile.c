/* Loads a profile: the steps, in their order. */
#include <inttypes.h>

#include "libdb/oprofile/oprofile.h"
#include "libpp/profile/loader.h"
#include "libpp/profile/traced.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* That of timeout(1). Those of signals are higher. */
#define STATUS_CUT_SHORT 124

void pp_load_progress(const struct pp_profile *profile, const char *name)
{
	char activity[256];

	if (!profile->input->progress)
		return;
	snprintf(activity, sizeof(activity), "reading %s", name);
	profile->input->progress(activity);
}

const char *pp_load_command(const struct pp_profile *profile, const char *command)
{
	if (!profile->input->hides_arguments)
		return command;
	return pp_format(profile, "%.*s", (int)strcspn(command, " "), command);
}

/* Sessions that a path names bring their own kept binaries. */
const char *pp_load_kept_dir(const struct pp_profile *profile, const char *session)
{
	if (text_starts_with(session, profile->session_dir) &&
	    text_starts_with(session + strlen(profile->session_dir), "/" DB_SAMPLES "/"))
		return pp_format(profile, "%s/" DB_BINARIES, profile->session_dir);
	return pp_format(profile, "%s/../../" DB_BINARIES, session);
}

static int read_parts(struct pp_profile *profile, int dir, const char *path, db_part_fn visit,
		      void *ctx, struct error *err)
{
	unsigned int flags = profile->input->salvage ? DB_SALVAGE : 0;
	struct db_part *converted = NULL;
	int ret;

	profile->loader->session = path;
	profile->loader->kept_dir = pp_load_kept_dir(profile, path);
	pp_load_progress(profile, path);
	ret = db_session_for_each_part(dir, path, flags | DB_COMPACT, visit, ctx, err);
	if (!ret)
		ret = db_oprofile_read(&converted, dir, path, flags, err);
	if (!ret && converted)
		ret = visit(converted, ctx, err);
	db_part_free(converted);
	return ret;
}

/* -ENOENT if the session was deleted before it had been read to its end. */
static int read_session(struct pp_profile *profile, size_t index, db_part_fn visit, void *ctx,
			struct error *err)
{
	AUTO_CLOSE int dir = pp_profile_open_session(profile, index, err);
	AUTO_CLOSE int still_there = -1;
	int ret;

	if (dir < 0)
		return dir;
	ret = read_parts(profile, dir, profile->sessions.items[index], visit, ctx, err);
	if (ret && ret != -ENOENT)
		return ret;
	still_there = pp_profile_open_session(profile, index, err);
	return still_there < 0 ? still_there : ret;
}

static int read_sessions(struct pp_profile *profile, db_part_fn visit, void *ctx, struct error *err)
{
	for (size_t i = 0; i < profile->sessions.count; i++) {
		int ret = read_session(profile, i, visit, ctx, err);

		/* The daemon deletes its oldest sessions as it goes. */
		if (ret == -ENOENT && profile->sessions.count > 1)
			pp_note(&profile->notes, "%s, so its samples may be missing", err->text);
		else if (ret)
			return ret;
	}
	return 0;
}

static int find_earliest(const struct db_part *part, void *ctx, struct error *err)
{
	uint64_t *earliest = ctx, start = db_part_number(part, DB_META_START, 0);

	if (start && (!*earliest || start < *earliest))
		*earliest = start;
	return 0;
}

static uint64_t resolve_moment(struct pp_moment moment, uint64_t start, uint64_t otherwise)
{
	if (moment.kind == PP_MOMENT_NONE)
		return otherwise;
	return moment.kind == PP_MOMENT_FROM_START ? start + moment.ns : moment.ns;
}

static int resolve_range(struct pp_profile *profile, struct error *err)
{
	const struct pp_input *input = profile->input;
	uint64_t start = 0;
	int ret = 0;

	if (input->since.kind == PP_MOMENT_FROM_START || input->until.kind == PP_MOMENT_FROM_START)
		ret = read_sessions(profile, find_earliest, &start, err);
	profile->loader->since = resolve_moment(input->since, start, 0);
	profile->loader->until = resolve_moment(input->until, start, UINT64_MAX);
	profile->loader->is_range_undated = !start && input->since.kind != PP_MOMENT_ABSOLUTE &&
					    input->until.kind != PP_MOMENT_ABSOLUTE;
	return ret;
}

struct pp_time_span pp_profile_range(const struct pp_profile *profile)
{
	return (struct pp_time_span){ .first = profile->loader->since,
				      .last = profile->loader->until };
}

static void note_default_folder(struct pp_profile *profile)
{
	const struct pp_input *input = profile->input;

	if (!input->session_dir && !profile->search.archive &&
	    !input->spec.values[PP_TAG_SESSION].count &&
	    profile->needs.columns != PP_COLUMNS_OF_XML)
		pp_note(&profile->notes, PP_NOTE_OF_SESSION "%s", profile->sessions.items[0]);
}

static int count_rotated(int dir, const char *name, void *ctx, struct error *err)
{
	size_t *count = ctx;

	if (text_starts_with(name, DB_ROTATED))
		(*count)++;
	return 0;
}

/* The daemon moves its samples out of the current session as it goes. */
static void note_rotated(struct pp_profile *profile)
{
	const struct pp_input *input = profile->input;
	struct error ignored;
	size_t count = 0;

	if (input->spec.values[PP_TAG_SESSION].count || input->since.kind != PP_MOMENT_ABSOLUTE ||
	    input->since.ns >= profile->start)
		return;
	file_for_each(AT_FDCWD, pp_format(profile, "%s/" DB_SAMPLES, profile->session_dir),
		      count_rotated, &count, &ignored);
	if (count)
		pp_note(&profile->notes,
			"the time range begins before the current session does; add "
			"'session:" DB_ROTATED "*," DB_CURRENT
			"' to read those that were rotated out");
}

static bool is_frequency_beside_count(const struct pp_profile *profile,
				      const struct pp_event *event)
{
	vec_for_each(other, &profile->events)
		if ((*other)->name == event->name && (*other)->count == event->count &&
		    event->flags & ~(*other)->flags & DB_EVENT_FREQUENCY)
			return true;
	return false;
}

static const char *label_of(const struct pp_profile *profile, const struct pp_event *event)
{
	vec_for_each(other, &profile->events)
		if (*other != event && (*other)->name == event->name)
			return pp_format(
				profile, "%s:%" PRIu64 "%s:%#" PRIx64 ":%s:%s", event->name,
				event->count, is_frequency_beside_count(profile, event) ? "Hz" : "",
				event->unit_mask, event->flags & DB_EVENT_KERNEL ? "1" : "0",
				event->flags & DB_EVENT_USER ? "1" : "0");
	return event->name;
}

void pp_load_event_labels(struct pp_profile *profile)
{
	vec_for_each(event, &profile->events)
		(*event)->label = label_of(profile, *event);
}

void pp_load_finish(struct pp_profile *profile)
{
	pp_load_samples_end(profile);
	pp_spans_sum(profile);
	pp_repeats_finish(profile);
	pp_sequels_note_missing(profile);
	pp_load_event_labels(profile);
	pp_traced_finish(profile);
	pp_symbols_resolve(profile);
	if (profile->needs.symbols && profile->needs.stacks) {
		pp_activities_assign(profile);
		pp_parallel_regions_assign(profile);
	}
	pp_losses_note(profile);
	pp_ranks_note(profile);
}

static int load_part(const struct db_part *part, void *ctx, struct error *err)
{
	struct pp_profile *profile = ctx;
	const char *name = basename(db_part_name(part));

	/* One that was converted from OProfile's format has no file of its own. */
	if (text_ends_with(name, DB_PART_SUFFIX))
		must(intern_add(&profile->loader->part_names, name, strlen(name),
				&(uint32_t){ 0 }));
	pp_sequels_add(profile, part);
	return pp_part_load(part, profile, err);
}

static void note_near_image(struct pp_profile *profile)
{
	const char *near_image = pp_near_image(profile);

	if (near_image)
		pp_note(&profile->notes, "%s", near_image);
}

static int load(struct pp_profile *profile, struct error *err)
{
	int ret = pp_sessions_find(profile, err);

	if (ret)
		return ret;
	profile->unknown_image = pp_load_image(profile, NULL, 0);
	note_default_folder(profile);
	ret = resolve_range(profile, err);
	if (ret)
		return ret;
	ret = read_sessions(profile, load_part, profile, err);
	if (ret)
		return ret;
	/* A heap without leaks is a side of a comparison like any other. */
	if (!profile->samples.count && !(profile->needs.is_compared && pp_is_all_freed(profile)))
		return pp_explain_empty(profile, err);
	pp_load_finish(profile);
	note_rotated(profile);
	note_near_image(profile);
	return 0;
}

struct pp_profile *pp_load_begin(const struct pp_input *input, const struct pp_needs *needs)
{
	struct pp_profile *profile = must_allocate(struct pp_profile, 1);

	profile->input = input;
	profile->needs = *needs;
	profile->names = must_allocate(struct pp_names, 1);
	profile->loader = must_allocate(struct pp_loader, 1);
	return profile;
}

int pp_profile_load(struct pp_profile **out, const struct pp_input *input,
		    const struct pp_needs *needs, struct error *err)
{
	struct pp_profile *profile = pp_load_begin(input, needs);
	int ret = load(profile, err);

	if (input->progress)
		input->progress(NULL);
	if (ret)
		pp_profile_free(profile);
	else
		*out = profile;
	return ret;
}

#define free_pointers(vec)              \
	do {                            \
		vec_for_each(item, vec) \
			free(*item);    \
		vec_free(vec);          \
	} while (0)

static void free_loader(struct pp_loader *loader)
{
	vec_free(&loader->spans);
	vec_free(&loader->unpaused);
	vec_free(&loader->unsampled);
	vec_free(&loader->session_ids);
	intern_free(&loader->part_names);
	vec_for_each(job, &loader->jobs)
		vec_free(&job->ranks);
	vec_free(&loader->jobs);
	pp_words_free(&loader->event_names);
	intern_free(&loader->event_keys);
	intern_free(&loader->repeat_keys);
	intern_free(&loader->passed_repeat_keys);
	vec_free(&loader->passed_repeats);
	pp_sequels_free(&loader->sequels);
	intern_free(&loader->image_keys);
	vec_free(&loader->image_tags);
	map_free(&loader->last_twins);
	vec_free(&loader->earlier_twins);
	free_pointers(&loader->all_locations);
	vec_free(&loader->data);
	free(loader->known_functions);
	free_pointers(&loader->frame_blocks);
	intern_free(&loader->label_sets);
	free(loader);
}

void pp_profile_free(struct pp_profile *profile)
{
	if (!profile)
		return;
	pp_load_samples_end(profile);
	vec_for_each(image, &profile->images)
		sym_image_close((*image)->binary);
	vec_free(&profile->sessions);
	vec_free(&profile->repeats);
	intern_free(&profile->events_of_repeats);
	intern_free(&profile->ranks);
	vec_free(&profile->sampled);
	free_pointers(&profile->events);
	free_pointers(&profile->images);
	vec_free(&profile->locations);
	vec_free(&profile->frames);
	vec_free(&profile->gap_words);
	vec_free(&profile->gap_ends);
	vec_free(&profile->cuts);
	vec_free(&profile->parallel_regions);
	free_pointers(&profile->runtimes);
	free_pointers(&profile->contexts);
	vec_free(&profile->samples);
	vec_free(&profile->arcs);
	vec_free(&profile->wakers);
	vec_free(&profile->origins);
	vec_free(&profile->trace);
	pp_notes_free(&profile->notes);
	pp_names_free(profile->names);
	free_loader(profile->loader);
	free(profile);
}

const char *pp_context_label(const struct pp_profile *profile, const struct pp_context *context,
			     const char *name)
{
	for (size_t i = 0; i < profile->needs.label_count; i++)
		if (!strcmp(profile->needs.labels[i], name))
			return context->labels[i];
	return "";
}

double pp_event_scale(const struct pp_event *event)
{
	double enabled = event->totals[DB_TOTAL_ENABLED_NS];
	double running = event->totals[DB_TOTAL_RUNNING_NS];

	/* The two are read at different instants, so they can differ a little without sharing. */
	return running > 0 && running < 0.999 * enabled ? enabled / running : 1;
}

const struct pp_event *pp_profile_clock(const struct pp_profile *profile)
{
	vec_for_each(event, &profile->events)
		if (pp_event_is_clock(*event))
			return *event;
	return NULL;
}

bool pp_profile_is_counted(const struct pp_profile *profile)
{
	return *profile->machine.source && !profile->has_sampled_parts;
}

const char *pp_profile_job(const struct pp_profile *profile)
{
	const struct pp_machine *machine = &profile->machine;

	if (!*machine->status || strtol(machine->status, NULL, 10) >= STATUS_CUT_SHORT)
		return NULL;
	if (*machine->delayed)
		return NULL;
	return strchrnul(machine->command, ' ');
}
