/* A path is matched by as little of its end as is unique in each run. A function is matched without
 * the suffixes of clones, and with its file if either build has a namesake. One of a script is
 * matched without its directory, and without its line unless it needs that.
 */
#include "libpp/query/match.h"

#include <ctype.h>

#include "libpp/profile/function.h"
#include "libpp/profile/script.h"
#include "libpp/query/match_lambdas.h"
#include "libpp/query/match_regions.h"
#include "libutil/text.h"

/* A share of all samples, in percent. */
#define STRIPPED_WORTH_A_NOTE 1

/* The paths of both runs. */
struct paths {
	struct intern whole[PP_RUNS];
	struct intern ends[PP_RUNS];
	struct intern shared_ends; /* by several paths of one run */
};

struct pp_matcher {
	const struct pp_selection *runs[PP_RUNS];
	struct intern names;
	struct paths images;
	struct pp_rivals versions; /* of libraries, for the path without any */
	struct pp_rivals homes; /* images that the other run lacks, for the name of a function */
	const char *lone_programs[PP_RUNS]; /* the stem of the only one that the other run lacks */
	struct map files; /* by key: the struct paths of its values */
	bool knows_homes;
	bool knows_functions;
	struct intern stems; /* of both runs' functions */
	struct intern short_names; /* of those that lack their parameters */
	struct intern colliding; /* the stems of functions with namesakes */
	struct intern script_stems[PP_RUNS];
	struct intern shared_script_stems; /* by several functions of one run */
	struct map qualifiers; /* by symbol */
	struct map renumbered; /* by sym_symbol: the stem that stands in for its own */
	struct map matched; /* what was asked about, to the answer */
};

static const char *name_from(struct pp_matcher *matcher, const char *text, size_t length)
{
	AUTO_FREE char *start = must(strndup(text, length));

	return must(intern_string(&matcher->names, start));
}

static bool has_text(const struct intern *table, const char *text)
{
	uint32_t index;

	return intern_find(table, text, strlen(text) + 1, &index);
}

static bool add_text(struct intern *table, const char *text)
{
	uint32_t index;

	return must(intern_add(table, text, strlen(text) + 1, &index));
}

static void add_path(struct paths *paths, enum pp_run run, const char *path)
{
	if (!add_text(&paths->whole[run], path))
		return;
	for (const char *end = path; *end; end++)
		if ((end == path || end[-1] == '/') && !add_text(&paths->ends[run], end))
			add_text(&paths->shared_ends, end);
}

static const char *unique_end(const struct paths *paths, const char *path)
{
	const char *end = basename(path);

	while (end > path && has_text(&paths->shared_ends, end))
		for (end--; end > path && end[-1] != '/';)
			end--;
	return end;
}

static void free_paths(struct paths *paths)
{
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		intern_free(&paths->whole[run]);
		intern_free(&paths->ends[run]);
	}
	intern_free(&paths->shared_ends);
}

/* Of a library's path up to ".so" and its version; 0 for any other. */
static size_t unversioned_length(const char *path)
{
	for (const char *at = strstr(basename(path), ".so"); at; at = strstr(at + 1, ".so")) {
		const char *after = at + strlen(".so");

		if (!*after || (*after == '.' && isdigit((unsigned char)after[1])))
			return at - path;
	}
	return 0;
}

static void learn_versions(struct pp_matcher *matcher, enum pp_run run)
{
	vec_for_each(image, &matcher->runs[run]->profile->images) {
		const char *path = (*image)->name;
		size_t length = unversioned_length(path);

		if (length)
			pp_rivals_add(&matcher->versions, run, path, length, (uintptr_t)path);
	}
}

/* Its path without a library's version, or the process of anonymous code. */
static const char *stem_of_image(struct pp_matcher *matcher, const struct pp_image *image)
{
	const char *name = image->name, *end = strstr(name, " (tgid:") ?: strchr(name, '\0');
	size_t length = unversioned_length(name);

	if (length && !pp_rivals_contest(&matcher->versions, name, length))
		return name_from(matcher, name, length);
	return name_from(matcher, name, end - name);
}

static bool is_in_both(const struct pp_matcher *matcher, const char *end)
{
	return has_text(&matcher->images.ends[PP_NOW], end) &&
	       has_text(&matcher->images.ends[PP_BASELINE], end);
}

