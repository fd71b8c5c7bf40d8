/* The real paths of --vmlinux and --image. */
#include "control/paths.h"

#include "libimage/image.h"
#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

static void compare_with_running_kernel(const struct image *image)
{
	struct image_id running = { 0 }, named;

	image_kernel_build_id(NULL, &running);
	if (running.size && image_build_id(image, &named) && !image_has_id(image, &running))
		cli_note("%s is not the running kernel: the build IDs differ", image_path(image));
}

int paths_resolve_vmlinux(struct settings *settings, struct error *err)
{
	const char *path = settings->collect.vmlinux;
	AUTO_FREE char *real = NULL;
	struct image *image;
	int ret;

	if (!path)
		return 0;
	real = realpath(path, NULL);
	if (!real)
		return error_sys(err, "--vmlinux: cannot open %s", path);
	ret = image_open(&image, real, err);
	if (ret == -ENOEXEC) {
		error_format(err, 0, "--vmlinux: %s is not an ELF file; a vmlinuz is compressed",
			     path);
		error_remedy(err, "Name the uncompressed kernel of its debug package, or give "
				  "--vmlinux=none: kernel functions are named without it.");
	}
	if (ret)
		return ret;
	compare_with_running_kernel(image);
	image_close(image);
	return settings_set(settings, "vmlinux", real, err);
}

/* @name is no file here. It may be a glob, or the last part of a path. */
static void note_unlikely_image(const char *name)
{
	AUTO_FREE char *program = NULL;
	AUTO_FREE char *real = NULL;

	if (!*name || strpbrk(name, "*?["))
		return;
	if (*name == '/') {
		cli_note("--image: there is no %s%s at present",
			 file_is_folder(name) ? "binary " : "", name);
		return;
	}
	program = file_find_program(name);
	real = program ? realpath(program, NULL) : NULL;
	if (real && strcmp(basename(real), name))
		cli_note("--image: the command %s runs %s, and only that name would match", name,
			 real);
}

/* The kernel names a mapped file by its real path, and a module by its name alone. NULL for what is
 * to stay as typed, such as a file that is not there yet.
 */
static char *kernels_name_for(const char *name)
{
	const char *file = basename(name);
	char *module;

	if (file_is_folder(name))
		return NULL;
	if (!text_matches(TEXT_GLOBS("?*.ko", "?*.ko.[gx]z", "?*.ko.zst"), file) ||
	    strpbrk(file, "*?["))
		return realpath(name, NULL);
	module = strndup(file, strcspn(file, "."));
	for (char *dash = module ? strchr(module, '-') : NULL; dash; dash = strchr(dash, '-'))
		*dash = '_';
	return module;
}

int paths_resolve_images(struct settings *settings, struct error *err)
{
	AUTO_FREE char *list = NULL;
	int ret = 0;

	if (!settings->collect.image_filter)
		return 0;
	list = strdup(settings->collect.image_filter);
	if (!list)
		return error_nomem(err);
	if (!list[strspn(list, ", ")])
		return error_set(err, EINVAL, "--image: the list names no binary");
	settings_forget(settings, setting_named("image"));
	for (char *rest = list; rest && !ret;) {
		const char *name = text_take_item(&rest);
		AUTO_FREE char *real = kernels_name_for(name);

		if (!real)
			note_unlikely_image(name);
		if (*name)
			ret = settings_append(settings, "image", real ?: name, err);
	}
	return ret;
}
