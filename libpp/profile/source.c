/* Finds and reads source files. */
#include "libpp/profile/source.h"

#include <limits.h>

#include "libdb/pack/pack.h"
#include "libpp/profile/own.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MOST_MISSING_NAMED 10
#define MAX_SOURCE_SIZE (256 << 20)

int pp_source_options_check(const struct pp_source_options *options, struct error *err)
{
	if (!options->base_dirs || options->search_dirs)
		return 0;
	error_format(err, 0, "--base-dirs needs --search-dirs");
	error_remedy(err, "The first is where the sources were, the second where they are now.");
	return -EINVAL;
}

void pp_source_options_free(struct pp_source_options *options)
{
	pp_lists_free(options->search_dirs);
	pp_lists_free(options->base_dirs);
}

void pp_sources_init(struct pp_sources *sources, const struct pp_profile *profile,
		     const struct pp_source_options *options, struct pp_notes *notes)
{
	*sources = (struct pp_sources){ .profile = profile, .notes = notes };
	pp_lists_split(&sources->search_dirs, options->search_dirs);
	pp_lists_split(&sources->base_dirs, options->base_dirs);
}

void pp_sources_free(struct pp_sources *sources)
{
	vec_for_each(source, &sources->files) {
		free((*source)->text);
		vec_free(&(*source)->line_starts);
		free(*source);
	}
	vec_free(&sources->files);
	map_free(&sources->by_recorded_path);
	map_free(&sources->by_found_path);
	pp_words_free(&sources->search_dirs);
	pp_words_free(&sources->base_dirs);
}

char *pp_source_copy_name(const char *path)
{
	AUTO_FREE char *rooted = must(text_format("/%s", path));
	AUTO_FREE char *tidy = must(file_path_tidy(rooted));

	return must(strdup(tidy + 1));
}

struct candidate {
	char path[PATH_MAX];
	struct stat status;
};

static bool is_at(struct candidate *candidate, const char *dir, const char *middle,
		  const char *name)
{
	AUTO_FREE char *path = must(text_format("%s%s%s", dir, middle, name));

	return realpath(path, candidate->path) && !stat(candidate->path, &candidate->status) &&
	       S_ISREG(candidate->status.st_mode);
}

static bool is_in_search_dirs(const struct pp_sources *sources, struct candidate *candidate,
			      const char *name)
{
	vec_for_each(dir, &sources->search_dirs)
		if (is_at(candidate, *dir, "/", name))
			return true;
	return false;
}

static bool is_beneath_base(const struct pp_sources *sources, struct candidate *candidate,
			    const char *path)
{
	vec_for_each(base, &sources->base_dirs)
		if (text_starts_with(path, *base) &&
		    is_in_search_dirs(sources, candidate, path + strlen(*base)))
			return true;
	return false;
}

/* Of several sessions' copies it takes the latest, as only a build's being earlier can be noticed. */
static bool is_archived(const struct pp_profile *profile, struct candidate *candidate,
			const char *path)
{
	AUTO_FREE char *name = pp_source_copy_name(path);
	struct candidate copy;
	bool is_found = false;

	vec_for_each(session, &profile->sessions) {
		if (!is_at(&copy, *session, "/" DB_SOURCE_COPIES "/", name))
			continue;
		if (!is_found || copy.status.st_mtime > candidate->status.st_mtime)
			*candidate = copy;
		is_found = true;
	}
	if (is_found)
		return true;
	return profile->search.archive && is_at(candidate, profile->search.archive, "/", path);
}

bool pp_source_is_copy(const struct pp_sources *sources, const struct pp_source *source)
{
	struct candidate copy;

	return source->found && is_archived(sources->profile, &copy, source->path) &&
	       !strcmp(copy.path, source->found);
}

/* What the user names comes first, and what was archived comes before what may have been edited. */
static bool locate(const struct pp_sources *sources, struct candidate *candidate, const char *path)
{
	const struct pp_profile *profile = sources->profile;

	return is_beneath_base(sources, candidate, path) ||
	       is_in_search_dirs(sources, candidate, path) ||
	       is_archived(profile, candidate, path) ||
	       (profile->search.root && is_at(candidate, profile->search.root, "/", path)) ||
	       is_at(candidate, "", "", path);
}

/* @name is another that the file may be found by, or NULL. */
static struct pp_source *add_source(struct pp_sources *sources, const char *path, const char *name)
{
	struct candidate candidate;
	struct pp_source *source;
	const char *found = NULL;

	if (locate(sources, &candidate, path) || (name && locate(sources, &candidate, name))) {
		found = pp_string(sources->profile, candidate.path);
		source = map_get(&sources->by_found_path, (uintptr_t)found);
		if (source)
			return source;
	}
	source = must_allocate(struct pp_source, 1);
	source->index = sources->files.count;
	source->path = path;
	source->found = found;
	must_push(&sources->files, source);
	if (found) {
		source->mtime = candidate.status.st_mtime;
		must(map_put(&sources->by_found_path, (uintptr_t)found, source));
	}
	return source;
}