static const char *find_lone_program(struct pp_matcher *matcher, enum pp_run run)
{
	const struct pp_profile *profile = matcher->runs[run]->profile;
	AUTO_FREE bool *is_program = must_allocate(bool, profile->images.count);
	const char *lone = NULL;

	vec_for_each(context, &profile->contexts)
		is_program[(*context)->executable->index] = true;
	vec_for_each(item, &profile->images) {
		const struct pp_image *image = *item;
		const char *stem;

		if (!is_program[image->index] || image->record.kind != DB_IMAGE_FILE)
			continue;
		stem = stem_of_image(matcher, image);
		if (stem == lone || is_in_both(matcher, unique_end(&matcher->images, stem)))
			continue;
		if (lone)
			return NULL;
		lone = stem;
	}
	return lone;
}

struct pp_matcher *pp_matcher_create(const struct pp_selection *selection)
{
	struct pp_matcher *matcher = must_allocate(struct pp_matcher, 1);

	matcher->runs[PP_NOW] = selection;
	matcher->runs[PP_BASELINE] = selection->baseline ?: selection;
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		learn_versions(matcher, run);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		vec_for_each(image, &matcher->runs[run]->profile->images)
			add_path(&matcher->images, run, stem_of_image(matcher, *image));
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		matcher->lone_programs[run] = find_lone_program(matcher, run);
	return matcher;
}

void pp_matcher_free(struct pp_matcher *matcher)
{
	if (!matcher)
		return;
	intern_free(&matcher->names);
	free_paths(&matcher->images);
	pp_rivals_free(&matcher->versions);
	pp_rivals_free(&matcher->homes);
	map_for_each(slot, &matcher->files) {
		free_paths(slot->value);
		free(slot->value);
	}
	map_free(&matcher->files);
	intern_free(&matcher->stems);
	intern_free(&matcher->short_names);
	intern_free(&matcher->colliding);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		intern_free(&matcher->script_stems[run]);
	intern_free(&matcher->shared_script_stems);
	map_free(&matcher->qualifiers);
	map_free(&matcher->renumbered);
	map_free(&matcher->matched);
	free(matcher);
}

static const char *recall(const struct pp_matcher *matcher, const void *asked)
{
	return map_get(&matcher->matched, (uintptr_t)asked);
}

static const char *remember(struct pp_matcher *matcher, const void *asked, const char *answer)
{
	const char *name = must(intern_string(&matcher->names, answer));

	must(map_put(&matcher->matched, (uintptr_t)asked, (void *)name));
	return name;
}

/* Images that only one run has, as ./old and ./new, are all "", so that their functions can match. */
static const char *match_image_loosely(struct pp_matcher *matcher, const struct pp_image *image)
{
	const char *end = recall(matcher, image);

	if (end)
		return end;
	end = unique_end(&matcher->images, stem_of_image(matcher, image));
	return remember(matcher, image, is_in_both(matcher, end) ? end : "");
}

/* Where no function tells them apart, only a renamed program is taken for the other run's. */
static const char *match_whole_image(struct pp_matcher *matcher, const struct pp_image *image)
{
	const char *const *lone = matcher->lone_programs;
	const char *matched = match_image_loosely(matcher, image), *stem;

	if (*matched)
		return matched;
	stem = stem_of_image(matcher, image);
	if (lone[PP_NOW] && lone[PP_BASELINE] &&
	    (stem == lone[PP_NOW] || stem == lone[PP_BASELINE]))
		return matched;
	return stem;
}

/* Such as "JS:*parse lexer.js", or NULL. */
static const char *script_stem(struct pp_matcher *matcher, const struct pp_symbol *symbol)
{
	AUTO_FREE char *stem = NULL;
	struct pp_script_name name;

	if (!pp_script_name_parse(symbol, &name))
		return NULL;
	stem = must(text_format("%.*s %s", name.function_length, symbol->name,
				basename(name_from(matcher, name.path, name.path_length))));
	return name_from(matcher, stem, strlen(stem));
}

static void learn_scripts(struct pp_matcher *matcher, enum pp_run run)
{
	vec_for_each(symbol, &matcher->runs[run]->profile->names->symbols) {
		const char *stem = script_stem(matcher, *symbol);

		if (stem && !add_text(&matcher->script_stems[run], stem))
			add_text(&matcher->shared_script_stems, stem);
	}
}

/* @stem with the function's line and column. */
static const char *placed_script_stem(struct pp_matcher *matcher, const struct pp_symbol *symbol,
				      const char *stem)
{
	AUTO_FREE char *placed = NULL;
	struct pp_script_name name;

	pp_script_name_parse(symbol, &name);
	placed = must(text_format("%s%s", stem, name.path + name.path_length));
	return name_from(matcher, placed, strlen(placed));
}

