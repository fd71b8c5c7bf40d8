/* Copies stacks and other records from one part that is being written into the next. */
#ifndef LIBDB_CARRY_H
#define LIBDB_CARRY_H

#include "libdb/writer.h"
#include "libutil/map.h"
#include "libutil/vec.h"

/* A byte of an image in the part that is copied from. */
struct db_carried_place {
	uint64_t offset;
	db_id image;
};

/* The caller sets the first two, and zeroes the rest. */
struct db_carrier {
	const struct db_writer *from;
	struct db_writer *to;
	struct map copies; /* by the id of the original */
	VEC(struct db_carried_place) places; /* of the frames among them */
};

/* The copy of the record @id, which is no counter, with all that it refers to. 0 if @id is, or if
 * there is no room.
 */
db_id db_carry(struct db_carrier *carrier, db_id id);
/* Adds the recorded names of the frames, and frees what @carrier holds. */
void db_carrier_finish(struct db_carrier *carrier);

#endif
