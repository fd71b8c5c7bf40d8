/* A compiler numbers the lambdas of a function, so a new one renames others, and the templates that
 * take them. Functions whose names differ only in such numbers are a family. Nothing tells which
 * was which, so a family is compared as a whole once a busy member is missing from one build.
 */
#include "libpp/query/match_lambdas.h"

#include <ctype.h>

#include "libpp/profile/names.h"
#include "libpp/profile/stacks.h"
#include "libutil/text.h"

/* Chance leaves this many samples all in one of two equal runs once in 500. */
#define BUSY_SAMPLES 10

struct member {
	const char *family;
	const char *stem;
	enum pp_run run;
	const struct pp_symbol *symbol;
};

struct members {
	struct member *items;
	size_t count;
	size_t capacity;
};

/* The samples under each symbol of a run, counted when first wanted. */
struct totals {
	const struct pp_selection *run;
	uint64_t *by_symbol;
};

/* Whether a lambda's number follows @start. They are g++'s and Rust's, clang's, and Go's. */
static bool precedes_number(const char *start)
{
	static const char *const marks[] = { "#", "$_", ".func", ".gowrap", ".deferwrap", "*." };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (text_ends_with(start, marks[i]))
			return true;
	return false;
}

/* @stem with a star for each number of a lambda, or NULL if it has none. */
static const char *family_of(const struct pp_profile *profile, const char *stem)
{
	AUTO_FREE char *family = must_allocate(char, strlen(stem) + 1);
	char *to = family;
	bool has_number = false;

	for (const char *at = stem; *at;) {
		if (isdigit((unsigned char)*at) && precedes_number(family)) {
			at += strspn(at, "0123456789");
			*to++ = '*';
			has_number = true;
		} else {
			*to++ = *at++;
		}
	}
	return has_number ? pp_string(profile, family) : NULL;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->family != b->family)
		return strcmp(a->family, b->family);
	return strcmp(a->stem, b->stem);
}

static uint64_t *count_by_location(const struct pp_selection *run)
{
	uint64_t *counts = must_allocate(uint64_t, run->profile->locations.count);

	vec_for_each(sample, &run->samples)
		for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller)
			counts[frame->location->index] += sample->count.samples;
	return counts;
}

static uint64_t *count_by_symbol(const struct pp_selection *run)
{
	const struct pp_profile *profile = run->profile;
	AUTO_FREE uint64_t *by_location = count_by_location(run);
	uint64_t *counts = must_allocate(uint64_t, pp_symbol_count(profile));
	struct pp_calls calls = { 0 };

	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct pp_location *location = profile->locations.items[i];

		/* Only a view that shows inlined calls has read them. */
		calls.count = 0;
		if (i < profile->names->locations_met)
			pp_location_expand(profile, location, false, &calls);
		else
			must_push(&calls, (struct pp_call){ .symbol = location->symbol });
		vec_for_each(call, &calls)
			counts[call->symbol->index] += by_location[i];
	}
	vec_free(&calls);
	return counts;
}

static uint64_t samples_under(struct totals *totals, const struct pp_symbol *symbol)
{
	if (!totals->by_symbol)
		totals->by_symbol = count_by_symbol(totals->run);
	return totals->by_symbol[symbol->index];
}

/* Whether both runs have members, and no build is that of both. */
static bool is_of_two_builds(const struct member *first, const struct member *end)
{
	struct intern builds[PP_RUNS] = { 0 };
	bool shares_build = false, has_both;
	uint32_t index;

	for (const struct member *member = first; member < end; member++) {
		const struct image_id *id = &member->symbol->image->recorded.id;
		enum pp_run other = member->run == PP_NOW ? PP_BASELINE : PP_NOW;

		must(intern_add(&builds[member->run], id->bytes, id->size, &index));
		if (intern_find(&builds[other], id->bytes, id->size, &index))
			shares_build = true;
	}
	has_both = intern_count(&builds[PP_NOW]) && intern_count(&builds[PP_BASELINE]);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		intern_free(&builds[run]);
	return has_both && !shares_build;
}

/* Whether one name is busy in one run, and has no sample in the other. */
static bool has_lone_member(const struct member *first, const struct member *end,
			    struct totals totals[PP_RUNS])
{
	for (const struct member *member = first; member < end;) {
		uint64_t samples[PP_RUNS] = { 0 };

		for (const char *stem = member->stem; member < end && member->stem == stem;
		     member++)
			samples[member->run] += samples_under(&totals[member->run], member->symbol);
		if (MIN(samples[PP_NOW], samples[PP_BASELINE]) == 0 &&
		    MAX(samples[PP_NOW], samples[PP_BASELINE]) >= BUSY_SAMPLES)
			return true;
	}
	return false;
}

static bool has_shifted(const struct member *first, const struct member *end,
			struct totals totals[PP_RUNS])
{
	return first->stem != end[-1].stem && is_of_two_builds(first, end) &&
	       has_lone_member(first, end, totals);
}

static struct members find_members(const struct pp_selection *const runs[PP_RUNS],
				   pp_lambda_stem_fn *stem_of, void *ctx)
{
	struct members members = { 0 };

	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
		vec_for_each(symbol, &runs[run]->profile->names->symbols) {
			struct member member = { .run = run, .symbol = *symbol };

			/* Generated code has no build, to show that it has changed. */
			if (!(*symbol)->is_named || !(*symbol)->image->recorded.id.size)
				continue;
			member.stem = stem_of(ctx, *symbol);
			member.family = family_of(runs[PP_NOW]->profile, member.stem);
			if (member.family)
				must_push(&members, member);
		}
	}
	vec_sort(&members, compare_members);
	return members;
}

void pp_match_lambdas(const struct pp_selection *const runs[PP_RUNS], pp_lambda_stem_fn *stem_of,
		      void *ctx, struct map *families)
{
	struct totals totals[PP_RUNS] = {
		[PP_NOW].run = runs[PP_NOW], [PP_BASELINE].run = runs[PP_BASELINE]
	};
	struct members members = find_members(runs, stem_of, ctx);
	const char *shortest = NULL;

	for (size_t first = 0, end = 0; first < members.count; first = end) {
		const char *family = members.items[first].family;

		while (end < members.count && members.items[end].family == family)
			end++;
		if (!has_shifted(members.items + first, members.items + end, totals))
			continue;
		for (size_t i = first; i < end; i++)
			must(map_put(families, (uintptr_t)members.items[i].stem, (void *)family));
		if (!shortest || strlen(family) < strlen(shortest))
			shortest = family;
	}
	if (shortest)
		pp_note(runs[PP_NOW]->notes,
			"the builds may number their lambdas differently, so names that differ only in "
			"those numbers share a row, under one of the names, as for %s",
			shortest);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		free(totals[run].by_symbol);
	vec_free(&members);
}
