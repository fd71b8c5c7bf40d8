/* Within the pipeline: turns binaries, threads and locations into the records of one sample file.
 * What returns an id returns 0 if the file has no room.
 */
#ifndef LIBCOLLECT_STORE_STORE_H
#define LIBCOLLECT_STORE_STORE_H

#include "libcollect/pipeline.h"
#include "libcollect/task/tasks.h"
#include "libutil/intern.h"

struct db_trace_writer;
struct kernel;

/* As many as one lane has CPUs, as a rule. */
#define STORE_LAST_STACKS 64

/* A caller in a stored stack: its id, and all that went into its record. */
struct stored_caller {
	uint64_t offset;
	uint32_t flags;
	uint32_t line;
	db_id image;
	db_id file;
	db_id caller;
	db_id id;
};

struct last_stack {
	VEC(struct stored_caller) callers; /* from the outermost */
};

struct store {
	const struct pipeline_config *config;
	struct kernel *kernel;
	struct db_writer *writer;
	struct db_trace_writer *trace; /* or NULL */
	uint32_t generation; /* changes with the writer, which retires every noted id */
	uint64_t start;
	db_id *events;
	db_id newest_frame;
	struct last_stack last_stacks[STORE_LAST_STACKS]; /* by the remainder of the CPU's number */
	size_t jit_count; /* processes that may have generated code, by jit.c */
	size_t jit_sites; /* sampled addresses of that code, which still wait for a name */
	uint64_t jit_offsets; /* how many jit.c has given out */
	struct intern notes; /* that the file has */
};

/* A sample whose code and data are in the file, but which is not yet counted. */
struct stored_sample {
	uint64_t time;
	uint64_t period;
	uint32_t cpu;
	uint32_t event;
	db_id frame;
	db_id detail;
	db_id labels; /* beyond its thread's and its region */
};

int store_attach(struct store *store, struct db_writer *writer, uint64_t start, struct error *err);
/* The writer is the caller's. */
void store_free(struct store *store);
db_id store_image(struct store *store, struct binary *binary);
/* @locations run from the innermost frame, whose id it returns. */
db_id store_stack(struct store *store, const struct location *locations, size_t count);
/* The same, but quicker for the callers that it shares with the last such stack of @cpu. */
db_id store_stack_of_cpu(struct store *store, uint32_t cpu, const struct location *locations,
			 size_t count);
/* As db_writer_expect(), for a sample without a stack. */
void store_expect(struct store *store, const struct binary *binary, uint64_t offset);
db_id store_data(struct store *store, const struct location *location,
		 const struct record_sample *sample);
void store_symbol(struct store *store, struct binary *binary, uint64_t offset, uint64_t size,
		  const char *name);
/* The line of one byte of JIT code. */
void store_line(struct store *store, struct binary *binary, uint64_t offset, const char *file,
		uint32_t number);
bool store_sample(struct store *store, struct thread *thread, const struct stored_sample *sample);
db_id store_context(struct store *store, struct thread *thread, const struct stored_sample *sample);
/* Ticks are kept for a thread as a whole. */
db_id store_tick_context(struct store *store, struct thread *thread, uint32_t event);
uint32_t store_tick_at(const struct store *store, uint64_t time);
/* DB_ANY if the recording has no slices. */
uint32_t store_slice_at(const struct store *store, uint64_t time);
/* When the slice and the tick that hold @time are no longer both the same. */
uint64_t store_slice_end(const struct store *store, uint64_t time);
/* Tells the user of a limit of the recording, now and in every report, unless that has been done. */
void store_note(struct store *store, const char *format, ...) PRINTF_LIKE(2, 3);
/* A DB_LOSS or DB_TOTAL. */
void store_count(struct store *store, enum db_type type, const struct record_count *count);
/* Adds to the file's totals of CPU time, which are those of @event. */
void store_coverage(struct store *store, uint32_t event, const struct db_coverage *addition);

static inline uint64_t store_since_start(const struct store *store, uint64_t time)
{
	return time > store->start ? time - store->start : 0;
}

#endif
