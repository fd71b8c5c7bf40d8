/* When the drain's thread looks at the rings, and when the records are taken from it.
 *
 * These are only rules: they read no clock and take no lock. Times are those of records.
 */
#ifndef LIBCOLLECT_SOURCE_PACE_H
#define LIBCOLLECT_SOURCE_PACE_H

#include "libcollect/record.h"
#include "libcollect/runtime/wishes.h"

#define PACE_NO_TIMEOUT (-1)

struct collect_config;

/* When the taker may be left waiting for more than a fifth of a second. */
enum pace_patience {
	PACE_PROMPT, /* never */
	PACE_PATIENT_IF_IDLE, /* while there are no records at all */
	PACE_PATIENT, /* also while there are only samples */
};

struct pace {
	/* The drain sets these three. */
	uint64_t horizon; /* when the last round began */
	enum pace_patience patience; /* the taker's, when it last began to wait */
	bool is_sampling;

	bool copies_stacks;
	bool reads_commands;
	bool has_urgent;
	int sleep_ms;
	uint64_t sampled_at; /* the horizon of the last round that brought a sample */
	uint64_t stirred_at; /* and that brought a record of a task or a wait */
	uint64_t taken_at;
	uint64_t eager_until;
	uint64_t hasty_until;
	uint64_t fully_hasty_until;
};

void pace_start(struct pace *pace, const struct collect_config *config, uint64_t now);
void pace_note_record(struct pace *pace, const struct record *record);
void pace_note_taking(struct pace *pace);
void pace_hasten(struct pace *pace, enum runtime_haste haste);

/* Whether the thread may leave the rings to the bell. */
bool pace_is_quiet(const struct pace *pace);
/* The thread's wait for its next round, or PACE_NO_TIMEOUT. */
int pace_round_ms(const struct pace *pace, bool is_asleep);
/* Whether the taker should be woken for the @bytes of records that wait. */
bool pace_is_worth_taking(const struct pace *pace, size_t bytes);
/* How much longer the taker waits if it is not woken. */
uint64_t pace_rest_ns(const struct pace *pace, uint64_t now);

#endif
