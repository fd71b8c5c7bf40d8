/* Holds a folder of kept copies under its limit, by deleting those least lately used. */
#ifndef LIBCOLLECT_STORE_KEPT_ROOM_H
#define LIBCOLLECT_STORE_KEPT_ROOM_H

#include "libutil/error.h"
#include "libutil/vec.h"

struct kept_copy;

/* Set the first two fields, and zero the rest. */
struct kept_room {
	int dir;
	uint64_t limit; /* bytes */

	bool is_listed;
	VEC(struct kept_copy) listed; /* the oldest last */
	uint64_t total; /* bytes, with those that were added since the listing */
	uint64_t added_bytes;
	size_t added_files;
};

/* Makes room for a copy of @size bytes, and counts it. */
int kept_room_reserve(struct kept_room *room, uint64_t size, struct error *err);
void kept_room_free(struct kept_room *room);

#endif
