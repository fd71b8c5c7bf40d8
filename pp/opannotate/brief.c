/* On a terminal a listing has only its hot places: this chooses them, and says what is left out. */
#include "libpp/code/flow.h"
#include "pp/opannotate/annotate.h"

#define MOST_PLACES 12
/* A place that the hottest has this many times the share of is not hot. */
#define WIDEST_RATIO 25

double pp_annotation_share(const struct pp_annotation *annotation, const struct pp_count *counts)
{
	return pp_largest_share(counts, annotation->root->counts,
				annotation->selection->columns.count);
}

static int compare_shares(const void *a, const void *b)
{
	return COMPARE(*(const double *)b, *(const double *)a);
}

void pp_annotation_choose_hot(struct pp_annotation *annotation, struct pp_shares *shares)
{
	vec_sort(shares, compare_shares);
	annotation->places = shares->count;
	if (shares->count)
		annotation->hot_share = MAX(shares->items[MIN(shares->count, MOST_PLACES) - 1],
					    shares->items[0] / WIDEST_RATIO);
	vec_free(shares);
}

bool pp_annotation_is_hot(const struct pp_annotation *annotation, const struct pp_count *counts)
{
	return pp_annotation_share(annotation, counts) >= annotation->hot_share;
}

static void explain_nothing(const struct pp_annotation *annotation, const struct pp_row *hottest)
{
	struct pp_notes *notes = annotation->selection->notes;
	struct error why;

	if (!hottest) {
		pp_note(notes, "there is nothing to list: none of the chosen symbols has samples. "
			       "`opreport -l` lists those that have");
	} else if (!pp_symbol_has_code(pp_row_symbol(hottest))) {
		pp_symbol_explain_no_code(pp_row_symbol(hottest), &why);
		error_prefix(&why, "the hottest function is not listed");
		pp_note_problem(notes, &why);
	}
}

void pp_annotation_end_briefly(FILE *out, const struct pp_annotation *annotation)
{
	const struct pp_row *hottest = NULL;

	vec_for_each(row, &annotation->root->rows)
		if (!hottest || (*row)->counts[0].weight > hottest->counts[0].weight)
			hottest = *row;
	if (annotation->places_shown)
		fprintf(out,
			"\nThese are the hottest %zu of %zu sampled %s. --all lists everything.\n",
			annotation->places_shown, annotation->places,
			annotation->options->assembly ? "instructions" : "lines");
	if (!hottest || annotation->options->assembly ||
	    !pp_location_line(pp_row_location(hottest)).file)
		explain_nothing(annotation, hottest);
}
