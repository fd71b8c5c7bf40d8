/* Loads a profile: the steps, in their order. */
#include "libdb/oprofile/oprofile.h"
#include "libdb/session.h"
#include "libpp/profile/store.h"
#include "libutil/text.h"

/* Sessions that a path names bring their own kept binaries. */
static const char *kept_dir_of(struct pp_profile *profile, const char *session)
{
	if (text_starts_with(session, profile->session_dir) &&
	    text_starts_with(session + strlen(profile->session_dir), "/" DB_SAMPLES "/"))
		return pp_profile_string(profile, "%s/" DB_BINARIES, profile->session_dir);
	return pp_profile_string(profile, "%s/../../" DB_BINARIES, session);
}

static int read_parts(struct pp_profile *profile, int dir, const char *path, db_part_fn visit,
		      void *ctx, struct error *err)
{
	unsigned int flags = profile->options->salvage ? DB_SALVAGE : 0;
	struct db_part *converted = NULL;
	int ret;

	profile->store->kept_dir = kept_dir_of(profile, path);
	if (!profile->store->kept_dir)
		return error_nomem(err);
	pp_store_progress(profile, "reading %s", path);
	ret = db_session_for_each_part(dir, path, flags, visit, ctx, err);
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
		if (ret == -ENOENT && profile->sessions.count > 1) {
			if (pp_profile_note(profile, "%s, so its samples may be missing",
					    err->text))
				return error_nomem(err);
		} else if (ret) {
			return ret;
		}
	}
	return 0;
}

static int find_earliest(const struct db_part *part, void *ctx, struct error *err)
{
	uint64_t *earliest = ctx, start = pp_part_number(part, DB_META_START, 0);

	if (start && (!*earliest || start < *earliest))
		*earliest = start;
	return 0;
}

static uint64_t resolve_moment(struct pp_moment moment, uint64_t start, uint64_t otherwise)
{
	if (!moment.kind)
		return otherwise;
	return moment.ns + (moment.kind == PP_MOMENT_FROM_START ? start : 0);
}

static int resolve_range(struct pp_profile *profile, struct error *err)
{
	const struct pp_options *options = profile->options;
	uint64_t start = 0;
	int ret = 0;

	if (options->since.kind == PP_MOMENT_FROM_START ||
	    options->until.kind == PP_MOMENT_FROM_START)
		ret = read_sessions(profile, find_earliest, &start, err);
	profile->store->since = resolve_moment(options->since, start, 0);
	profile->store->until = resolve_moment(options->until, start, UINT64_MAX);
	return ret;
}

static int note_default_folder(struct pp_profile *profile)
{
	if (profile->options->session_dir || profile->search.archive ||
	    profile->spec->values[PP_TAG_SESSION].count ||
	    profile->store->flags & PP_LOAD_XML_COLUMNS)
		return 0;
	return pp_profile_note(profile, "using the samples in %s", profile->sessions.items[0]);
}

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct pp_range *)a)->first, ((const struct pp_range *)b)->first);
}

/* Parts that were written side by side, as by the ranks of a job, count their time once. */
static uint64_t time_covered(struct pp_store *store)
{
	uint64_t covered = 0, reached = 0;

	vec_sort(&store->spans, compare_spans);
	vec_for_each(span, &store->spans) {
		covered += span->last - MIN(span->last, MAX(span->first, reached));
		reached = MAX(reached, span->last);
	}
	return covered;
}

