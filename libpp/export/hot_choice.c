/* Chooses the one event and the one binary that a compiler's profile is of. */
#include "libpp/export/hot_code.h"
#include "libpp/profile/names.h"
#include "libutil/text.h"

/* Below this share a binary is taken for a bystander, such as the shell that starts a program. */
#define LEAST_PERCENT 1
#define MOST_LISTED 6
#define ID_BYTES_SHOWN 4

struct candidate {
	const struct pp_image *image;
	uint64_t weight;
	int rank;
};

struct candidates {
	struct candidate *items;
	size_t count;
	size_t capacity;
};

bool pp_hot_code_counts(const struct pp_hot_code *code, const struct pp_event *event)
{
	return event->name == code->event->name && event->unit_mask == code->event->unit_mask;
}

static const struct pp_column *first_of_work(const struct pp_selection *selection)
{
	vec_for_each(column, &selection->columns)
		if (!pp_event_is_waits(column->event) && !pp_event_is_heap(column->event))
			return column;
	return NULL;
}

static int choose_event(struct pp_hot_code *code, struct error *err)
{
	const struct pp_selection *selection = code->selection;
	const struct pp_column *clock = pp_selection_clock(selection);
	const struct pp_column *chosen = clock ?: first_of_work(selection);

	if (!chosen) {
		error_format(err, 0, "%s does not tell which code runs, which a compiler must know",
			     selection->columns.items->event->label);
		error_remedy(err, "Export a clock or cycles, as a plain `operf COMMAND` records.");
		return -EINVAL;
	}
	code->event = chosen->event;
	code->is_time = clock;
	vec_for_each(column, &selection->columns)
		if (!pp_hot_code_counts(code, column->event))
			pp_note(selection->notes, "only %s is exported", code->event->name);
	if (!clock)
		pp_note(selection->notes, "%s is not CPU time, but will be taken for it",
			code->event->name);
	return 0;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return COMPARE(a->image->index, b->image->index);
}

static bool is_the_systems(const struct pp_image *image)
{
	return image->is_system || image->recorded.kind != SYM_FILE ||
	       text_matches(TEXT_GLOBS("/usr/lib*/*.so*", "/lib*/*.so*"), image->name);
}

/* 0 if it is no candidate. The system's own code is one only by name. */
static int rank_of(const struct pp_profile *profile, const struct pp_image *image)
{
	int named = pp_spec_image_rank(&profile->input->spec, image->name);

	if (!image->recorded.path)
		return 0;
	if (named)
		return named + 1;
	return is_the_systems(image) ? 0 : 1;
}

/* Those of the best rank, the heaviest first. */
static void find_candidates(const struct pp_hot_code *code, struct candidates *found)
{
	const struct pp_profile *profile = code->selection->profile;
	AUTO_FREE uint64_t *weights = must_allocate(uint64_t, profile->images.count);

	vec_for_each(sample, &code->selection->samples)
		if (pp_hot_code_counts(code, sample->context->event))
			weights[sample->frame->location->image->index] += sample->count.weight;
	vec_for_each(image, &profile->images) {
		const struct candidate candidate = { .image = *image,
						     .weight = weights[(*image)->index],
						     .rank = rank_of(profile, *image) };

		/* One that is named stays without samples, lest its library be taken for it. */
		if (candidate.rank > 1 || (candidate.rank && candidate.weight))
			must_push(found, candidate);
	}
	vec_sort(found, compare_candidates);
	while (found->count && found->items[found->count - 1].rank < found->items->rank)
		found->count--;
}

static double total_weight(const struct candidates *candidates)
{
	double total = 0;

	vec_for_each(candidate, candidates)
		total += candidate->weight;
	return total;
}

static bool has_other_build(const struct candidates *candidates, const struct pp_image *image)
{
	vec_for_each(other, candidates)
		if (other->image != image && other->image->name == image->name)
			return true;
	return false;
}

static int explain_rivals(const struct pp_profile *profile, const struct candidates *candidates,
			  struct error *err)
{
	const struct pp_image *first = candidates->items->image;
	double total = total_weight(candidates);
	struct pp_words words = { 0 };
	AUTO_FREE char *list = NULL;

	for (size_t i = 0; i < MIN(candidates->count, MOST_LISTED); i++) {
		const struct pp_image *image = candidates->items[i].image;
		const char *name = image->name;
		char id[2 * ID_BYTES_SHOWN + 1];

		if (has_other_build(candidates, image))
			name = pp_format(profile, "build %s of %s",
					 text_hex(id, image->recorded.id.bytes, ID_BYTES_SHOWN),
					 name);
		pp_words_add(&words, pp_format(profile, "%s (%.0f%%)", name,
					       100 * (double)candidates->items[i].weight / total));
	}
	if (candidates->count > MOST_LISTED)
		pp_words_add(&words,
			     pp_format(profile, "and %zu more", candidates->count - MOST_LISTED));
	list = pp_words_join(&words, ", ");
	pp_words_free(&words);
	error_format(err, 0, "this format is of one binary, and the profile has several: %s", list);
	if (has_other_build(candidates, first))
		error_remedy(err, "Choose the sessions of one build, with session:NAME.");
	else
		error_remedy(err, "Choose one, with image:PROGRAM or lib-image:LIBRARY.");
	return -EINVAL;
}

static int pick(struct pp_hot_code *code, struct candidates *candidates, struct error *err)
{
	const struct pp_selection *selection = code->selection;
	double least = total_weight(candidates) * LEAST_PERCENT / 100;
	size_t all = candidates->count;

	if (!all) {
		error_format(err, 0, "%s has no samples in a program's own machine code",
			     pp_selection_name(selection));
		error_remedy(err, "`opreport --by=image` lists the binaries. Name one of the "
				  "system's with lib-image:PATH.");
		return -ENODATA;
	}
	if (!candidates->items->weight) {
		error_format(err, 0, "no samples are in the code of %s itself",
			     candidates->items->image->name);
		error_remedy(
			err,
			"`opreport --by=image` lists the binaries that have some. Choose a library with lib-image:PATH.");
		return -ENODATA;
	}
	while (candidates->count > 1 && candidates->items[candidates->count - 1].weight < least)
		candidates->count--;
	if (candidates->count > 1)
		return explain_rivals(selection->profile, candidates, err);
	code->image = candidates->items->image;
	if (all > 1)
		pp_note(selection->notes, "only %s is exported; each other binary has under %d%%",
			code->image->name, LEAST_PERCENT);
	return 0;
}

int pp_hot_code_choose(struct pp_hot_code *code, struct error *err)
{
	struct candidates candidates = { 0 };
	int ret = choose_event(code, err);

	if (ret)
		return ret;
	find_candidates(code, &candidates);
	ret = pick(code, &candidates, err);
	vec_free(&candidates);
	if (ret)
		return ret;
	code->binary = code->image->binary;
	if (code->binary)
		return 0;
	error_format(err, 0, "cannot find the build of %s that was profiled", code->image->name);
	error_remedy(err, "Name the folder that holds it with --image-path=DIR.");
	return -ENOENT;
}
