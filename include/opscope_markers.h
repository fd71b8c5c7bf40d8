/* SPDX-License-Identifier: MIT */
/* How libopscope tells a collector about pauses and regions.
 *
 * When the environment had OPSCOPE_MARKER_ENV=1 at load, each call maps one executable page of a
 * memfd named OPSCOPE_MARKER_PREFIX + marker, and unmaps it. The kernel's record of that mapping
 * ("/memfd:opscope:pause (deleted)") reaches the collector in time order with the samples.
 *
 * A pause holds for a process and is inherited by its children. Regions belong to a thread and
 * nest; the innermost counts.
 */
#ifndef OPSCOPE_MARKERS_H
#define OPSCOPE_MARKERS_H

#define OPSCOPE_MARKER_ENV "OPSCOPE_MARKERS"
#define OPSCOPE_MARKER_PREFIX "opscope:"
#define OPSCOPE_MARKER_PAUSE "pause"
#define OPSCOPE_MARKER_RESUME "resume"
#define OPSCOPE_MARKER_BEGIN "begin:" /* the region's name follows */
#define OPSCOPE_MARKER_END "end"
#define OPSCOPE_MARKER_MAX_DEPTH 64

#endif
