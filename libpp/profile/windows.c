/* Windows are sorted by thread, depth and time, and sought at each depth in turn. */
#include "libpp/profile/windows.h"

#include <xxhash.h>

uint64_t pp_window_thread(const char *host, uint32_t rank, uint32_t tid)
{
	return XXH3_64bits_withSeed(host, strlen(host), (uint64_t)rank << 32 | tid);
}

static int compare_windows(const void *a, const void *b)
{
	const struct pp_window *x = a, *y = b;

	if (x->thread != y->thread)
		return COMPARE(x->thread, y->thread);
	if (x->depth != y->depth)
		return COMPARE(x->depth, y->depth);
	return COMPARE(x->end, y->end);
}

void pp_windows_sort(struct pp_windows *windows)
{
	vec_sort(&windows->all, compare_windows);
	vec_for_each(window, &windows->all)
		windows->deepest = MAX(windows->deepest, window->depth);
}

/* The index of the first that sorts after @wanted. */
static size_t first_after(const struct pp_windows *windows, const struct pp_window *wanted)
{
	size_t low = 0, high = windows->all.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_windows(&windows->all.items[middle], wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void pp_windows_find(const struct pp_windows *windows, uint64_t thread, uint64_t start,
		     uint64_t end, pp_window_fn visit, void *ctx)
{
	for (uint32_t depth = 0; depth <= windows->deepest; depth++) {
		const struct pp_window wanted = { .thread = thread, .depth = depth, .end = start };

		for (size_t i = first_after(windows, &wanted); i < windows->all.count; i++) {
			const struct pp_window *window = &windows->all.items[i];

			if (window->thread != thread || window->depth != depth ||
			    window->start >= end)
				break;
			visit(window, ctx);
		}
	}
}
