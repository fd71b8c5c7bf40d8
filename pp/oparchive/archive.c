/* Decides which files go into an archive, and under which names. */
#include "pp/oparchive/archive.h"

#include <fts.h>

#include "libdb/pack/pack.h"
#include "libdb/trace.h"
#include "libpp/profile/own.h"
#include "libpp/query/reach.h"
#include "libsym/linked.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* OProfile's description of its sample files' layout, beside the samples folder. */
#define ABI_FILE "abi"

struct archiver {
	struct pp_notes *notes;
	const struct pp_profile *profile;
	const struct pp_archive_options *options;
	FILE *out;
	struct db_pack *pack;
	struct intern names; /* those that are taken */
	struct pp_choice choice;
	struct pp_sources sources;
	/* Where samples and binaries stand in the archive: "", or a path that ends in a slash. */
	const char *top;
	bool has_other_sessions; /* from an earlier run, in the folder */
	const char *binary; /* the name of the one whose debug files are being added */
	bool has_debug_file; /* one of them has been */
};

int pp_archive_check(const struct pp_archive_options *options, struct error *err)
{
	AUTO_FREE char *real = options->output_dir ? realpath(options->output_dir, NULL) : NULL;
	const struct {
		bool broken;
		const char *text;
	} rules[] = {
		{ .broken = !options->output_dir && !options->pack && !options->list_files,
		  .text = "say where the archive goes: --output-directory=DIR or --pack=FILE" },
		{ .broken = options->output_dir && options->pack,
		  .text = "--output-directory and --pack do not go together" },
		{ .broken = options->output_dir &&
			    (!*options->output_dir || (real && !strcmp(real, "/"))),
		  .text = "the archive cannot be /: it would overwrite the binaries themselves" },
		{ .broken = (options->sources.search_dirs || options->sources.base_dirs) &&
			    !options->with_sources,
		  .text = "--search-dirs and --base-dirs need --sources" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].broken)
			return error_set(err, EINVAL, "%s", rules[i].text);
	return pp_source_options_check(&options->sources, err);
}

void pp_archive_add_needs(const struct pp_filter *filter, struct pp_needs *needs)
{
	/* So that every binary that a report may ask for is found. */
	pp_keys_add_needs(PP_KEYS("waiter,object,data"), needs);
	needs->all_binaries = true;
	needs->origins = filter->where.count;
}

void pp_archive_options_free(struct pp_archive_options *options)
{
	free(options->output_dir);
	free(options->pack);
	pp_source_options_free(&options->sources);
}

static bool is_taken(const struct archiver *archiver, const char *name)
{
	uint32_t index;

	return intern_find(&archiver->names, name, strlen(name), &index);
}

/* False if it was taken already. */
static bool take_name(struct archiver *archiver, const char *name)
{
	return must(intern_add(&archiver->names, name, strlen(name), &(uint32_t){ 0 }));
}

/* The first file under a name keeps it. */
static int add_open_file(struct archiver *archiver, int fd, const char *origin, const char *name,
			 struct error *err)
{
	if (!take_name(archiver, name))
		return 0;
	if (archiver->options->list_files) {
		text_put(archiver->out, origin);
		fputc('\n', archiver->out);
		return 0;
	}
	if (archiver->pack)
		return db_pack_add(archiver->pack, fd, origin, name, err);
	return pp_tree_add(archiver->options->output_dir, fd, origin, name, err);
}

static int add_file(struct archiver *archiver, const char *path, const char *name,
		    struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0, err);

	return fd < 0 ? fd : add_open_file(archiver, fd, path, name, err);
}

/* Where a session stands in the archive. */
static const char *session_name(const struct archiver *archiver, const char *session)
{
	AUTO_FREE char *real = realpath(session, NULL);
	const char *name = basename(session);

	if (archiver->options->pack)
		return DB_PACK_SESSION;
	if (!file_path_is_plain(name))
		name = real && *basename(real) ? basename(real) : DB_CURRENT;
	return pp_format(archiver->profile, "%s" DB_SAMPLES "/%s", archiver->top, name);
}

struct narrowed {
	struct archiver *archiver;
	const char *origin;
	const char *name;
};

static int add_narrowed(int dir, const char *file, void *ctx, struct error *err)
{
	const struct narrowed *part = ctx;
	AUTO_CLOSE int fd = file_open_regular(dir, file, 0, err);
	struct stat status;
	int ret;

	if (fd < 0)
		return fd;
	ret = pp_choice_note_images(&part->archiver->choice, FILE_FD_PATH(fd), err);
	if (ret)
		return ret;
	/* It is as private as the part that it came from. */
	if (stat(part->origin, &status) || fchmod(fd, status.st_mode & 0666))
		return error_sys(err, "cannot copy %s", part->origin);
	return add_open_file(part->archiver, fd, part->origin, part->name, err);
}

