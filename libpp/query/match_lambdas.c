/* A compiler numbers the lambdas of a function, so a new one renames others, and the templates that
 * take them. So it is with the nested functions of Fortran and Ada, and all of OCaml's. Functions
 * whose names differ only in such numbers are a family, and a rebuild keeps their order.
 *
 * Only the symbol tables are asked which was which. Samples would take work that has moved for a
 * new number, and so hide a regression.
 */
#include "libpp/query/match_lambdas.h"

#include <ctype.h>

#include "libpp/profile/function.h"
#include "libsym/demangle.h"
#include "libutil/text.h"

#define DIGITS "0123456789"

/* A function in a symbol table. Its texts are the first profile's. */
struct member {
	const char *family;
	const char *unit;
	const char *stem;
	enum pp_run run;
	const struct pp_image *image;
	const struct sym_symbol *function;
};

struct members {
	struct member *items;
	size_t count;
	size_t capacity;
};

/* The members that have one number in one run: a function, and its clones and pieces. */
struct body {
	const struct member *first;
	const struct member *end;
	uint64_t size;
};

struct bodies {
	struct body *items;
	size_t count;
	size_t capacity;
};

struct pairing {
	const struct pp_profile *profile; /* for texts */
	struct map sampled; /* families */
	struct map *names;
	size_t pairs;
	/* The shortest family of each kind, for the notes. */
	const char *paired;
	const char *doubtful;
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

/* @name without a clone's suffix, and with a star for each serial number. NULL if it has none. */
static const char *family_of(const struct pp_profile *profile, const char *name)
{
	AUTO_FREE char *stem = must(strndup(name, pp_name_stem_length(name)));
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

static bool has_build(const struct pp_profile *profile, const struct pp_image *image)
{
	vec_for_each(other, &profile->images)
		if (image_id_equals(&image->recorded.id, &(*other)->recorded.id))
			return true;
	return false;
}

/* Spares the demangling of most of a large C++ program. */
static bool may_be_numbered(const char *mangled)
{
	return !text_starts_with(mangled, "_Z") || strstr(mangled, "Ul") || strstr(mangled, "Ut") ||
	       strstr(mangled, "$_");
}

static void add_table(const struct pairing *pairing, const struct pp_image *image, enum pp_run run,
		      struct members *members)
{
	const struct pp_profile *profile = pairing->profile;

	for (size_t i = 0; i < sym_function_count(image->binary); i++) {
		const struct sym_symbol *function = sym_function_by_index(image->binary, i);
		struct member member = { .run = run, .image = image, .function = function };
		AUTO_FREE char *name = NULL;

		if (!may_be_numbered(function->name))
			continue;
		name = must(sym_demangle(function->name, profile->input->demangle));
		member.family = family_of(profile, name);
		if (!member.family || !map_get(&pairing->sampled, (uintptr_t)member.family))
			continue;
		member.stem = pp_format(profile, "%.*s", (int)pp_name_stem_length(name), name);
		member.unit = pp_string(profile, function->unit ? basename(function->unit) : "");
		must_push(members, member);
	}
}

/* Marks the images of @profile that have sampled members, and that the other run has not. */
static bool *find_sampled(struct pairing *pairing, const struct pp_profile *profile,
			  const struct pp_profile *other)
{
	bool *is_wanted = must_allocate(bool, profile->images.count);

	vec_for_each(item, &profile->names->symbols) {
		const struct pp_symbol *symbol = *item;
		const char *family =
			symbol->function ? family_of(pairing->profile, symbol->name) : NULL;

		if (!family || !symbol->image->binary)
			continue;
		must(map_put(&pairing->sampled, (uintptr_t)family, (void *)family));
		is_wanted[symbol->image->index] = true;
	}
	for (size_t i = 0; i < profile->images.count; i++)
		if (is_wanted[i] && has_build(other, profile->images.items[i]))
			is_wanted[i] = false;
	return is_wanted;
}

static int compare_families(const struct member *a, const struct member *b)
{
	return strcmp(a->family, b->family) ?: strcmp(a->unit, b->unit);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_families(a, b) ?: COMPARE(a->run, b->run) ?: strverscmp(a->stem, b->stem);
}

static struct members find_members(struct pairing *pairing,
				   const struct pp_selection *const runs[PP_RUNS])
{
	const struct pp_profile *now = runs[PP_NOW]->profile, *old = runs[PP_BASELINE]->profile;
	AUTO_FREE bool *of_now = find_sampled(pairing, now, old);
	AUTO_FREE bool *of_old = find_sampled(pairing, old, now);
	struct members members = { 0 };

	vec_for_each(image, &now->images)
		if (of_now[(*image)->index])
			add_table(pairing, *image, PP_NOW, &members);
	vec_for_each(image, &old->images)
		if (of_old[(*image)->index])
			add_table(pairing, *image, PP_BASELINE, &members);
	vec_sort(&members, compare_members);
	return members;
}

/* False unless each run has the family in just one image. */
static bool list_bodies(const struct member *first, const struct member *end,
			struct bodies bodies[PP_RUNS])
{
	for (const struct member *member = first; member < end; member++) {
		struct bodies *own = &bodies[member->run];
		struct body *body;

		if (own->count && member->image != member[-1].image)
			return false;
		if (!own->count || member->stem != member[-1].stem)
			must_push(own, (struct body){ .first = member });
		body = &own->items[own->count - 1];
		body->end = member + 1;
		body->size += member->function->size;
	}
	return bodies[PP_NOW].count && bodies[PP_BASELINE].count;
}

static void keep_shorter(const char **example, const char *family)
{
	if (!*example || strlen(family) < strlen(*example))
		*example = family;
}

static void name_body(const struct pairing *pairing, const struct body *body, const char *name)
{
	for (const struct member *member = body->first; member < body->end; member++)
		must(map_put(pairing->names, (uintptr_t)member->function, (void *)name));
}

static void pair(struct pairing *pairing, const struct body *a, const struct body *b, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *name;

		if (a[i].first->stem == b[i].first->stem)
			continue;
		pairing->pairs++;
		name = pp_format(pairing->profile, "%s %zu", a->first->family, pairing->pairs);
		name_body(pairing, &a[i], name);
		name_body(pairing, &b[i], name);
		keep_shorter(&pairing->paired, a->first->family);
	}
}

static bool have_same_names(const struct bodies *a, const struct bodies *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (a->items[i].first->stem != b->items[i].first->stem)
			return false;
	return true;
}

/* Code that was not edited keeps its size. So the two lists are paired from both ends, for as long
 * as the sizes agree. What lies between was added, removed or edited.
 */
static void align(struct pairing *pairing, const struct bodies *a, const struct bodies *b)
{
	size_t fewer = MIN(a->count, b->count), head = 0, tail = 0;

	while (head < fewer && a->items[head].size == b->items[head].size)
		head++;
	while (tail < fewer &&
	       a->items[a->count - 1 - tail].size == b->items[b->count - 1 - tail].size)
		tail++;
	if (a->count == b->count && head + tail + 1 >= fewer) {
		pair(pairing, a->items, b->items, fewer);
		return;
	}
	if (head + tail != fewer)
		keep_shorter(&pairing->doubtful, a->items->first->family);
	/* Then the new one has the size of a neighbour, and either could be it. */
	if (head + tail > fewer)
		return;
	pair(pairing, a->items, b->items, head);
	pair(pairing, a->items + a->count - tail, b->items + b->count - tail, tail);
}

static void match_family(struct pairing *pairing, const struct member *first,
			 const struct member *end)
{
	struct bodies bodies[PP_RUNS] = { 0 };

	if (list_bodies(first, end, bodies) &&
	    !have_same_names(&bodies[PP_NOW], &bodies[PP_BASELINE]))
		align(pairing, &bodies[PP_NOW], &bodies[PP_BASELINE]);
	for (enum pp_run run = PP_NOW; run < PP_RUNS; run++)
		vec_free(&bodies[run]);
}

void pp_match_lambdas(const struct pp_selection *const runs[PP_RUNS], struct map *names)
{
	struct pairing pairing = { .profile = runs[PP_NOW]->profile, .names = names };
	struct members members = find_members(&pairing, runs);

	for (size_t first = 0, end = 0; first < members.count; first = end) {
		while (end < members.count &&
		       !compare_families(&members.items[first], &members.items[end]))
			end++;
		match_family(&pairing, members.items + first, members.items + end);
	}
	if (pairing.paired)
		pp_note(runs[PP_NOW]->notes,
			"the builds give other numbers to some lambdas or local functions, which are "
			"paired by their order and size, as for %s",
			pairing.paired);
	if (pairing.doubtful)
		pp_note(runs[PP_NOW]->notes,
			"the builds have different sets of %s, so a number may not stand for the same "
			"code in both",
			pairing.doubtful);
	map_free(&pairing.sampled);
	vec_free(&members);
}
