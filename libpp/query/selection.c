/* Applies a filter to a profile, which stays as it is. */
#include "libpp/query/selection.h"

#include "libpp/profile/function.h"
#include "libpp/profile/interpreter.h"
#include "libpp/query/repeats.h"

#define WITHOUT_FILTERS "Try without the filters and the time range first."

/* And not its baseline's. */
static bool is_own_symbol(const struct pp_selection *selection, const struct pp_symbol *symbol)
{
	const struct pp_profile *profile = selection->profile;

	return symbol->index < pp_symbol_count(profile) &&
	       profile->names->symbols.items[symbol->index] == symbol;
}

bool pp_selection_has_symbol(const struct pp_selection *selection, const struct pp_symbol *symbol)
{
	if (!selection->is_symbol_chosen)
		return true;
	if (!is_own_symbol(selection, symbol))
		return pp_selection_has_symbol(selection->baseline, symbol);
	if (symbol->index < selection->symbols_judged)
		return selection->is_symbol_chosen[symbol->index];
	return pp_filter_has_symbol(selection->filter, selection->profile, symbol);
}

bool pp_selection_has_function(const struct pp_selection *selection, const struct pp_sample *sample)
{
	if (selection->profile->needs.chooses_waiters && pp_event_is_waits(sample->context->event))
		return pp_filter_has_function(selection->filter, selection->profile, sample);
	return pp_selection_has_symbol(selection, sample->frame->location->symbol);
}

const char *pp_selection_title(const struct pp_selection *selection, const struct pp_symbol *symbol)
{
	if (!is_own_symbol(selection, symbol))
		selection = selection->baseline;
	return pp_function_title(selection->profile, symbol);
}

static void judge_symbols(struct pp_selection *selection)
{
	const struct pp_profile *profile = selection->profile;
	const struct pp_filter *filter = selection->filter;

	if (!filter->include_symbols.count && !filter->exclude_symbols.count)
		return;
	selection->symbols_judged = pp_symbol_count(profile);
	selection->is_symbol_chosen = must_allocate(bool, selection->symbols_judged);
	for (size_t i = 0; i < selection->symbols_judged; i++)
		selection->is_symbol_chosen[i] =
			pp_filter_has_symbol(filter, profile, profile->names->symbols.items[i]);
}

static bool passes(const struct pp_selection *selection, struct pp_sieve *sieve,
		   const struct pp_sample *sample)
{
	if (selection->profile->needs.only_chosen_symbols &&
	    !pp_selection_has_function(selection, sample))
		return false;
	return pp_sieve_passes(sieve, sample);
}

/* If all pass, the result shares the profile's list, and has no capacity to say so. */
static struct pp_samples sift(const struct pp_selection *selection, struct pp_sieve *sieve,
			      const struct pp_samples *all)
{
	struct pp_samples kept = { 0 };
	size_t passing = 0;

	if (pp_filter_is_empty(selection->filter))
		passing = all->count;
	while (passing < all->count && passes(selection, sieve, &all->items[passing]))
		passing++;
	if (passing == all->count)
		return (struct pp_samples){ .items = all->items, .count = all->count };
	for (size_t i = 0; i < all->count; i++)
		if (i < passing || passes(selection, sieve, &all->items[i]))
			must_push(&kept, all->items[i]);
	return kept;
}

/* OProfile files an arc under its caller. */
static void sift_arcs(struct pp_selection *selection, struct pp_sieve *sieve)
{
	vec_for_each(arc, &selection->profile->arcs) {
		struct pp_sample in_caller = *arc;

		in_caller.frame = arc->frame->caller;
		if (pp_sieve_passes(sieve, &in_caller))
			must_push(&selection->arcs, *arc);
	}
}

static uint64_t weight_in(const struct pp_samples *samples, const struct pp_event *event)
{
	uint64_t sum = 0;

	vec_for_each(sample, samples)
		if (sample->context->event == event)
			sum += sample->count.weight;
	return sum;
}

static void note_chosen_share(const struct pp_selection *selection, const struct pp_samples *all)
{
	const struct pp_profile *profile = selection->profile;
	const char *shares = NULL;

	vec_for_each(event, &profile->events) {
		bool is_plain = profile->events.count == 1 && !pp_event_is_waits(*event);
		uint64_t whole = weight_in(all, *event);

		if (whole)
			shares = pp_format(profile, "%s%s%.1f%% of %s", shares ?: "",
					   shares ? ", " : "",
					   100.0 * weight_in(&selection->samples, *event) / whole,
					   is_plain ? "the samples" : (*event)->label);
	}
	if (shares)
		pp_note(selection->notes, "shares are of the chosen stacks, which hold %s", shares);
}

