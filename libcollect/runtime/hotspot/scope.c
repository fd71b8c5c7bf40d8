/* A site, HotSpot's PcDesc, leads to a chain of scopes, which is decoded when it is first sampled.
 * A scope begins with its caller's offset, the index of its method and that of its bytecode.
 */
#include "libcollect/runtime/hotspot/scope.h"

#include "libcollect/runtime/hotspot/method.h"
#include "libcollect/runtime/hotspot/stream.h"

#define MOST_PC_BYTES (4 << 20)
#define MOST_SCOPE_BYTES 15
/* With its share of the map. */
#define SCOPE_COST (sizeof(struct scope) + 2 * sizeof(struct map_slot))

struct scope {
	struct runtime_function *function;
	uint32_t line;
	uint32_t caller; /* 0 in the outermost */
};

static bool charge(struct hotspot_jvm *jvm, struct hotspot_blob *blob, size_t bytes)
{
	if (!hotspot_jvm_charge(jvm, bytes))
		return false;
	blob->bytes += bytes;
	return true;
}

bool hotspot_sites_read(struct hotspot_jvm *jvm, struct hotspot_blob *blob)
{
	uint64_t size = blob->header.pcs.end - blob->header.pcs.start;
	uint64_t stride = hotspot_fact(jvm, HS_PC_BYTES);
	uint64_t offset_at = hotspot_fact(jvm, HS_PC_OFFSET);
	uint64_t scope_at = hotspot_fact(jvm, HS_PC_SCOPE);
	size_t count = size / stride;
	AUTO_FREE uint8_t *bytes = NULL;

	if (!count)
		return true;
	if (size > MOST_PC_BYTES || offset_at >= stride || scope_at >= stride ||
	    MAX(offset_at, scope_at) + sizeof(uint32_t) > stride ||
	    !charge(jvm, blob, count * sizeof(*blob->sites)))
		return false;
	bytes = malloc(size);
	blob->sites = calloc(count, sizeof(*blob->sites));
	if (!bytes || !blob->sites ||
	    !hotspot_read(&jvm->pages, blob->header.pcs.start, bytes, size))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct hotspot_site site;

		memcpy(&site.offset, bytes + i * stride + offset_at, sizeof(site.offset));
		memcpy(&site.scope, bytes + i * stride + scope_at, sizeof(site.scope));
		/* Those at both ends only bound HotSpot's search. */
		if (!site.scope)
			continue;
		if (blob->site_count && site.offset < blob->sites[blob->site_count - 1].offset)
			return false;
		blob->sites[blob->site_count++] = site;
	}
	return true;
}

const struct hotspot_site *hotspot_site_find(const struct hotspot_blob *blob, uint64_t pc)
{
	uint64_t offset = pc - blob->header.code.start;
	size_t low = 0, high = blob->site_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (blob->sites[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < blob->site_count ? &blob->sites[low] : NULL;
}

bool hotspot_site_is_at(const struct hotspot_blob *blob, uint64_t pc)
{
	const struct hotspot_site *site = hotspot_site_find(blob, pc);

	return site && site->offset == pc - blob->header.code.start;
}

static bool decode(struct hotspot_jvm *jvm, const struct hotspot_blob *blob, uint32_t offset,
		   struct scope *scope)
{
	uint64_t at = blob->header.scopes + offset;
	struct hotspot_stream stream = { .jvm = jvm, .at = at, .end = at + MOST_SCOPE_BYTES };
	const struct hotspot_method *method;
	uint64_t index, slot;
	uint32_t bci;

	scope->caller = hotspot_stream_unsigned(&stream);
	index = hotspot_stream_unsigned(&stream);
	bci = hotspot_stream_unsigned(&stream);
	if (stream.has_failed || !index || scope->caller >= offset)
		return false;
	/* Both count from 1. A bytecode of 0 stands for the method's entry. */
	slot = blob->header.metadata + (index - 1) * HOTSPOT_WORD;
	method =
		hotspot_method_find_live(jvm, hotspot_read_number(&jvm->pages, slot, HOTSPOT_WORD));
	if (!method)
		return false;
	scope->function = method->function;
	scope->line = hotspot_method_line(method, bci ? bci - 1 : 0);
	return true;
}

static const struct scope *find_scope(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
				      uint32_t offset)
{
	struct scope *scope = map_get(&blob->scopes, offset);

	/* The memory of a blob that has gone may hold another's scopes. */
	if (scope || blob->tenure.seen_at != jvm->pages.now)
		return scope;
	scope = malloc(sizeof(*scope));
	if (scope && decode(jvm, blob, offset, scope) && charge(jvm, blob, SCOPE_COST) &&
	    !map_put(&blob->scopes, offset, scope))
		return scope;
	free(scope);
	return NULL;
}

size_t hotspot_site_expand(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			   const struct hotspot_site *site,
			   struct location locations[HOTSPOT_MOST_INLINED])
{
	uint32_t offset = site ? site->scope : 0;
	size_t count = 0;

	while (offset && count < HOTSPOT_MOST_INLINED) {
		const struct scope *scope = find_scope(jvm, blob, offset);

		if (!scope)
			break;
		locations[count++] = runtime_function_at(scope->function, scope->line);
		offset = scope->caller;
		if (!offset && scope->function == blob->function)
			return count;
	}
	locations[0] = runtime_function_at(blob->function, 0);
	return 1;
}
