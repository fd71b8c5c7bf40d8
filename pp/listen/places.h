/* Where each client's last profile ended, so that its next one begins there. */
#ifndef PP_LISTEN_PLACES_H
#define PP_LISTEN_PLACES_H

#include "libutil/vec.h"

struct place {
	uint64_t client; /* a hash of what tells it from others */
	uint64_t expires; /* on CLOCK_MONOTONIC */
	int mark; /* see stretch.h */
};

/* Those that no scrape is using, the oldest first. Starts zeroed. */
struct places {
	struct place *items;
	size_t count;
	size_t capacity;
};

/* Takes the mark. The oldest go if they are too many or too large. */
void places_put(struct places *places, struct place place);
/* Gives the caller the latest mark of @client, or -1. */
int places_take(struct places *places, uint64_t client);
/* Drops those that expire by @now. */
void places_expire(struct places *places, uint64_t now);

#endif
