/* Finds the binary that was sampled, and refuses every other build of it. */
#include <inttypes.h>
#include <sys/stat.h>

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
	char has[SYM_KEPT_NAME_SIZE] = "none", had[SYM_KEPT_NAME_SIZE];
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
	struct stat status;

	if (fstat(image_fd(file), &status))
		return error_sys(err, "cannot examine %s", image_path(file));
	if ((uint64_t)status.st_mtime == wanted)
		return 0;
	error_format(err, 0,
		     "cannot use %s: it changed after profiling (modified at %jd, recorded %" PRIu64
		     ")",
		     image_path(file), (intmax_t)status.st_mtime, wanted);
	error_remedy(err,
		     OLD_BINARY_REMEDY " If this is only a copy of it, restore the time with "
				       "touch -d @%" PRIu64 " FILE.",
		     wanted);
	return -ESTALE;
}

/* A debug file has its binary's build ID, but neither its code nor its file offsets. */
static bool lacks_code(const struct sym_file *file)
{
	vec_for_each(section, &file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR && section->header.sh_size)
			return section->header.sh_type == SHT_NOBITS;
	return false;
}

static int judge(const struct sym_hunt *hunt, const struct sym_file *file, struct error *err)
{
	const struct sym_recorded *recorded = &hunt->image->recorded;

	if (!is_kernel_code(recorded) && lacks_code(file))
		return -ENOENT;
	if (recorded->id.size)
		return image_has_id(file->image, &recorded->id) ?
			       0 :
			       refuse_build(file->image, &recorded->id, err);
	return recorded->mtime ? check_mtime(file->image, recorded->mtime, err) : 0;
}

/* Where distributions and `make modules_install` put a kernel's files. */
static void try_installed_kernel(struct sym_hunt *hunt, const char *prefix)
{
	static const char *const kernels[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	static const char *const module_trees[] = { "/usr/lib/debug/lib/modules", "/lib/modules" };
	const struct sym_recorded *recorded = &hunt->image->recorded;
	const char *release = recorded->kernel_release;

	sym_hunt_build_id(hunt, prefix);
	if (!release || !*release || strchr(release, '/'))
		return;
	if (recorded->kind == SYM_KERNEL) {
		for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
			sym_hunt_try(hunt, "%s%s%s%s", prefix, kernels[i][0], release,
				     kernels[i][1]);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(module_trees); i++) {
		AUTO_FREE char *tree = text_format("%s/%s", module_trees[i], release);

		if (tree)
			sym_hunt_tree(hunt, prefix, tree, basename(recorded->path));
	}
}

/* Returns whether the kept copy was taken. */
static bool try_kept_copy(struct sym_hunt *hunt)
{
	const struct sym_image *image = hunt->image;

	if (hunt->found || !image->recorded.kept_dir)
		return false;
	sym_hunt_try(hunt, "%s/%s", image->recorded.kept_dir, image->kept_name);
	return hunt->found;
}

static int explain_absence(const struct sym_hunt *hunt, const char *prefix, struct error *err)
{
	const struct sym_recorded *recorded = &hunt->image->recorded;

	if (hunt->refusal) {
		*err = hunt->why;
		return hunt->refusal == -ESTALE ? -ESTALE : -ENOENT;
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

static void warn_unverified(struct sym_image *image)
{
	struct error err;

	error_format(&err, 0, "cannot tell whether %s changed: the recording does not identify it",
		     image->path);
	error_remedy(&err, "If it was rebuilt or upgraded since, its names are wrong.");
	sym_warn(image, &err);
}

int sym_find_binary(struct sym_image *image, struct error *err)
{
	const struct sym_recorded *recorded = &image->recorded;
	const struct sym_search *search = &image->search;
	const char *prefix = *search->archive ? search->archive : search->root;
	struct sym_hunt hunt = { .image = image, .judge = judge, .id = recorded->id };
	bool has_path = *recorded->path == '/', kept;

	if (has_path && *search->archive)
		sym_hunt_try(&hunt, "%s%s", search->archive, recorded->path);
	if (has_path && *search->root)
		sym_hunt_try(&hunt, "%s%s", search->root, recorded->path);
	/* Before the original, which a build could overwrite while we read it. */
	kept = try_kept_copy(&hunt);
	if (has_path && !*prefix)
		sym_hunt_try(&hunt, "%s", recorded->path);
	sym_hunt_image_path(&hunt, basename(recorded->path));
	if (is_kernel_code(recorded) && recorded->id.size)
		try_installed_kernel(&hunt, prefix);
	sym_hunt_debuginfod(&hunt, is_kernel_code(recorded) ? "debuginfod_find_debuginfo" :
							      "debuginfod_find_executable");
	if (!hunt.found)
		return explain_absence(&hunt, prefix, err);

	image->binary = hunt.found;
	image->path = kept ? recorded->path : image_path(hunt.found->image);
	if (!recorded->id.size && !recorded->mtime)
		warn_unverified(image);
	return 0;
}
