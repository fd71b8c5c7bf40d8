/* Reads the rings through which programs pass frequent markers: see opscope_markers.h. */
#ifndef LIBCOLLECT_SOURCE_MARKER_RINGS_H
#define LIBCOLLECT_SOURCE_MARKER_RINGS_H

#include "libcollect/source/batch.h"

/* A zeroed set is empty. */
struct marker_rings {
	VEC(struct marker_ring *) all;
};

/* For the @mapping of a ring that was found in /proc, emits the offer that its process will repeat
 * only in a second. It may be using the ring for another collector meanwhile.
 */
void marker_rings_offer(const struct record *mapping, record_fn emit, void *ctx);
/* If @record is an offer, adds its ring to the struct marker_rings at @ctx. */
void marker_rings_take_up(void *ctx, const struct record *record);
/* Takes up the rings that @batch offers, and adds the new markers of all to @held. They are records
 * of mappings, as the kernel would give them, with RECORD_MAP_RELAYED.
 */
void marker_rings_read(struct marker_rings *rings, const struct batch *batch, struct batch *held);
void marker_rings_free(struct marker_rings *rings);

#endif
