/* Within the collector: the rings of some CPUs, their pipeline and their part, with two threads.
 * Lanes share nothing but the keeper, so each follows every task for itself.
 */
#ifndef LIBCOLLECT_LANE_H
#define LIBCOLLECT_LANE_H

#include "libcollect/collector.h"

struct db_writer;
struct keeper;
struct lane;

/* One moment on two clocks. The lanes' parts share it, so that their time slices line up. */
struct lane_start {
	uint64_t on_records_clock;
	uint64_t since_1970;
};

/* Paused, and with no part. @config and @keeper, which may be NULL, must outlive it. */
int lane_open(struct lane **out, const struct collect_config *config, struct keeper *keeper,
	      struct error *err);
/* Ends its part, if any, and goes on in @writer, which it takes. After a failure the old part is
 * still in use.
 */
int lane_begin_part(struct lane *lane, struct db_writer *writer, struct lane_start start,
		    struct error *err);
bool lane_has_lost_part(const struct lane *lane);
int lane_restore_part(struct lane *lane, int session, struct error *err);
int lane_enable(struct lane *lane, bool on, struct error *err);
/* Once the counters have started, and before they stop: between the two, CPU time is counted. */
void lane_note_started(struct lane *lane);
void lane_note_stopped(struct lane *lane);
/* Stores every sample so far, and waits for the disk. */
int lane_flush(struct lane *lane, struct error *err);
void lane_add_stats(struct lane *lane, struct collect_stats *sum);
void lane_add_note(struct lane *lane, const char *note);
void lane_note_status(struct lane *lane, int status);
/* Stores what is pending, adds to @sum and frees. If @sum is NULL, the part is deleted instead. */
void lane_close(struct lane *lane, struct collect_stats *sum);

#endif
