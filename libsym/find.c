/* Finds the binary that was sampled, and refuses every other build of it. */
#include <inttypes.h>

#include "libimage/cache.h"
#include "libsym/internal.h"
#include "libutil/text.h"

#define SHOWN_ID_BYTES 4
#define OLD_BINARY_REMEDY \
	"Profile it again, or name the folder that holds the old binary with --image-path=DIR."

static bool is_kernel_code(const struct sym_recorded *recorded)
{
	return recorded->kind == SYM_KERNEL || recorded->kind == SYM_MODULE;
}

static int refuse_build(const struct image *file, const struct image_id *wanted, struct error *err)
{
	char has[SYM_HEX_ID_SIZE] = "none", had[SYM_HEX_ID_SIZE];
	struct image_id id;

	if (image_build_id(file, &id))
		text_hex(has, id.bytes, MIN(id.size, SHOWN_ID_BYTES));
	text_hex(had, wanted->bytes, MIN(wanted->size, SHOWN_ID_BYTES));
	if (wanted->is_build_id)
		error_format(err, 0,
			     "cannot use %s: it changed after profiling (build ID %s, recorded %s)",
			     image_path(file), has, had);
	else
		error_format(err, 0, "cannot use %s: its contents changed after profiling",
			     image_path(file));
	error_remedy(err, OLD_BINARY_REMEDY);
	return -ESTALE;
}

static int check_mtime(const struct image *file, uint64_t wanted, struct error *err)
{
	time_t mtime = image_status(file)->st_mtime;

	if ((uint64_t)mtime == wanted)
		return 0;
	error_format(err, 0,
		     "cannot use %s: it changed after profiling (modified at %jd, recorded %" PRIu64
		     ")",
		     image_path(file), (intmax_t)mtime, wanted);
	error_remedy(err,
		     OLD_BINARY_REMEDY " If this is only a copy of it, restore the time with "
				       "touch -d @%" PRIu64 " FILE.",
		     wanted);
	return -ESTALE;
}

static bool is_in(const struct image *file, const char *dir)
{
	return dir && text_starts_with(image_path(file), dir) &&
	       image_path(file)[strlen(dir)] == '/';
}

static bool is_kept_copy(const struct sym_image *image, const struct image *file)
{
	return is_in(file, image->recorded.kept_dir) || is_in(file, image->recorded.own_kept_dir);
}

static int refuse_contents(const struct sym_image *image, const struct image *file,
			   struct error *err)
{
	if (is_kept_copy(image, file)) {
		error_format(err, 0, "cannot use %s, the kept copy of %s: it is damaged",
			     image_path(file), image->recorded.path);
		error_remedy(err,
			     "Profile the same binary or import its pack again, which replaces "
			     "the copy, or name the folder that holds it with --image-path=DIR.");
	} else {
		error_format(
			err, 0,
			"cannot use %s: it changed after profiling, though its build ID did not",
			image_path(file));
		error_remedy(err, OLD_BINARY_REMEDY);
	}
	return -ESTALE;
}

static int check_id(const struct sym_image *image, const struct sym_file *file, struct error *err)
{
	const struct sym_recorded *recorded = &image->recorded;

	if (!is_kernel_code(recorded) && sym_file_lacks_code(file))
		return -ENOENT;
	if (!recorded->id.size)
		return recorded->mtime ? check_mtime(file->image, recorded->mtime, err) : 0;
	if (image_has_id(file->image, &recorded->id))
		return 0;
	if (is_kept_copy(image, file->image) &&
	    !strcmp(basename(image_path(file->image)), image->kept_name))
		return refuse_contents(image, file->image, err);
	return refuse_build(file->image, &recorded->id, err);
}

bool sym_is_known_sound(const struct sym_image *image, const struct image *file)
{
	const struct sym_recorded *recorded = &image->recorded;
	struct image_identity known;

	return image_cache_find(recorded->kept_dir, file, &known) &&
	       known.digest.body == recorded->digest.body &&
	       known.digest.dwarf == recorded->digest.dwarf;
}

