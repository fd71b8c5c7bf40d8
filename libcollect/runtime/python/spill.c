/* Up to 3.11 a loop also keeps the start of its bytecode, in a word that never moves. That names the
 * function. Its instruction pointer is then one of the words that point into that bytecode. The
 * others are left over from earlier calls, and each is ruled out once it is seen to point elsewhere.
 */
#include "libcollect/runtime/python/spill.h"

#define LEAST_LESSONS 8
#define LEAST_CHANGES 2
#define LESSONS_HALVED_AT 1024
#define MOST_MISSED_SHARE 50 /* one in so many */
#define MOST_SITES 4096

struct site {
	bool is_ruled_out[PYTHON_LOOP_WORDS];
};

void python_spills_learn(struct python_spills *spills, const struct python_loop *loop,
			 uint64_t start)
{
	/* An interrupted loop may be between two functions, with only some of its variables set. */
	if (!loop->is_return || !loop->end)
		return;
	if (spills->lessons && start != spills->last_start && spills->changes < LEAST_CHANGES)
		spills->changes++;
	spills->last_start = start;
	spills->lessons++;
	for (size_t i = 0; i < PYTHON_LOOP_WORDS; i++)
		if (loop->words[i] != start)
			spills->misses[i]++;
	if (spills->lessons < LESSONS_HALVED_AT)
		return;
	for (size_t i = 0; i < PYTHON_LOOP_WORDS; i++)
		spills->misses[i] /= 2;
	spills->lessons /= 2;
}

uint64_t python_spills_start(const struct python_spills *spills, const struct python_loop *loop)
{
	uint64_t start = 0;

	if (!loop->is_return || spills->lessons < LEAST_LESSONS || spills->changes < LEAST_CHANGES)
		return 0;
	for (size_t i = 0; i < PYTHON_LOOP_WORDS; i++) {
		if (spills->misses[i] * MOST_MISSED_SHARE > spills->lessons)
			continue;
		if (!loop->words[i] || (start && loop->words[i] != start))
			return 0;
		start = loop->words[i];
	}
	return start;
}

/* NULL if there is no room. */
static struct site *get_site(struct python_spills *spills, uint64_t address)
{
	struct site *site = map_get(&spills->sites, address);

	if (site || spills->sites.count >= MOST_SITES)
		return site;
	site = calloc(1, sizeof(*site));
	if (site && map_put(&spills->sites, address, site)) {
		free(site);
		return NULL;
	}
	return site;
}

uint32_t python_spills_offset(struct python_spills *spills, const struct python_loop *loop,
			      const struct python_code *code)
{
	struct site *site = get_site(spills, loop->site);
	bool is_agreed = true;
	uint32_t found = 0;

	for (size_t i = 0; site && i < PYTHON_LOOP_WORDS; i++) {
		uint64_t offset = loop->words[i] - code->identity.bytecode;

		if (!offset || offset > code->size)
			site->is_ruled_out[i] = true;
		if (site->is_ruled_out[i])
			continue;
		if (found && offset != found)
			is_agreed = false;
		found = offset;
	}
	return is_agreed ? found : 0;
}

void python_spills_free(struct python_spills *spills)
{
	map_for_each(slot, &spills->sites)
		free(slot->value);
	map_free(&spills->sites);
}