static int load(struct pp_profile *profile, struct error *err)
{
	struct pp_store *store = profile->store;
	int ret = pp_sessions_find(profile, err);

	if (ret)
		return ret;
	store->unknown_image = pp_store_image(profile, NULL, 0);
	if (!store->unknown_image || note_default_folder(profile))
		return error_nomem(err);
	ret = resolve_range(profile, err) ?: read_sessions(profile, pp_merge_part, profile, err);
	if (ret)
		return ret;
	profile->duration = time_covered(store);
	pp_store_seal(store);
	if (!profile->samples.count)
		return pp_quality_explain_empty(profile, err);
	ret = pp_symbols_resolve(profile, err) ?: pp_stacks_filter(profile, err);
	if (!ret && (store->flags & PP_LOAD_ACTIVITY) == PP_LOAD_ACTIVITY)
		ret = pp_activities_assign(profile, err);
	if (!ret)
		ret = pp_columns_assign(profile, err);
	return !ret && pp_quality_note(profile) ? error_nomem(err) : ret;
}

int pp_profile_load(struct pp_profile **out, const struct pp_options *options,
		    const struct pp_spec *spec, unsigned int flags, struct error *err)
{
	struct pp_profile *profile = calloc(1, sizeof(*profile));
	int ret;

	if (!profile || !(profile->store = calloc(1, sizeof(*profile->store)))) {
		free(profile);
		return error_nomem(err);
	}
	if (options->focus.count || options->ignore.count)
		flags |= PP_LOAD_STACKS | PP_LOAD_SYMBOLS;
	if (options->include_symbols.count || options->exclude_symbols.count)
		flags |= PP_LOAD_SYMBOLS;
	profile->options = options;
	profile->spec = spec;
	profile->store->flags = flags;
	ret = load(profile, err);
	if (options->progress)
		options->progress(NULL);
	if (ret)
		pp_profile_free(profile);
	else
		*out = profile;
	return ret;
}

const struct pp_event *pp_profile_event(const struct pp_profile *profile, uint32_t flags)
{
	vec_for_each(column, &profile->columns)
		if ((column->event->flags & flags) == flags)
			return column->event;
	return NULL;
}

const struct pp_event *pp_profile_clock(const struct pp_profile *profile)
{
	const char *const *cycles =
		TEXT_GLOBS("cycles*", "cpu-cycles", "cpu_*/cycles*", "CPU_CLK_UNHALTED*",
			   "CPU_CYCLES", "UNHALTED_*_CYCLES", "PM_RUN_CYC", "PM_CYC", "CYCLES*");
	const struct pp_event *best = NULL;

	vec_for_each(column, &profile->columns) {
		const struct pp_event *event = column->event;

		if ((event->flags & (DB_EVENT_NANOSECONDS | DB_EVENT_WAITS)) ==
		    DB_EVENT_NANOSECONDS)
			return event;
		if (!best && (event->flags & DB_EVENT_TIMER || text_matches(cycles, event->name)))
			best = event;
	}
	return best;
}

uint64_t pp_profile_busy_samples(const struct pp_profile *profile)
{
	uint64_t samples = 0;

	vec_for_each(event, &profile->events)
		samples += (*event)->flags & DB_EVENT_WAITS ? 0 : (*event)->samples;
	return samples;
}

bool pp_image_is_kernel(const struct pp_image *image)
{
	return image->record.kind == DB_IMAGE_KERNEL || image->record.kind == DB_IMAGE_MODULE;
}

const struct pp_image *pp_image_application(const struct pp_image *image,
					    const struct pp_image *executable, unsigned int split)
{
	uint8_t kind = image->record.kind;

	if (executable->record.kind == DB_IMAGE_UNKNOWN)
		return image;
	/* Code that has no file makes sense only within its process. */
	if (kind == DB_IMAGE_ANON || kind == DB_IMAGE_JIT)
		return executable;
	return split & (pp_image_is_kernel(image) ? PP_SPLIT_KERNEL : PP_SPLIT_LIBRARY) ?
		       executable :
		       image;
}

double pp_event_scale(const struct pp_event *event)
{
	double enabled = event->totals[DB_TOTAL_ENABLED_NS];
	double running = event->totals[DB_TOTAL_RUNNING_NS];

	/* The two are read at different instants, so they can differ a little without sharing. */
	return running > 0 && running < 0.999 * enabled ? enabled / running : 1;
}
