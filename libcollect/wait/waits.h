/* Within the pipeline: turns context switches into time spent waiting, by stack and cause. */
#ifndef LIBCOLLECT_WAIT_WAITS_H
#define LIBCOLLECT_WAIT_WAITS_H

#include "libcollect/wait/peek.h"
#include "libcollect/stack/stack.h"

/* The pipeline fills in the fields up to is_blind, and zeroes the rest. */
struct waits {
	struct store *store;
	struct stack *stack;
	struct tasks *tasks;
	/* When the waits of @process were last to be kept: 0 for never, and UINT64_MAX while they are. */
	uint64_t (*wanted_until)(void *ctx, const struct process *process);
	/* A count that grows while it is paused. */
	uint64_t (*paused_ns)(void *ctx, const struct process *process, uint64_t time);
	void *ctx;

	bool is_blind; /* switches may be missing */
	uint64_t unstored; /* pieces of waits for which the file had no room */
	struct map functions; /* by address in the kernel */
	struct map devices; /* their names, by number */
	struct peek_requests requests;
};

/* Applies any record: most types mean nothing to it. The tasks have seen it already. */
void waits_feed(struct waits *waits, const struct record *record);
/* Just before @process pauses or resumes: stores its waits so far, unless it does that too often. */
void waits_note_pause(struct waits *waits, struct process *process, uint64_t time);
/* Stores the time so far of each wait that has lasted a second, or with @all of every wait. Adds to
 * waits->requests the threads that are worth a look.
 */
void waits_end_round(struct waits *waits, uint64_t now, bool all);
/* The store has left @from for another file, which gets the waits that are under way. Unless they
 * @are_counted already in its session, it counts them again.
 */
void waits_carry_over(struct waits *waits, const struct db_writer *from, bool are_counted);
void waits_free(struct waits *waits);

#endif
