/* Puts a document together, and writes the tables that name its code. */
#include "pp/opview/run.h"

#include <inttypes.h>

#include "libpp/profile/stacks.h"
#include "libpp/query/compare.h"
#include "libpp/query/match.h"
#include "libpp/query/means.h"
#include "libpp/query/reach.h"
#include "libpp/query/repeats.h"
#include "libutil/text.h"

int64_t view_text(struct view_run *run, const char *text)
{
	uint32_t index;

	if (!text)
		return VIEW_NONE;
	must(intern_add(&run->texts, text, strlen(text) + 1, &index));
	return index;
}

static int64_t add_site(struct view_run *run, const struct pp_call *call, int64_t caller)
{
	struct view_site site = { .symbol = call->symbol,
				  .path = call->line.file,
				  .line = call->line.line,
				  .caller = caller };
	uint32_t index;

	if (call->line.file)
		site.source = pp_source_find(&run->sources, call->symbol->image, call->line.file);
	must(intern_add(&run->sites, &site, sizeof(site), &index));
	return index;
}

/* It brings no source text into the page. */
static int64_t add_bare_site(struct view_run *run, const struct pp_location *location)
{
	return add_site(run, &(struct pp_call){ .symbol = location->symbol }, VIEW_NONE);
}

int64_t view_site(struct view_run *run, const struct pp_location *location)
{
	struct pp_calls calls = { 0 };
	int64_t site = VIEW_NONE;

	if (run->content->is_brief)
		return add_bare_site(run, location);
	pp_location_expand(run->profile, location, true, &calls);
	while (calls.count)
		site = add_site(run, &calls.items[--calls.count], site);
	vec_free(&calls);
	return site;
}

static void add_locations(struct view_run *run)
{
	static const char *const names[] = { "site", "offset", NULL };
	const struct pp_call cut = { .symbol = pp_cut_symbol(run->profile) };
	AUTO_FREE bool *is_reached = pp_reached_locations(run->selection);
	struct view_table table;

	view_table_init(&table, names);
	vec_for_each(item, &run->profile->locations) {
		const struct pp_location *location = *item;
		int64_t site = is_reached[location->index] ? view_site(run, location) :
							     add_bare_site(run, location);

		view_table_push(&table, site,
				pp_location_address(location) - location->symbol->address);
	}
	if (run->fold.least_share) {
		const struct pp_call folded = { .symbol = pp_label_symbol(run->profile, NULL,
									  "[folded]") };

		view_table_push(&table, add_site(run, &folded, VIEW_NONE), 0);
	}
	view_table_finish(&table, run->root, "locations");
	json_add_integer(run->root, "cut", add_site(run, &cut, VIEW_NONE));
}

static void add_sites(struct view_run *run)
{
	static const char *const names[] = { "function", "source", "path", "line", "caller", NULL };
	struct view_table table;

	view_table_init(&table, names);
	for (uint32_t i = 0; i < intern_count(&run->sites); i++) {
		const struct view_site *site = intern_key(&run->sites, i);

		view_table_push(&table, site->symbol->index,
				site->source ? (int64_t)site->source->index : VIEW_NONE,
				view_text(run, site->path), site->line, site->caller);
	}
	view_table_finish(&table, run->root, "sites");
}

static int64_t build_of(struct view_run *run, const struct pp_image *image)
{
	const struct image_id *id = &image->recorded.id;
	char text[2 * IMAGE_ID_MAX_SIZE + 1];

	return view_text(run, text_hex(text, id->bytes, id->size));
}

static void add_functions(struct view_run *run)
{
	static const char *const names[] = { "name",	   "bare_name", "image",   "first",
					     "address",	   "match",	"inlined", "kernel",
					     "only_lines", "startup",	"stem",	   "build",
					     "lost",	   NULL };
	struct pp_matcher *matcher = pp_matcher_create(run->selection);
	struct view_table table;

	view_table_init(&table, names);
	vec_for_each(item, &run->profile->names->symbols) {
		const struct pp_symbol *symbol = *item;
		const char *match = pp_match_function(matcher, symbol);
		const char *stem = pp_match_home(matcher, symbol);
		bool is_whole_image = !symbol->is_named && match == stem;

		view_table_push(
			&table, view_text(run, pp_function_title(run->profile, symbol)),
			view_text(run, symbol->name), view_text(run, symbol->image->name),
			pp_function_of(run->profile, symbol)->index,
			view_text(run, pp_format(run->profile, "%" PRIx64, symbol->address)),
			view_text(run, is_whole_image ? NULL : match), symbol->inlined != NULL,
			symbol->image->is_kernel, symbol->is_from_runtime,
			pp_function_startup(symbol), view_text(run, stem),
			build_of(run, symbol->image), pp_image_is_lost(symbol->image));
	}
	view_table_finish(&table, run->root, "functions");
	pp_matcher_free(matcher);
}

static void add_texts(struct view_run *run)
{
	json_object *list = json_add_array(run->root, "texts");

	for (uint32_t i = 0; i < intern_count(&run->texts); i++)
		json_add_text(list, NULL, intern_key(&run->texts, i));
}

