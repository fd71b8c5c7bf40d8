/* Finds the files that hold a stripped binary's symbols and DWARF. */
#include <elfutils/libdwelf.h>

#include "libsym/internal.h"
#include "libutil/text.h"

/* The length of @path's folder, with its slash. */
static int dir_length(const char *path)
{
	return basename(path) - path;
}

/* The sections' headers come last, and libelf takes a file without them for one with no sections. */
static bool is_cut_short(const struct sym_file *file)
{
	const GElf_Ehdr *header = &file->header;

	return header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize >
	       (uint64_t)image_status(file->image)->st_size;
}

static int judge(const struct sym_hunt *hunt, struct sym_file *file, struct error *err)
{
	struct sym_image *image = hunt->image;
	bool needs_symbols =
		image->has_foreign_symbols || !sym_file_section_of_type(image->binary, SHT_SYMTAB);

	if (is_cut_short(file)) {
		error_format(err, 0, "cannot use %s: it is cut short", image_path(file->image));
		error_remedy(err, "Copy or install it again.");
		return -EIO;
	}
	if (!sym_file_has_dwarf(file) &&
	    !(needs_symbols && sym_file_section_of_type(file, SHT_SYMTAB)))
		return -ENOENT;
	return sym_debug_file_check(image, file, err);
}

/* The three folders that gdb tries for a debug link. */
static void try_link(struct sym_hunt *hunt, const char *prefix, const char *binary,
		     const char *link)
{
	int length = dir_length(binary);

	sym_hunt_try(hunt, "%s%.*s%s", prefix, length, binary, link);
	sym_hunt_try(hunt, "%s%.*s.debug/%s", prefix, length, binary, link);
	if (*binary == '/')
		sym_hunt_try(hunt, "%s/usr/lib/debug%.*s%s", prefix, length, binary, link);
}

static void try_build_id_trees(struct sym_hunt *hunt)
{
	const struct sym_search *search = &hunt->image->search;

	if (*search->archive)
		sym_hunt_build_id(hunt, search->archive);
	if (*search->root)
		sym_hunt_build_id(hunt, search->root);
	sym_hunt_build_id(hunt, "");
}

/* The binary's debug link, if it is a plain name. */
static const char *debug_link(const struct sym_image *image)
{
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(image->binary->elf, &checksum);

	return link && *link && *link != '.' && !strchr(link, '/') ? link : NULL;
}

static void try_linked_file(struct sym_hunt *hunt, const char *link)
{
	const struct sym_image *image = hunt->image;
	const char *recorded = image->recorded.path;

	try_link(hunt, "", image_path(image->binary->image), link);
	if (*recorded == '/') {
		if (*image->search.archive)
			try_link(hunt, image->search.archive, recorded, link);
		try_link(hunt, image->search.root, recorded, link);
	}
	sym_hunt_image_path(hunt, link);
}

static void warn_of_lost_symbols(struct sym_image *image)
{
	struct error err;

	error_format(&err, 0,
		     "cannot name the functions of %s: its symbols were changed or stripped after "
		     "profiling",
		     image->path);
	error_remedy(&err, "Profile it again, or name the folder that holds the old binary or its "
			   "debug file with --image-path=DIR.");
	sym_warn(image, &err);
}

struct sym_file *sym_debug_file(struct sym_image *image)
{
	struct sym_hunt hunt = { .image = image, .judge = judge };
	const char *binary = image_path(image->binary->image), *link;
	int refusal;

	if (image->sought_debug)
		return image->debug;
	image->sought_debug = true;
	if (!image_build_id(image->binary->image, &hunt.id))
		hunt.id.size = 0;
	sym_hunt_kept(&hunt, sym_format(image, ".debug/%s.debug", image->kept_name));
	sym_hunt_try(&hunt, "%.*s.debug/%s.debug", dir_length(binary), binary, basename(binary));
	try_build_id_trees(&hunt);
	link = debug_link(image);
	if (link)
		try_linked_file(&hunt, link);
	refusal = hunt.refusal;
	/* What ran may be a stripped copy of a file that the user still has. */
	sym_hunt_image_path(&hunt, basename(image->recorded.path));
	/* The original makes up for a copy whose DWARF is damaged. */
	if (image->recorded.digest.dwarf && !*image->search.archive)
		sym_hunt_try(&hunt, "%s%s", image->search.root, image->recorded.path);
	/* Those two were guesses, whose refusal is no news. */
	hunt.refusal = refusal;
	sym_hunt_debuginfod(&hunt, "debuginfod_find_debuginfo");
	if (!hunt.found && hunt.refusal)
		sym_warn(image, &hunt.why);
	if (!hunt.found && image->has_foreign_symbols)
		warn_of_lost_symbols(image);
	image->debug = hunt.found;
	return image->debug;
}

struct sym_file *sym_dwarf_file(struct sym_image *image)
{
	bool has_own = sym_file_has_dwarf(image->binary);
	struct sym_file *debug;
	struct error err;

	if (image->sought_dwarf)
		return image->dwarf_file;
	image->sought_dwarf = true;
	if (has_own && !sym_own_dwarf_check(image, &err)) {
		image->dwarf_file = image->binary;
		return image->dwarf_file;
	}
	debug = sym_debug_file(image);
	if (debug && sym_file_has_dwarf(debug))
		image->dwarf_file = debug;
	else if (has_own)
		sym_warn(image, &err);
	return image->dwarf_file;
}

