/* Expands inlined calls. */
#include "libpp/profile/stacks.h"

#include "libpp/profile/progress.h"

void pp_location_expand(const struct pp_profile *profile, const struct pp_location *location,
			bool with_lines, struct pp_calls *calls)
{
	struct sym_image *binary = location->image->binary;
	const struct sym_inlined *inlined = NULL;
	struct pp_call call = { 0 };

	if (with_lines)
		call.line = pp_location_line(location);
	/* OProfile's arcs join whole functions, which must then keep their own samples. */
	if (location->has_address && !profile->input->no_inline && !profile->arcs.count)
		inlined = sym_inlined_at(binary, pp_location_address(location));
	for (; inlined; inlined = inlined->caller) {
		call.symbol = pp_inlined_symbol(profile, location->image, inlined);
		must_push(calls, call);
		if (with_lines)
			sym_inlined_call(binary, inlined, &call.line);
	}
	call.symbol = location->symbol;
	must_push(calls, call);
}

void pp_stack_expand(const struct pp_profile *profile, const struct pp_frame *frame,
		     bool with_lines, struct pp_calls *calls)
{
	for (; frame; frame = frame->caller) {
		pp_location_expand(profile, frame->location, with_lines, calls);
		if (pp_frame_is_cut(frame))
			must_push(calls, (struct pp_call){ .symbol = pp_cut_symbol(profile) });
	}
}

void pp_profile_meet_inlined(const struct pp_profile *profile)
{
	struct pp_calls calls = { 0 };
	size_t *met = &profile->names->locations_met;

	for (; *met < profile->locations.count; (*met)++) {
		calls.count = 0;
		pp_location_expand(profile, profile->locations.items[*met], false, &calls);
		pp_progress(profile, "finding inlined calls", *met + 1, profile->locations.count);
	}
	vec_free(&calls);
}

const char *pp_stack_text(const struct pp_profile *profile, const struct pp_frame *frame)
{
	struct pp_calls calls = { 0 };
	struct pp_words names = { 0 };
	AUTO_FREE char *text = NULL;

	pp_stack_expand(profile, frame, false, &calls);
	vec_for_each(call, &calls)
		if (!call->symbol->image->is_kernel)
			pp_words_add(&names, pp_function_title(profile, call->symbol));
	text = pp_words_join(&names, " < ");
	pp_words_free(&names);
	vec_free(&calls);
	return pp_string(profile, text);
}
