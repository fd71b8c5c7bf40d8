/* A function's offset is a hash of its name, so every process and lane gives it the same one. */
#include "libcollect/runtime/function.h"

#include <string.h>
#include <xxhash.h>

/* Far above the offsets that jit.c counts out in the same image. */
#define LEAST_OFFSET (1ULL << 62)

struct runtime_function *runtime_function_new(struct binary *image, const char *name,
					      const char *file)
{
	struct runtime_function *function = calloc(1, sizeof(*function));

	if (!function)
		return NULL;
	function->image = binary_get(image);
	function->offset = LEAST_OFFSET + XXH3_64bits(name, strlen(name)) % LEAST_OFFSET;
	function->name = strdup(name);
	function->file = file ? strdup(file) : NULL;
	if (function->name && (function->file || !file))
		return function;
	runtime_function_free(function);
	return NULL;
}

struct location runtime_function_at(struct runtime_function *function, uint32_t line)
{
	return (struct location){ .binary = function->image,
				  .offset = function->offset,
				  .function = function,
				  .line = line };
}

void runtime_function_free(struct runtime_function *function)
{
	if (!function)
		return;
	binary_put(function->image);
	free(function->name);
	free(function->file);
	free(function);
}
