/* Copies some of a part's samples, with only the records that they need. */
#ifndef LIBDB_PACK_NARROW_H
#define LIBDB_PACK_NARROW_H

#include "libdb/part.h"
#include "libdb/writer.h"

/* Whether to keep a counter whose subject is a context, such as a DB_SAMPLE or a DB_TICK. */
typedef bool (*db_keep_fn)(const struct db_part *part, const struct db_counter *counter, void *ctx);

struct db_narrowing {
	db_keep_fn keep; /* NULL keeps every sample */
	void *ctx;
	/* Drops the label DB_LABEL_COMMAND, and all but the first word of DB_META_COMMAND. */
	bool hides_arguments;
};

/* The facts, events and losses of the recording are always copied. */
int db_part_narrow(const struct db_part *part, const struct db_narrowing *narrowing,
		   struct db_writer *writer, struct error *err);

#endif