static int add_session_file(struct archiver *archiver, const char *path, const char *name,
			    struct error *err)
{
	bool is_narrowed = archiver->choice.narrows || archiver->profile->input->hides_arguments;
	AUTO_FREE char *scratch = NULL;
	struct error ignored;
	int ret;

	/* A narrowed part numbers its records afresh, so its trace would name the wrong ones. */
	if (is_narrowed && text_ends_with(path, DB_TRACE_SUFFIX)) {
		pp_note(archiver->notes,
			"the trace is left out, as it cannot be narrowed or lose its arguments");
		return 0;
	}
	if (!is_narrowed && archiver->profile->has_damage)
		pp_note(archiver->notes,
			"sample files are copied as they are, so a damaged one needs --salvage in the copy too");
	if (!is_narrowed || !text_ends_with(path, DB_PART_SUFFIX))
		return add_file(archiver, path, name, err);
	scratch = must(text_format("%s/oparchive-XXXXXX", file_temporary_dir(P_tmpdir)));
	if (!mkdtemp(scratch))
		return error_sys(err, "cannot create a temporary folder");
	ret = pp_choice_narrow_part(&archiver->choice, path, scratch, err);
	if (!ret)
		ret = file_for_each(
			AT_FDCWD, scratch, add_narrowed,
			&(struct narrowed){ .archiver = archiver, .origin = path, .name = name },
			err);
	file_remove_tree(AT_FDCWD, scratch, &ignored);
	return ret;
}

struct member {
	struct archiver *archiver;
	const char *name;
};

static int add_member(const char *path, void *ctx, struct error *err)
{
	const struct member *member = ctx;

	return add_session_file(member->archiver, path, member->name, err);
}

/* The session's own kept copies are added with the others, if they are chosen. So are its sources,
 * if some may be of programs that are left out.
 */
static bool is_copied_with_session(const struct archiver *archiver, const char *path)
{
	if (text_starts_with(path, DB_BINARIES "/"))
		return false;
	if (archiver->choice.narrows && text_starts_with(path, DB_SOURCE_COPIES "/"))
		return false;
	return pp_choice_has_file(&archiver->choice, path);
}

/* The walk goes through the descriptor, as a rotation may rename the session meanwhile. */
static int add_folder(struct archiver *archiver, int dir, const char *path, const char *name,
		      struct error *err)
{
	AUTO_FREE char *top = must(text_format("%s/.", FILE_FD_PATH(dir)));
	FTS *walk = must(fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
	int ret = 0;

	for (const FTSENT *entry = fts_read(walk); !ret && entry; entry = fts_read(walk)) {
		const char *inside = entry->fts_path + strlen(top);
		AUTO_FREE char *member_name = must(text_format("%s%s", name, inside));
		struct member member = { .archiver = archiver, .name = member_name };

		if (text_ends_with(inside, DB_UNFINISHED_SUFFIX))
			continue;
		errno = entry->fts_errno;
		if (entry->fts_errno)
			ret = error_sys(err, "cannot read %s%s", path, inside);
		else if (entry->fts_info == FTS_F && is_copied_with_session(archiver, inside + 1))
			ret = db_session_use_file(dir, path, inside + 1, add_member, &member, err);
	}
	fts_close(walk);
	return ret;
}

static int add_session(struct archiver *archiver, size_t number, struct error *err)
{
	const char *session = archiver->profile->sessions.items[number];
	AUTO_CLOSE int dir = -1;
	const struct pp_archive_options *options = archiver->options;
	const char *name = session_name(archiver, session);

	if (!take_name(archiver, name)) {
		error_format(err, 0, "cannot add %s: the archive has a session in its place, %s",
			     session, name);
		error_remedy(err, "Archive them one at a time. A pack holds one session.");
		return -EEXIST;
	}
	if (options->output_dir && !options->list_files) {
		int ret = pp_tree_clear_session(options->output_dir, name, session, err);

		if (ret)
			return ret;
	}
	dir = pp_profile_open_session(archiver->profile, number, err);
	if (dir < 0)
		return dir;
	return add_folder(archiver, dir, session, name, err);
}

/* What OProfile keeps beside its sessions. */
static int add_companions(struct archiver *archiver, struct error *err)
{
	static const char *const names[] = { ABI_FILE, DB_SAMPLES "/operf.log",
					     DB_SAMPLES "/oprofiled.log" };
	int ret = 0;

	for (size_t i = 0; !ret && !archiver->options->pack && i < ARRAY_SIZE(names); i++) {
		AUTO_FREE char *path =
			must(text_format("%s/%s", archiver->profile->session_dir, names[i]));
		AUTO_FREE char *name = must(text_format("%s%s", archiver->top, names[i]));

		if (!access(path, R_OK))
			ret = add_file(archiver, path, name, err);
	}
	return ret;
}

static int add_image_file(struct archiver *archiver, const struct image *file, const char *name,
			  struct error *err)
{
	struct image *open;
	int ret = image_reopen(&open, file, err);

