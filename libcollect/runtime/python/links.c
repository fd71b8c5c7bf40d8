/* Deals a chain out among the loops. As a rule they pair off in order. But a loop that is being
 * entered or left has no frame, and a generator that passes on an exception has no loop.
 */
#include "libcollect/runtime/python/links.h"

/* The links that one loop runs. */
struct group {
	const struct record_link *first;
	const struct record_link *end;
	bool is_whole;
};

bool python_link_is_entry(const struct python_layout *layout, const struct record_link *link)
{
	uint8_t byte = link->words[PYTHON_WORD_STATE] >> layout->frame.entry_at % 8 * 8;

	return layout->entry == PYTHON_ENTRY_EVERY_FRAME || byte >= layout->frame.least_entry;
}

static struct group group_from(const struct python_layout *layout, const struct record_link *first,
			       const struct record_link *end)
{
	struct group group = { .first = first, .end = first };

	while (group.end < end && !group.is_whole)
		group.is_whole = python_link_is_entry(layout, group.end++);
	return group;
}

static bool pair_off(const struct python_loops *loops, const struct python_layout *layout,
		     const struct record_sample *sample)
{
	size_t count = 0;

	if (!loops->is_whole || sample->flags & RECORD_LINKS_CUT)
		return false;
	for (size_t i = 0; i < sample->link_count; i++)
		if (python_link_is_entry(layout, &sample->links[i]))
			count++;
	return count == loops->all.count;
}

static bool runs(const struct python_layout *layout, const struct python_loop *loop,
		 struct group group)
{
	if (group.first == group.end)
		return false;
	if (layout->entry == PYTHON_ENTRY_ON_C_STACK && group.is_whole)
		return group.end[-1].address >= loop->start &&
		       (!loop->end || group.end[-1].address < loop->end);
	/* A frame that the copy does not hold to its end cannot deny it. */
	return !loop->end || python_loop_holds(loop, group.first->address);
}

/* A loop that has only begun still has its caller's registers, and so seems to run its frames. */
static bool is_between_frames(const struct python_loops *loops, const struct python_layout *layout,
			      const struct python_loop *loop, struct group group, struct group next)
{
	const struct python_loop *caller = loop + 1;

	if (caller == loops->all.items + loops->all.count || !caller->end)
		return false;
	return runs(layout, caller, group) && !runs(layout, caller, next);
}

static void give(struct python_loops *loops, struct python_codes *codes, struct python_loop *loop,
		 struct group group)
{
	if (group.is_whole && codes->heap.layout.entry == PYTHON_ENTRY_ON_C_STACK)
		group.end--;
	for (const struct record_link *link = group.first; link < group.end; link++)
		python_loops_place(loops, loop, python_place_of(codes, link));
	if (!group.is_whole)
		python_loops_place(loops, loop, (struct python_place){ 0 });
}

void python_links_deal(struct python_loops *loops, struct python_codes *codes,
		       const struct record_sample *sample)
{
	const struct python_layout *layout = &codes->heap.layout;
	const struct record_link *end =
		sample->link_count ? sample->links + sample->link_count : sample->links;
	struct group group = group_from(layout, sample->links, end);
	bool is_paired =
		layout->entry != PYTHON_ENTRY_ON_C_STACK && pair_off(loops, layout, sample);

	vec_for_each(loop, &loops->all) {
		struct group next = group_from(layout, group.end, end);

		if (!is_paired && is_between_frames(loops, layout, loop, group, next))
			continue;
		if (is_paired || runs(layout, loop, group)) {
			give(loops, codes, loop, group);
			group = next;
		} else if (runs(layout, loop, next)) {
			give(loops, codes, loop, group);
			give(loops, codes, loop, next);
			group = group_from(layout, next.end, end);
		} else {
			python_loops_place(loops, loop, (struct python_place){ 0 });
		}
	}
}
