/* Puts a document together, and writes the tables that name its code. */
#include "pp/opview/run.h"

#include <inttypes.h>

#include "libpp/advice/advice.h"
#include "libpp/query/compare.h"
#include "libpp/profile/stacks.h"

int64_t view_text(struct view_run *run, const char *text)
{
	uint32_t index;

	if (!text)
		return VIEW_NONE;
	if (intern_add(&run->texts, text, strlen(text) + 1, &index) >= 0)
		return index;
	run->json->failed = true;
	return VIEW_NONE;
}

static int64_t add_site(struct view_run *run, const struct pp_call *call, int64_t caller)
{
	struct view_site site = { call->symbol, call->line.file, NULL, call->line.line, caller };
	uint32_t index;

	if (call->line.file) {
		site.source = pp_source_find(&run->sources, call->symbol->image, call->line.file);
		run->json->failed |= !site.source;
	}
	if (call->symbol && intern_add(&run->sites, &site, sizeof(site), &index) >= 0)
		return index;
	run->json->failed = true;
	return VIEW_NONE;
}

int64_t view_site(struct view_run *run, const struct pp_location *location)
{
	struct pp_calls calls = { 0 };
	int64_t site = VIEW_NONE;

	if (run->content->is_brief)
		return add_site(run, &(struct pp_call){ .symbol = location->symbol }, VIEW_NONE);
	run->json->failed |= pp_location_expand(run->profile, location, true, &calls) != 0;
	while (calls.count)
		site = add_site(run, &calls.items[--calls.count], site);
	vec_free(&calls);
	return site;
}

static void add_frames(struct view_run *run)
{
	static const char *const location_names[] = { "site", "offset", NULL };
	static const char *const frame_names[] = { "location", "up", NULL };
	struct view_table table;

	view_table_init(&table, location_names);
	vec_for_each(item, &run->profile->locations) {
		const struct pp_location *location = *item;

		view_table_push(&table, view_site(run, location),
				location->address - location->symbol->address);
	}
	view_table_finish(&table, run->json, run->json->root, "locations");

	view_table_init(&table, frame_names);
	vec_for_each(item, &run->profile->frames) {
		const struct pp_frame *frame = *item;
		int64_t up = frame->caller ? frame->index - frame->caller->index : 0;

		view_table_push(&table, frame->location->index, frame->is_cut ? VIEW_NONE : up);
	}
	view_table_finish(&table, run->json, run->json->root, "frames");
	pp_json_add(run->json, run->json->root, "cut",
		    json_object_new_int64(add_site(
			    run, &(struct pp_call){ .symbol = pp_cut_symbol(run->profile) },
			    VIEW_NONE)));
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
	view_table_finish(&table, run->json, run->json->root, "sites");
}

static void add_functions(struct view_run *run)
{
	static const char *const names[] = { "name", "image",	"address", "match",
					     "stem", "inlined", "kernel",  NULL };
	const struct pp_report itself = { .profile = run->profile, .baseline = run->profile };
	struct pp_matcher matcher = { 0 };
	struct view_table table;

	run->json->failed |= pp_matcher_init(&matcher, &itself) != 0;
	view_table_init(&table, names);
	vec_for_each(item, &run->profile->symbols) {
		const struct pp_symbol *symbol = *item;
		const char *match = pp_matcher_symbol(&matcher, symbol);
		const char *stem = pp_matcher_image(&matcher, symbol->image);
		char address[20];

		snprintf(address, sizeof(address), "%" PRIx64, symbol->address);
		run->json->failed |= !match || !stem;
		view_table_push(&table, view_text(run, symbol->name),
				view_text(run, symbol->image->name), view_text(run, address),
				!symbol->is_named && match == stem ? VIEW_NONE :
								     view_text(run, match),
				view_text(run, stem), symbol->is_inlined,
				pp_image_is_kernel(symbol->image));
	}
	view_table_finish(&table, run->json, run->json->root, "functions");
	pp_matcher_free(&matcher);
}

static void add_texts(struct view_run *run)
{
	json_object *list =
		pp_json_add(run->json, run->json->root, "texts", json_object_new_array());

	for (uint32_t i = 0; i < intern_count(&run->texts); i++)
		pp_json_add_text(run->json, list, NULL, intern_key(&run->texts, i));
}

static int add_all(struct view_run *run, struct error *err)
{
	int ret = view_add_samples(run, err);

	if (!ret && !run->content->is_brief)
		ret = view_add_code(run, err) ?: view_add_reports(run, err);
	if (ret)
		return ret;
	add_frames(run);
	add_sites(run);
	add_functions(run);
	view_add_sources(run);
	add_texts(run);
	pp_json_add(run->json, run->json->root, "has_stacks",
		    json_object_new_boolean(run->profile->has_stacks));
	return view_add_facts(run, err);
}

int view_run_add(struct pp_json *json, const struct pp_options *options,
		 const struct view_content *content, struct error *err)
{
	unsigned int flags = PP_LOAD_SYMBOLS | PP_LOAD_EVENT_COLUMNS | PP_LOAD_SELECTED;
	struct view_run run = { .json = json, .content = content };
	int ret;

	if (!content->is_brief)
		flags |= PP_ADVICE_LOAD | PP_LOAD_LATENCY | view_samples_flags();
	ret = pp_profile_load(&run.profile, options, &options->spec, flags, err);
	if (ret)
		return ret;
	ret = pp_sources_init(&run.sources, run.profile, &content->sources, err) ?:
										   add_all(&run, err);
	pp_sources_free(&run.sources);
	intern_free(&run.texts);
	intern_free(&run.sites);
	pp_profile_free(run.profile);
	return ret;
}
