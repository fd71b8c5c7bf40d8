/* SPDX-License-Identifier: MIT */
/* How libopscope tells a collector about pauses and regions.
 *
 * When the environment had OPSCOPE_MARKER_ENV=1 at load, each call maps one executable page of a
 * memfd named OPSCOPE_MARKER_PREFIX + marker, and unmaps it. The kernel's record of that mapping
 * ("/memfd:opscope:pause (deleted)") reaches the collector in time order with the samples.
 *
 * A pause holds for a process and is inherited by its children. Regions belong to a thread and
 * nest; the innermost counts.
 *
 * That takes microseconds, so a process that makes many calls also offers a ring in shared memory,
 * with a marker that names its descriptor. It uses the ring only while a collector says that it
 * reads it and keeps up, so no marker is lost for want of one.
 */
#ifndef OPSCOPE_MARKERS_H
#define OPSCOPE_MARKERS_H

#include <stdint.h>

#define OPSCOPE_MARKER_ENV "OPSCOPE_MARKERS"
#define OPSCOPE_MARKER_PREFIX "opscope:"
#define OPSCOPE_MARKER_PAUSE "pause"
#define OPSCOPE_MARKER_RESUME "resume"
#define OPSCOPE_MARKER_BEGIN "begin:" /* the region's name follows */
#define OPSCOPE_MARKER_END "end"
#define OPSCOPE_MARKER_RING "ring:" /* the number of its descriptor follows */
#define OPSCOPE_MARKER_MAX_DEPTH 64

#define OPSCOPE_RING_NAME "opscope-ring" /* of its memfd */
#define OPSCOPE_RING_MAGIC 0x31474e52 /* "RNG1" */
#define OPSCOPE_RING_SLOTS 32768
/* An offer is repeated this often, for collectors that start later. */
#define OPSCOPE_RING_OFFER_NS 1000000000ULL

struct opscope_ring_slot {
	uint64_t turn; /* its position in the stream + 1; or 0 while it is being written */
	uint64_t time;
	uint32_t tid;
	char marker[108]; /* without the prefix; it ends with a NUL */
};

/* Times are ns on CLOCK_MONOTONIC. */
struct opscope_ring {
	uint32_t magic;
	uint32_t pid;
	uint64_t offered_at;
	uint64_t head;
	/* Collectors write these two. */
	uint64_t tail __attribute__((aligned(64)));
	uint64_t wanted_until;
	struct opscope_ring_slot slots[OPSCOPE_RING_SLOTS] __attribute__((aligned(64)));
};

#endif
