/* On a terminal a listing has only its hot places: this chooses them, and says what is left out. */
#include "libpp/code/flow.h"
#include "libsym/disasm.h"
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

/* Places that tie for the last rank are all left out, unless none is hotter. */
static double least_listed(const struct pp_shares *shares)
{
	size_t last = MIN(shares->count, MOST_PLACES) - 1;

	while (last && shares->count > MOST_PLACES &&
	       shares->items[last] == shares->items[MOST_PLACES])
		last--;
	return shares->items[last];
}

void pp_annotation_choose_hot(struct pp_annotation *annotation, struct pp_shares *shares)
{
	vec_sort(shares, compare_shares);
	annotation->places = shares->count;
	if (shares->count)
		annotation->hot_share = MAX(least_listed(shares), shares->items[0] / WIDEST_RATIO);
	vec_free(shares);
}

bool pp_annotation_is_hot(const struct pp_annotation *annotation, const struct pp_count *counts)
{
	return pp_annotation_share(annotation, counts) >= annotation->hot_share;
}

bool pp_annotation_has_hot_place(const struct pp_annotation *annotation,
				 const struct pp_row *function)
{
	vec_for_each(row, &function->rows)
		if (pp_annotation_is_hot(annotation, (*row)->counts))
			return true;
	return false;
}

void pp_annotation_choose_hot_instructions(struct pp_annotation *annotation)
{
	struct pp_shares shares = { 0 };

	vec_for_each(function, &annotation->root->rows)
		if (pp_symbol_has_code(pp_row_symbol(*function)))
			vec_for_each(row, &(*function)->rows)
				must_push(&shares, pp_annotation_share(annotation, (*row)->counts));
	pp_annotation_choose_hot(annotation, &shares);
}

size_t pp_annotation_distance_to_hot(const struct pp_annotation *annotation,
				     struct sym_disasm *disasm, const struct pp_row *function,
				     uint64_t address, size_t next)
{
	const struct pp_rows *rows = &function->rows;
	struct sym_instruction instruction;
	size_t distance = 0;

	for (; distance <= PP_BRIEF_CONTEXT && next < rows->count; distance++) {
		if (pp_row_location(rows->items[next])->address <= address &&
		    pp_annotation_is_hot(annotation, rows->items[next]->counts))
			return distance;
		if (!sym_disasm_at(disasm, pp_row_symbol(function)->function, address,
				   &instruction))
			break;
		address = pp_flow_next_address(rows, &next, address, instruction.size);
	}
	return SIZE_MAX;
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
