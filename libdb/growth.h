/* What a part has gained since an earlier reading, which another process may have made. Unlike a
 * watch, a reader keeps nothing but the counters' values.
 */
#ifndef LIBDB_GROWTH_H
#define LIBDB_GROWTH_H

#include "libdb/part.h"
#include "libutil/vec.h"

/* A counter as it was read. Its id lasts, also when the part is closed. */
struct db_reading {
	db_id id;
	uint32_t reserved;
	uint64_t count;
	uint64_t weight;
};

struct db_readings {
	struct db_reading *items; /* by id */
	size_t count;
	size_t capacity;
};

/* Leaves each counter of @part only its growth since @earlier, and drops those that have none.
 * Those of a level, such as the live heap, stay whole.
 * @now, which starts zeroed, gets the readings for the next time. The caller frees it.
 */
int db_part_keep_growth(struct db_part *part, const struct db_readings *earlier,
			struct db_readings *now, struct error *err);

#endif
