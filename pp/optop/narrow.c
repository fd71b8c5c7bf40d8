/* Narrows everything to a part of the samples, by adding a condition of --where. */
#include "libpp/profile/stacks.h"
#include "pp/optop/top.h"

/* Whose samples to look at: a group's, or else a function's. */
struct subject {
	const struct top *top;
	const struct pp_sample *sample;
	const struct pp_symbol *function;
};

static void add_condition(struct top *top, const struct pp_key *key, const char *value)
{
	const struct pp_condition condition = { .key = key,
						.glob = must(strdup(value)),
						.is_exact = true };

	must_push(&top->filter->where, condition);
}

static void open_functions(struct top *top)
{
	top_forget(top);
	top_push(top, &top_list)->keys = *PP_KEYS("image,symbol");
	top_build(top);
}

void top_keep_only_row(struct top *top)
{
	const struct pp_keys *keys = &top_page(top)->keys;

	for (size_t i = 0; i < keys->count; i++)
		add_condition(top, keys->items[i],
			      pp_key_text(keys->items[i], top->feed.profile, top_row(top)->sample));
	top_forget(top);
}

void top_narrow_to_row(struct top *top)
{
	top_keep_only_row(top);
	open_functions(top);
}

static bool is_in_group(const struct subject *subject, const struct pp_sample *sample)
{
	const struct pp_keys *keys = &top_page(subject->top)->keys;
	const struct pp_profile *profile = subject->top->feed.profile;

	for (size_t i = 0; i < keys->count; i++) {
		struct pp_value a = pp_key_value(keys->items[i], profile, subject->sample);
		struct pp_value b = pp_key_value(keys->items[i], profile, sample);

		if (a.text != b.text || a.number != b.number)
			return false;
	}
	return true;
}

static bool is_under_function(const struct subject *subject, const struct pp_sample *sample)
{
	const struct pp_profile *profile = subject->top->feed.profile;
	struct pp_calls calls = { 0 };
	bool is_found = false;

	pp_stack_expand(profile, sample->frame, false, &calls);
	vec_for_each(call, &calls)
		is_found |= pp_function_of(profile, call->symbol) == subject->function;
	vec_free(&calls);
	return is_found;
}

static bool is_of_subject(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const struct subject *subject = ctx;

	if (pp_sample_column(run, sample) != subject->top->column)
		return false;
	return subject->sample ? is_in_group(subject, sample) : is_under_function(subject, sample);
}

/* A row may have several values of @key: this is the one with most of it. NULL if it has none. */
static const char *heaviest_value(struct subject *subject, const struct pp_key *key)
{
	const struct pp_profile *profile = subject->top->feed.profile;
	AUTO_ROWS struct pp_row *root =
		pp_group(&(struct pp_query){ .selection = subject->top->selection,
					     .levels = { PP_KEYS(key->name) },
					     .accepts = is_of_subject,
					     .ctx = subject });
	const struct pp_row *heaviest = pp_row_heaviest(root, PP_NOW);
	struct pp_value value;

	if (!heaviest)
		return NULL;
	value = pp_key_value(key, profile, heaviest->sample);
	if (key->form == PP_FORM_NUMBER ? value.number == DB_ANY : !*value.text)
		return NULL;
	return pp_key_text(key, profile, heaviest->sample);
}

void top_narrow_by(struct top *top, const char *key_name)
{
	const struct pp_key *key = pp_key_find(key_name);
	const struct pp_symbol *function = top_chosen_function(top);
	const struct top_row *row = top_row(top);
	struct subject subject = { .top = top, .sample = row ? row->sample : NULL };
	const char *value = NULL;

	if (function)
		subject.function = pp_function_of(top->feed.profile, function);
	if (function && key->form == PP_FORM_IMAGE && !top_lists_waiters(top_page(top)))
		value = function->image->name;
	else if (function || subject.sample)
		value = heaviest_value(&subject, key);
	if (!value) {
		top_say(top, "This row has no %s.", key_name);
		return;
	}
	add_condition(top, key, value);
	open_functions(top);
}