/* Those of loading and choosing, which opreport prints with any table. */
static void add_warnings(struct view_run *run)
{
	const struct pp_notes *notes = run->selection->notes;
	json_object *list = json_add_array(run->root, "warnings");

	for (size_t i = 0; i < pp_notes_count(notes); i++)
		if (!text_starts_with(pp_notes_at(notes, i), PP_NOTE_OF_SESSION))
			json_add_text(list, NULL, pp_notes_at(notes, i));
	json_add_flag(run->root, "are_counts_spoiled", notes->are_counts_spoiled);
}

static void add_sampled_times(json_object *list, const struct pp_profile *profile,
			      const struct pp_repeat *repeat)
{
	vec_for_each(span, &profile->sampled) {
		json_object *pair;

		if (profile->repeats.items[span->repeat].number != repeat->number)
			continue;
		pair = json_add_array(list, NULL);
		json_add_integer(pair, NULL,
				 (span->first - MIN(span->first, profile->origin)) / 1000);
		json_add_integer(pair, NULL,
				 (span->last - MIN(span->last, profile->origin)) / 1000);
	}
}

static void add_recorded_events(json_object *list, const struct pp_profile *profile,
				uint32_t repeat)
{
	vec_for_each(event, &profile->events)
		if (pp_repeat_has_event(profile, repeat, *event))
			json_add_text(list, NULL, (*event)->label);
}

/* Those that the filter allows. */
static void add_repeats(struct view_run *run)
{
	json_object *list = json_add_array(run->root, "repeats");

	for (size_t i = 0; i < run->profile->repeats.count; i++) {
		const struct pp_repeat *repeat = &run->profile->repeats.items[i];
		json_object *object;

		if (run->selection->repeat_places[i] == PP_NO_PLACE)
			continue;
		object = json_add_object(list, NULL);
		json_add_integer(object, "number", repeat->number);
		json_add_integer(object, "start_ms", repeat->start / NS_PER_MS);
		json_add_integer(object, "duration_us", repeat->duration / 1000);
		json_add_flag(object, "is_cut", repeat->is_cut);
		json_add_integer(object, "status", repeat->status);
		add_recorded_events(json_add_array(object, "events"), run->profile, i);
		add_sampled_times(json_add_array(object, "sampled_us"), run->selection->profile,
				  repeat);
	}
	json_add_integer(run->root, "drift_deviations", PP_DRIFT_DEVIATIONS);
}

static void add_recordings(struct view_run *run)
{
	json_object *object = json_add_object(run->root, "recordings");

	vec_for_each(item, &run->profile->events) {
		const struct pp_event *event = *item;
		json_object *own = json_add_object(object, event->label);

		json_add_real(own, "per_repeat", pp_repeats_recordings_each(run->profile, event));
		json_add_flag(own, "has_rate",
			      !pp_repeats_lack_in_recordings(run->profile, event) &&
				      !pp_repeats_lack_dates(run->selection));
	}
}

static void add_cpu_seconds(struct view_run *run)
{
	const struct db_coverage *coverage = &run->profile->coverage;
	json_object *object = json_add_object(run->root, "cpu_seconds");

	json_add_real(
		object, "whole",
		pp_seconds_per_repeat(run->profile, coverage->kernel_ns + coverage->counted_ns));
	json_add_real(object, "kernel", pp_seconds_per_repeat(run->profile, coverage->kernel_ns));
}

static void add_all(struct view_run *run)
{
	add_warnings(run);
	view_fold_begin(run);
	view_add_samples(run);
	if (!run->content->is_brief) {
		view_add_code(run);
		view_add_reports(run);
	}
	add_locations(run);
	view_add_frames(run);
	view_add_folded(run);
	add_sites(run);
	add_functions(run);
	view_add_sources(run);
	add_texts(run);
	add_repeats(run);
	add_recordings(run);
	add_cpu_seconds(run);
	json_add_flag(run->root, "is_counted", pp_profile_is_counted(run->profile));
	json_add_flag(run->root, "has_stacks", run->profile->has_stacks);
	json_add_integer(run->root, "false_alarm_odds", PP_FALSE_ALARM_ODDS);
	json_add_real(run->root, "unlike_lengths", PP_UNLIKE_LENGTHS);
	if (pp_profile_job(run->profile))
		json_add_text(run->root, "job", pp_profile_job(run->profile));
	/* Last, as it has the notes. */
	pp_json_add_profile(run->root, "profile", run->selection);
}

int view_run_add(json_object *root, const struct pp_input *input, const struct pp_filter *filter,
		 const struct view_content *content, struct error *err)
{
	struct pp_needs needs = { .symbols = true, .only_chosen_symbols = true };
	struct view_run run = { .root = root, .content = content };
	struct pp_selection *selection;
	int ret;

	if (!content->is_brief) {
		view_samples_add_needs(&needs);
		view_reports_add_needs(&needs);
	}
	ret = pp_selection_load(&selection, input, filter, &needs, err);
	if (ret)
		return ret;
	run.selection = selection;
	run.profile = selection->profile;
	pp_sources_init(&run.sources, run.profile, &content->sources, selection->notes);
	add_all(&run);
	pp_sources_free(&run.sources);
	intern_free(&run.texts);
	intern_free(&run.sites);
	view_fold_free(&run.fold);
	pp_selection_free(selection);
	return 0;
}
