/* A part's trace: each sample, wait and region with its time. docs/format.md is the specification.
 *
 * It lies beside the part in numbered files, each a series of compressed blocks that is only ever
 * appended to. Its entries name the part's contexts and frames.
 */
#ifndef LIBDB_TRACE_H
#define LIBDB_TRACE_H

#include "libdb/format.h"
#include "libutil/error.h"

#define DB_TRACE_SUFFIX ".optrace"
#define DB_TRACE_MAGIC 0x3154504f /* "OPT1" */
#define DB_TRACE_MOST_BLOCK_BYTES (1 << 20)

struct db_part;
struct db_writer;

/*
 * kind     time        frame        amount        detail
 * SAMPLE   of it       its stack    its period    0
 * WAIT     of its end  its stack    ns            ns for which it had lasted before this piece
 * WAKING   of it       the waker's  ns it waited  the waker's thread, or 0
 * REGION   of its end  0            ns            how many regions are around it, and the flag below
 * PROCESS  of its end  0            ns            its parent, or 0
 *
 * A region or process that lasts may have entries meanwhile, of which the longest holds.
 */
enum db_trace_kind {
	DB_TRACE_SAMPLE,
	DB_TRACE_WAIT,
	DB_TRACE_WAKING,
	DB_TRACE_REGION,
	DB_TRACE_PROCESS,
	DB_TRACE_KIND_END
};

#define DB_TRACE_UNFINISHED 0x100 /* the program had not ended the region */

struct db_trace_entry {
	enum db_trace_kind kind;
	db_id context;
	db_id frame;
	uint64_t time; /* ns since the part's start. A sample's is kept in whole microseconds */
	uint64_t amount;
	uint64_t detail;
};

/* Its entries follow, compressed. Times are ns since the part's start. */
struct db_trace_block {
	uint32_t magic;
	uint32_t check; /* of the rest of this head, and of what follows it */
	uint32_t size;
	uint32_t count;
	uint64_t opened; /* the trace is whole from here on, if every later block is there */
	uint64_t earliest; /* of the times that its entries cover */
	uint64_t latest;
};

static_assert(sizeof(struct db_trace_block) == 40, "file format");

/* Each field of the entries has a column of variable-length numbers, which compresses well. */
enum db_trace_column {
	DB_TRACE_KINDS,
	DB_TRACE_TIMES, /* the step from the last entry of its kind, with the sign in bit 0 */
	DB_TRACE_CONTEXTS,
	DB_TRACE_FRAMES,
	DB_TRACE_AMOUNTS,
	DB_TRACE_DETAILS,
	DB_TRACE_COLUMNS
};

static inline uint64_t db_trace_time_unit(enum db_trace_kind kind)
{
	return kind == DB_TRACE_SAMPLE ? 1000 : 1;
}

/* When what @entry tells of began, or else the part did. */
static inline uint64_t db_trace_began(const struct db_trace_entry *entry)
{
	if (entry->kind == DB_TRACE_SAMPLE)
		return entry->time;
	return entry->time - MIN(entry->amount, entry->time);
}

/* @bytes holds a block's head and what follows it. */
uint32_t db_trace_check(const struct db_trace_block *bytes);

/* trace_writer.c. One thread at a time may use one. */
struct db_trace_writer;

/* With a @limit in bytes, the oldest files are deleted to keep within it. NULL without memory. */
struct db_trace_writer *db_trace_writer_new(struct db_writer *part, uint64_t limit);
void db_trace_add(struct db_trace_writer *trace, const struct db_trace_entry *entry);
/* Commits the part and writes out what was added: with @is_forced at once, and otherwise if that
 * was last done nearly a second before @now. Returns 0, or the errno by which entries were ever lost.
 */
int db_trace_flush(struct db_trace_writer *trace, uint64_t now, bool is_forced);
/* Writes nothing, so the part may be closed by now. Accepts NULL. */
void db_trace_writer_free(struct db_trace_writer *trace);

/* trace_reader.c */
struct db_trace;

/* NULL if @part has none. */
struct db_trace *db_trace_open(const struct db_part *part);
/* Whether its end is missing, as after a copy that was interrupted. */
bool db_trace_is_short(const struct db_trace *trace);
/* 0, unless its oldest files have been deleted. */
uint64_t db_trace_whole_from(const struct db_trace *trace);
/* Visits at least the entries that reach into the range, block by block, and only those whose ids
 * the part has. Returns how many bytes were damaged; a block that is still being written is not.
 */
typedef void (*db_trace_fn)(const struct db_trace_entry *entry, void *ctx);
uint64_t db_trace_read(const struct db_trace *trace, uint64_t since, uint64_t until,
		       db_trace_fn visit, void *ctx);
/* Accepts NULL. */
void db_trace_close(struct db_trace *trace);

#endif
