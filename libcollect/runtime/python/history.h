/* The values that something was seen to have, from which to tell the one that it had in between. */
#ifndef LIBCOLLECT_RUNTIME_PYTHON_HISTORY_H
#define LIBCOLLECT_RUNTIME_PYTHON_HISTORY_H

#include "libutil/util.h"

#define PYTHON_HISTORY_RUNS 8

/* Sightings in a row of one value. */
struct python_run {
	uint64_t value;
	uint64_t first;
	uint64_t last;
	uint32_t count;
};

/* A zeroed one is empty. */
struct python_history {
	struct python_run runs[PYTHON_HISTORY_RUNS]; /* the latest, from the newest */
	uint8_t count;
	/* The last two sightings that lay far apart: of the time between them, little is known. */
	uint64_t blind_from;
	uint64_t blind_until;
};

/* @value is not 0, and @time does not go back. */
void python_history_add(struct python_history *history, uint64_t value, uint64_t time);
/* The value that was seen both before and after @time, of something that changes slowly; or 0. */
uint64_t python_history_steady(const struct python_history *history, uint64_t time);
/* That, or else the only value that has been seen, if that was often enough and early enough. */
uint64_t python_history_at(const struct python_history *history, uint64_t time);

#endif
