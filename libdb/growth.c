/* Subtracts earlier readings from a part's counters. */
#include "libdb/growth.h"

#include "libdb/layout.h"

/* The peaks and carries of waits are no sums, so they have no growth. */
static bool is_sum(const struct db_part *part, db_id id)
{
	enum db_type type = part->types[id];

	return type != DB_WAIT_PEAK && type != DB_WAIT_CARRY;
}

static bool is_counter(const struct db_part *part, db_id id)
{
	return id < part->count && part->types[id] < DB_TYPE_END &&
	       db_layouts[part->types[id]].is_counter;
}

static bool is_level(const struct db_part *part, db_id id)
{
	db_id subject = db_part_get(part, counter, id)->subject;

	if (db_part_type(part, subject) != DB_CONTEXT)
		return false;
	return db_part_get(part, event, db_part_get(part, context, subject)->event)->flags &
	       DB_EVENT_LEVEL;
}

/* Moves @reading on, if the counter has grown. */
static void subtract(struct db_part *part, struct db_reading *reading)
{
	struct db_counter *counter = (struct db_counter *)db_head_at(part->units, reading->id);

	if (!is_sum(part, reading->id) || counter->count <= reading->count ||
	    counter->weight < reading->weight) {
		part->types[reading->id] = 0;
		return;
	}
	counter->count -= reading->count;
	counter->weight -= reading->weight;
	reading->count += counter->count;
	reading->weight += counter->weight;
}

int db_part_keep_growth(struct db_part *part, const struct db_readings *earlier,
			struct db_readings *now, struct error *err)
{
	size_t next = 0;

	for (db_id id = DB_FIRST_ID; id < part->count || next < earlier->count; id++) {
		struct db_reading reading = { .id = id };

		if (next < earlier->count && earlier->items[next].id == id)
			reading = earlier->items[next++];
		/* One that could not be read this time keeps its reading. */
		if (is_counter(part, id) && !is_level(part, id))
			subtract(part, &reading);
		if (reading.count && vec_push(now, reading))
			return error_nomem(err);
	}
	return 0;
}
