/* The sources of a live recording, and a thread that does nothing but empty their rings.
 *
 * It never waits for the disk or a binary. What it has copied out waits in a backlog.
 */
#ifndef LIBCOLLECT_SOURCE_DRAIN_H
#define LIBCOLLECT_SOURCE_DRAIN_H

#include "libcollect/source/batch.h"
#include "libcollect/source/pace.h"
#include "libcollect/source/source.h"

struct drain;

/* The record of tasks starts at once, and the samples with drain_enable(). */
int drain_open(struct drain **out, const struct collect_config *config, struct error *err);
void drain_grant(struct drain *drain, const struct runtime_wishes *wishes);
const struct source *drain_sample_source(const struct drain *drain);
/* What the record of waits lacks, as a note for the user; or NULL. */
const char *drain_lacks(const struct drain *drain);
int drain_enable(struct drain *drain, bool on, struct error *err);
/* Fills in perf's part of @time, for @event. */
void drain_count(struct drain *drain, uint32_t event, struct cpu_time *time);
/* These two are as in struct source. */
bool drain_is_enclosed(struct drain *drain);
void drain_leave_enclosure(struct drain *drain);
/* As in source_ops. False if the new cgroup is not sampled. */
bool drain_renew_cgroup(struct drain *drain);
/* Gives counters again to a process that has lost them. False if that is not allowed. */
bool drain_reattach(struct drain *drain, uint32_t pid);

/* Blocks until there are records worth taking, or for as long as @patience allows, but only
 * briefly while a runtime wants haste. False after drain_stop().
 */
bool drain_wait(struct drain *drain, enum pace_patience patience);
/* Swaps the empty @batch for the records so far, and returns the time up to which none is missing.
 * With @now, it first empties the rings and asks the sources for their losses.
 */
uint64_t drain_take(struct drain *drain, struct batch *batch, bool now);
/* Says that the records up to that time have been through the pipeline. */
void drain_note_stored(struct drain *drain, uint64_t horizon);
/* Shows @visit every record of tasks that has been written since, and leaves it for drain_take(). */
void drain_look_ahead(struct drain *drain, record_fn visit, void *ctx);

/* Ends the thread. drain_take() still works. */
void drain_stop(struct drain *drain);
/* Accepts NULL. */
void drain_close(struct drain *drain);

#endif
