/* How often the rings are emptied and their records taken. Each wake-up costs, and so does each wait. */
#include "libcollect/source/pace.h"

#include "libcollect/collector.h"

/* A new mapping's file must be opened soon, before it is deleted or its namespace is gone. Looking
 * this often costs a busy program less than an interrupt for each such record would. Once no task
 * has changed for a while, the thread leaves that to the bell.
 */
#define ROUND_MS 20
#define QUIET_NS (200 * NS_PER_MS)
#define PAUSED_ROUND_MS 250
/* The module's watermark holds many stacks, which may refer to a process's memory. */
#define MODULE_STACKS_SLEEP_MS 100
/* A command line must be read while its process lives. One new process is often the first of many,
 * so for a while after each the rounds come faster.
 */
#define EAGER_ROUND_MS 2
#define EAGER_NS (100 * NS_PER_MS)
/* A runtime that must read a process soon after each sample asks for haste, which lasts a while.
 * The taker then makes the rounds itself, so that one thread wakes for each and not two.
 */
#define FULL_HASTE_REST_NS NS_PER_MS
#define MILD_HASTE_REST_NS (5 * NS_PER_MS)
#define HASTE_NS (50 * NS_PER_MS)
/* Samples alone are handed on this seldom, or by this much. */
#define HAND_OVER_NS (200 * NS_PER_MS)
#define HAND_OVER_BYTES (256 << 10)
/* The longer there has been no record at all, the longer the taker waits, up to this. */
#define LONGEST_REST_NS (600 * NS_PER_MS)
/* Each taking begins with cold caches. So once samples have come alone for a while, and the taker is
 * patient, they wait nearly the second that a crash may lose.
 */
#define STEADY_AFTER_NS NS_PER_SEC
#define STEADY_REST_NS (800 * NS_PER_MS)
#define STEADY_STACKS_BYTES (4 << 20)

void pace_start(struct pace *pace, const struct collect_config *config, uint64_t now)
{
	*pace = (struct pace){ .horizon = now,
			       .is_sampling = config->start_on_exec,
			       .copies_stacks = config->stack_depth,
			       .reads_commands = collect_records_arguments(config),
			       .sleep_ms = PACE_NO_TIMEOUT,
			       .stirred_at = now,
			       .taken_at = now };
	if (config->source == COLLECT_MODULE && pace->copies_stacks)
		pace->sleep_ms = MODULE_STACKS_SLEEP_MS;
	if (config->start_on_exec && pace->reads_commands)
		pace->eager_until = now + EAGER_NS;
}

/* Each calls for a look at its process. An exit may be the detaching of one that runs on. */
static bool is_urgent(const struct record *record)
{
	return record->type == RECORD_MAP || record->type == RECORD_GAP ||
	       (record->type == RECORD_EXIT && record->pid == record->tid);
}

static bool is_new_program(const struct record *record)
{
	return record->type == RECORD_EXEC ||
	       (record->type == RECORD_FORK && record->pid == record->tid);
}

void pace_note_record(struct pace *pace, const struct record *record)
{
	if (record->type == RECORD_SAMPLE) {
		pace->sampled_at = pace->horizon;
		return;
	}
	if (!record_is_count(record))
		pace->stirred_at = pace->horizon;
	if (is_urgent(record) || is_new_program(record))
		pace->has_urgent = true;
	if (is_new_program(record) && pace->reads_commands)
		pace->eager_until = record->time + EAGER_NS;
}

void pace_note_taking(struct pace *pace)
{
	pace->has_urgent = false;
	pace->taken_at = pace->horizon;
}

void pace_hasten(struct pace *pace, enum runtime_haste haste)
{
	pace->hasty_until = pace->horizon + HASTE_NS;
	if (haste == HASTE_FULL)
		pace->fully_hasty_until = pace->hasty_until;
}

static bool is_eager(const struct pace *pace)
{
	return pace->horizon < pace->eager_until;
}

bool pace_is_quiet(const struct pace *pace)
{
	return pace->is_sampling && pace->horizon >= pace->stirred_at + QUIET_NS && !is_eager(pace);
}

int pace_round_ms(const struct pace *pace, bool is_asleep)
{
	if (is_asleep)
		return pace->sleep_ms;
	if (!pace->is_sampling)
		return PAUSED_ROUND_MS;
	return is_eager(pace) ? EAGER_ROUND_MS : ROUND_MS;
}

static bool is_steady(const struct pace *pace)
{
	return pace->patience == PACE_PATIENT &&
	       pace->horizon >= pace->stirred_at + STEADY_AFTER_NS;
}

bool pace_is_worth_taking(const struct pace *pace, size_t bytes)
{
	size_t enough =
		pace->copies_stacks && is_steady(pace) ? STEADY_STACKS_BYTES : HAND_OVER_BYTES;

	return pace->has_urgent || bytes >= enough || (bytes && is_eager(pace));
}

static uint64_t whole_rest_ns(const struct pace *pace)
{
	uint64_t latest = MAX(pace->sampled_at, pace->stirred_at);
	uint64_t idle = pace->patience == PACE_PROMPT ? 0 : pace->horizon - latest;

	if (pace->horizon < pace->fully_hasty_until)
		return FULL_HASTE_REST_NS;
	if (pace->horizon < pace->hasty_until)
		return MILD_HASTE_REST_NS;
	if (is_steady(pace))
		return STEADY_REST_NS;
	return MAX(HAND_OVER_NS, MIN(idle / 2, LONGEST_REST_NS));
}

uint64_t pace_rest_ns(const struct pace *pace, uint64_t now)
{
	uint64_t rest = whole_rest_ns(pace);

	return rest - MIN(now - pace->taken_at, rest);
}
