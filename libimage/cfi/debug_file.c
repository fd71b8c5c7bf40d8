/* Finds unwind rules that were split off with the debug information. */
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "libimage/cfi/internal.h"
#include "libimage/symbols.h"
#include "libutil/text.h"

#define DEBUG_FOLDER "/usr/lib/debug"

bool cfi_has_debug_frame(const struct image *image)
{
	GElf_Shdr header;

	return image_section(image, ".debug_frame", &header) ||
	       image_section(image, ".zdebug_frame", &header);
}

/* The image chose the path, so only a regular file is opened. */
PRINTF_LIKE(2, 3) static struct image *try_path(const struct image_id *id, const char *format, ...)
{
	struct image *found;
	struct error ignored;
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (image_open(&found, path, &ignored))
		return NULL;
	if (image_has_id(found, id) && cfi_has_debug_frame(found))
		return found;
	image_close(found);
	return NULL;
}

struct image *cfi_debug_file_open(const struct image *image)
{
	static const struct {
		const char *before;
		const char *after;
	} folders[] = {
		{ .before = "", .after = "" },
		{ .before = "", .after = ".debug/" },
		{ .before = DEBUG_FOLDER, .after = "" },
	};
	const char *path = image_path(image), *link;
	char hex[2 * IMAGE_ID_MAX_SIZE + 1];
	struct image *found;
	struct image_id id;
	GElf_Word checksum;

	if (!image_build_id(image, &id))
		return NULL;
	text_hex(hex, id.bytes, id.size);
	found = try_path(&id, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2);
	link = dwelf_elf_gnu_debuglink(image_elf(image), &checksum);
	for (size_t i = 0; !found && link && i < ARRAY_SIZE(folders); i++)
		found = try_path(&id, "%s%.*s%s%s", folders[i].before, (int)(basename(path) - path),
				 path, folders[i].after, basename(link));
	return found;
}
