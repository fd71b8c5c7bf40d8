/* Recognises the runtime, whose processes keep their native frames. */
#include <string.h>

#include "libcollect/runtime/runtime.h"
#include "libimage/symbols.h"

static bool recognises(const struct binary *binary, bool is_program)
{
	return strstr(binary->path, "python");
}

static struct runtime *attach(struct walk *walk, struct binary *binary, uint64_t bias)
{
	return NULL;
}

const struct runtime_ops runtime_python = { .recognises = recognises, .attach = attach };
