/* Reads the memory of a process that runs on. What it gives may be half changed, or hostile. */
#ifndef LIBCOLLECT_RUNTIME_MEMORY_H
#define LIBCOLLECT_RUNTIME_MEMORY_H

#include "libutil/util.h"

struct walk;

/* A unit test or a fuzzer gives its own @read. */
struct memory {
	/* How many bytes it could read, or a negative errno. */
	ssize_t (*read)(const struct memory *memory, uint64_t address, void *to, size_t size);
	uint32_t pid;
};

struct memory memory_of_process(uint32_t pid);
/* False unless all of it was read. */
bool memory_read(const struct memory *memory, uint64_t address, void *to, size_t size);
/* Whether the walk's process is live, and its memory may be read at @address. If the system forbids
 * that, a note names the setting, and says that @language will have no frames of its own.
 */
bool memory_is_open(struct walk *walk, uint64_t address, const char *language);

#endif
