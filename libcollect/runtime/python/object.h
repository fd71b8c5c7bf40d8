/* Reads Python's objects from a process. Each function fails on what is not of its type. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_OBJECT_H
#define LIBCOLLECT_RUNTIME_PYTHON_OBJECT_H

#include "libcollect/runtime/memory.h"
#include "libcollect/runtime/python/layout.h"

#define PYTHON_TEXT_SIZE 1024

enum python_type {
	PYTHON_CODE,
	PYTHON_STRING,
	PYTHON_BYTES,
	PYTHON_TYPES
};

struct python_heap {
	struct python_layout layout;
	const struct memory *memory;
	/* Each is 0 until an object of it has been met. Their symbols would not do: a program that
	 * embeds Python may have its own copies of the types.
	 */
	uint64_t types[PYTHON_TYPES];
};

/* The start of an object. What was not read is zero. */
struct python_header {
	uint8_t bytes[PYTHON_MOST_HEADER];
};

static inline uint64_t python_word(const void *bytes, size_t at)
{
	uint64_t word;

	memcpy(&word, (const char *)bytes + at, sizeof(word));
	return word;
}

/* Whether a user's object can be there. */
static inline bool python_is_address(uint64_t word)
{
	return word >> 16 && !(word >> 56) && word % sizeof(uint64_t) == 0;
}

/* 0 if it cannot be read. */
uint64_t python_read_word(const struct python_heap *heap, uint64_t address);
/* Reads @size bytes. -ESRCH if the process has ended, and -EINVAL if no such object is there. */
int python_read_object(struct python_heap *heap, uint64_t address, enum python_type type,
		       struct python_header *header, size_t size);
/* False if it is seen to have been freed. */
bool python_is_alive(const struct python_heap *heap, const struct python_header *header);
/* As UTF-8, cut to fit. */
bool python_read_string(struct python_heap *heap, uint64_t address, char text[PYTHON_TEXT_SIZE]);
/* The length of a bytes object, or a negative errno. */
int64_t python_bytes_size(struct python_heap *heap, uint64_t address);

#endif
