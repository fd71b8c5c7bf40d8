/* Finds the files of a tree: beneath folders, behind an #include, and beside their twins. */
#include <fts.h>
#include <limits.h>

#include "libpp/advice/port/tree.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define LARGEST_FILE (64 << 20)
#define DEEPEST_INCLUDE 100
#define MOST_NAMESAKES 64
/* Of folders: how far above a file its headers are sought, and a name may say what it is for. */
#define INCLUDE_LEVELS 3
#define NAMED_LEVELS 2

static const struct kind {
	const char *const *globs;
	enum port_language language;
	bool is_header;
} kinds[] = {
	{ .globs = TEXT_GLOBS("*.[cC]", "*.cc", "*.cpp", "*.cxx", "*.c++", "*.CPP") },
	{ .globs = TEXT_GLOBS("*.[hH]", "*.hh", "*.hpp", "*.hxx", "*.h++", "*.inl", "*.inc",
			      "*.ipp", "*.tcc"),
	  .is_header = true },
	{ .globs = TEXT_GLOBS("*.[sS]", "*.sx"), .language = PORT_GAS },
	{ .globs = TEXT_GLOBS("*.asm", "*.ASM", "*.nasm"), .language = PORT_NASM },
};

static const char *const *const system_paths =
	TEXT_GLOBS("/usr/include/*", "/usr/*-linux-gnu/include/*", "*/lib/gcc/*/include/*",
		   "*/lib/gcc-cross/*", "*/clang/[0-9]*/include/*", "*/include/c++/*");

static const struct kind *kind_of(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_matches(kinds[i].globs, path))
			return &kinds[i];
	return NULL;
}

bool port_path_is_header(const char *path)
{
	const struct kind *kind = kind_of(path);

	return kind && kind->is_header;
}

bool port_path_is_system(const char *path)
{
	return text_matches(system_paths, path);
}

/* The length of the folder above the first @length bytes of @path, without its slash. */
static size_t parent_length(const char *path, size_t length)
{
	const char *slash = memrchr(path, '/', length);

	return slash ? slash - path : 0;
}

/* The builds that the last part of that much of @path names, if it says nothing else. */
static unsigned int folder_builds(const char *path, size_t length)
{
	size_t start = parent_length(path, length);
	AUTO_FREE char *stem = must_allocate(char, 2 * length + 1);
	unsigned int builds = port_words_read(path + start, length - start, stem).builds;

	return *stem ? 0 : builds;
}

/* The length of the folder that simd/x86/a.c and simd/arm/a.c share. *@named gets what follows. */
static size_t shared_length(const char *path, unsigned int *named)
{
	size_t length = parent_length(path, strlen(path));

	*named = 0;
	for (int level = 0; level < NAMED_LEVELS && folder_builds(path, length); level++) {
		*named |= folder_builds(path, length);
		length = parent_length(path, length);
	}
	return length;
}

static void join_twins(struct port_tree *tree, struct port_file *file)
{
	const char *base = basename(file->path);
	size_t folder = shared_length(file->path, &file->named);
	size_t length = strrchr(base, '.') - base;
	AUTO_FREE char *stem = must_allocate(char, 2 * length + 1);

	file->named |= port_words_read(base, length, stem).builds;
	/* Such as i386/a-sse2.asm. */
	if (file->named & PORT_FOREIGN)
		file->named = PORT_FOREIGN;
	file->twins =
		port_twins_of(tree, port_format(tree, "%.*s/%s", (int)folder, file->path, stem));
	file->twins->builds |= file->named & PORT_NAMED;
	must_push(&file->twins->files, file);
}

/* @path has no links. The file is not read yet. NULL if it is no source. */
static struct port_file *add_file(struct port_tree *tree, const char *path)
{
	const struct kind *kind = kind_of(path);
	struct port_file *file;
	const char *base;

	if (!kind)
		return NULL;
	path = port_format(tree, "%s", path);
	file = map_get(&tree->by_path, (uintptr_t)path);
	if (file)
		return file;
	base = port_format(tree, "%s", basename(path));
	file = port_new(tree, struct port_file);
	file->path = path;
	file->language = kind->language;
	file->is_header = kind->is_header;
	file->namesake = map_get(&tree->by_base_name, (uintptr_t)base);
	join_twins(tree, file);
	must(map_put(&tree->by_path, (uintptr_t)path, file));
	must(map_put(&tree->by_base_name, (uintptr_t)base, file));
	must_push(&tree->files, file);
	return file;
}

static struct port_file *add_by_any_path(struct port_tree *tree, const char *path)
{
	char real[PATH_MAX];
	struct stat status;

	if (!kind_of(path) || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !realpath(path, real))
		return NULL;
	return add_file(tree, real);
}