	if (ret)
		return ret;
	ret = add_open_file(archiver, image_fd(open), image_path(open), name, err);
	image_close(open);
	return ret;
}

static int add_debug_file(const struct image *file, const char *name, void *ctx, struct error *err)
{
	struct archiver *archiver = ctx;
	const char *binary = archiver->binary;
	AUTO_FREE char *member =
		must(text_format("%.*s%s", (int)(basename(binary) - binary), binary, name));

	archiver->has_debug_file = true;
	return add_image_file(archiver, file, member, err);
}

static int look_at_session(int dir, const char *name, void *ctx, struct error *err)
{
	struct archiver *archiver = ctx;
	struct stat status;

	if (!fstatat(dir, name, &status, 0) && S_ISDIR(status.st_mode) &&
	    !is_taken(archiver,
		      pp_format(archiver->profile, "%s" DB_SAMPLES "/%s", archiver->top, name)))
		archiver->has_other_sessions = true;
	return 0;
}

/* After this run's sessions have been added. */
static int find_other_sessions(struct archiver *archiver, struct error *err)
{
	const struct pp_archive_options *options = archiver->options;

	if (!options->output_dir || options->list_files)
		return 0;
	return file_for_each(AT_FDCWD,
			     pp_format(archiver->profile, "%s/%s" DB_SAMPLES, options->output_dir,
				       archiver->top),
			     look_at_session, archiver, err);
}

/* Whether another build is at @name, which one of those sessions may need. */
static bool is_spoken_for(const struct archiver *archiver, const struct pp_image *image,
			  const char *name)
{
	struct error ignored;
	struct image *open;
	bool is_other;

	if (!archiver->has_other_sessions ||
	    image_reopen(&open, sym_image_binary(image->binary), &ignored))
		return false;
	is_other = pp_tree_has_other_file(archiver->options->output_dir, name, image_fd(open));
	image_close(open);
	return is_other;
}

/* In a tree a binary stands at its own path. One that has none, or a second build of a path, goes
 * among the kept copies, as all do in a pack.
 */
static const char *binary_name(const struct archiver *archiver, const struct pp_image *image)
{
	const char *path = image->recorded.path;

	if (!archiver->options->pack && !image->recorded.is_unseen && *path == '/' &&
	    file_path_is_plain(path + 1) && !is_taken(archiver, path + 1) &&
	    !text_starts_with(path + 1, archiver->top) && !is_spoken_for(archiver, image, path + 1))
		return path + 1;
	return pp_format(archiver->profile, "%s" DB_BINARIES "/%s", archiver->top,
			 sym_kept_name(image->binary));
}

/* A distribution's binaries all have a link, and the reader can install their debug files. */
static bool expects_debug_file(const struct pp_image *image)
{
	return image->recorded.kind == SYM_FILE &&
	       sym_has_section(image->binary, ".gnu_debuglink") &&
	       !sym_has_section(image->binary, ".debug_info") &&
	       !text_matches(TEXT_GLOBS("/usr/*", "/lib*", "/bin/*", "/sbin/*"), image->name);
}

static int add_binary(struct archiver *archiver, const struct pp_image *image, struct error *err)
{
	const struct image *file = sym_image_binary(image->binary);
	int ret;

	archiver->binary = binary_name(archiver, image);
	ret = add_image_file(archiver, file, archiver->binary, err);
	if (ret)
		return ret;
	archiver->has_debug_file = false;
	ret = sym_for_each_debug_file(image->binary, basename(archiver->binary), add_debug_file,
				      archiver, err);
	if (!ret && !archiver->has_debug_file && expects_debug_file(image))
		pp_note(archiver->notes,
			"the archive lacks the debug file of %s; name its folder with --image-path=DIR",
			image->name);
	return ret;
}

static int add_source(struct archiver *archiver, const struct pp_image *image, const char *path,
		      struct error *err)
{
	struct pp_source *source = pp_source_find(&archiver->sources, image, path);
	AUTO_FREE char *copy = pp_source_copy_name(path);
	int ret = 0;

