/* Finds blobs through their heap's segment map, and keeps each until another takes its place. */
#include "libcollect/runtime/hotspot/blob.h"

#include <fnmatch.h>

#include "libcollect/runtime/hotspot/method.h"
#include "libcollect/runtime/hotspot/scope.h"

#define FREE_SEGMENT 0xff
/* A map whose blocks were merged has short hops, until HotSpot tidies it. */
#define MOST_HOPS 16384
#define MOST_BLOB_BYTES (64 << 20)
#define MOST_FRAME_WORDS (1 << 17)
#define NAME_SIZE 256
/* The entry_bci of a method that is entered by a call. */
#define INVOCATION_ENTRY (-1)

static const struct {
	const char *glob;
	enum hotspot_blob_kind kind;
} kinds[] = {
	{ .glob = "nmethod", .kind = HOTSPOT_COMPILED },
	{ .glob = "native nmethod", .kind = HOTSPOT_COMPILED },
	{ .glob = "Interpreter", .kind = HOTSPOT_INTERPRETER },
	{ .glob = "vtable chunks", .kind = HOTSPOT_DISPATCH },
	{ .glob = "InlineCacheBuffer", .kind = HOTSPOT_DISPATCH },
	{ .glob = "I2C/C2I adapters", .kind = HOTSPOT_DISPATCH },
	{ .glob = "MethodHandles adapters", .kind = HOTSPOT_DISPATCH },
	{ .glob = "DeoptimizationBlob", .kind = HOTSPOT_DEOPTIMISER },
	{ .glob = "UncommonTrapBlob", .kind = HOTSPOT_DEOPTIMISER },
	{ .glob = "StubRoutines*continuation*", .kind = HOTSPOT_CONTINUATION },
};

static enum hotspot_blob_kind kind_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!fnmatch(kinds[i].glob, name, 0))
			return kinds[i].kind;
	return HOTSPOT_STUB;
}

static const struct hotspot_heap *find_heap(const struct hotspot_jvm *jvm, uint64_t address)
{
	for (size_t i = 0; i < jvm->heap_count; i++)
		if (hotspot_range_has(jvm->heaps[i].range, address))
			return &jvm->heaps[i];
	return NULL;
}

bool hotspot_is_generated(const struct hotspot_jvm *jvm, uint64_t address)
{
	return find_heap(jvm, address);
}

/* The map has a byte for each segment: how far to go back towards the first of its block. */
static uint64_t find_start(struct hotspot_jvm *jvm, const struct hotspot_heap *heap,
			   uint64_t address)
{
	uint64_t segment = (address - heap->range.start) >> heap->segment_shift;

	for (size_t i = 0; i < MOST_HOPS; i++) {
		uint8_t hop;

		if (!hotspot_read(&jvm->pages, heap->segment_map + segment, &hop, sizeof(hop)) ||
		    hop == FREE_SEGMENT || hop > segment)
			break;
		if (!hop)
			return heap->range.start + (segment << heap->segment_shift) +
			       hotspot_fact(jvm, HS_BLOCK_BYTES);
		segment -= hop;
	}
	return 0;
}

/* Up to 22, a compiled method holds all its parts. */
static void read_addresses(struct hotspot_jvm *jvm, uint64_t at, struct hotspot_header *header)
{
	header->entry = hotspot_get(jvm, at, HS_NMETHOD_ENTRY);
	header->deopt_handlers[0] = hotspot_get(jvm, at, HS_NMETHOD_DEOPT);
	header->deopt_handlers[1] = hotspot_get(jvm, at, HS_NMETHOD_HANDLE_DEOPT);
	header->pcs.start = at + hotspot_get(jvm, at, HS_NMETHOD_PCS_OFFSET);
	header->pcs.end = at + hotspot_get(jvm, at, HS_NMETHOD_DEPENDENCIES_OFFSET);
	header->scopes = hotspot_get(jvm, at, HS_NMETHOD_SCOPES);
	header->metadata = at + hotspot_get(jvm, at, HS_NMETHOD_METADATA_OFFSET);
}

