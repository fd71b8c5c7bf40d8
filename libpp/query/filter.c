/* Tests samples against a filter. Each value and each frame is judged once. */
#include "libpp/query/filter.h"

#include "libpp/profile/function.h"
#include "libpp/profile/names.h"
#include "libpp/profile/own.h"
#include "libpp/profile/stacks.h"
#include "libpp/profile/variables.h"
#include "libpp/query/naming.h"
#include "libutil/text.h"

/* What a frame, or a frame above it, is. */
enum {
	JUDGED = 1 << 0,
	FOCUSED = 1 << 1,
	IGNORED = 1 << 2,
};

struct pp_sieve {
	const struct pp_filter *filter;
	const struct pp_profile *profile;
	uint8_t *frame_marks; /* NULL without --focus and --ignore */
	struct intern values; /* a condition and a value that it was asked about */
	VEC(bool) verdicts;
};

int pp_filter_add_condition(struct pp_filter *filter, const char *text, struct error *err)
{
	const char *equals = strchr(text, '=');
	struct pp_condition condition = { 0 };
	AUTO_FREE char *name = NULL;
	int ret;

	if (!equals || equals == text) {
		error_format(err, 0, "'%s' is no condition", text);
		error_remedy(err, "Write KEY=GLOB or KEY!=GLOB, as in process=cc1*.");
		return -EINVAL;
	}
	condition.is_negated = equals[-1] == '!';
	name = must(strndup(text, condition.is_negated ? equals - text - 1 : equals - text));
	ret = pp_key_parse(&condition.key, name, err);
	if (ret)
		return ret;
	condition.glob = must(strdup(equals + 1));
	must_push(&filter->where, condition);
	return 0;
}

static bool chooses_stacks(const struct pp_filter *filter)
{
	return filter->focus.count || filter->ignore.count;
}

static bool chooses_symbols(const struct pp_filter *filter)
{
	return filter->include_symbols.count || filter->exclude_symbols.count;
}

bool pp_filter_is_empty(const struct pp_filter *filter)
{
	return !filter->where.count && !chooses_stacks(filter) && !chooses_symbols(filter);
}

void pp_filter_add_needs(const struct pp_filter *filter, struct pp_needs *needs)
{
	vec_for_each(condition, &filter->where) {
		pp_key_add_needs(condition->key, needs);
		if (condition->key->scope == PP_OF_TIME)
			needs->time_is_optional = false;
	}
	needs->stacks |= chooses_stacks(filter);
	if (chooses_stacks(filter))
		needs->only_graph = false;
	needs->symbols |= chooses_stacks(filter) || chooses_symbols(filter);
}

bool pp_filter_splits_waits(const struct pp_filter *filter)
{
	vec_for_each(condition, &filter->where)
		if (!pp_key_is_of_whole_waits(condition->key))
			return true;
	return chooses_stacks(filter) || chooses_symbols(filter);
}

bool pp_filter_splits_regions(const struct pp_filter *filter)
{
	vec_for_each(condition, &filter->where)
		if (!pp_key_is_of_regions(condition->key))
			return true;
	return chooses_stacks(filter) || chooses_symbols(filter);
}

void pp_filter_free(struct pp_filter *filter)
{
	vec_for_each(condition, &filter->where)
		free(condition->glob);
	vec_free(&filter->where);
	pp_words_free(&filter->focus);
	pp_words_free(&filter->ignore);
	pp_words_free(&filter->include_symbols);
	pp_words_free(&filter->exclude_symbols);
}

static bool is_listed(pp_naming_fn *chooses, const struct pp_words *names,
		      const struct pp_profile *profile, const struct pp_symbol *symbol)
{
	vec_for_each(name, names)
		if (chooses(*name, profile, symbol))
			return true;
	return false;
}

bool pp_filter_has_symbol(const struct pp_filter *filter, const struct pp_profile *profile,
			  const struct pp_symbol *symbol)
{
	if (filter->include_symbols.count &&
	    !is_listed(pp_naming_is_whole, &filter->include_symbols, profile, symbol))
		return false;
	return !is_listed(pp_naming_is_whole, &filter->exclude_symbols, profile, symbol);
}

bool pp_filter_has_function(const struct pp_filter *filter, const struct pp_profile *profile,
			    const struct pp_sample *sample)
{
	const struct pp_symbol *sampled = sample->frame->location->symbol, *waiter;
	const struct pp_location *own;

	if (!chooses_symbols(filter))
		return true;
	own = pp_event_is_waits(sample->context->event) ? pp_stack_own_location(sample) : NULL;
	waiter = own ? own->symbol : sampled;
	if (is_listed(pp_naming_is_whole, &filter->exclude_symbols, profile, sampled) ||
	    is_listed(pp_naming_is_whole, &filter->exclude_symbols, profile, waiter))
		return false;
	return pp_filter_has_symbol(filter, profile, sampled) ||
	       pp_filter_has_symbol(filter, profile, waiter);
}

