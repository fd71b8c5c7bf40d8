/* gotable_walk FILE: asks a Go program's table about each of its functions, for the fuzzer. */
#include <stdio.h>

#include "libimage/gotable.h"
#include "libimage/image.h"
#include "libimage/symbols.h"

#define PLACES 3

static size_t read_image(void *ctx, uint64_t address, void *to, size_t size)
{
	return image_read(ctx, address, to, size);
}

/* Returns how many lines it found. */
static size_t ask(const struct gotable *table, const struct gotable_function *function)
{
	struct gotable_function again;
	struct gotable_inlined inlined;
	size_t found = 0;

	for (uint64_t i = 0; i < PLACES; i++) {
		uint64_t address = function->start + (function->end - function->start) / PLACES * i;
		int32_t frame_size;
		uint32_t line;
		uint64_t file;

		gotable_function_at(table, address, &again);
		gotable_frame_size(table, function, address, &frame_size);
		gotable_inlined(table, function, address, &inlined);
		if (gotable_line(table, function, address, &file, &line))
			found++;
	}
	return found;
}

int main(int argc, char **argv)
{
	struct gotable_function function;
	struct gotable *table = NULL;
	struct image *image;
	struct error err;
	size_t lines = 0;

	if (argc != 2 || image_open(&image, argv[1], &err))
		return 2;
	gotable_open(&table, image_elf(image),
		     (struct gotable_source){ .read = read_image, .ctx = image });
	for (uint32_t i = 0; table && i < gotable_count(table); i++)
		if (gotable_function(table, i, &function))
			lines += ask(table, &function);
	gotable_close(table);
	image_close(image);
	printf("%zu lines\n", lines);
	return lines ? 0 : 1;
}
