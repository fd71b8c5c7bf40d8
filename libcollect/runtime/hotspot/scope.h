/* The methods and lines that an address in a compiled method stands for. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_SCOPE_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_SCOPE_H

#include "libcollect/runtime/hotspot/blob.h"

/* Method handles are inlined far beyond -XX:MaxInlineLevel. */
#define HOTSPOT_MOST_INLINED 256

/* Fills in the blob's sites. */
bool hotspot_sites_read(struct hotspot_jvm *jvm, struct hotspot_blob *blob);
/* The first at or after @pc, or NULL. */
const struct hotspot_site *hotspot_site_find(const struct hotspot_blob *blob, uint64_t pc);
bool hotspot_site_is_at(const struct hotspot_blob *blob, uint64_t pc);
/* Gives the innermost first, and returns how many. If @site is NULL or cannot be read, that is the
 * blob's own method, with no line.
 */
size_t hotspot_site_expand(struct hotspot_jvm *jvm, struct hotspot_blob *blob,
			   const struct hotspot_site *site,
			   struct location locations[HOTSPOT_MOST_INLINED]);

#endif