bool pp_filter_has_repeat(const struct pp_filter *filter, const struct pp_repeat *repeat)
{
	char number[16];

	snprintf(number, sizeof(number), "%u", repeat->number);
	vec_for_each(condition, &filter->where)
		if (!strcmp(condition->key->name, "run") &&
		    pp_naming_matches(condition->glob, number) == condition->is_negated)
			return false;
	return true;
}

static const struct pp_symbol *first_chosen(pp_naming_fn *chooses, const char *name,
					    const struct pp_profile *profile)
{
	vec_for_each(symbol, &profile->names->symbols)
		if (chooses(name, profile, *symbol))
			return *symbol;
	return NULL;
}

/* The function that @name may stand for, if it chooses none as it is. */
static const struct pp_symbol *find_meant(pp_naming_fn *chooses, const char *name,
					  const struct pp_profile *profile,
					  const struct pp_profile *other)
{
	if (first_chosen(chooses, name, profile) || (other && first_chosen(chooses, name, other)))
		return NULL;
	return first_chosen(pp_naming_is_near, name, profile);
}

/* About such names of the option @flag, or NULL. */
static const char *describe_near_name(const char *flag, const struct pp_words *names,
				      pp_naming_fn *chooses, const struct pp_profile *profile,
				      const struct pp_profile *other)
{
	const struct pp_symbol *example = NULL;
	const char *list = NULL;

	vec_for_each(name, names) {
		const struct pp_symbol *meant = find_meant(chooses, *name, profile, other);

		if (!meant)
			continue;
		list = list ? pp_format(profile, "%s,%s", list, *name) : *name;
		example = example ?: meant;
	}
	if (!example)
		return NULL;
	return pp_format(
		profile,
		"%s=%s chooses no function: it takes whole names, such as '%s'; opreport's --focus and --ignore also take patterns",
		flag, list, example->name);
}

const char *pp_filter_near_name(const struct pp_filter *filter, enum pp_filter_side side,
				const struct pp_profile *profile, const struct pp_profile *other)
{
	bool keeps = side == PP_FILTER_KEEPS;
	const char *note =
		describe_near_name(keeps ? "--include-symbols" : "--exclude-symbols",
				   keeps ? &filter->include_symbols : &filter->exclude_symbols,
				   pp_naming_is_whole, profile, other);

	if (note)
		return note;
	return describe_near_name(keeps ? "--focus" : "--ignore",
				  keeps ? &filter->focus : &filter->ignore, pp_naming_fits_call,
				  profile, other);
}

static uint8_t mark_location(const struct pp_sieve *sieve, const struct pp_location *location)
{
	struct pp_calls calls = { 0 };
	uint8_t mark = JUDGED;

	pp_location_expand(sieve->profile, location, false, &calls);
	vec_for_each(call, &calls) {
		if (is_listed(pp_naming_fits_call, &sieve->filter->focus, sieve->profile,
			      call->symbol))
			mark |= FOCUSED;
		if (is_listed(pp_naming_fits_call, &sieve->filter->ignore, sieve->profile,
			      call->symbol))
			mark |= IGNORED;
	}
	vec_free(&calls);
	return mark;
}

/* It is no function, so no pattern stands for it. */
static uint8_t mark_of_cut(const struct pp_sieve *sieve)
{
	return (pp_words_has(&sieve->filter->focus, PP_CUT_NAME) ? FOCUSED : 0) |
	       (pp_words_has(&sieve->filter->ignore, PP_CUT_NAME) ? IGNORED : 0);
}

static void mark_frames(struct pp_sieve *sieve)
{
	const struct pp_profile *profile = sieve->profile;
	AUTO_FREE uint8_t *own = must_allocate(uint8_t, profile->locations.count);
	uint8_t *marks = must_allocate(uint8_t, profile->frames.count);

	pp_profile_meet_inlined(profile);
	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;
		const struct pp_location *location = frame->location;

		if (!own[location->index])
			own[location->index] = mark_location(sieve, location);
		marks[frame->index] = own[location->index];
		if (pp_frame_is_cut(frame))
			marks[frame->index] |= mark_of_cut(sieve);
		if (frame->caller)
			marks[frame->index] |= marks[frame->caller->index];
	}
	sieve->frame_marks = marks;
}