static const char *own_stem(struct pp_matcher *matcher, const struct pp_symbol *symbol)
{
	const char *of_script = script_stem(matcher, symbol);

	if (of_script && !has_text(&matcher->shared_script_stems, of_script))
		return of_script;
	if (of_script)
		return placed_script_stem(matcher, symbol, of_script);
	return name_from(matcher, symbol->name, pp_function_stem_length(symbol));
}

/* Go's own table may have "[...]" for the types of a generic function. NULL without brackets. */
static char *without_type_arguments(const char *name)
{
	const char *opening = strchr(name, '['), *closing = strrchr(name, ']');

	if (!opening || closing < opening)
		return NULL;
	return must(text_format("%.*s[...%s", (int)(opening - name), name, closing));
}

/* Only another build can show that a function with a unique name is C's, or has a shorter name. */
static const char *stem_of_function(struct pp_matcher *matcher, const struct pp_symbol *symbol)
{
	size_t length = pp_function_bare_length(symbol);
	const char *bare = length ? name_from(matcher, symbol->name, length) : NULL;
	AUTO_FREE char *short_name = pp_function_short_name(symbol);
	AUTO_FREE char *generic = without_type_arguments(symbol->name);

	if (generic && has_text(&matcher->stems, generic))
		return name_from(matcher, generic, strlen(generic));
	if (short_name && has_text(&matcher->short_names, short_name))
		return name_from(matcher, short_name, strlen(short_name));
	return bare && has_text(&matcher->stems, bare) ? bare : own_stem(matcher, symbol);
}

static void learn_stems(struct pp_matcher *matcher, const struct pp_profile *profile)
{
	vec_for_each(symbol, &profile->names->symbols) {
		add_text(&matcher->stems, own_stem(matcher, *symbol));
		if ((*symbol)->scope)
			add_text(&matcher->short_names, (*symbol)->name);
	}
}

static void learn_namesakes(struct pp_matcher *matcher, const struct pp_profile *profile)
{
	vec_for_each(symbol, &profile->names->symbols) {
		const char *qualifier = pp_function_qualifier(profile, *symbol);

		if (!qualifier)
			continue;
		add_text(&matcher->colliding, stem_of_function(matcher, *symbol));
		must(map_put(&matcher->qualifiers, (uintptr_t)*symbol, (void *)qualifier));
	}
}

static bool has_only_other_builds(struct pp_matcher *matcher, const struct pp_profile *profile,
				  const struct pp_image *image)
{
	const struct image_id *id = &image->recorded.id;
	bool has_namesake = false;

	vec_for_each(other, &profile->images) {
		if (image_id_equals(id, &(*other)->recorded.id))
			return false;
		has_namesake |=
			match_whole_image(matcher, *other) == match_whole_image(matcher, image);
	}
	return has_namesake;
}

static void note_stripped_builds(struct pp_matcher *matcher)
{
	const struct pp_selection *now = matcher->runs[PP_NOW];
	AUTO_FREE uint64_t *nameless = must_allocate(uint64_t, now->profile->images.count);
	uint64_t total = 0;

	vec_for_each(sample, &now->samples) {
		const struct pp_symbol *symbol = sample->frame->location->symbol;

		total += sample->count.samples;
		if (symbol && pp_function_is_named_by_address(symbol))
			nameless[symbol->image->index] += sample->count.samples;
	}
	vec_for_each(image, &now->profile->images)
		if (100 * nameless[(*image)->index] > STRIPPED_WORTH_A_NOTE * total &&
		    has_only_other_builds(matcher, matcher->runs[PP_BASELINE]->profile, *image))
			pp_note(now->notes,
				"%s is stripped and the runs have different builds of it, so its functions "
				"cannot be matched, and their changes mean nothing. Keep its symbols, or "
				"compare with --by=image",
				(*image)->short_name);
}

static void remember_region(void *matcher, const struct pp_symbol *body, const char *name)
{
	remember(matcher, body, name);
}

static void learn_functions(struct pp_matcher *matcher)
{
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		learn_scripts(matcher, run);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		learn_stems(matcher, matcher->runs[run]->profile);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		learn_namesakes(matcher, matcher->runs[run]->profile);
	if (matcher->runs[PP_NOW]->baseline) {
		note_stripped_builds(matcher);
		pp_match_regions(matcher->runs, remember_region, matcher);
		pp_match_lambdas(matcher->runs, &matcher->renumbered);
	}
	matcher->knows_functions = true;
}

