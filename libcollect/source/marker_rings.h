/* Reads the rings through which programs pass frequent markers: see opscope_markers.h. */
#ifndef LIBCOLLECT_SOURCE_MARKER_RINGS_H
#define LIBCOLLECT_SOURCE_MARKER_RINGS_H

#include "libcollect/source/batch.h"

/* A zeroed set is empty. */
struct marker_rings {
	VEC(struct marker_ring *) all;
};

/* Takes up the rings that @batch offers, and adds the new markers of all to @held. They are records
 * of mappings, as the kernel would give them, with RECORD_MAP_RELAYED.
 */
void marker_rings_read(struct marker_rings *rings, const struct batch *batch, struct batch *held);
void marker_rings_free(struct marker_rings *rings);

#endif
