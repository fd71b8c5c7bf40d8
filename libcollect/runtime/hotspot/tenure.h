/* A method or a blob is read some time after its sample, and something else may have had its
 * address then. Its tenure says for which samples it can be trusted.
 */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_TENURE_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_TENURE_H

#include "libcollect/runtime/hotspot/jvm.h"

/* Times are those of the pages. */
struct hotspot_tenure {
	uint64_t checked_at;
	uint64_t seen_at; /* when a check last found it there */
	uint64_t unloads; /* the JVM's count, just before that */
	uint64_t doubtful_until; /* an earlier sample may be of what was there before */
};

/* For what has just been read for the first time. */
void hotspot_tenure_begin(struct hotspot_jvm *jvm, struct hotspot_tenure *tenure);
/* For what was found in the place of something with another name. */
void hotspot_tenure_succeed(const struct hotspot_jvm *jvm, struct hotspot_tenure *tenure,
			    const struct hotspot_tenure *former);
/* For what has been found again, and cannot have been away. */
void hotspot_tenure_confirm(const struct hotspot_jvm *jvm, struct hotspot_tenure *tenure);
/* For what has been found again, but would look the same if its class had been loaded anew. */
void hotspot_tenure_renew(const struct hotspot_jvm *jvm, struct hotspot_tenure *tenure);
/* Whether the present sample may be of something else. It must have been checked. */
bool hotspot_is_doubtful(const struct hotspot_jvm *jvm, const struct hotspot_tenure *tenure);

#endif