/* From 23 its scopes are outside the code cache, and from 25 so is its metadata. */
static void read_offsets(struct hotspot_jvm *jvm, uint64_t at, struct hotspot_header *header)
{
	uint64_t data = hotspot_get(jvm, at, HS_NMETHOD_IMMUTABLE_DATA);

	header->entry = header->code.start + hotspot_get(jvm, at, HS_NMETHOD_ENTRY_OFFSET);
	header->deopt_handlers[0] = at + hotspot_get(jvm, at, HS_NMETHOD_DEOPT_OFFSET);
	header->deopt_handlers[1] = at + hotspot_get(jvm, at, HS_NMETHOD_HANDLE_DEOPT_OFFSET);
	header->scopes = data + hotspot_get(jvm, at, HS_NMETHOD_SCOPES_OFFSET);
	header->pcs.start = data + hotspot_get(jvm, at, HS_NMETHOD_PCS_OFFSET);
	header->pcs.end = header->scopes;
	if (hotspot_has(jvm, HS_NMETHOD_METADATA_OFFSET))
		header->metadata =
			header->code.end + hotspot_get(jvm, at, HS_NMETHOD_METADATA_OFFSET);
	else
		header->metadata = hotspot_get(jvm, at, HS_BLOB_MUTABLE_DATA) +
				   hotspot_get(jvm, at, HS_BLOB_RELOCATION_SIZE);
}

static void read_compiled(struct hotspot_jvm *jvm, uint64_t at, struct hotspot_header *header)
{
	header->method = hotspot_get(jvm, at, HS_NMETHOD_METHOD);
	header->compile_id = hotspot_get(jvm, at, HS_NMETHOD_COMPILE_ID);
	header->original_pc_offset = hotspot_get(jvm, at, HS_NMETHOD_ORIGINAL_PC_OFFSET);
	header->stubs = at + hotspot_get(jvm, at, HS_NMETHOD_STUB_OFFSET);
	if (hotspot_has(jvm, HS_BLOB_CODE))
		read_addresses(jvm, at, header);
	else
		read_offsets(jvm, at, header);
	if ((int32_t)hotspot_get(jvm, at, HS_NMETHOD_ENTRY_BCI) != INVOCATION_ENTRY) {
		header->is_osr = true;
		header->entry = hotspot_get(jvm, at, HS_NMETHOD_OSR_ENTRY);
	}
	/* A native method's wrapper has no stubs, and gives the start of its code. */
	if (header->stubs <= header->entry)
		header->stubs = header->code.end;
}

/* False unless a blob is at @at. */
static bool read_header(struct hotspot_jvm *jvm, uint64_t at, enum hotspot_blob_kind kind,
			struct hotspot_header *header)
{
	uint64_t size = hotspot_get(jvm, at, HS_BLOB_SIZE);
	uint64_t frame_words = hotspot_get(jvm, at, HS_BLOB_FRAME_WORDS);

	if (size > MOST_BLOB_BYTES ||
	    !hotspot_get(jvm, at - hotspot_fact(jvm, HS_BLOCK_BYTES), HS_BLOCK_IS_USED))
		return false;
	*header = (struct hotspot_header){
		.whole = { .start = at, .end = at + size },
		.code.end = at + hotspot_get(jvm, at, HS_BLOB_DATA_OFFSET),
		.name = hotspot_get(jvm, at, HS_BLOB_NAME),
		/* Some stubs give -1. */
		.frame_bytes = frame_words <= MOST_FRAME_WORDS ? frame_words * HOTSPOT_WORD : 0,
	};
	if (hotspot_has(jvm, HS_BLOB_CODE))
		header->code.start = hotspot_get(jvm, at, HS_BLOB_CODE);
	else
		header->code.start = at + hotspot_get(jvm, at, HS_BLOB_CODE_OFFSET);
	if (kind == HOTSPOT_COMPILED)
		read_compiled(jvm, at, header);
	/* The interpreter's is shortened once it is full, and only its size shows that. */
	header->code.end = MIN(header->code.end, header->whole.end);
	return header->code.start > at && header->code.start < header->code.end;
}

static void free_blob(struct hotspot_jvm *jvm, struct hotspot_blob *blob)
{
	map_for_each(slot, &blob->scopes)
		free(slot->value);
	map_free(&blob->scopes);
	free(blob->sites);
	jvm->cached_bytes -= blob->bytes;
	free(blob);
}

static bool describe(struct hotspot_jvm *jvm, struct hotspot_blob *blob, const char *name)
{
	const struct hotspot_method *method;

	if (blob->kind != HOTSPOT_COMPILED) {
		blob->function = hotspot_jvm_function(jvm, name, NULL);
		return blob->function;
	}
	method = hotspot_method_find_live(jvm, blob->header.method);
	if (!method)
		return false;
	blob->function = method->function;
	return hotspot_sites_read(jvm, blob);
}