static int explain_empty(const struct pp_selection *selection, struct error *err)
{
	const struct pp_filter *filter = selection->filter;
	const char *near_name =
		pp_filter_near_name(filter, PP_FILTER_KEEPS, selection->profile, NULL);

	if (filter->where.count) {
		error_format(err, 0, "no samples in %s meet every condition of --where%s",
			     pp_selection_name(selection),
			     pp_input_has_time_range(selection->profile->input) ?
				     " in that time range" :
				     "");
		error_remedy(err, "`opreport --by=%s` lists the values that there are.",
			     filter->where.items[0].key->name);
		return -ENODATA;
	}
	error_format(err, 0, "the chosen functions leave no samples in %s",
		     pp_selection_name(selection));
	if (near_name)
		error_remedy(err, "%s.", near_name);
	else if (pp_profile_hides_interpreter(selection->profile))
		error_remedy(err, "`opreport --total` lists the functions on the stacks. "
				  "The interpreter's own need --interpreter-frames.");
	else if (filter->include_symbols.count && !filter->focus.count)
		error_remedy(err, "`opreport -l` lists those that have samples of their own; "
				  "--focus takes a function with all that it calls.");
	else
		error_remedy(err, "`opreport --total` lists the functions on the stacks.");
	return -ENODATA;
}

bool pp_selection_is_narrowed(const struct pp_selection *selection)
{
	return selection->samples.count < selection->profile->samples.count ||
	       pp_input_has_time_range(selection->profile->input);
}

bool pp_selection_is_of_all_code(const struct pp_selection *selection)
{
	static const enum pp_tag tags[] = { PP_TAG_IMAGE, PP_TAG_IMAGE_EXCLUDE, PP_TAG_LIB_IMAGE,
					    PP_TAG_PATH,  PP_TAG_CPU,		PP_TAG_TGID,
					    PP_TAG_TID };
	const struct pp_input *input = selection->profile->input;

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (input->spec.values[tags[i]].count)
			return false;
	if (input->exclude_dependent || selection->profile->is_narrowed_copy)
		return false;
	return !pp_selection_is_narrowed(selection);
}

static bool may_lack_samples(const struct pp_selection *selection)
{
	return pp_selection_is_narrowed(selection) ||
	       pp_input_splits_sessions(selection->profile->input);
}

int pp_selection_lacks(const struct pp_selection *selection, const char *what, const char *remedy,
		       struct error *err)
{
	const char *name = pp_selection_name(selection);

	if (may_lack_samples(selection)) {
		error_format(err, 0, "the chosen samples of %s have no %s", name, what);
		error_remedy(err, WITHOUT_FILTERS " %s", remedy);
	} else {
		error_format(err, 0, "%s has no %s", name, what);
		error_remedy(err, "%s", remedy);
	}
	return -ENODATA;
}

int pp_selection_lacks_waits(const struct pp_selection *selection, const char *remedy,
			     struct error *err)
{
	const struct pp_profile *profile = selection->profile;

	if (!profile->has_waits)
		return pp_selection_lacks(selection, "waits", remedy, err);
	pp_selection_lacks(selection, "waits", "It was recorded with --off-cpu, but holds none.",
			   err);
	if (pp_input_chooses_code(profile->input))
		error_remedy(err, "A wait ends in the kernel or the C library, so -x and the names "
				  "of images can leave it out. Choose with --where process=NAME "
				  "or --focus=FUNCTION.");
	else if (may_lack_samples(selection))
		error_remedy(err, WITHOUT_FILTERS);
	return -ENODATA;
}

static int choose_samples(struct pp_selection *selection, const struct pp_samples *samples,
			  struct error *err)
{
	const struct pp_profile *profile = selection->profile;
	const struct pp_filter *filter = selection->filter;
	bool chooses_stacks = filter->focus.count || filter->ignore.count;
	struct pp_sieve *sieve;

	if (chooses_stacks && !profile->has_stacks) {
		error_format(err, 0, "--focus and --ignore need whole stacks, which %s lacks",
			     pp_selection_name(selection));
		error_remedy(err, "Record with `operf -g`.");
		return -ENOTSUP;
	}
	judge_symbols(selection);
	sieve = pp_sieve_create(filter, profile);
	selection->samples = sift(selection, sieve, samples);
	selection->wakers = sift(selection, sieve, &profile->wakers);
	sift_arcs(selection, sieve);
	pp_sieve_free(sieve);
	/* The loader lets such a side through only if none is its true count. */
	if (!samples->count && profile->needs.is_compared)
		return 0;
	if (!selection->samples.count)
		return explain_empty(selection, err);
	if (chooses_stacks)
		note_chosen_share(selection, samples);
	return 0;
}

static void count_cut_stacks(struct pp_selection *selection)
{
	vec_for_each(sample, &selection->samples)
		if (sample->frame->cut && pp_selection_is_busy(selection, sample->context->event))
			pp_count_add(&selection->cut, sample->count);
}

static int select_from(struct pp_selection *selection, const struct pp_samples *samples,
		       struct error *err)
{
	const struct pp_notes *loaded = &selection->profile->notes;
	int ret;

