/* Within the pipeline: turns the messages of libheap into the three events of the heap. */
#ifndef LIBCOLLECT_HEAP_HEAP_H
#define LIBCOLLECT_HEAP_HEAP_H

#include "libcollect/heap/sites.h"
#include "libcollect/stack/stack.h"

/* The pipeline sets the first five, and zeroes the rest. */
struct heap {
	struct store *store;
	struct stack *stack;
	struct tasks *tasks;
	/* Whether to keep an allocation that @process makes now, in @image. */
	bool (*wants)(void *ctx, const struct process *process, struct binary *image);
	void *ctx;

	struct heap_sites sites;
	struct map owners; /* by pid */
	uint32_t tick; /* that they have all reached */
	/* For the pipeline to take. */
	uint64_t samples;
	uint64_t unstored;
	uint64_t unplaced;
};

/* Fills in HEAP_EVENTS of @events. */
void heap_describe_events(struct pipeline_event *events, uint64_t interval);
/* Takes every record, after the tasks have had it. */
void heap_feed(struct heap *heap, const struct record *record);
/* Stores what has changed. With @is_flush, it also names the programs that are still silent. */
void heap_end_round(struct heap *heap, uint64_t now, bool is_flush);
void heap_free(struct heap *heap);

#endif
