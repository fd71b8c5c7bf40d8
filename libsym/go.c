/* Go's names, lines and inlined calls, from the table that its runtime uses. That is there when
 * symbols and DWARF are not, and needs no decompressing when they are.
 */
#include "libimage/gotable.h"
#include "libsym/internal.h"

/* Bounds our recursion. */
#define MAX_DEPTH 1024
#define MAX_STRING (1 << 20)

struct go_instance {
	struct sym_instance instance; /* first; it has no unit */
	uint64_t inside; /* an address at which it is the innermost */
	uint64_t call;
};

/* By segments, as the file may have no section headers. Empty if nothing is loaded there. */
static struct sym_bytes bytes_from(const struct sym_image *image, uint64_t address)
{
	size_t count, file_size = 0;
	const struct image_segment *segments = image_segments(image->binary->image, &count);
	uint8_t *file = (uint8_t *)elf_rawfile(image->binary->elf, &file_size);

	for (size_t i = 0; file && i < count; i++) {
		uint64_t into = address - segments[i].address, offset = segments[i].offset + into;

		if (into < segments[i].size && offset < file_size)
			return (struct sym_bytes){ .data = file + offset,
						   .size = MIN(segments[i].size - into,
							       file_size - offset) };
	}
	return (struct sym_bytes){ 0 };
}

static size_t read_mapped(void *ctx, uint64_t address, void *to, size_t size)
{
	struct sym_bytes bytes = bytes_from(ctx, address);

	if (!bytes.data)
		return 0;
	size = MIN(size, bytes.size);
	memcpy(to, bytes.data, size);
	return size;
}

/* NULL if it is empty or has no end. */
static const char *string_at(const struct sym_image *image, uint64_t address)
{
	struct sym_bytes bytes = bytes_from(image, address);

	if (!bytes.data || !*bytes.data || !memchr(bytes.data, 0, MIN(bytes.size, MAX_STRING)))
		return NULL;
	return (const char *)bytes.data;
}

static const struct gotable *table_of(struct sym_image *image)
{
	struct gotable_source source = { .read = read_mapped, .ctx = image };

	if (!image->sought_go && image->recorded.kind == SYM_FILE)
		gotable_open(&image->go, image->binary->elf, source);
	image->sought_go = true;
	return image->go;
}

static bool function_at(struct sym_image *image, uint64_t address,
			struct gotable_function *function)
{
	return table_of(image) && gotable_function_at(image->go, address, function);
}

int sym_go_add_functions(struct sym_image *image, struct sym_ranges *functions)
{
	const struct gotable *table = table_of(image);
	struct sym_ranges added = { 0 };
	int ret = 0;

	for (uint32_t i = 0; !ret && table && i < gotable_count(table); i++) {
		struct gotable_function function;
		const char *name;

		if (!gotable_function(table, i, &function) ||
		    sym_ranges_find(functions, function.start, NULL))
			continue;
		name = string_at(image, function.name);
		if (name)
			ret = sym_ranges_add(&added, function.start, function.end - function.start,
					     name, 0);
	}
	vec_for_each(range, &added)
		if (!ret)
			ret = sym_ranges_add_symbol(functions, &range->span, range->value);
	vec_free(&added);
	return ret;
}

bool sym_go_describes(struct sym_image *image, uint64_t address)
{
	struct gotable_function function;
	int32_t size;

	return function_at(image, address, &function) &&
	       gotable_frame_size(image->go, &function, function.start, &size);
}

bool sym_go_line_at(struct sym_image *image, uint64_t address, struct sym_line *line)
{
	struct gotable_function function;
	const char *path;
	uint32_t number;
	uint64_t file;

	*line = (struct sym_line){ 0 };
	if (!function_at(image, address, &function) ||
	    !gotable_line(image->go, &function, address, &file, &number))
		return false;
	path = string_at(image, file);
	line->file = path ? intern_string(&image->strings, path) : NULL;
	line->line = line->file ? number : 0;
	return line->file;
}

/* Only one whose index is under @limit, so that no body is its own caller. */
static const struct sym_inlined *instance_at(struct sym_image *image,
					     const struct gotable_function *function,
					     uint64_t address, uint32_t limit, int depth)
{
	struct gotable_inlined found;
	struct go_instance *made;
	const char *name;
	uint64_t key;

	if (depth > MAX_DEPTH || !gotable_inlined(image->go, function, address, &found) ||
	    found.index >= limit)
		return NULL;
	key = (uint64_t)function->index << 32 | found.index;
	made = map_get(&image->go_instances, key);
	if (made)
		return &made->instance.inlined;
	name = string_at(image, found.name);
	made = name ? malloc(sizeof(*made)) : NULL;
	if (!made || map_put(&image->go_instances, key, made)) {
		free(made);
		return NULL;
	}
	*made = (struct go_instance){ .instance.inlined.name = name,
				      .inside = address,
				      .call = found.call };
	made->instance.inlined.caller =
		instance_at(image, function, found.call, found.index, depth + 1);
	return &made->instance.inlined;
}

const struct sym_inlined *sym_go_inlined_at(struct sym_image *image, uint64_t address)
{
	struct gotable_function function;

	if (!function_at(image, address, &function))
		return NULL;
	return instance_at(image, &function, address, UINT32_MAX, 0);
}

bool sym_go_inlined_call(struct sym_image *image, const struct sym_inlined *inlined,
			 struct sym_line *line)
{
	return sym_go_line_at(image, ((const struct go_instance *)inlined)->call, line);
}

const char *sym_go_inlined_file(struct sym_image *image, const struct sym_inlined *inlined)
{
	struct sym_line line;

	sym_go_line_at(image, ((const struct go_instance *)inlined)->inside, &line);
	return line.file;
}

void sym_go_free(struct sym_image *image)
{
	map_for_each(slot, &image->go_instances)
		free(slot->value);
	map_free(&image->go_instances);
	gotable_close(image->go);
}
