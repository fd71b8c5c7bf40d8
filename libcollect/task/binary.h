/* Whatever code runs from: a file, the vDSO, the kernel, a module or anonymous memory. */
#ifndef LIBCOLLECT_TASK_BINARY_H
#define LIBCOLLECT_TASK_BINARY_H

#include "libcollect/record.h"
#include "libimage/digest.h"
#include "libutil/map.h"

struct heap_operators;
struct runtime_function;
struct runtime_ops;

struct binary {
	enum db_image_kind kind;
	char *path;
	struct image_id id; /* size 0 until it is known */
	struct image *image; /* NULL unless the very file that was mapped could be opened */
	uint64_t embedded_at; /* where it begins in the file that was mapped */
	uint64_t start; /* with end and pid: for anonymous memory */
	uint64_t end;
	uint32_t pid;

	struct image_digest digest; /* with the next, from binary_describe() */
	bool is_proven; /* its identity was read from the very file that was mapped */
	bool is_unseen; /* that file could not be examined */

	unsigned int references;
	bool in_set;
	uint64_t unused_since;
	uint32_t checked_for; /* the last process that was seen to have this file at its path */
	struct cfi_table *cfi;
	struct heap_operators *operators; /* NULL until an allocation asks */
	const struct runtime_ops *runtime; /* that it holds, or NULL */
	bool runtime_is_known;

	/* The store's and image_filter.c's notes. */
	db_id stored;
	uint32_t stored_in;
	bool kept;
	bool filter_known;
	bool passes_filter;
};

/* An address as it is stored. With no binary, the offset is 0. */
struct location {
	struct binary *binary;
	uint64_t offset;
	uint32_t flags; /* enum db_frame_flags */
	/* For code that its runtime has named; otherwise 0 and NULL. */
	uint32_t line;
	struct runtime_function *function;
};

/* The files that processes share. A zeroed set is empty, and not live. */
struct binary_set {
	struct map by_key;
	bool live;
	/* A file that a JIT maps piece by piece is searched for embedded ones only once. */
	uint64_t barren_key;
	uint64_t barren_until;
};

/* Where a JIT may put its code. */
static inline bool binary_is_plain_memory(const struct binary *binary)
{
	return binary->kind == DB_IMAGE_ANON || binary->kind == DB_IMAGE_HEAP;
}

/* These three return a reference, or NULL without memory. */
struct binary *binary_new(enum db_image_kind kind, const char *path);
struct binary *binary_for_map(struct binary_set *set, const struct record *record);
struct binary *binary_get(struct binary *binary);
/* Accepts NULL. */
void binary_put(struct binary *binary);

/* Fills in all of @record but its path. The first call reads the whole file, unless the cache in
 * @cache_dir, which may be NULL, knows it.
 */
void binary_describe(struct binary *binary, const char *cache_dir, struct db_image *record);
/* NULL unless its file is open. */
struct cfi_table *binary_rules(struct binary *binary);

/* Closes the files that nothing has mapped for a while. @now is on the records' clock. */
void binary_set_sweep(struct binary_set *set, uint64_t now);
/* No reference may remain. */
void binary_set_free(struct binary_set *set);

#endif
