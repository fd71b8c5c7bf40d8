/* Finds and reads source files. */
#include "libpp/code/source.h"

#include <limits.h>

#include "libdb/pack/pack.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MAX_SOURCE_SIZE (256 << 20)

void pp_lists_free(char **lists)
{
	for (char **list = lists; list && *list; list++)
		free(*list);
	free(lists);
}

int pp_lists_split(struct pp_words *words, char *const *lists)
{
	for (; lists && *lists; lists++)
		if (pp_words_split(words, *lists))
			return -ENOMEM;
	return 0;
}

int pp_sources_init(struct pp_sources *sources, struct pp_profile *profile,
		    const struct pp_source_options *options, struct error *err)
{
	*sources = (struct pp_sources){ .profile = profile };
	if (pp_lists_split(&sources->search_dirs, options->search_dirs) ||
	    pp_lists_split(&sources->base_dirs, options->base_dirs))
		return error_nomem(err);
	if (!sources->base_dirs.count || sources->search_dirs.count)
		return 0;
	error_format(err, 0, "--base-dirs needs --search-dirs");
	error_remedy(err, "The first is where the sources were, the second where they are now.");
	return -EINVAL;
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
	char *name = malloc(strlen(path) + 1), *end = name;

	if (!name)
		return NULL;
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && !strncmp(path, "..", 2)) {
			end = memrchr(name, '/', end - name) ?: name;
		} else if (length != 1 || *path != '.') {
			if (end != name)
				*end++ = '/';
			end = mempcpy(end, path, length);
		}
	}
	*end = '\0';
	return name;
}

struct place {
	char path[PATH_MAX];
	struct stat status;
};

static bool is_at(struct place *place, const char *dir, const char *middle, const char *name)
{
	AUTO_FREE char *path = text_format("%s%s%s", dir, middle, name);

	return path && realpath(path, place->path) && !stat(place->path, &place->status) &&
	       S_ISREG(place->status.st_mode);
}

static bool is_in_search_dirs(const struct pp_sources *sources, struct place *place,
			      const char *name)
{
	vec_for_each(dir, &sources->search_dirs)
		if (is_at(place, *dir, "/", name))
			return true;
	return false;
}

static bool is_beneath_base(const struct pp_sources *sources, struct place *place, const char *path)
{
	vec_for_each(base, &sources->base_dirs)
		if (text_starts_with(path, *base) &&
		    is_in_search_dirs(sources, place, path + strlen(*base)))
			return true;
	return false;
}

static bool is_archived(const struct pp_profile *profile, struct place *place, const char *path)
{
	AUTO_FREE char *name = pp_source_copy_name(path);

	vec_for_each(session, &profile->sessions)
		if (name && is_at(place, *session, "/" DB_SOURCE_COPIES "/", name))
			return true;
	return profile->search.archive && is_at(place, profile->search.archive, "/", path);
}

/* What the user names comes first, and what was archived comes before what may have been edited. */
static bool locate(const struct pp_sources *sources, struct place *place, const char *path)
{
	const struct pp_profile *profile = sources->profile;

	return is_beneath_base(sources, place, path) || is_in_search_dirs(sources, place, path) ||
	       is_archived(profile, place, path) ||
	       (profile->search.root && is_at(place, profile->search.root, "/", path)) ||
	       is_at(place, "", "", path);
}

/* @name is another that the file may be found by, or NULL. */
static struct pp_source *add_source(struct pp_sources *sources, const char *path, const char *name)
{
	struct pp_source *source;
	const char *found = NULL;
	struct place place;

	if (locate(sources, &place, path) || (name && locate(sources, &place, name))) {
		found = pp_profile_string(sources->profile, "%s", place.path);
		source = found ? map_get(&sources->by_found_path, (uintptr_t)found) : NULL;
		if (source || !found)
			return source;
	}
	source = calloc(1, sizeof(*source));
	if (!source || vec_push(&sources->files, source)) {
		free(source);
		return NULL;
	}
	source->index = sources->files.count - 1;
	source->path = path;
	source->found = found;
	source->mtime = found ? place.status.st_mtime : 0;
	return found && map_put(&sources->by_found_path, (uintptr_t)found, source) ? NULL : source;
}

struct pp_source *pp_source_find(struct pp_sources *sources, const struct pp_image *image,
				 const char *path)
{
	/* Each image has its own copy of a path, so the profile's is the key that they share. */
	struct pp_source *source = map_get(&sources->by_recorded_path, (uintptr_t)path);
	const char *shared;

	if (source)
		return source;
	shared = pp_profile_string(sources->profile, "%s", path);
	if (!shared)
		return NULL;
	source = map_get(&sources->by_recorded_path, (uintptr_t)shared);
	if (!source)
		source = add_source(sources, shared,
				    image->binary ? sym_source_name(image->binary, path) : NULL);
	if (!source || map_put(&sources->by_recorded_path, (uintptr_t)shared, source) ||
	    map_put(&sources->by_recorded_path, (uintptr_t)path, source))
		return NULL;
	if (image->record.mtime && source->mtime > image->record.mtime &&
	    pp_profile_note(sources->profile,
			    "%s was modified after %s was built, so its lines may have moved",
			    source->found, image->name))
		return NULL;
	return source;
}

/* Compilers end a line at LF, at CR LF and at CR. */
static int split_lines(struct pp_source *source, size_t size)
{
	const char *text = source->text;

	if (vec_push(&source->line_starts, 0))
		return -ENOMEM;
	for (size_t at = 0; at < size; at++)
		if ((text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n') ||
		     at + 1 == size) &&
		    vec_push(&source->line_starts, at + 1))
			return -ENOMEM;
	return 0;
}

int pp_source_load(struct pp_sources *sources, struct pp_source *source)
{
	struct error problem;
	size_t size;

	if (source->is_loaded)
		return 0;
	source->is_loaded = true;
	if (!source->found)
		return pp_profile_note(sources->profile,
				       "cannot find the source file %s. Say where it is with "
				       "--search-dirs and --base-dirs.",
				       source->path);
	if (file_read(AT_FDCWD, source->found, MAX_SOURCE_SIZE, &source->text, &size, &problem))
		return pp_profile_note(sources->profile, "%s", problem.text);
	return split_lines(source, size);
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