/* The blob whose code holds @address now, or NULL. */
static struct hotspot_blob *read_blob(struct hotspot_jvm *jvm, const struct hotspot_heap *heap,
				      uint64_t address)
{
	uint64_t at = find_start(jvm, heap, address);
	struct hotspot_header header;
	enum hotspot_blob_kind kind;
	struct hotspot_blob *blob;
	char name[NAME_SIZE];

	if (!hotspot_read_string(&jvm->pages, hotspot_get(jvm, at, HS_BLOB_NAME), name,
				 sizeof(name)))
		return NULL;
	kind = kind_of(name);
	if (!*name || !read_header(jvm, at, kind, &header) ||
	    !hotspot_range_has(header.code, address))
		return NULL;
	blob = malloc(sizeof(*blob));
	if (!blob || !hotspot_jvm_charge(jvm, sizeof(*blob))) {
		free(blob);
		return NULL;
	}
	*blob = (struct hotspot_blob){ .header = header, .kind = kind, .bytes = sizeof(*blob) };
	hotspot_tenure_begin(jvm, &blob->tenure);
	if (describe(jvm, blob, name))
		return blob;
	free_blob(jvm, blob);
	return NULL;
}

/* The index of the first that ends after @address. */
static size_t search(const struct hotspot_jvm *jvm, uint64_t address)
{
	size_t low = 0, high = jvm->blobs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (jvm->blobs.items[middle]->header.whole.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Retires those that it overlaps. False without memory. */
static bool insert(struct hotspot_jvm *jvm, struct hotspot_blob *blob)
{
	size_t first = search(jvm, blob->header.whole.start), after = first;
	struct hotspot_blob **items;

	while (after < jvm->blobs.count &&
	       jvm->blobs.items[after]->header.whole.start < blob->header.whole.end)
		after++;
	if (vec_reserve(&jvm->blobs, jvm->blobs.count + 1) ||
	    vec_reserve(&jvm->retired, jvm->retired.count + after - first))
		return false;
	items = jvm->blobs.items;
	for (size_t i = first; i < after; i++) {
		if (items[i]->function != blob->function)
			hotspot_tenure_succeed(jvm, &blob->tenure, &items[i]->tenure);
		jvm->retired.items[jvm->retired.count++] = items[i];
	}
	memmove(items + first + 1, items + after,
		(jvm->blobs.count - after) * sizeof(struct hotspot_blob *));
	items[first] = blob;
	jvm->blobs.count = jvm->blobs.count + 1 - (after - first);
	return true;
}

static bool is_still_there(struct hotspot_jvm *jvm, struct hotspot_blob *blob)
{
	struct hotspot_header header;

	if (blob->tenure.checked_at == jvm->pages.now)
		return blob->tenure.seen_at == jvm->pages.now;
	blob->tenure.checked_at = jvm->pages.now;
	if (!read_header(jvm, blob->header.whole.start, blob->kind, &header) ||
	    memcmp(&header, &blob->header, sizeof(header)) != 0)
		return false;
	hotspot_tenure_confirm(jvm, &blob->tenure);
	return true;
}

struct hotspot_blob *hotspot_blob_find(struct hotspot_jvm *jvm, uint64_t address)
{
	const struct hotspot_heap *heap = find_heap(jvm, address);
	struct hotspot_blob *blob = NULL, *fresh = NULL;
	size_t index;

	if (!heap)
		return NULL;
	index = search(jvm, address);
	if (index < jvm->blobs.count &&
	    hotspot_range_has(jvm->blobs.items[index]->header.code, address))
		blob = jvm->blobs.items[index];
	if (!blob || !is_still_there(jvm, blob))
		fresh = read_blob(jvm, heap, address);
	if (fresh && !insert(jvm, fresh)) {
		free_blob(jvm, fresh);
		return NULL;
	}
	blob = fresh ?: blob;
	return blob && !hotspot_is_doubtful(jvm, &blob->tenure) ? blob : NULL;
}

void hotspot_blobs_free_retired(struct hotspot_jvm *jvm)
{
	while (jvm->retired.count)
		free_blob(jvm, jvm->retired.items[--jvm->retired.count]);
}

void hotspot_blobs_free(struct hotspot_jvm *jvm)
{
	hotspot_blobs_free_retired(jvm);
	vec_free(&jvm->retired);
	vec_for_each(blob, &jvm->blobs)
		free_blob(jvm, *blob);
	vec_free(&jvm->blobs);
}
