/* A loop always has its thread's state at hand, so that is found among the loop's own words. This
 * needs no thread's id, which a container would number differently.
 */
#include "libcollect/runtime/python/threads.h"

#include "libcollect/runtime/python/links.h"

#define MOST_INTERPRETERS 256
#define MOST_THREADS 8192
/* A new thread waits so long at most to be found, and longer the more there are to list. */
#define LISTING_REST_NS (2 * NS_PER_MS)
#define LISTING_REST_EACH_NS (NS_PER_MS / 20)
#define MOST_TRIED 4
#define PAGE 4096

/* Frames that are packed in one page come from one read, and so from nearly one moment. */
struct window {
	uint64_t start;
	size_t size;
	uint8_t bytes[PAGE + PYTHON_MOST_HEADER];
};

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void list_states(struct python_threads *threads, const struct python_heap *heap)
{
	const struct python_layout *layout = &heap->layout;
	uint64_t interpreter = python_read_word(heap, threads->runtime + layout->interpreters_at);

	threads->states.count = 0;
	for (size_t i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
		uint64_t state =
			python_read_word(heap, interpreter + layout->interpreter.threads_at);

		while (state && threads->states.count < MOST_THREADS &&
		       !vec_push(&threads->states, state))
			state = python_read_word(heap, state + layout->thread.next_at);
		interpreter = python_read_word(heap, interpreter + layout->interpreter.next_at);
	}
	vec_sort(&threads->states, compare_addresses);
}

/* NULL if the @size bytes at @address cannot be read. */
static const uint8_t *see(struct window *window, const struct python_heap *heap, uint64_t address,
			  size_t size)
{
	bool is_packed = heap->layout.entry != PYTHON_ENTRY_EVERY_FRAME;

	if (address < window->start || address + size > window->start + window->size) {
		window->start = is_packed ? address / PAGE * PAGE : address;
		window->size = address + size - window->start;
		if (!memory_read(heap->memory, window->start, window->bytes, window->size))
			return NULL;
	}
	return window->bytes + (address - window->start);
}

/* A frame that was popped while it was being read is still there, but what called it has gone on.
 * Within a loop only the innermost frame runs, so any inside one that does are such leftovers.
 */
static bool has_gone_on(const struct python_layout *layout, const struct record_link *link,
			const struct record_link *callee)
{
	return layout->frame.shows_running && !python_link_is_entry(layout, callee) &&
	       (layout->entry != PYTHON_ENTRY_ON_C_STACK || !python_link_is_entry(layout, link)) &&
	       (int32_t)link->words[PYTHON_WORD_STATE] == -1;
}

static void read_chain(struct python_chain *chain, const struct python_heap *heap, uint64_t state)
{
	const struct chain_plan plan = python_layout_plan(&heap->layout, 0);
	size_t size = plan.next_link_at, steps = 0;
	uint64_t address = state;
	struct window window;

	window.start = window.size = 0;
	for (size_t i = 0; i < RECORD_LINK_WORDS; i++)
		size = MAX(size, plan.word_at[i]);
	size += sizeof(uint64_t);
	for (size_t i = 0; i < plan.hop_count; i++)
		address = python_read_word(heap, address + plan.hop_at[i]);
	chain->count = 0;
	for (; python_is_address(address) && steps < PYTHON_MOST_LINKS; steps++) {
		const uint8_t *frame = see(&window, heap, address, size);
		struct record_link link = { .address = address };

		if (!frame)
			break;
		for (size_t i = 0; i < RECORD_LINK_WORDS; i++)
			link.words[i] = python_word(frame, plan.word_at[i]);
		if (chain->count &&
		    has_gone_on(&heap->layout, &link, &chain->links[chain->count - 1]))
			chain->count = 0;
		chain->links[chain->count++] = link;
		address = python_word(frame, plan.next_link_at);
	}
	chain->is_whole = !address;
}

/* A word that is left over from a wait for the GIL may be another thread's state. */
static bool is_of_loops(const struct python_chain *chain, const struct python_loops *loops)
{
	const struct python_loop *outermost = &loops->all.items[loops->all.count - 1];

	for (size_t i = chain->count; i-- > 0;) {
		uint64_t address = chain->links[i].address;

		if (python_loop_holds(outermost, address) ||
		    python_loop_holds(loops->all.items, address) ||
		    (address >= loops->all.items->start && address < outermost->end))
			return true;
	}
	return false;
}

static bool is_listed(const struct python_threads *threads, uint64_t word)
{
	return word && threads->states.count &&
	       bsearch(&word, threads->states.items, threads->states.count, sizeof(word),
		       compare_addresses);
}

/* Returns the state from which it has read @chain, or 0. */
static uint64_t find_state(const struct python_threads *threads, const struct python_heap *heap,
			   const struct python_loops *loops, struct python_chain *chain)
{
	const uint64_t *words = loops->all.items->words;

	for (size_t i = 0, tried = 0; i < PYTHON_LOOP_WORDS && tried < MOST_TRIED; i++) {
		if (!is_listed(threads, words[i]))
			continue;
		read_chain(chain, heap, words[i]);
		if (is_of_loops(chain, loops))
			return words[i];
		tried++;
	}
	return 0;
}

bool python_threads_read(struct python_threads *threads, const struct python_codes *codes,
			 const struct python_loops *loops, const struct record *record,
			 struct python_chain *chain)
{
	struct python_thread *thread = &threads->lately[record->tid % PYTHON_THREADS_KEPT];

	if (thread->tid != record->tid)
		*thread = (struct python_thread){ .tid = record->tid };
	/* Readings in a burst would all show the same, and so pass for a steady state. */
	if (thread->read_at > record->time && record->type == RECORD_SAMPLE)
		return false;
	thread->read_at = codes->now;
	if (python_loop_holds(loops->all.items, thread->state)) {
		read_chain(chain, &codes->heap, thread->state);
		if (is_of_loops(chain, loops))
			return true;
	}
	if (codes->now >= threads->next_listing) {
		list_states(threads, &codes->heap);
		threads->next_listing =
			codes->now + LISTING_REST_NS + threads->states.count * LISTING_REST_EACH_NS;
	}
	thread->state = find_state(threads, &codes->heap, loops, chain);
	return thread->state;
}

void python_threads_free(struct python_threads *threads)
{
	vec_free(&threads->states);
}
