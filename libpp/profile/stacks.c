/* Expands inlined calls, and chooses samples by what is on their stacks. */
#include "libpp/profile/stacks.h"

#include <fnmatch.h>

#include "libpp/profile/store.h"

const struct pp_symbol *pp_label_symbol(struct pp_profile *profile, const struct pp_image *image,
					const char *name)
{
	const struct pp_symbol symbol = {
		.image =
			image ? profile->images.items[image->index] : profile->store->unknown_image,
		.mangled = name,
	};

	return pp_store_symbol(profile, &symbol);
}

const struct pp_symbol *pp_cut_symbol(struct pp_profile *profile)
{
	return pp_label_symbol(profile, NULL, "[cut]");
}

static const struct pp_symbol *inlined_symbol(struct pp_profile *profile, struct pp_image *image,
					      const struct sym_inlined *inlined)
{
	struct map *known = &profile->store->inlined_symbols;
	struct pp_symbol *symbol = map_get(known, (uintptr_t)inlined);
	const struct pp_symbol wanted = {
		.image = image, .mangled = inlined->name, .is_named = true, .is_inlined = true
	};

	if (symbol)
		return symbol;
	symbol = pp_store_symbol(profile, &wanted);
	return symbol && !map_put(known, (uintptr_t)inlined, symbol) ? symbol : NULL;
}

int pp_location_expand(struct pp_profile *profile, const struct pp_location *location,
		       bool with_lines, struct pp_calls *calls)
{
	const struct sym_inlined *inlined = NULL;
	struct pp_call call = { 0 };

	if (with_lines)
		call.line = pp_location_line(location);
	/* OProfile's arcs join whole functions, which must then keep their own samples. */
	if (location->has_address && !profile->options->no_inline && !profile->arcs.count)
		inlined = sym_inlined_at(location->image->binary,
					 location->address - location->is_return);
	for (; inlined; inlined = inlined->caller) {
		call.symbol = inlined_symbol(profile, location->image, inlined);
		if (!call.symbol || vec_push(calls, call))
			return -ENOMEM;
		if (with_lines)
			sym_inlined_call(location->image->binary, inlined, &call.line);
	}
	call.symbol = location->symbol;
	return vec_push(calls, call);
}

int pp_stack_expand(struct pp_profile *profile, const struct pp_frame *frame, bool with_lines,
		    struct pp_calls *calls)
{
	for (; frame; frame = frame->caller) {
		struct pp_call cut = { 0 };

		if (pp_location_expand(profile, frame->location, with_lines, calls))
			return -ENOMEM;
		if (frame->is_cut &&
		    (!(cut.symbol = pp_cut_symbol(profile)) || vec_push(calls, cut)))
			return -ENOMEM;
	}
	return 0;
}

const struct pp_location *pp_stack_own_location(const struct pp_sample *sample)
{
	const struct pp_location *first = NULL;

	for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller) {
		const struct pp_location *location = frame->location;

		if (pp_image_is_system(location->image) ||
		    location->image->record.kind == DB_IMAGE_UNKNOWN)
			continue;
		/* A static program holds its libraries, but as a rule not their lines. */
		if (location->image == sample->context->executable &&
		    pp_location_line(location).file)
			return location;
		first = first ?: location;
	}
	return first;
}

const char *pp_stack_text(struct pp_profile *profile, const struct pp_frame *frame)
{
	struct pp_calls calls = { 0 };
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int ret = out ? pp_stack_expand(profile, frame, false, &calls) : -ENOMEM;

	vec_for_each(call, &calls)
		if (!pp_image_is_kernel(call->symbol->image))
			fprintf(out, "%s%s", ftell(out) ? " < " : "", call->symbol->name);
	vec_free(&calls);
	return !out || fclose(out) || ret ? NULL : pp_store_string(profile, text);
}

/* What a frame, or a frame above it, is. */
enum {
	KNOWN = 1,
	FOCUSED = 2,
	IGNORED = 4,
	CUT = 8
};

/* A name matches with or without its parameters, or as a glob. */
static bool is_named(const struct pp_words *names, const struct pp_symbol *symbol)
{
	vec_for_each(name, names) {
		size_t length = strlen(*name);

		if (!strcmp(*name, symbol->mangled) || !fnmatch(*name, symbol->name, 0) ||
		    (!strncmp(*name, symbol->name, length) && strchr("(", symbol->name[length])))
			return true;
	}
	return false;
}

static int mark_location(struct pp_profile *profile, const struct pp_location *location,
			 uint8_t *mark)
{
	struct pp_calls calls = { 0 };
	int ret = pp_location_expand(profile, location, false, &calls);

	*mark = KNOWN;
	vec_for_each(call, &calls)
		*mark |= (is_named(&profile->options->focus, call->symbol) ? FOCUSED : 0) |
			 (is_named(&profile->options->ignore, call->symbol) ? IGNORED : 0);
	vec_free(&calls);
	return ret;
}

static int mark_frames(struct pp_profile *profile, bool by_name, uint8_t *marks)
{
	AUTO_FREE uint8_t *own = calloc(profile->locations.count, 1);

	if (!own)
		return -ENOMEM;
	vec_for_each(item, &profile->frames) {
		const struct pp_frame *frame = *item;
		uint8_t *mark = &own[frame->location->index];

		if (by_name && !*mark && mark_location(profile, frame->location, mark))
			return -ENOMEM;
		marks[frame->index] = *mark | (frame->is_cut ? CUT : 0) |
				      (frame->caller ? marks[frame->caller->index] : 0);
	}
	return 0;
}

static bool is_kept(const struct pp_profile *profile, const struct pp_sample *sample, uint8_t mark)
{
	const struct pp_symbol *symbol = sample->frame->location->symbol;

	if (profile->store->flags & PP_LOAD_SELECTED && symbol && !symbol->is_selected)
		return false;
	return (!profile->options->focus.count || mark & FOCUSED) && !(mark & IGNORED);
}

int pp_stacks_filter(struct pp_profile *profile, struct error *err)
{
	bool by_name = profile->options->focus.count || profile->options->ignore.count;
	AUTO_FREE uint8_t *marks = calloc(profile->frames.count, 1);
	double before = 0, after = 0;
	size_t kept = 0;

	if (by_name && !profile->has_stacks) {
		error_format(err, 0, "--focus and --ignore need whole stacks, which %s lacks",
			     profile->sessions.items[0]);
		error_remedy(err, "Record with `operf -g`.");
		return -ENOTSUP;
	}
	if (!marks || mark_frames(profile, by_name, marks))
		return error_nomem(err);
	vec_for_each(sample, &profile->samples) {
		before += sample->count.samples;
		if (!is_kept(profile, sample, marks[sample->frame->index]))
			continue;
		after += sample->count.samples;
		if (marks[sample->frame->index] & CUT &&
		    !(sample->context->event->flags & DB_EVENT_WAITS))
			pp_count_add(&profile->cut, sample->count);
		profile->samples.items[kept++] = *sample;
	}
	profile->samples.count = kept;
	if (!kept) {
		error_format(err, 0, "the chosen functions leave no samples");
		error_remedy(err, "`opreport --total` lists the functions on the stacks.");
		return -ENODATA;
	}
	if (by_name && pp_profile_note(profile,
				       "shares are of the chosen stacks, which hold "
				       "%.1f%% of the samples",
				       100 * after / before))
		return error_nomem(err);
	return 0;
}