/* NULL unless it takes a file to tell the function from another. */
static const char *file_to_match(struct pp_matcher *matcher, const struct pp_symbol *symbol,
				 const char *stem)
{
	const char *file;

	if (!has_text(&matcher->colliding, stem))
		return NULL;
	file = map_get(&matcher->qualifiers, (uintptr_t)symbol);
	if (file)
		return file;
	file = pp_function_file(symbol);
	return file ? basename(file) : NULL;
}

const char *pp_match_function(struct pp_matcher *matcher, const struct pp_symbol *symbol)
{
	const char *stem = recall(matcher, symbol), *file;
	AUTO_FREE char *qualified = NULL;

	if (stem)
		return stem;
	if (!symbol->is_named && text_starts_with(symbol->name, symbol->image->name))
		return remember(matcher, symbol, match_whole_image(matcher, symbol->image));
	if (!symbol->is_named)
		return remember(matcher, symbol, symbol->name);
	if (!matcher->knows_functions) {
		learn_functions(matcher);
		return pp_match_function(matcher, symbol);
	}
	stem = stem_of_function(matcher, symbol);
	file = file_to_match(matcher, symbol, stem);
	if (symbol->function)
		stem = map_get(&matcher->renumbered, (uintptr_t)symbol->function) ?: stem;
	if (!file)
		return remember(matcher, symbol, stem);
	qualified = must(text_format("%s (%s)", stem, file));
	return remember(matcher, symbol, qualified);
}

const char *pp_match_holder(struct pp_matcher *matcher, const struct pp_image *image)
{
	return must(intern_string(&matcher->names, basename(match_whole_image(matcher, image))));
}

static void learn_homes(struct pp_matcher *matcher, enum pp_run run)
{
	vec_for_each(item, &matcher->runs[run]->profile->names->symbols) {
		const struct pp_symbol *symbol = *item;
		const char *name;

		if (*match_image_loosely(matcher, symbol->image))
			continue;
		name = pp_match_function(matcher, symbol);
		pp_rivals_add(&matcher->homes, run, name, strlen(name),
			      (uintptr_t)pp_match_holder(matcher, symbol->image));
	}
}

void pp_match_note_rivals(const struct pp_selection *selection, const struct pp_rivals *rivals)
{
	if (pp_rivals_are_paired(rivals))
		pp_note(selection->notes,
			"some rows sum several images that only one run has, under the name of one; "
			"--by=image keeps them apart");
}

static void learn_all_homes(struct pp_matcher *matcher)
{
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		learn_homes(matcher, run);
	pp_match_note_rivals(matcher->runs[PP_NOW], &matcher->homes);
	matcher->knows_homes = true;
}

const char *pp_match_home(struct pp_matcher *matcher, const struct pp_symbol *symbol)
{
	const char *name = pp_match_function(matcher, symbol);

	if (!matcher->knows_homes)
		learn_all_homes(matcher);
	if (pp_rivals_can_part(&matcher->homes, name, strlen(name)))
		return match_whole_image(matcher, symbol->image);
	return match_image_loosely(matcher, symbol->image);
}

static const struct paths *files_of(struct pp_matcher *matcher, const struct pp_key *key)
{
	struct paths *files = map_get(&matcher->files, (uintptr_t)key);

	if (files)
		return files;
	files = must_allocate(struct paths, 1);
	must(map_put(&matcher->files, (uintptr_t)key, files));
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		const struct pp_selection *side = matcher->runs[run];

		vec_for_each(sample, &side->samples) {
			const char *file = pp_key_value(key, side->profile, sample).text;

			if (file)
				add_path(files, run, file);
		}
	}
	return files;
}

struct pp_value pp_match_value(struct pp_matcher *matcher, const struct pp_key *key,
			       struct pp_value value, enum pp_image_match images)
{
	if (key->form == PP_FORM_IMAGE && value.object && images == PP_MATCH_WHOLE_IMAGES)
		return (struct pp_value){ .text = match_whole_image(matcher, value.object) };
	if (key->form == PP_FORM_IMAGE && value.object)
		return (struct pp_value){ .text = match_image_loosely(matcher, value.object) };
	if (key->form == PP_FORM_FUNCTION && value.object)
		return (struct pp_value){ .text = pp_match_function(matcher, value.object) };
	if (!value.text)
		return value;
	if (key->form == PP_FORM_FILE || key->form == PP_FORM_LINE)
		value.text = unique_end(files_of(matcher, key), value.text);
	value.text = must(intern_string(&matcher->names, value.text));
	return value;
}