/* Whether @source is a stored copy, and its original got other text before @time, in seconds. */
static bool was_outdated_by(const struct pp_sources *sources, const struct pp_source *source,
			    uint64_t time)
{
	struct error ignored;
	AUTO_CLOSE int original = -1;
	AUTO_CLOSE int copy = -1;
	struct stat status;

	if (stat(source->path, &status) || (uint64_t)status.st_mtime <= source->mtime ||
	    (uint64_t)status.st_mtime > time || !pp_source_is_copy(sources, source))
		return false;
	original = file_open_regular(AT_FDCWD, source->path, 0, &ignored);
	copy = file_open_regular(AT_FDCWD, source->found, 0, &ignored);
	return original >= 0 && !file_has_same_bytes(original, copy);
}

static void note_if_edited(struct pp_sources *sources, const struct pp_image *image,
			   struct pp_source *source)
{
	const struct pp_profile *profile = sources->profile;
	bool is_built = image->record.kind != DB_IMAGE_SOURCE && image->record.kind != DB_IMAGE_JIT;
	uint64_t made = is_built ? image->record.mtime : image->first_recorded / NS_PER_SEC;

	if (!made)
		return;
	if (source->mtime > made && is_built)
		source->warning = pp_format(
			profile, "%s was modified after %s was built, so its lines may have moved",
			source->found, image->name);
	else if (source->mtime > made)
		source->warning = pp_format(
			profile,
			"%s was modified after it was profiled or during the recording, so its lines may have moved",
			source->found);
	else if (was_outdated_by(sources, source, made))
		source->warning = pp_format(
			profile,
			"%s is an earlier text than %s, which may be what ran; --search-dirs=/ takes that",
			source->found, source->path);
	if (source->warning)
		pp_note(sources->notes, "%s", source->warning);
}

/* After -ffile-prefix-map, two projects may each have ./src/util.c. One's binaries share headers. */
static void note_if_shared(struct pp_sources *sources, const struct pp_image *image,
			   const char *path, struct pp_source *source)
{
	const struct pp_image *first = source->first_image ?: image;

	source->first_image = first;
	if (!source->found || *source->path == '/' || !image->binary ||
	    pp_image_is_runtime(image) ||
	    text_matches(TEXT_GLOBS("*.h", "*.hh", "*.hpp", "*.hxx"), source->path))
		return;
	if (first->name != image->name)
		pp_note(sources->notes,
			"%s and %s both have a source %s, and one text is shown for both. If they differ, "
			"choose one binary with lib-image:NAME.",
			first->short_name, image->short_name, source->path);
	if (sym_source_unit_count(image->binary, path) > 1)
		pp_note(sources->notes,
			"%s has several units from a source %s, and one text is shown for all. If they "
			"differ, map each folder to a name of its own with -ffile-prefix-map.",
			image->short_name, source->path);
}

struct pp_source *pp_source_find(struct pp_sources *sources, const struct pp_image *image,
				 const char *path)
{
	struct pp_source *source = map_get(&sources->by_recorded_path, (uintptr_t)path);
	const char *shared;

	if (source)
		return source;
	/* Each image has its own copy of a path, so the profile's is the key that they share. */
	shared = pp_string(sources->profile, path);
	source = map_get(&sources->by_recorded_path, (uintptr_t)shared);
	if (!source)
		source = add_source(sources, shared,
				    image->binary ? sym_source_name(image->binary, path) : NULL);
	must(map_put(&sources->by_recorded_path, (uintptr_t)shared, source));
	must(map_put(&sources->by_recorded_path, (uintptr_t)path, source));
	note_if_edited(sources, image, source);
	note_if_shared(sources, image, path, source);
	return source;
}

/* Compilers end a line at LF, at CR LF and at CR. */
static void split_lines(struct pp_source *source, size_t size)
{
	const char *text = source->text;

	must_push(&source->line_starts, 0);
	for (size_t at = 0; at < size; at++)
		if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n') ||
		    at + 1 == size)
			must_push(&source->line_starts, at + 1);
}

static void note_missing(struct pp_sources *sources, const struct pp_source *source)
{
	sources->missing_count++;
	if (sources->missing_count > MOST_MISSING_NAMED)
		pp_note(sources->notes, "more source files are missing than those %d",
			MOST_MISSING_NAMED);
	else
		pp_note(sources->notes,
			"cannot find the source file %s. Say where it is with --search-dirs and "
			"--base-dirs.",
			source->path);
}

void pp_source_load(struct pp_sources *sources, struct pp_source *source)
{
	struct error problem;
	size_t size;

	if (source->is_loaded)
		return;
	source->is_loaded = true;
	/* Such as Python's <string>, which no folder holds. */
	if (!source->found && *source->path == '<')
		return;
	if (!source->found)
		note_missing(sources, source);
	else if (file_read(AT_FDCWD, source->found, MAX_SOURCE_SIZE, &source->text, &size,
			   &problem))
		pp_note_problem(sources->notes, &problem);
	else
		split_lines(source, size);
}

size_t pp_source_line_count(const struct pp_source *source)
{
	return source->line_starts.count ? source->line_starts.count - 1 : 0;
}

void pp_source_put_line(FILE *out, const struct pp_source *source, size_t number)
{
	size_t start = source->line_starts.items[number - 1];
	size_t end = source->line_starts.items[number];

	while (end > start && (source->text[end - 1] == '\n' || source->text[end - 1] == '\r'))
		end--;
	text_put_with_tabs(out, source->text + start, end - start);
}
