/* All that is known of one JVM. Shared by the files of this folder. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_JVM_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_JVM_H

#include "libcollect/runtime/function.h"
#include "libcollect/runtime/hotspot/layout.h"
#include "libcollect/runtime/hotspot/unloads.h"
#include "libutil/vec.h"

#define HOTSPOT_WORD 8ULL
#define HOTSPOT_MOST_HEAPS 8

struct hotspot_blob;
struct hotspot_port;

struct hotspot_range {
	uint64_t start;
	uint64_t end;
};

/* A part of the code cache. */
struct hotspot_heap {
	struct hotspot_range range;
	uint64_t segment_map;
	unsigned int segment_shift;
};

/* Zeroed, it needs its first three members and then hotspot_jvm_open(). */
struct hotspot_jvm {
	struct hotspot_pages pages;
	const struct hotspot_port *port;
	struct binary *image; /* of its functions */

	struct hotspot_layout layout;
	unsigned int version;
	bool keeps_frame_pointers;
	uint64_t call_stub_return; /* where Java returns to the native code that called it */
	size_t heap_count;
	struct hotspot_heap heaps[HOTSPOT_MOST_HEAPS];
	VEC(struct hotspot_range) method_entries; /* of the interpreter */

	struct hotspot_unloads unloads;
	uint64_t unloads_before_pages; /* their count when the present pages began to be read */

	struct map functions; /* by a hash of name and file. These stay for good */
	size_t function_bytes;
	struct map methods; /* by the address of a Method */
	VEC(struct hotspot_blob *) blobs; /* in order, with no overlap */
	VEC(struct hotspot_blob *) retired; /* replaced, but perhaps still pointed to */
	size_t cached_bytes; /* of those three */
};

/* As hotspot_layout_read(). -EAGAIN also stands for a JVM that has not started yet. */
int hotspot_jvm_open(struct hotspot_jvm *jvm, const uint64_t exports[HS_EXPORT_END],
		     const char **missing);
/* Comes before each question about a sample of @time, and ends the life of earlier answers. */
void hotspot_jvm_begin(struct hotspot_jvm *jvm, uint64_t time);
void hotspot_jvm_close(struct hotspot_jvm *jvm);

/* Counts @bytes against the caches' limit, unless they would pass it. */
bool hotspot_jvm_charge(struct hotspot_jvm *jvm, size_t bytes);
/* The one function with this name and @file, which may be NULL. NULL if there are too many. */
struct runtime_function *hotspot_jvm_function(struct hotspot_jvm *jvm, const char *name,
					      const char *file);

static inline bool hotspot_range_has(struct hotspot_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

static inline bool hotspot_has(const struct hotspot_jvm *jvm, enum hotspot_fact fact)
{
	return jvm->layout.facts[fact].width;
}

static inline uint64_t hotspot_fact(const struct hotspot_jvm *jvm, enum hotspot_fact fact)
{
	return jvm->layout.facts[fact].value;
}

/* A member of @object or, if that is 0, a static variable. 0 if it is absent or unreadable. */
static inline uint64_t hotspot_get(struct hotspot_jvm *jvm, uint64_t object, enum hotspot_fact fact)
{
	return hotspot_read_number(&jvm->pages, object + hotspot_fact(jvm, fact),
				   jvm->layout.facts[fact].width);
}

#endif