static int judge_shared(const struct sym_hunt *hunt, struct sym_file *file, struct error *err)
{
	return image_has_id(file->image, &hunt->id) ? 0 : -ENOENT;
}

/* The section holds a path, a NUL and a build ID. Returns the path, or NULL. */
static const char *read_shared_link(const struct sym_file *user, struct image_id *id)
{
	struct sym_bytes link = sym_section_bytes(sym_file_section(user, ".gnu_debugaltlink"));
	size_t used = link.data ? strnlen((char *)link.data, link.size) + 1 : 0;

	if (!link.data || used >= link.size || link.size - used > IMAGE_ID_MAX_SIZE)
		return NULL;
	*id = (struct image_id){ .size = link.size - used, .is_build_id = true };
	memcpy(id->bytes, link.data + used, id->size);
	return (char *)link.data;
}

static void try_shared_path(struct sym_hunt *hunt, const struct sym_file *user, const char *path)
{
	const char *recorded = hunt->image->recorded.path, *root = hunt->image->search.root;
	/* A relative path starts from the file itself, not from a link to it in .build-id. */
	AUTO_FREE char *real = realpath(image_path(user->image), NULL);

	if (*path == '/') {
		sym_hunt_try(hunt, "%s%s", root, path);
		return;
	}
	if (real)
		sym_hunt_try(hunt, "%.*s%s", dir_length(real), real, path);
	sym_hunt_try(hunt, "%s%.*s%s", root, dir_length(recorded), recorded, path);
}

struct sym_file *sym_shared_debug_file(struct sym_image *image, const struct sym_file *user)
{
	struct sym_hunt hunt = { .image = image, .judge = judge_shared };
	const char *binary = image_path(image->binary->image);
	const char *path = read_shared_link(user, &hunt.id);
	char hex[SYM_HEX_ID_SIZE];
	struct error err;

	if (image->shared_debug || !path)
		return image->shared_debug;
	sym_hunt_try(&hunt, "%.*s.debug/%s.debug", dir_length(binary), binary,
		     text_hex(hex, hunt.id.bytes, hunt.id.size));
	try_shared_path(&hunt, user, path);
	try_build_id_trees(&hunt);
	sym_hunt_image_path(&hunt, basename(path));
	sym_hunt_debuginfod(&hunt, "debuginfod_find_debuginfo");
	if (!hunt.found) {
		error_format(&err, 0, "cannot find the build of %s that %s shares its DWARF with",
			     path, image->path);
		error_remedy(&err, "For inlined functions, install it or name its folder with "
				   "--image-path=DIR.");
		sym_warn(image, &err);
	}
	image->shared_debug = hunt.found;
	return image->shared_debug;
}

/* Each unit in a package has a hash of its contents, and the skeleton names that. */
static int judge_package(const struct sym_hunt *hunt, struct sym_file *file, struct error *err)
{
	return sym_package_has_units(hunt->image, file) ? 0 : -ENOENT;
}

struct sym_file *sym_package_file(struct sym_image *image)
{
	struct sym_hunt hunt = { .image = image, .judge = judge_package };
	const char *recorded = image->recorded.path, *name;

	if (image->sought_package)
		return image->package;
	image->sought_package = true;
	name = sym_format(image, "%s.dwp", basename(recorded));
	if (!name)
		return NULL;
	sym_hunt_kept(&hunt, sym_format(image, ".debug/%s.dwp", image->kept_name));
	sym_hunt_try(&hunt, "%s.dwp", image_path(image->binary->image));
	try_linked_file(&hunt, name);
	if (image->debug)
		sym_hunt_try(&hunt, "%s.dwp", image_path(image->debug->image));
	image->package = hunt.found;
	return image->package;
}

struct visitor {
	sym_file_fn visit;
	void *ctx;
};

static int visit_file(const struct visitor *visitor, const struct sym_file *file, const char *name,
		      const char *suffix, struct error *err)
{
	AUTO_FREE char *path = text_format(".debug/%s%s", name, suffix);

	return path ? visitor->visit(file->image, path, visitor->ctx, err) : error_nomem(err);
}

int sym_for_each_debug_file(struct sym_image *image, const char *copy_name, sym_file_fn visit,
			    void *ctx, struct error *err)
{
	const struct visitor visitor = { .visit = visit, .ctx = ctx };
	/* Kept copies share one folder, where the names in debug links could clash. */
	const char *link = strcmp(copy_name, image->kept_name) ? debug_link(image) : NULL;
	const struct sym_file *dwarf = sym_dwarf_file(image);
	const struct sym_file *shared = dwarf ? sym_shared_debug_file(image, dwarf) : NULL;
	char hex[SYM_HEX_ID_SIZE];
	struct image_id id;
	int ret = 0;

	if (image->debug && link)
		ret = visit_file(&visitor, image->debug, link, "", err);
	else if (image->debug)
		ret = visit_file(&visitor, image->debug, copy_name, ".debug", err);
	if (!ret && shared && image_build_id(shared->image, &id))
		ret = visit_file(&visitor, shared, text_hex(hex, id.bytes, id.size), ".debug", err);
	/* Split units need this section, so without it the units need not be read. */
	if (!ret && dwarf && sym_file_section(dwarf, ".debug_addr") && sym_has_split_units(image) &&
	    sym_package_file(image))
		ret = visit_file(&visitor, image->package, copy_name, ".dwp", err);
	return ret;
}