void port_file_read(struct port_tree *tree, struct port_file *file)
{
	AUTO_FREE char *text = NULL;
	struct error problem;
	char nothing[] = "";
	size_t size;
	int ret;

	if (file->is_read)
		return;
	file->is_read = true;
	ret = file_read(AT_FDCWD, file->path, LARGEST_FILE, &text, &size, &problem);
	if (ret == -EFBIG) {
		pp_note(tree->notes, "%s was not scanned, as it is over %d MB", file->path,
			LARGEST_FILE >> 20);
	} else if (ret) {
		pp_note_problem(tree->notes, &problem);
	} else if (strlen(text) != size) {
		pp_note(tree->notes, "%s was not scanned, as it is binary or UTF-16", file->path);
		*text = '\0';
	}
	if (!tree->include_depth)
		tree->unit = file;
	tree->include_depth++;
	port_file_scan(tree, file, ret ? nothing : text);
	tree->include_depth--;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_worth_entering(const FTSENT *entry, bool is_search)
{
	if (entry->fts_level == FTS_ROOTLEVEL)
		return true;
	if (is_search)
		return entry->fts_name[0] != '.';
	return entry->fts_level <= NAMED_LEVELS &&
	       folder_builds(entry->fts_path, entry->fts_pathlen);
}

/* Unless it is a search, this enters only folders that are named for an architecture. */
static void list_folder(struct port_tree *tree, const char *folder, bool is_search)
{
	char *roots[] = { (char *)folder, NULL };
	FTS *walk = must(fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
				  compare_entries));

	for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
		struct port_file *file;

		if (entry->fts_info == FTS_D) {
			if (!is_worth_entering(entry, is_search))
				fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
			if (is_search)
				pp_note(tree->notes, "%s was not scanned: %s", entry->fts_path,
					strerror(entry->fts_errno));
		} else {
			file = add_by_any_path(tree, entry->fts_path);
			if (file)
				file->is_searched |= is_search;
		}
	}
	fts_close(walk);
}

static void read_searched(struct port_tree *tree, size_t count, bool headers)
{
	for (size_t i = 0; i < count; i++)
		if (tree->files.items[i]->is_searched && tree->files.items[i]->is_header == headers)
			port_file_read(tree, tree->files.items[i]);
}

int port_tree_search(struct port_tree *tree, char *const *folders, struct error *err)
{
	size_t count;

	for (char *const *folder = folders; *folder; folder++) {
		AUTO_CLOSE int fd = open(*folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd < 0) {
			int ret = error_sys(err, "cannot search %s", *folder);

			error_remedy(err, "Give --search-dirs the folders that hold the sources.");
			return ret;
		}
		list_folder(tree, *folder, true);
	}
	/* A header may depend on those before it, so it is best met through an #include. */
	count = tree->files.count;
	read_searched(tree, count, false);
	read_searched(tree, count, true);
	return 0;
}

struct port_file *port_tree_open(struct port_tree *tree, const char *path)
{
	struct port_file *file = add_file(tree, path);
	const char *folder;
	unsigned int named;

	if (!file || file->is_searched)
		return file;
	port_file_read(tree, file);
	folder = port_format(tree, "%.*s/", (int)shared_length(path, &named), path);
	if (!map_get(&tree->listed_folders, (uintptr_t)folder)) {
		must(map_put(&tree->listed_folders, (uintptr_t)folder, file));
		list_folder(tree, folder, false);
	}
	for (size_t i = 0; i < file->twins->files.count; i++)
		port_file_read(tree, file->twins->files.items[i]);
	return file;
}

static bool have_same_text(const char *a, const char *b)
{
	AUTO_FREE char *first = NULL;
	AUTO_FREE char *second = NULL;
	struct error ignored;

	return !file_read(AT_FDCWD, a, LARGEST_FILE, &first, NULL, &ignored) &&
	       !file_read(AT_FDCWD, b, LARGEST_FILE, &second, NULL, &ignored) &&
	       !strcmp(first, second);
}

struct port_file *port_tree_find_original(struct port_tree *tree, const char *copy)
{
	const char *base = port_format(tree, "%s", basename(copy));
	struct port_file *file = map_get(&tree->by_base_name, (uintptr_t)base);

	for (int n = 0; file && n < MOST_NAMESAKES; n++, file = file->namesake)
		if (file->is_searched && have_same_text(file->path, copy))
			return file;
	return NULL;
}

static struct port_file *find_in(struct port_tree *tree, const char *path, size_t length,
				 const char *middle, const char *name)
{
	AUTO_FREE char *whole = must(text_format("%.*s/%s%s", (int)length, path, middle, name));

	return add_by_any_path(tree, whole);
}

static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

/* The build's -I flags are not known, so the nearest file with such a name stands for them. */
static struct port_file *find_nearest(struct port_tree *tree, const char *path, const char *name)
{
	const char *base = port_format(tree, "%s", basename(name));
	struct port_file *file = map_get(&tree->by_base_name, (uintptr_t)base), *best = NULL;
	AUTO_FREE char *ending = must(text_format("/%s", name));

	for (int i = 0; file && i < MOST_NAMESAKES; i++, file = file->namesake)
		if (file->is_searched && text_ends_with(file->path, ending) &&
		    (!best || common_length(file->path, path) > common_length(best->path, path)))
			best = file;
	return best;
}

static struct port_file *find_included(struct port_tree *tree, const char *path, const char *name,
				       bool is_quoted)
{
	size_t length = parent_length(path, strlen(path));
	struct port_file *file = is_quoted ? find_in(tree, path, length, "", name) : NULL;

	/* A config.h that lies elsewhere is as a rule another system's. */
	if (!file && strcmp(name, "config.h"))
		file = find_nearest(tree, path, name);
	for (int level = 0; !file && is_quoted && level < INCLUDE_LEVELS; level++) {
		file = find_in(tree, path, length, "include/", name);
		length = parent_length(path, length);
		if (!file)
			file = find_in(tree, path, length, "", name);
	}
	return file;
}

struct port_file *port_tree_include(struct port_tree *tree, const struct port_file *from,
				    const char *name, bool is_quoted)
{
	struct port_file *file = find_included(tree, from->path, name, is_quoted);

	if (!file || tree->include_depth >= DEEPEST_INCLUDE ||
	    (!file->is_searched && port_path_is_system(file->path)))
		return NULL;
	return file;
}
