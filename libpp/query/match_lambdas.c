/* A compiler numbers the lambdas of a function, so a new one renames others, and the templates that
 * take them. So it is with the nested functions of Fortran and Ada, and all of OCaml's. Functions
 * whose names differ only in such numbers are a family. If two builds have as many busy members, but
 * not the same, these are paired in their order. Rows are never summed, as one could hide another.
 */
#include "libpp/query/match_lambdas.h"

#include <ctype.h>

#include "libpp/profile/names.h"
#include "libpp/profile/stacks.h"
#include "libutil/text.h"

/* Chance leaves this many samples all in one of two equal runs once in 500. */
#define BUSY_SAMPLES 10
#define DIGITS "0123456789"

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

/* The members of a family that have one name. */
struct variant {
	const struct member *first;
	const struct member *end;
	bool is_in[PP_RUNS];
	bool is_busy[PP_RUNS];
};

struct variants {
	struct variant *items;
	size_t count;
	size_t capacity;
};

enum outcome {
	KEPT,
	PAIRED,
	DOUBTFUL,
	OUTCOMES
};

/* The samples under each symbol of a run, counted when first wanted. */
struct totals {
	const struct pp_selection *run;
	uint64_t *by_symbol;
};

/* Whether the digits at @number, which follow @start, are a compiler's. */
static bool is_serial(const char *start, const char *number)
{
	/* g++'s and Rust's, clang's, and Go's. */
	static const char *const marks[] = { "#", "$_", ".func", ".gowrap", ".deferwrap", "*." };
	bool is_last = !number[strspn(number, DIGITS)];

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (text_ends_with(start, marks[i]))
			return true;
	/* gcc's nested functions are NAME.N, and OCaml's camlMODULE__NAME_N. */
	if (is_last && text_ends_with(start, "."))
		return true;
	return is_last && text_ends_with(start, "_") && text_starts_with(start, "caml") &&
	       isupper((unsigned char)start[strlen("caml")]);
}

/* @stem with a star for each number of a lambda, or NULL if it has none. */
static const char *family_of(const struct pp_profile *profile, const char *stem)
{
	AUTO_FREE char *family = must_allocate(char, strlen(stem) + 1);
	char *to = family;
	bool has_number = false;

	for (const char *at = stem; *at;) {
		if (isdigit((unsigned char)*at) && is_serial(family, at)) {
			at += strspn(at, DIGITS);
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
	return strverscmp(a->stem, b->stem);
}

static uint64_t *count_by_location(const struct pp_selection *run)
{
	size_t size = run->profile->locations.count;
	AUTO_FREE const struct pp_sample **last = must_allocate(const struct pp_sample *, size);
	uint64_t *counts = must_allocate(uint64_t, size);

	vec_for_each(sample, &run->samples) {
		for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller) {
			uint32_t index = frame->location->index;

			/* A recursion counts once. */
			if (last[index] != sample)
				counts[index] += sample->count.samples;
			last[index] = sample;
		}
	}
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

static struct variants list_variants(const struct member *first, const struct member *end)
{
	struct variants variants = { 0 };

	for (const struct member *member = first; member < end; member++) {
		struct variant *variant;

		if (member == first || member->stem != member[-1].stem)
			must_push(&variants, (struct variant){ .first = member });
		variant = &variants.items[variants.count - 1];
		variant->end = member + 1;
		variant->is_in[member->run] = true;
	}
	return variants;
}

static bool is_lone(const struct variant *variant)
{
	return variant->is_in[PP_NOW] != variant->is_in[PP_BASELINE];
}

/* Whether a busy name is in only one run. */
static bool find_busy(struct variants *variants, struct totals totals[PP_RUNS])
{
	bool has_lone = false;

	vec_for_each(variant, variants) {
		uint64_t samples[PP_RUNS] = { 0 };

		for (const struct member *member = variant->first; member < variant->end; member++)
			samples[member->run] += samples_under(&totals[member->run], member->symbol);
		for (enum pp_run run = PP_NOW; run < PP_RUNS; run++) {
			variant->is_busy[run] = samples[run] >= BUSY_SAMPLES;
			if (variant->is_busy[run] && is_lone(variant))
				has_lone = true;
		}
	}
	return has_lone;
}

static bool may_have_shifted(struct variants *variants, struct totals totals[PP_RUNS])
{
	size_t lone = 0;

	vec_for_each(variant, variants)
		if (is_lone(variant))
			lone++;
	if (!lone)
		return false;
	if (lone != PP_RUNS || variants->count != PP_RUNS)
		return find_busy(variants, totals);
	/* With one name in each run, even a few samples show which is which. */
	vec_for_each(variant, variants)
		memcpy(variant->is_busy, variant->is_in, sizeof(variant->is_busy));
	return true;
}

static size_t count_busy(const struct variants *variants, enum pp_run run)
{
	size_t count = 0;

	vec_for_each(variant, variants)
		if (variant->is_busy[run])
			count++;
	return count;
}

static void name_by_order(const struct pp_profile *profile, const struct variants *variants,
			  enum pp_run run, struct map *names)
{
	size_t place = 0;

	vec_for_each(variant, variants) {
		const char *name;

		if (!variant->is_busy[run])
			continue;
		place++;
		name = pp_format(profile, "%s %zu", variant->first->family, place);
		for (const struct member *member = variant->first; member < variant->end; member++)
			if (member->run == run)
				must(map_put(names, (uintptr_t)member->symbol, (void *)name));
	}
}

static enum outcome match_family(const struct member *first, const struct member *end,
				 struct totals totals[PP_RUNS], struct map *names)
{
	struct variants variants = list_variants(first, end);
	enum outcome outcome = KEPT;

	if (is_of_two_builds(first, end) && may_have_shifted(&variants, totals)) {
		bool has_as_many =
			count_busy(&variants, PP_NOW) == count_busy(&variants, PP_BASELINE);

		outcome = has_as_many ? PAIRED : DOUBTFUL;
	}
	for (enum pp_run run = PP_NOW; outcome == PAIRED && run < PP_RUNS; run++)
		name_by_order(totals[PP_NOW].run->profile, &variants, run, names);
	vec_free(&variants);
	return outcome;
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
		      void *ctx, struct map *names)
{
	struct totals totals[PP_RUNS] = {
		[PP_NOW].run = runs[PP_NOW], [PP_BASELINE].run = runs[PP_BASELINE]
	};
	struct members members = find_members(runs, stem_of, ctx);
	const char *examples[OUTCOMES] = { 0 }; /* the shortest */

	for (size_t first = 0, end = 0; first < members.count; first = end) {
		const char *family = members.items[first].family;
		enum outcome outcome;

		while (end < members.count && members.items[end].family == family)
			end++;
		outcome = match_family(members.items + first, members.items + end, totals, names);
		if (!examples[outcome] || strlen(family) < strlen(examples[outcome]))
			examples[outcome] = family;
	}
	if (examples[PAIRED])
		pp_note(runs[PP_NOW]->notes,
			"the builds give other numbers to some lambdas or local functions, which are "
			"paired in their order, as for %s",
			examples[PAIRED]);
	if (examples[DOUBTFUL])
		pp_note(runs[PP_NOW]->notes,
			"%s has more busy numbers in one build than in the other, so a number may not "
			"stand for the same code in both",
			examples[DOUBTFUL]);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		free(totals[run].by_symbol);
	vec_free(&members);
}
