/* What each stack has allocated, still has, and had at the peak. A zeroed set is empty. */
#ifndef LIBCOLLECT_HEAP_SITES_H
#define LIBCOLLECT_HEAP_SITES_H

#include "libcollect/store/store.h"

/* Sums wrap, so a negated amount subtracts. */
struct heap_amount {
	uint64_t samples;
	uint64_t bytes;
	uint64_t blocks;
};

static inline struct heap_amount heap_amount_negated(struct heap_amount amount)
{
	return (struct heap_amount){ .samples = -amount.samples,
				     .bytes = -amount.bytes,
				     .blocks = -amount.blocks };
}

static inline void heap_amount_add(struct heap_amount *sum, struct heap_amount amount)
{
	sum->samples += amount.samples;
	sum->bytes += amount.bytes;
	sum->blocks += amount.blocks;
}

struct heap_site;

struct heap_sites {
	struct map by_key;
	struct heap_site *unstored; /* lists */
	struct heap_site *changed_since_peak;
	uint64_t held; /* bytes, in the processes that are running */
	uint64_t peak;
};

/* For @sample's frame, as @thread is now. NULL without memory or room in the file. */
struct heap_site *heap_sites_get(struct heap_sites *sites, struct store *store,
				 struct thread *thread, struct stored_sample sample);
void heap_sites_count_allocation(struct heap_sites *sites, struct heap_site *site,
				 struct heap_amount amount);
/* For what has been counted as allocated. */
void heap_sites_count_short_life(struct heap_sites *sites, struct heap_site *site,
				 struct heap_amount amount);
void heap_sites_change_live(struct heap_sites *sites, struct heap_site *site,
			    struct heap_amount amount);
/* Its process has ended. It stays live in the profile, but is no part of any later peak. */
void heap_sites_abandon(struct heap_sites *sites, struct heap_site *site,
			struct heap_amount amount);
/* Brings the file's counters up to date. Returns how many sites it had no room for. */
uint64_t heap_sites_store(struct heap_sites *sites, struct store *store);
void heap_sites_free(struct heap_sites *sites);

#endif