struct pp_sieve *pp_sieve_create(const struct pp_filter *filter, const struct pp_profile *profile)
{
	struct pp_sieve *sieve = must_allocate(struct pp_sieve, 1);

	sieve->filter = filter;
	sieve->profile = profile;
	if (chooses_stacks(filter))
		mark_frames(sieve);
	return sieve;
}

/* A table shows a dash for it, and CSV nothing. */
static bool means_no_value(const char *glob)
{
	static const char *const words[] = {
		"-", "", "*", "[unknown]", "\\[unknown\\]", "*unknown*"
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcmp(glob, words[i]))
			return true;
	return false;
}

/* `lock` chooses every variable of that name, as a function's name does. */
static bool matches_without_suffix(const char *glob, const struct pp_profile *profile,
				   const struct pp_location *data, const char *text)
{
	const char *suffix = data ? pp_variable_suffix(profile, data->symbol) : "";
	AUTO_FREE char *bare = NULL;

	if (!*suffix || !text_ends_with(text, suffix))
		return false;
	bare = must(strndup(text, strlen(text) - strlen(suffix)));
	return pp_naming_matches(glob, bare);
}

static bool value_matches(const struct pp_condition *condition, const struct pp_profile *profile,
			  const struct pp_sample *sample, struct pp_value value)
{
	const struct pp_key *key = condition->key;
	const char *text = pp_key_text(key, profile, sample);

	if (condition->is_exact)
		return !strcmp(condition->glob, text);
	if (!pp_key_cell(key, profile, sample).has_value)
		return means_no_value(condition->glob);
	if (key->form == PP_FORM_FUNCTION && value.object)
		return pp_naming_matches_function(condition->glob, text) ||
		       pp_naming_fits(condition->glob, profile, value.object);
	if (pp_naming_matches(condition->glob, text))
		return true;
	if (key->names_variables &&
	    matches_without_suffix(condition->glob, profile, sample->context->data, text))
		return true;
	if (profile->needs.is_compared && !strcmp(key->name, pp_key_unnumbered_object.name))
		return pp_naming_matches(condition->glob,
					 pp_key_text(&pp_key_unnumbered_object, profile, sample));
	if (key->form == PP_FORM_TIME) {
		char *end;
		double seconds = strtod(condition->glob, &end);

		return end != condition->glob && !*end && seconds == strtod(text, NULL);
	}
	return pp_key_field(key).type == PP_FIELD_PATH &&
	       pp_naming_matches(condition->glob, basename(text));
}

static bool meets(struct pp_sieve *sieve, const struct pp_condition *condition,
		  const struct pp_sample *sample)
{
	const struct {
		const struct pp_condition *condition;
		struct pp_value value;
	} asked = { .condition = condition,
		    .value = pp_key_value(condition->key, sieve->profile, sample) };
	uint32_t index;

	if (!must(intern_add(&sieve->values, &asked, sizeof(asked), &index)))
		return sieve->verdicts.items[index];
	must_push(&sieve->verdicts, value_matches(condition, sieve->profile, sample, asked.value) !=
					    condition->is_negated);
	return sieve->verdicts.items[index];
}

static bool has_chosen_stack(const struct pp_sieve *sieve, const struct pp_sample *sample)
{
	uint8_t mark;

	if (!sieve->frame_marks)
		return true;
	mark = sieve->frame_marks[sample->frame->index];
	return !(mark & IGNORED) && (!sieve->filter->focus.count || mark & FOCUSED);
}

bool pp_sieve_passes(struct pp_sieve *sieve, const struct pp_sample *sample)
{
	if (!has_chosen_stack(sieve, sample))
		return false;
	vec_for_each(condition, &sieve->filter->where)
		if (!meets(sieve, condition, sample))
			return false;
	return true;
}

bool pp_sieve_passes_region(struct pp_sieve *sieve, const struct pp_sample *region)
{
	vec_for_each(condition, &sieve->filter->where)
		if (pp_key_is_of_regions(condition->key) && !meets(sieve, condition, region))
			return false;
	return true;
}

bool pp_sieve_passes_within_region(struct pp_sieve *sieve, const struct pp_sample *sample)
{
	vec_for_each(condition, &sieve->filter->where)
		if (!pp_key_is_of_regions(condition->key) && !meets(sieve, condition, sample))
			return false;
	return has_chosen_stack(sieve, sample);
}

void pp_sieve_free(struct pp_sieve *sieve)
{
	free(sieve->frame_marks);
	intern_free(&sieve->values);
	vec_free(&sieve->verdicts);
	free(sieve);
}
