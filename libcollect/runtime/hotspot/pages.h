/* A JVM's memory, read in pages that serve every sample from before their reading. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_PAGES_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_PAGES_H

#include "libcollect/runtime/memory.h"

struct hotspot_page;

/* Ready once it has @memory. */
struct hotspot_pages {
	struct memory memory;
	uint64_t sample_time;
	uint64_t now; /* when the present pages began to be read: not before @sample_time */
	struct hotspot_page *slots;
};

/* The reads that follow are for a sample of @time. True if all pages will be read anew. */
bool hotspot_pages_advance(struct hotspot_pages *pages, uint64_t time);
bool hotspot_read(struct hotspot_pages *pages, uint64_t address, void *to, size_t size);
/* An unsigned number of @size bytes, or 0 if it cannot be read. */
uint64_t hotspot_read_number(struct hotspot_pages *pages, uint64_t address, size_t size);
/* False unless it ends within @size bytes. */
bool hotspot_read_string(struct hotspot_pages *pages, uint64_t address, char *to, size_t size);
/* Instructions. Of a JVM that is gone it gives those last read, and zeros for the rest. */
void hotspot_read_code(struct hotspot_pages *pages, uint64_t address, void *to, size_t size);
void hotspot_pages_free(struct hotspot_pages *pages);

#endif
