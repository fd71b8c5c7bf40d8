/* The life of a sym_image, and the meaning of recorded offsets. */
#include <stdarg.h>
#include <xxhash.h>

#include "libsym/internal.h"
#include "libutil/text.h"

void sym_warn(struct sym_image *image, const struct error *err)
{
	if (!image->warning.text[0])
		image->warning = *err;
}

const char *sym_format(struct sym_image *image, const char *format, ...)
{
	const char *result;
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return NULL;
	result = intern_string(&image->strings, text);
	free(text);
	return result;
}

const struct sym_ranges *sym_table_get(struct sym_image *image, struct sym_table *table,
				       sym_load_fn load)
{
	struct error err;

	if (table->loaded)
		return &table->ranges;
	table->loaded = true;
	if (load(image, &table->ranges, &err)) {
		error_prefix(&err, "cannot read all about %s", image->path);
		sym_warn(image, &err);
		vec_free(&table->ranges);
	}
	sym_ranges_sort(&table->ranges);
	return &table->ranges;
}

/* Points *@text at the image's own copy. False without memory. */
static bool own(struct sym_image *image, const char **text)
{
	if (!*text)
		return true;
	*text = intern_string(&image->strings, *text);
	return *text;
}

static bool copy_search(struct sym_image *image, const struct sym_search *search)
{
	const char **dirs;
	size_t count = 0;
	bool copied;

	while (search->image_path && search->image_path[count])
		count++;
	dirs = calloc(count + 1, sizeof(*dirs));
	image->search = (struct sym_search){ .archive = search->archive ?: "",
					     .root = search->root ?: "",
					     .image_path = dirs };
	copied = dirs && own(image, &image->search.archive) && own(image, &image->search.root);
	for (size_t i = 0; copied && i < count; i++) {
		dirs[i] = search->image_path[i];
		copied = own(image, &dirs[i]);
	}
	return copied;
}

static const char *kept_name(struct sym_image *image)
{
	const struct sym_recorded *recorded = &image->recorded;
	struct image_identity identity = { .id = recorded->id, .digest = recorded->digest };
	char name[IMAGE_COPY_NAME_SIZE];
	uint64_t seed = recorded->mtime;
	XXH128_canonical_t hash;

	if (recorded->id.size && !recorded->is_unseen)
		return intern_string(&image->strings, image_copy_name(name, &identity));
	/* No recording keeps a copy under such a name, but an archive may. */
	if (recorded->id.size)
		seed = XXH3_64bits(recorded->id.bytes, recorded->id.size);
	XXH128_canonicalFromHash(
		&hash, XXH3_128bits_withSeed(recorded->path, strlen(recorded->path), seed));
	return intern_string(&image->strings, text_hex(name, hash.digest, sizeof(hash.digest)));
}

static int set_up(struct sym_image *image, const struct sym_search *search, struct error *err)
{
	struct sym_recorded *recorded = &image->recorded;

	recorded->path = recorded->path ?: "";
	recorded->id.size = MIN(recorded->id.size, IMAGE_ID_MAX_SIZE);
	image->kept_name = kept_name(image);
	if (!image->kept_name || !copy_search(image, search) || !own(image, &recorded->path) ||
	    !own(image, &recorded->kept_dir) || !own(image, &recorded->own_kept_dir) ||
	    !own(image, &recorded->kernel_release))
		return error_nomem(err);
	return sym_find_binary(image, err);
}

int sym_image_open(struct sym_image **out, const struct sym_recorded *recorded,
		   const struct sym_search *search, struct error *err)
{
	struct sym_image *image = calloc(1, sizeof(*image));
	int ret;

	if (!image)
		return error_nomem(err);
	image->recorded = *recorded;
	ret = set_up(image, search ?: &(struct sym_search){ 0 }, err);
	if (ret) {
		sym_image_close(image);
		return ret;
	}
	*out = image;
	return 0;
}

void sym_image_close(struct sym_image *image)
{
	if (!image)
		return;
	sym_units_free(image);
	sym_go_free(image);
	vec_free(&image->functions.ranges);
	vec_free(&image->labels);
	vec_free(&image->stubs.ranges);
	vec_free(&image->gaps.ranges);
	vec_free(&image->objects.ranges);
	sym_file_close(image->package);
	sym_file_close(image->mini_debug);
	sym_file_close(image->shared_debug);
	sym_file_close(image->debug);
	sym_file_close(image->binary);
	free((void *)image->search.image_path);
	intern_free(&image->strings);
	free(image);
}

const struct image *sym_image_binary(const struct sym_image *image)
{
	return image->binary->image;
}

const char *sym_image_path(const struct sym_image *image)
{
	return image->path;
}

const char *sym_kept_name(const struct sym_image *image)
{
	return image->kept_name;
}

const struct error *sym_image_warning(const struct sym_image *image)
{
	return image->warning.text[0] ? &image->warning : NULL;
}

/* _text opens the first section of code. OProfile, which knows a vmlinux by its modification time
 * alone, measures from .text, and on arm64 and POWER that is the second.
 */
static uint64_t kernel_base(const struct sym_image *image)
{
	bool from_oprofile = !image->recorded.id.size && image->recorded.mtime;
	const struct sym_file *file = image->binary;

	vec_for_each(range, &file->loaded) {
		if (from_oprofile && !strcmp(range->span.name, ".text"))
			return range->span.address;
		if (!from_oprofile && sym_file_is_code(file, range->span.address))
			return range->span.address;
	}
	return 0;
}

bool sym_offset_to_address(struct sym_image *image, uint64_t offset, uint64_t *address)
{
	switch (image->recorded.kind) {
	case SYM_KERNEL:
		*address = kernel_base(image) + offset;
		return sym_file_section_at(image->binary, *address);
	case SYM_MODULE:
		*address = offset;
		return offset < image->binary->module_text_size;
	default:
		return image_offset_to_address(image->binary->image, offset, address);
	}
}

uint16_t sym_image_machine(const struct sym_image *image)
{
	return image->binary->header.e_machine;
}

const uint8_t *sym_code_at(struct sym_image *image, uint64_t address, uint64_t size)
{
	return sym_file_bytes_at(image->binary, address, size);
}
