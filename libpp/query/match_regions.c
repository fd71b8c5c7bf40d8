/* A compiler numbers its outlined functions, so a new region renames others. Those of one parent are
 * paired by their lines if these have stayed, or else by their order if there are as many.
 */
#include "libpp/query/match_regions.h"

#include "libpp/profile/names.h"
#include "libpp/profile/openmp.h"
#include "libutil/text.h"

struct body {
	const char *parent;
	const char *file;
	uint32_t line;
	enum pp_run run;
	const struct pp_symbol *symbol;
	size_t place; /* among the lines of its parent in its run */
};

struct bodies {
	struct body *items;
	size_t count;
	size_t capacity;
};

static void add_bodies(struct bodies *bodies, const struct pp_profile *profile, enum pp_run run)
{
	vec_for_each(item, &profile->names->symbols) {
		const struct pp_parallel_region region = { .body = *item };
		struct sym_line line;

		if (!region.body->function || !pp_outlined_mark(region.body->mangled))
			continue;
		line = pp_parallel_region_line(&region);
		if (line.file)
			must_push(bodies, (struct body){ .parent = pp_parallel_region_parent(
								 profile, &region),
							 .file = basename(line.file),
							 .line = line.line,
							 .run = run,
							 .symbol = region.body });
	}
}

static int compare_parents(const struct body *a, const struct body *b)
{
	return strcmp(a->parent, b->parent) ?: strcmp(a->file, b->file);
}

static int compare_bodies(const void *left, const void *right)
{
	const struct body *a = left, *b = right;

	return compare_parents(a, b) ?: COMPARE(a->line, b->line) ?: COMPARE(a->run, b->run);
}

static bool are_of_one_build(const struct body *first, const struct body *end)
{
	const struct image_id *id = &first->symbol->image->recorded.id;

	for (const struct body *body = first; body < end; body++)
		if (!image_id_equals(id, &body->symbol->image->recorded.id))
			return false;
	return id->size;
}

/* One directive may make several functions, which then share its line. */
static void match_siblings(struct body *first, const struct body *end, pp_region_match_fn *match,
			   void *ctx)
{
	size_t lines[PP_RUNS] = { 0 }, shared = 0, fewer;

	for (struct body *body = first; body < end; body++) {
		bool is_on_last_line = body > first && body[-1].line == body->line;

		if (!is_on_last_line || body[-1].run != body->run)
			lines[body->run]++;
		if (is_on_last_line && body[-1].run != body->run)
			shared++;
		body->place = lines[body->run];
	}
	fewer = MIN(lines[PP_NOW], lines[PP_BASELINE]);
	if (are_of_one_build(first, end) || (shared < fewer && lines[PP_NOW] != lines[PP_BASELINE]))
		return;
	for (const struct body *body = first; body < end; body++) {
		AUTO_FREE char *name = must(text_format("region %zu of %s (%s)",
							shared == fewer ? body->line : body->place,
							body->parent, body->file));

		match(ctx, body->symbol, name);
	}
}

static bool has_both_runs(const struct body *first, const struct body *end)
{
	for (const struct body *body = first; body < end; body++)
		if (body->run != first->run)
			return true;
	return false;
}

void pp_match_regions(const struct pp_selection *const runs[PP_RUNS], pp_region_match_fn *match,
		      void *ctx)
{
	struct bodies bodies = { 0 };

	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		add_bodies(&bodies, runs[run]->profile, run);
	vec_sort(&bodies, compare_bodies);
	for (size_t first = 0, end = 0; first < bodies.count; first = end) {
		while (end < bodies.count &&
		       !compare_parents(&bodies.items[first], &bodies.items[end]))
			end++;
		if (has_both_runs(bodies.items + first, bodies.items + end))
			match_siblings(bodies.items + first, bodies.items + end, match, ctx);
	}
	vec_free(&bodies);
}
