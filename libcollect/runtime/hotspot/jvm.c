/* Reads what never changes once a JVM has started, and bounds what is kept of the rest. */
#include "libcollect/runtime/hotspot/jvm.h"

#include <xxhash.h>

#include "libcollect/runtime/hotspot/blob.h"
#include "libcollect/runtime/hotspot/method.h"

/* Past the first, the caches are emptied between samples. Nothing passes the second. */
#define USUAL_CACHED_BYTES (48 << 20)
#define MOST_CACHED_BYTES (64 << 20)
#define MOST_FUNCTION_BYTES (64 << 20)
#define MOST_FLAGS 4096
#define LEAST_SEGMENT_SHIFT 4
#define MOST_SEGMENT_SHIFT 12

static bool read_heap(struct hotspot_jvm *jvm, uint64_t address, struct hotspot_heap *heap)
{
	uint64_t memory = address + hotspot_fact(jvm, HS_HEAP_MEMORY);
	uint64_t segment_map = address + hotspot_fact(jvm, HS_HEAP_SEGMENT_MAP);

	heap->range.start = hotspot_get(jvm, memory, HS_SPACE_START);
	heap->range.end = hotspot_get(jvm, memory, HS_SPACE_END);
	heap->segment_map = hotspot_get(jvm, segment_map, HS_SPACE_START);
	heap->segment_shift = hotspot_get(jvm, address, HS_HEAP_SEGMENT_SHIFT);
	return heap->range.start && heap->range.start < heap->range.end &&
	       heap->segment_shift >= LEAST_SEGMENT_SHIFT &&
	       heap->segment_shift <= MOST_SEGMENT_SHIFT;
}

static bool read_heaps(struct hotspot_jvm *jvm)
{
	uint64_t array = hotspot_get(jvm, 0, HS_HEAPS);
	uint64_t items = hotspot_get(jvm, array, HS_ARRAY_ITEMS);
	uint64_t count = hotspot_get(jvm, array, HS_ARRAY_LENGTH);

	if (!count || count > HOTSPOT_MOST_HEAPS)
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t heap =
			hotspot_read_number(&jvm->pages, items + i * HOTSPOT_WORD, HOTSPOT_WORD);

		if (!read_heap(jvm, heap, &jvm->heaps[i]))
			return false;
	}
	jvm->heap_count = count;
	return true;
}

static bool is_flag_on(struct hotspot_jvm *jvm, const char *wanted)
{
	uint64_t flags = hotspot_get(jvm, 0, HS_FLAGS);
	uint64_t count = hotspot_get(jvm, 0, HS_FLAG_COUNT);

	for (size_t i = 0; i < MIN(count, MOST_FLAGS); i++) {
		uint64_t flag = flags + i * hotspot_fact(jvm, HS_FLAG_BYTES);
		char name[64];

		if (hotspot_read_string(&jvm->pages, hotspot_get(jvm, flag, HS_FLAG_NAME), name,
					sizeof(name)) &&
		    !strcmp(name, wanted))
			return hotspot_read_number(&jvm->pages,
						   hotspot_get(jvm, flag, HS_FLAG_VALUE), 1);
	}
	return false;
}

static void count_unloads(struct hotspot_jvm *jvm)
{
	hotspot_unloads_read(jvm);
	jvm->unloads_before_pages = jvm->unloads.count;
}

int hotspot_jvm_open(struct hotspot_jvm *jvm, const uint64_t exports[HS_EXPORT_END],
		     const char **missing)
{
	int ret = hotspot_layout_read(&jvm->layout, &jvm->pages, exports, missing);

	if (ret)
		return ret;
	/* The call stub is generated after everything else here has been set. */
	jvm->call_stub_return = hotspot_get(jvm, 0, HS_CALL_STUB_RETURN);
	jvm->version = hotspot_get(jvm, 0, HS_MAJOR_VERSION);
	if (!jvm->call_stub_return || !jvm->version || !read_heaps(jvm))
		return -EAGAIN;
	jvm->keeps_frame_pointers = is_flag_on(jvm, "PreserveFramePointer");
	hotspot_unloads_open(jvm);
	count_unloads(jvm);
	return 0;
}

static void empty_caches(struct hotspot_jvm *jvm)
{
	hotspot_blobs_free(jvm);
	hotspot_methods_free(jvm);
}

void hotspot_jvm_begin(struct hotspot_jvm *jvm, uint64_t time)
{
	if (hotspot_pages_advance(&jvm->pages, time))
		count_unloads(jvm);
	hotspot_blobs_free_retired(jvm);
	if (jvm->cached_bytes > USUAL_CACHED_BYTES)
		empty_caches(jvm);
}

void hotspot_jvm_close(struct hotspot_jvm *jvm)
{
	empty_caches(jvm);
	map_for_each(slot, &jvm->functions)
		runtime_function_free(slot->value);
	map_free(&jvm->functions);
	vec_free(&jvm->method_entries);
	hotspot_pages_free(&jvm->pages);
	binary_put(jvm->image);
}

bool hotspot_jvm_charge(struct hotspot_jvm *jvm, size_t bytes)
{
	if (bytes > MOST_CACHED_BYTES - jvm->cached_bytes)
		return false;
	jvm->cached_bytes += bytes;
	return true;
}

struct runtime_function *hotspot_jvm_function(struct hotspot_jvm *jvm, const char *name,
					      const char *file)
{
	size_t name_size = strlen(name), file_size = file ? strlen(file) : 0;
	uint64_t key = XXH3_64bits_withSeed(name, name_size, XXH3_64bits(file, file_size));
	struct runtime_function *function = map_get(&jvm->functions, key);

	if (function || jvm->function_bytes > MOST_FUNCTION_BYTES)
		return function;
	function = runtime_function_new(jvm->image, name, file);
	if (!function || map_put(&jvm->functions, key, function)) {
		runtime_function_free(function);
		return NULL;
	}
	jvm->function_bytes += sizeof(*function) + name_size + file_size;
	return function;
}
