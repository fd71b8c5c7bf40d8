/* Two sightings that agree prove nothing of what changes faster than it is looked at. That shows
 * as brief runs, whose share of the sightings estimates how often an answer would be wrong.
 */
#include "libcollect/runtime/python/history.h"

#include <string.h>

#define LEAST_LONG_RUN 4
#define MOST_BRIEF_SHARE 100 /* one in so many */
#define LEAST_FOR_ONLY_VALUE 3
#define BLIND_NS (20 * NS_PER_MS)
/* A run holds for a blind time within it only if it is so many times as long. */
#define LEAST_RUN_PER_BLIND 10

void python_history_add(struct python_history *history, uint64_t value, uint64_t time)
{
	struct python_run *run = history->runs;

	if (history->count && time - run->last > BLIND_NS) {
		history->blind_from = run->last;
		history->blind_until = time;
	}
	if (run->value != value) {
		memmove(run + 1, run, sizeof(history->runs) - sizeof(*run));
		*run = (struct python_run){ .value = value, .first = time };
		history->count = MIN(history->count + 1, PYTHON_HISTORY_RUNS);
	}
	run->last = time;
	if (run->count < UINT32_MAX)
		run->count++;
}

/* The newest run may yet grow. */
static bool flickers(const struct python_history *history)
{
	uint64_t brief = 0, all = history->runs->count;

	for (size_t i = 1; i < history->count; i++) {
		all += history->runs[i].count;
		if (history->runs[i].count < LEAST_LONG_RUN)
			brief += history->runs[i].count;
	}
	return brief * MOST_BRIEF_SHARE > all;
}

/* After so long a run, what went before is of another phase of the program. */
static bool outweighs_flicker(const struct python_run *run)
{
	return run->count >= MOST_BRIEF_SHARE / 2;
}

uint64_t python_history_steady(const struct python_history *history, uint64_t time)
{
	bool is_blind = time > history->blind_from && time < history->blind_until;

	for (const struct python_run *run = history->runs; run < history->runs + history->count;
	     run++) {
		if (time < run->first || time > run->last)
			continue;
		if (run->count < LEAST_LONG_RUN)
			return 0;
		if (history->count > 1 && is_blind &&
		    run->last - run->first <
			    LEAST_RUN_PER_BLIND * (history->blind_until - history->blind_from))
			return 0;
		return outweighs_flicker(run) || !flickers(history) ? run->value : 0;
	}
	return 0;
}

uint64_t python_history_at(const struct python_history *history, uint64_t time)
{
	const struct python_run *run = history->runs;

	if (history->count == 1 && run->count >= LEAST_FOR_ONLY_VALUE &&
	    time + BLIND_NS >= run->first)
		return run->value;
	return python_history_steady(history, time);
}