	if (!archiver->options->with_sources && !pp_source_is_copy(&archiver->sources, source))
		return 0;
	/* Loading one that cannot be read leaves the note that says so. Few have the C library's. */
	if (!source->found || access(source->found, R_OK)) {
		if (!pp_image_is_runtime(image))
			pp_source_load(&archiver->sources, source);
		return 0;
	}
	vec_for_each(session, &archiver->profile->sessions) {
		const char *folder = session_name(archiver, *session);
		AUTO_FREE char *name =
			must(text_format("%s/" DB_SOURCE_COPIES "/%s", folder, copy));

		if (!ret)
			ret = add_file(archiver, source->found, name, err);
	}
	return ret;
}

/* Calls add_source() once for each of an image's paths. */
static int add_source_once(struct archiver *archiver, const struct pp_image *image,
			   struct sym_line line, struct error *err)
{
	if (!line.file || map_get(&archiver->sources.by_recorded_path, (uintptr_t)line.file))
		return 0;
	return add_source(archiver, image, line.file, err);
}

/* The files of every instruction, since a listing shows them all. */
static int add_sources_of(struct archiver *archiver, const struct pp_symbol *symbol,
			  struct error *err)
{
	struct sym_line line;
	int ret = 0;

	if (!symbol->function || !sym_code_at(symbol->image->binary, symbol->address, symbol->size))
		return 0;
	for (uint64_t at = 0; !ret && at < symbol->size; at++)
		if (sym_line_at(symbol->image->binary, symbol->address + at, &line))
			ret = add_source_once(archiver, symbol->image, line, err);
	return ret;
}

static int add_sources(struct archiver *archiver, struct error *err)
{
	const struct pp_selection *selection = archiver->choice.selection;
	const struct pp_profile *profile = archiver->profile;
	AUTO_FREE bool *is_reached = pp_reached_locations(selection);
	AUTO_FREE bool *is_added = must_allocate(bool, pp_symbol_count(profile));
	int ret = 0;

	vec_for_each(item, &profile->locations) {
		const struct pp_location *location = *item;

		if (selection->filter->where.count && !is_reached[location->index])
			continue;
		if (!ret && !is_added[location->symbol->index])
			ret = add_sources_of(archiver, location->symbol, err);
		is_added[location->symbol->index] = true;
		if (!ret)
			ret = add_source_once(archiver, location->image, pp_location_line(location),
					      err);
	}
	return ret;
}

/* A narrowed session keeps those of its stored sources that the chosen code has. */
static bool wants_sources(const struct archiver *archiver)
{
	const struct pp_profile *profile = archiver->profile;

	if (archiver->options->with_sources)
		return true;
	if (!archiver->choice.narrows)
		return false;
	vec_for_each(session, &profile->sessions)
		if (file_is_folder(pp_format(profile, "%s/" DB_SOURCE_COPIES, *session)))
			return true;
	return false;
}

static int add_all(struct archiver *archiver, struct error *err)
{
	const struct pp_profile *profile = archiver->profile;
	int ret = 0;

	for (size_t i = 0; !ret && i < profile->sessions.count; i++)
		ret = add_session(archiver, i, err);
	if (!ret)
		ret = add_companions(archiver, err);
	if (!ret)
		ret = find_other_sessions(archiver, err);
	vec_for_each(image, &profile->images)
		if (!ret && (*image)->binary && pp_choice_has_image(&archiver->choice, *image))
			ret = add_binary(archiver, *image, err);
	if (!ret && wants_sources(archiver))
		ret = add_sources(archiver, err);
	if (!ret && archiver->pack)
		ret = db_pack_finish(archiver->pack, err);
	return ret;
}

int pp_archive(FILE *out, const struct pp_selection *selection,
	       const struct pp_archive_options *options, struct error *err)
{
	static const char tree_top[] = DB_SYSTEM_DIR "/";
	struct archiver archiver = {
		.profile = selection->profile,
		.notes = selection->notes,
		.options = options,
		.out = out,
		.top = options->pack ? "" : tree_top + 1,
	};
	int ret = pp_choice_init(&archiver.choice, selection, err);

	if (pp_input_has_time_range(selection->profile->input))
		pp_note(selection->notes,
			"--since and --until choose only binaries: the archive has the samples of every time");
	pp_sources_init(&archiver.sources, selection->profile, &options->sources, selection->notes);
	if (!ret && options->pack && !options->list_files)
		ret = db_pack_create(&archiver.pack, options->pack, err);
	if (!ret)
		ret = add_all(&archiver, err);
	db_pack_free(archiver.pack);
	pp_choice_free(&archiver.choice);
	pp_sources_free(&archiver.sources);
	intern_free(&archiver.names);
	return ret;
}