/* Accepts the very file that ran. Its DWARF is checked only if a report needs it. */
static int judge_exactly(const struct sym_hunt *hunt, struct sym_file *file, struct error *err)
{
	const struct sym_image *image = hunt->image;
	struct image_digest digest;
	int ret = check_id(image, file, err);

	if (ret || !image->recorded.digest.body || sym_is_known_sound(image, file->image))
		return ret;
	ret = image_digest_body(file->image, &digest, err);
	if (ret)
		return ret;
	if (digest.body != image->recorded.digest.body)
		return refuse_contents(image, file->image, err);
	return 0;
}

/* Accepts any file with the code that ran, such as one that was stripped since. */
static int judge_by_code(const struct sym_hunt *hunt, struct sym_file *file, struct error *err)
{
	struct sym_image *image = hunt->image;
	const struct image_digest *recorded = &image->recorded.digest;
	struct image_digest digest;
	int ret = check_id(image, file, err);

	if (ret || !recorded->body)
		return ret;
	ret = image_digest_body(file->image, &digest, err);
	if (ret || digest.body == recorded->body)
		return ret;
	if (!digest.code || digest.code != recorded->code)
		return refuse_contents(image, file->image, err);
	ret = image_digest_symbols(file->image, &digest, err);
	if (ret)
		return ret;
	image->is_altered = true;
	image->has_foreign_symbols = recorded->symbols && digest.symbols != recorded->symbols;
	return 0;
}

/* Where distributions and `make modules_install` put a kernel's files. */
static void try_installed_kernel(struct sym_hunt *hunt, const char *prefix)
{
	static const struct {
		const char *before, *after; /* the release */
	} kernels[] = {
		{ .before = "/usr/lib/debug/boot/vmlinux-", .after = "" },
		{ .before = "/usr/lib/debug/lib/modules/", .after = "/vmlinux" },
		{ .before = "/lib/modules/", .after = "/build/vmlinux" },
		{ .before = "/boot/vmlinux-", .after = "" },
	};
	static const char *const module_trees[] = { "/usr/lib/debug/lib/modules", "/lib/modules" };
	const struct sym_recorded *recorded = &hunt->image->recorded;
	const char *release = recorded->kernel_release;

	sym_hunt_build_id(hunt, prefix);
	if (!release || !*release || strchr(release, '/'))
		return;
	if (recorded->kind == SYM_KERNEL) {
		for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
			sym_hunt_try(hunt, "%s%s%s%s", prefix, kernels[i].before, release,
				     kernels[i].after);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(module_trees); i++) {
		AUTO_FREE char *tree = text_format("%s/%s", module_trees[i], release);

		if (tree)
			sym_hunt_tree(hunt, prefix, tree, basename(recorded->path));
	}
}

static int explain_absence(const struct sym_hunt *hunt, const char *prefix, struct error *err)
{
	const struct sym_recorded *recorded = &hunt->image->recorded;

	if (recorded->id.is_build_id && recorded->id.size == IMAGE_ID_OF_NO_FILE.size) {
		error_format(err, 0, "cannot use %s: the imported recording does not identify it",
			     recorded->path);
		error_remedy(err, "If it has not changed since, import with --trust-binaries. "
				  "`perf record --buildid-mmap` identifies every binary.");
		return -ENOENT;
	}
	if (hunt->refusal) {
		*err = hunt->why;
		return hunt->refusal == -ESTALE ? -ESTALE : -ENOENT;
	}
	if (recorded->is_unseen && !*prefix && !access(recorded->path, F_OK)) {
		error_format(err, 0,
			     "cannot use %s: the file that ran was changed, gone or unreadable "
			     "before it could be examined",
			     recorded->path);
		error_remedy(err, "Profile it again or, if this is the same file, name its folder "
				  "with --image-path=DIR.");
		return -ESTALE;
	}
	error_format(err, 0, "cannot find %s%s, and the session holds no copy of it",
		     *recorded->path == '/' ? prefix : "", recorded->path);
	if (is_kernel_code(recorded))
		error_remedy(err, "Install the kernel's debug package, or name the folder that "
				  "holds vmlinux and the modules with --image-path=DIR.");
	else if (recorded->kind == SYM_FILE)
		error_remedy(err, "Name the folder that holds it with --image-path=DIR.");
	return -ENOENT;
}

