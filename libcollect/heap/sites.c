/* Changes gather here and reach the file once a round, so a block that comes and goes within one
 * costs it little. A new peak visits only the sites that have changed since the last.
 */
#include "libcollect/heap/sites.h"

#include "libdb/label.h"

enum tally {
	TALLY_ALLOCATED, /* but for the next */
	TALLY_SHORT_LIVED,
	TALLY_LIVE,
	TALLY_PEAK,
	TALLIES
};

struct heap_site {
	db_id frame;
	db_id contexts[TALLIES];
	struct heap_amount changes[TALLIES]; /* that the file lacks */
	struct heap_amount since_peak;
	struct heap_site *next_unstored;
	struct heap_site *next_changed;
	bool is_unstored;
	bool has_changed;
};

static bool add_contexts(struct heap_site *site, struct store *store, struct thread *thread,
			 struct stored_sample sample)
{
	static const struct {
		enum heap_event event;
		const char *lifetime;
	} tallies[TALLIES] = {
		[TALLY_ALLOCATED] = { .event = HEAP_EVENT_ALLOCATED, .lifetime = DB_LIFETIME_LONG },
		[TALLY_SHORT_LIVED] = { .event = HEAP_EVENT_ALLOCATED,
					.lifetime = DB_LIFETIME_SHORT },
		[TALLY_LIVE] = { .event = HEAP_EVENT_LIVE },
		[TALLY_PEAK] = { .event = HEAP_EVENT_PEAK },
	};

	for (enum tally tally = 0; tally < TALLIES; tally++) {
		const char *lifetime = tallies[tally].lifetime;

		sample.event = store->config->heap_event + tallies[tally].event;
		sample.labels = 0;
		if (lifetime)
			sample.labels =
				db_label_add_text(store->writer, 0, DB_LABEL_LIFETIME, lifetime);
		site->contexts[tally] = store_context(store, thread, &sample);
		if (!site->contexts[tally] || (lifetime && !sample.labels))
			return false;
	}
	return true;
}

struct heap_site *heap_sites_get(struct heap_sites *sites, struct store *store,
				 struct thread *thread, struct stored_sample sample)
{
	db_id context = store_context(store, thread, &sample);
	uint64_t key = (uint64_t)context << 32 | sample.frame;
	struct heap_site *site = map_get(&sites->by_key, key);

	if (site || !context || !sample.frame)
		return site;
	site = calloc(1, sizeof(*site));
	if (!site)
		return NULL;
	site->frame = sample.frame;
	if (add_contexts(site, store, thread, sample) && !map_put(&sites->by_key, key, site))
		return site;
	free(site);
	return NULL;
}

static void change(struct heap_sites *sites, struct heap_site *site, enum tally tally,
		   struct heap_amount amount)
{
	heap_amount_add(&site->changes[tally], amount);
	if (site->is_unstored)
		return;
	site->is_unstored = true;
	site->next_unstored = sites->unstored;
	sites->unstored = site;
}

static void mark_peak(struct heap_sites *sites)
{
	for (struct heap_site *site = sites->changed_since_peak; site; site = site->next_changed) {
		change(sites, site, TALLY_PEAK, site->since_peak);
		site->since_peak = (struct heap_amount){ 0 };
		site->has_changed = false;
	}
	sites->changed_since_peak = NULL;
	sites->peak = sites->held;
}

static void change_held(struct heap_sites *sites, struct heap_site *site, struct heap_amount amount)
{
	heap_amount_add(&site->since_peak, amount);
	if (!site->has_changed) {
		site->has_changed = true;
		site->next_changed = sites->changed_since_peak;
		sites->changed_since_peak = site;
	}
	sites->held += amount.bytes;
	if (sites->held > sites->peak)
		mark_peak(sites);
}

void heap_sites_count_allocation(struct heap_sites *sites, struct heap_site *site,
				 struct heap_amount amount)
{
	change(sites, site, TALLY_ALLOCATED, amount);
}

void heap_sites_count_short_life(struct heap_sites *sites, struct heap_site *site,
				 struct heap_amount amount)
{
	change(sites, site, TALLY_ALLOCATED, heap_amount_negated(amount));
	change(sites, site, TALLY_SHORT_LIVED, amount);
}

void heap_sites_change_live(struct heap_sites *sites, struct heap_site *site,
			    struct heap_amount amount)
{
	change(sites, site, TALLY_LIVE, amount);
	change_held(sites, site, amount);
}

void heap_sites_abandon(struct heap_sites *sites, struct heap_site *site, struct heap_amount amount)
{
	change_held(sites, site, heap_amount_negated(amount));
}

/* Both counters are made first, so that they agree even as the disk fills. */
static bool store_tally(struct db_writer *writer, struct heap_site *site, enum tally tally)
{
	struct heap_amount *amount = &site->changes[tally];
	db_id context = site->contexts[tally];

	if (!amount->samples && !amount->bytes && !amount->blocks)
		return true;
	if (!db_writer_count(writer, DB_BLOCKS, context, site->frame, 0, 0) ||
	    !db_writer_count(writer, DB_SAMPLE, context, site->frame, amount->samples,
			     amount->bytes))
		return false;
	db_writer_count(writer, DB_BLOCKS, context, site->frame, amount->blocks, 0);
	*amount = (struct heap_amount){ 0 };
	return true;
}

/* What finds no room is kept for the site's next turn, or its frees would count below zero. */
uint64_t heap_sites_store(struct heap_sites *sites, struct store *store)
{
	uint64_t unstored = 0;

	for (struct heap_site *site = sites->unstored; site; site = site->next_unstored) {
		bool is_stored = true;

		for (enum tally tally = 0; tally < TALLIES; tally++)
			if (!store_tally(store->writer, site, tally))
				is_stored = false;
		if (!is_stored)
			unstored++;
		site->is_unstored = false;
	}
	sites->unstored = NULL;
	return unstored;
}

void heap_sites_free(struct heap_sites *sites)
{
	map_for_each(slot, &sites->by_key)
		free(slot->value);
	map_free(&sites->by_key);
}
