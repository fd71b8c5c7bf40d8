/* Tries the paths where a binary or a debug file may be. */
#include <elfutils/libdwelf.h>
#include <fts.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "libimage/embedded.h"
#include "libsym/internal.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* Distributions install modules as NAME.ko.xz or NAME.ko.zst. */
static int open_compressed(struct image **out, const char *path, struct error *err)
{
	AUTO_CLOSE int packed = file_open_regular(AT_FDCWD, path, 0, err);
	const char *bytes;
	size_t size;
	Elf *elf;
	int fd;

	if (packed < 0)
		return packed;
	fd = memfd_create("module", MFD_CLOEXEC);
	if (fd < 0)
		return error_sys(err, "cannot decompress %s", path);
	elf = dwelf_elf_begin(packed);
	bytes = elf ? elf_rawfile(elf, &size) : NULL;
	/* What is left empty or cut short is refused below. */
	if (bytes)
		file_write_all(fd, bytes, size);
	elf_end(elf);
	return image_open_fd(out, fd, path, err);
}

static int examine(struct sym_hunt *hunt, const char *path, struct error *err)
{
	struct sym_file *file;
	struct image *image;
	int ret = image_open(&image, path, err);

	if (ret == -ENOEXEC && hunt->image->recorded.kind == SYM_MODULE)
		ret = open_compressed(&image, path, err);
	else if (ret == -ENOENT)
		ret = image_embedded_open_path(&image, path, err);
	if (ret)
		return ret;
	ret = sym_file_open(&file, image, err);
	if (ret)
		return ret;
	ret = hunt->judge(hunt, file, err);
	if (ret) {
		sym_file_close(file);
		return ret;
	}
	sym_file_release(file);
	hunt->found = file;
	return 0;
}

void sym_hunt_try(struct sym_hunt *hunt, const char *format, ...)
{
	char path[PATH_MAX];
	struct error err;
	va_list args;
	int length, ret;

	if (hunt->found)
		return;
	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (length < 0 || (size_t)length >= sizeof(path))
		return;
	ret = examine(hunt, path, &err);
	if (ret && ret != -ENOENT && ret != -ENOTDIR && !hunt->refusal) {
		hunt->refusal = ret;
		hunt->why = err;
	}
}

/* The kernel writes the dashes in a module's name as underscores. */
static bool is_module_file(const char *file, const char *module)
{
	for (; *module && *module != '.'; file++, module++)
		if (*file != *module && !(*file == '-' && *module == '_'))
			return false;
	return !strcmp(file, ".ko") || text_starts_with(file, ".ko.");
}

/* perf's cache and its archives have PATH/BUILD-ID/elf. */
static bool is_copy_of_perfs(const FTSENT *entry, const char *name)
{
	return entry->fts_level > 2 && !strcmp(entry->fts_name, "elf") &&
	       !strcmp(entry->fts_parent->fts_parent->fts_name, name);
}

void sym_hunt_tree(struct sym_hunt *hunt, const char *prefix, const char *dir, const char *name)
{
	bool module = hunt->image->recorded.kind == SYM_MODULE;
	AUTO_FREE char *top = NULL;
	FTS *walk;

	if (hunt->found)
		return;
	top = text_format("%s%s%s", prefix, *prefix && *dir != '/' ? "/" : "", dir);
	if (!top)
		return;
	walk = fts_open((char *[]){ top, NULL },
			FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	if (!walk)
		return;
	while (!hunt->found) {
		const FTSENT *entry = fts_read(walk);

		if (!entry)
			break;
		if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
			continue;
		if (!strcmp(entry->fts_name, name) || is_copy_of_perfs(entry, name) ||
		    (module && is_module_file(entry->fts_name, name)))
			sym_hunt_try(hunt, "%s", entry->fts_path);
		else if (text_starts_with(name, entry->fts_name) && name[entry->fts_namelen] == '!')
			sym_hunt_try(hunt, "%s%s", entry->fts_path, name + entry->fts_namelen);
	}
	fts_close(walk);
}

void sym_hunt_image_path(struct sym_hunt *hunt, const char *name)
{
	const struct sym_search *search = &hunt->image->search;

	for (const char *const *dir = search->image_path; *dir; dir++) {
		if (*search->archive)
			sym_hunt_tree(hunt, search->archive, *dir, name);
		sym_hunt_tree(hunt, "", *dir, name);
	}
}

void sym_hunt_kept(struct sym_hunt *hunt, const char *name)
{
	const struct sym_recorded *recorded = &hunt->image->recorded;

	if (name && recorded->own_kept_dir)
		sym_hunt_try(hunt, "%s/%s", recorded->own_kept_dir, name);
	if (name && recorded->kept_dir)
		sym_hunt_try(hunt, "%s/%s", recorded->kept_dir, name);
}

void sym_hunt_build_id(struct sym_hunt *hunt, const char *prefix)
{
	char hex[SYM_HEX_ID_SIZE];

	if (!hunt->id.size || !hunt->id.is_build_id)
		return;
	text_hex(hex, hunt->id.bytes, hunt->id.size);
	sym_hunt_try(hunt, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", prefix, hex, hex + 2);
}