	for (size_t i = 0; i < pp_notes_count(loaded); i++)
		pp_note(selection->notes, "%s", pp_notes_at(loaded, i));
	selection->notes->are_counts_spoiled = loaded->are_counts_spoiled;
	ret = choose_samples(selection, samples, err);
	if (ret)
		return ret;
	ret = pp_columns_assign(selection, err);
	if (ret)
		return ret;
	pp_repeats_choose(selection);
	if (selection->profile->cuts.count)
		count_cut_stacks(selection);
	pp_quality_note_samples(selection);
	return 0;
}

int pp_selection_create(struct pp_selection **out, const struct pp_profile *profile,
			const struct pp_samples *samples, const struct pp_filter *filter,
			struct error *err)
{
	struct pp_selection *selection = must_allocate(struct pp_selection, 1);
	int ret;

	selection->profile = profile;
	selection->filter = filter;
	selection->notes = must_allocate(struct pp_notes, 1);
	ret = select_from(selection, samples, err);
	if (ret)
		pp_selection_free(selection);
	else
		*out = selection;
	return ret;
}

int pp_selection_load(struct pp_selection **out, const struct pp_input *input,
		      const struct pp_filter *filter, const struct pp_needs *needs,
		      struct error *err)
{
	struct pp_needs all_needs = *needs;
	struct pp_profile *profile;
	int ret;

	pp_filter_add_needs(filter, &all_needs);
	ret = pp_profile_load(&profile, input, &all_needs, err);
	if (ret)
		return ret;
	ret = pp_selection_create(out, profile, &profile->samples, filter, err);
	if (ret)
		pp_profile_free(profile);
	else
		(*out)->owns_profile = true;
	return ret;
}

void pp_selection_free(struct pp_selection *selection)
{
	if (!selection)
		return;
	if (selection->samples.capacity)
		vec_free(&selection->samples);
	if (selection->wakers.capacity)
		vec_free(&selection->wakers);
	vec_free(&selection->arcs);
	vec_free(&selection->columns);
	free(selection->event_counts);
	vec_free(&selection->repeats);
	free(selection->repeat_places);
	free(selection->context_columns);
	free(selection->is_symbol_chosen);
	pp_notes_free(selection->notes);
	free(selection->notes);
	if (selection->owns_profile)
		pp_profile_free((struct pp_profile *)selection->profile);
	free(selection);
}

bool pp_selection_knows_waits(const struct pp_selection *selection, const struct pp_keys *keys)
{
	enum pp_wait_detail detail = selection->profile->wait_detail;
	bool is_split = detail == PP_WAITS_UNKNOWN || pp_filter_splits_waits(selection->filter);

	for (size_t i = 0; i < keys->count; i++)
		is_split |= !pp_key_is_of_whole_waits(keys->items[i]);
	if (detail == PP_WAITS_BY_SAMPLE || !is_split)
		return true;
	pp_note(selection->notes,
		"%s is of format 1, which has the number of waits, the longest and the wakers only "
		"for all of a thread's waits for one object; they are left out. Record it again to "
		"have them by code or by time",
		pp_selection_name(selection));
	return false;
}

static bool has_any_chosen_symbol(const struct pp_selection *selection)
{
	vec_for_each(symbol, &selection->profile->names->symbols)
		if (pp_filter_has_symbol(selection->filter, selection->profile, *symbol))
			return true;
	return false;
}

static void note_unknown_names(const struct pp_selection *selection)
{
	const struct pp_selection *baseline = selection->baseline;
	const struct pp_profile *other = baseline ? baseline->profile : NULL;
	const struct pp_filter *filter = selection->filter;
	const char *kept = pp_filter_near_name(filter, PP_FILTER_KEEPS, selection->profile, other);
	const char *dropped =
		pp_filter_near_name(filter, PP_FILTER_DROPS, selection->profile, other);

	if (dropped)
		pp_note(selection->notes, "%s", dropped);
	if (kept)
		pp_note(selection->notes, "%s", kept);
	else if (filter->include_symbols.count && !has_any_chosen_symbol(selection) &&
		 !(baseline && has_any_chosen_symbol(baseline)))
		pp_note(selection->notes,
			"no sampled function has a name that --include-symbols gives. If it is inlined, name the function that holds it, or use opreport's --focus%s",
			pp_profile_hides_interpreter(selection->profile) ?
				". If it is the interpreter's, add --interpreter-frames" :
				"");
}

void pp_selection_note_lookups(const struct pp_selection *selection)
{
	/* In a comparison, the second run speaks for both. */
	if (selection->baseline || !selection->profile->needs.is_compared)
		note_unknown_names(selection);
	vec_for_each(item, &selection->profile->images) {
		const struct pp_image *image = *item;

		if (image->binary && sym_image_warning(image->binary))
			pp_note_problem(selection->notes, sym_image_warning(image->binary));
	}
}