/* A build ID alone is no proof if there is a sign that the file was made again. */
static bool is_unverified(const struct sym_image *image)
{
	const struct sym_recorded *recorded = &image->recorded;
	const struct image *file = image->binary->image;

	if (recorded->is_unseen || (!recorded->id.size && !recorded->mtime))
		return true;
	return recorded->id.is_build_id && !recorded->digest.body && recorded->mtime &&
	       !strcmp(image_path(file), recorded->path) &&
	       (uint64_t)image_status(file)->st_mtime != recorded->mtime;
}

static void warn_unverified(struct sym_image *image)
{
	struct error err;

	error_format(&err, 0, "cannot tell whether %s changed: the recording %s", image->path,
		     image->recorded.id.size ? "has only its build ID" : "does not identify it");
	error_remedy(&err, "If it was rebuilt or upgraded since, its names are wrong.");
	sym_warn(image, &err);
}

static const char *prefix_of(const struct sym_search *search)
{
	return *search->archive ? search->archive : search->root;
}

static void try_local_files(struct sym_hunt *hunt, const char *kept_name)
{
	const struct sym_recorded *recorded = &hunt->image->recorded;
	const struct sym_search *search = &hunt->image->search;
	bool has_path = *recorded->path == '/';

	if (has_path && *search->archive && !recorded->is_unseen)
		sym_hunt_try(hunt, "%s%s", search->archive, recorded->path);
	if (has_path && *search->root)
		sym_hunt_try(hunt, "%s%s", search->root, recorded->path);
	/* Before the original, which a build could overwrite while we read it. */
	sym_hunt_kept(hunt, kept_name);
	if (has_path && !*prefix_of(search) && !recorded->is_unseen)
		sym_hunt_try(hunt, "%s", recorded->path);
	sym_hunt_image_path(hunt, basename(recorded->path));
	if (is_kernel_code(recorded) && recorded->id.size)
		try_installed_kernel(hunt, prefix_of(search));
}

static void try_version_1_copy(struct sym_hunt *hunt)
{
	char name[SYM_HEX_ID_SIZE];
	int refusal = hunt->refusal;

	sym_hunt_kept(hunt, text_hex(name, hunt->id.bytes, hunt->id.size));
	/* Another file under that name is not damaged, and not worth a word. */
	hunt->refusal = refusal;
}

int sym_find_binary(struct sym_image *image, struct error *err)
{
	const struct sym_recorded *recorded = &image->recorded;
	struct sym_hunt hunt = { .image = image, .judge = judge_exactly, .id = recorded->id };
	const char *altered_name = sym_format(image, "%s" SYM_ALTERED_SUFFIX, image->kept_name);

	if (!altered_name)
		return error_nomem(err);
	try_local_files(&hunt, image->kept_name);
	/* A version 1 part of the same session may have kept it, under its build ID. */
	if (recorded->digest.body)
		try_version_1_copy(&hunt);
	hunt.judge = judge_by_code;
	if (recorded->digest.body)
		try_local_files(&hunt, altered_name);
	sym_hunt_debuginfod(&hunt, is_kernel_code(recorded) ? "debuginfod_find_debuginfo" :
							      "debuginfod_find_executable");
	if (!hunt.found)
		return explain_absence(&hunt, prefix_of(&image->search), err);

	image->binary = hunt.found;
	image->path = image_path(hunt.found->image);
	if (is_kept_copy(image, hunt.found->image))
		image->path = recorded->path;
	if (image->is_altered)
		image->kept_name = altered_name;
	if (is_unverified(image))
		warn_unverified(image);
	return 0;
}
